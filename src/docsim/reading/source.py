"""One input while it is read, and the account of a reading. Both are plain data, and can go to another process."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from docsim.errors import InputError
from docsim.reading.columns import (
    FURTHER,
    check_header,
    chosen_columns,
    find_columns,
    further_columns,
    overlooked_columns,
)
from docsim.reading.dialects import find_dialect
from docsim.reading.dialects.dialect import Dialect
from docsim.records import METADATA_FIELDS, TEXT_FIELDS
from docsim.runtime import Run
from docsim.settings import InputSettings

_LISTED_FAULTS = 5
_SKIPPED = "skipped "

# The named columns that a table lacks, by field and name. Each has the table's name, and its columns in words.
Lacking = dict[tuple[str, str], tuple[str, str]]


class Span(NamedTuple):
    """A part of a file that is read apart from the rest."""

    format: str
    start: int  # In bytes, or in row groups.
    stop: int
    first_place: int
    first_ordinal: int


@dataclass
class ReadReport:
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    files: list[dict[str, Any]] = field(default_factory=list)  # As the summary lists them.
    lacking: list[Lacking] = field(default_factory=list)  # For each table.
    skipped_at: list[tuple[str | None, int]] = field(default_factory=list)  # Each bad record's label and place.
    bytes_read: float = 0

    def add(self, other: "ReadReport") -> None:
        self.counts.update(other.counts)
        self.warnings += other.warnings
        self.files += other.files
        self.lacking += other.lacking
        self.skipped_at += other.skipped_at
        self.bytes_read += other.bytes_read

    def move_to(self, run: Run) -> None:
        """Add to the run's account what it has not yet been given."""
        run.counts.update(self.counts)
        run.details["files"] += self.files
        for message in self.warnings:
            run.warn(message)
        self.counts, self.warnings, self.files = Counter(), [], []


