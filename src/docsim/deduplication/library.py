"""All the records of a review, in memory, each with what its file had for it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from docsim.corpus.conversion import without_markup
from docsim.reading.columns import EXTRA_FIELDS, METADATA_FIELDS
from docsim.reading.fields.records import Records
from docsim.reading.inputs import Inputs
from docsim.runtime.arrays import TEXT
from docsim.writing.records import WholeRecord


@dataclass
class Library:
    references: list[WholeRecord]  # In the natural order of their ids, so that the order of the input decides nothing.
    batches: list[Records]

    def __post_init__(self) -> None:
        self.numbers = {reference.fields["id"]: number for number, reference in enumerate(self.references)}

    def id(self, number: int) -> str:
        return self.references[number].fields["id"]


def read_library(inputs: Inputs) -> Library:
    """Every record read is an entry of its own. When ids repeat, all get their file's name in front."""
    batches = [without_markup(records) for _, records in inputs.batches(METADATA_FIELDS + EXTRA_FIELDS, whole=True)]
    ids = [records.table["id"].to_pylist() for records in batches]
    if len({id for some in ids for id in some}) < sum(map(len, ids)):
        taken: Counter[str] = Counter()
        for number, records in enumerate(batches):
            label = records.source.label
            for row, id in enumerate(ids[number]):
                id = id if label is None or id == label or id.startswith(f"{label}:") else f"{label}:{id}"
                while taken[id]:
                    taken[id] += 1
                    id += f"#{taken[id]}"
                taken[id], ids[number][row] = 1, id
            batches[number] = replace(records, table=records.table.set_column(0, "id", pa.array(ids[number], TEXT)))
    references = [reference for records in batches for reference in WholeRecord.of(records)]
    return Library(sorted(references, key=lambda reference: _natural(reference.fields["id"])), batches)


def fullness(fields: Mapping[str, Any]) -> tuple[bool, int, int]:
    """An abstract counts most, then the number of fields, then their length."""
    present = [value for name, value in fields.items() if value and name != "id"]
    return bool(fields["abstract"]), len(present), sum(len(str(value)) for value in present)


def _natural(id: str) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), id), id
