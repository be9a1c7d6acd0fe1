"""All the records of a review, in memory, each with what its file had for it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from docsim.corpus.conversion import without_markup
from docsim.reading.fields.records import Records, WholeRecord
from docsim.reading.inputs import read_records
from docsim.reading.plan import ReadPlan
from docsim.records import SCHEMA, TEXT
from docsim.runtime import Run


@dataclass
class Library:
    records: list[WholeRecord]  # In the natural order of their ids, so that the order of the input decides nothing.
    batches: list[Records]

    def __post_init__(self) -> None:
        self.numbers = {record.fields["id"]: number for number, record in enumerate(self.records)}

    def id(self, number: int) -> str:
        return self.records[number].fields["id"]


def read_library(plan: ReadPlan, run: Run) -> Library:
    """Every record read is an entry of its own. When ids repeat, all get their file's name in front."""
    batches = list(map(without_markup, read_records(replace(plan, whole=True), run, SCHEMA.names)))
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
    everything = [record for records in batches for record in WholeRecord.of(records)]
    return Library(sorted(everything, key=lambda record: _natural(record.fields["id"])), batches)


def fullness(fields: Mapping[str, Any]) -> tuple[bool, int, int]:
    """An abstract counts most, then the number of fields, then their length."""
    present = [value for name, value in fields.items() if value and name != "id"]
    return bool(fields["abstract"]), len(present), sum(len(str(value)) for value in present)


def _natural(id: str) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), id), id
