"""All the records of a review, in memory, each with what its file had for it."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from hashlib import blake2b

import pyarrow as pa

from docsim.corpus.conversion import without_markup
from docsim.reading.fields.records import Records, WholeRecord
from docsim.reading.files import InputFile
from docsim.reading.inputs import read_records
from docsim.reading.plan import Part, ReadPlan
from docsim.reading.remote import resolved
from docsim.reading.source import Source
from docsim.records import SCHEMA, TEXT
from docsim.runtime import Run


@dataclass
class Library:
    """A record's number follows from its content alone, so whatever goes by number ignores the order of the input."""

    records: list[WholeRecord]
    batches: list[Records]
    given_ids: set[str]  # Those that the data has, and that so say nothing of its order.

    def __post_init__(self) -> None:
        self.numbers = {record.fields["id"]: number for number, record in enumerate(self.records)}

    def id(self, number: int) -> str:
        return self.records[number].fields["id"]

    def id_order(self, number: int) -> tuple[str, str]:
        return _natural(self.id(number))

    def is_known(self, number: int) -> bool:
        """Whether it is from `against`."""
        return self.records[number].source.side == 1

    @property
    def sources(self) -> list[Source]:
        return list({id(records.source): records.source for records in self.batches}.values())


def source_name(source: Source) -> str:
    return source.label or source.name


def read_library(plan: ReadPlan, run: Run) -> Library:
    """Every record read is an entry of its own. When ids repeat, all get their file's name in front."""
    plan = replace(plan, parts=_less_known_files(plan), whole=True)
    batches = list(map(without_markup, read_records(plan, run, SCHEMA.names)))
    ids = [records.table["id"].to_pylist() for records in batches]
    if len({id for some in ids for id in some}) < sum(map(len, ids)):
        taken: Counter[str] = Counter()
        for number, records in enumerate(batches):
            label = records.source.label or ("against" if records.source.side else None)
            for row, id in enumerate(ids[number]):
                id = id if label is None or id == label or id.startswith(f"{label}:") else f"{label}:{id}"
                while taken[id]:
                    taken[id] += 1
                    id += f"#{taken[id]}"
                taken[id], ids[number][row] = 1, id
            batches[number] = replace(records, table=records.table.set_column(0, "id", pa.array(ids[number], TEXT)))
    everything = [record for records in batches for record in WholeRecord.of(records)]
    given = {
        id
        for records, some in zip(batches, ids, strict=True)
        for id, is_given in zip(some, records.given, strict=True)
        if is_given
    }
    return Library(sorted(everything, key=_content_order), batches, given)


def _less_known_files(plan: ReadPlan) -> list[Part]:
    """A library that lies in the folder of the new exports is not one of them."""
    known = {resolved(part.path) for side, part in plan.parts if side and isinstance(part, InputFile)}
    rest = [
        (side, part)
        for side, part in plan.parts
        if side or not isinstance(part, InputFile) or resolved(part.path) not in known
    ]
    return rest if any(side == 0 for side, _ in rest) else plan.parts


def _content_order(record: WholeRecord) -> tuple[object, ...]:
    """Records with the same fields are together, and in the order of their sources."""
    fields = [value for name, value in record.fields.items() if name != "id"]
    whole = getattr(record.original, "text", "") or record.original
    return _digest(fields), source_name(record.source), _digest(whole), _natural(record.fields["id"])


def _digest(value: object) -> bytes:
    return blake2b(ascii(value).encode(), digest_size=12).digest()


def _natural(id: str) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), id), id