@dataclass
class Source:
    """How to name a place in one input, and what was found there."""

    name: str  # For messages.
    label: str | None  # For ids. None for data in memory, whose ids are positions.
    settings: InputSettings
    report: ReadReport = field(default_factory=ReadReport)
    fields: Sequence[str] = ()  # The fields that are wanted. None are, of a table that holds no documents.
    whole: bool = False  # Every column is wanted, in use or not.
    side: int = 0  # 1 for the other side of a run that has two.
    format: str = ""
    layout: str = ""  # That of its format.
    dialect: str = ""
    is_document: bool = False  # The whole file is one record.
    members: Sequence[str] = ()  # Or it is a bundle of such files, with these names. A place is a position here.
    unit: str = "record"  # What a place counts.
    header: dict[str, None] = field(default_factory=dict)  # Its column names, in order.
    offered: Sequence[str] = ()  # The columns that it has, read or not.
    columns: dict[str, list[str]] = field(default_factory=dict)
    records: int = 0
    filled: Counter[str] = field(default_factory=Counter)  # The records that have each text field.
    skipped: int = 0
    share_read: float | None = None  # Set by a reader whose place in the file does not tell.
    keys: set[str] = field(default_factory=set)  # The exporter's record numbers that have become ids.
    # If no fields are wanted of a harvest: each record's id, its datestamp, and whether it is deleted.
    headers: list[tuple[str, int, bool]] = field(default_factory=list)
    overlooked: set[str] = field(default_factory=set)  # The unused columns that have had their warning.
    span: Span | None = None  # Only this is read.
    is_damaged: bool = False

    @property
    def further(self) -> list[str]:
        """The fields that are further columns."""
        return [name for name in self.fields if name.startswith(FURTHER)]

    def own_columns(self, names: Sequence[str], dialect: Dialect) -> list[str]:
        """The columns that are read beside a dialect's: those that the user named, and those with our names."""
        chosen = {name.casefold() for some in chosen_columns(self.settings).values() for name in some}
        if "vector" in self.fields:
            chosen.update(name.casefold() for name in find_columns(names, self.settings, ["vector"]).get("vector", ()))
        known = find_columns(names, self.settings).values() if dialect.is_open else [TEXT_FIELDS, METADATA_FIELDS]
        ours = {name for some in known for name in some} - set(dialect.keys)
        return [name for name in names if name.casefold() in chosen or name in ours]

    def check_header(self, names: Sequence[str], *, every: bool | None = None) -> list[str]:
        """The columns to read. Raises InputError if they cannot make records."""
        if not self.fields:
            return list(names)
        dialect, self.offered = find_dialect(names, self.layout), list(names)
        if dialect:
            further = [name for own in further_columns(names, self.further).values() for name in own]
            used = [name for name in names if name in [*dialect.keys, *further, *self.own_columns(names, dialect)]]
        else:
            used = check_header(names, self.settings, self.fields, self.name)
            self._warn_of_overlooked(names)
        return list(names) if (self.whole if every is None else every) else used

    def _warn_of_overlooked(self, names: Sequence[str]) -> None:
        for kind, name in overlooked_columns(names, self.settings).items():
            if name not in self.overlooked:
                self.overlooked.add(name)
                self.warn(f"{self.name}: the column {name!r} is not read. If it is the {kind}, use `{kind}_column`.")

    def place(self, number: int | None) -> str:
        if number is not None and self.members:
            return self.members[number]
        return self.name if number is None or self.is_document else f"{self.name}, {self.unit} {number}"

    def bare(self) -> "Source":
        """Enough to name its places, for records that go to another process."""
        return Source(self.name, self.label, self.settings, side=self.side, members=self.members, unit=self.unit)

    def warn(self, message: str) -> None:
        self.report.warnings.append(message)

    def bad(self, number: int | None, cause: str) -> None:
        """Raise InputError for something unreadable, or with `skip_bad`, count it and return."""
        if not self.settings.skip_bad:
            raise InputError(f"{self.place(number)}: {cause}. To go on without it, use `skip_bad=True`.")
        self.skipped += 1
        self.report.counts["skipped_bad"] += 1
        if number is not None:
            self.report.skipped_at.append((self.label, number))
        if self.skipped <= _LISTED_FAULTS:
            self.warn(f"{_SKIPPED}{self.place(number)}: {cause}.")

    def damaged(self, number: int | None, error: Exception) -> None:
        """As `bad`, for a file that cannot be read any further."""
        self.is_damaged = True
        detail = str(error).strip().rstrip(".")[:200] or type(error).__name__
        self.bad(number, f"the file is cut off or damaged, and the rest of it cannot be read ({detail})")

    def count(self, records: pa.RecordBatch) -> None:
        if self.layout in ("json", "python") and not self.dialect and self.columns.keys() & TEXT_FIELDS:
            self._warn_of_overlooked(list(self.header))  # Such rows have no header to check beforehand.
        self.records += records.num_rows
        self.report.counts["read"] += records.num_rows
        self.filled.update({name: records.num_rows - records[name].null_count for name in TEXT_FIELDS})

    def add(self, later: "Source") -> None:
        """Take in what was found in the next span of the same file."""
        said, room = later.report.warnings, max(_LISTED_FAULTS - self.skipped, 0)
        unlisted = [message for message in said if message.startswith(_SKIPPED)][room:]
        later.report.warnings = [message for message in said if message not in [*unlisted, *self.report.warnings]]
        self.report.add(later.report)
        self.header |= later.header
        self.filled.update(later.filled)
        self.records, self.skipped = self.records + later.records, self.skipped + later.skipped
        self.dialect = later.dialect or self.dialect
        for name, columns in later.columns.items():
            self.columns[name] = list(dict.fromkeys([*self.columns.get(name, []), *columns]))

    def describe(self) -> dict[str, Any]:
        """This input's entry in the summary."""
        filled = {f"with_{one}": self.filled[one] for one in TEXT_FIELDS}
        counts = {"records": self.records, **filled, "skipped_bad": self.skipped}
        format = f"{self.format} {self.dialect}".strip()
        entry = {"file": self.name, "format": format, "columns": self.columns, **counts}
        if not self.is_document and any(name not in self.columns for name in self.further):
            entry["offered"] = list(dict.fromkeys([*self.offered, *self.header]))
        return entry
