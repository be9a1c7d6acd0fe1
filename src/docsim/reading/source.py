"""One input while it is read, and the account of a reading. Both are plain data, and can go to another process."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from docsim.errors import InputError
from docsim.reading.columns import check_header, chosen_columns, find_columns
from docsim.reading.dialects import find_dialect
from docsim.reading.dialects.dialect import Dialect
from docsim.records import METADATA_FIELDS, TEXT_FIELDS
from docsim.runtime import Run
from docsim.settings import InputSettings

_LISTED_FAULTS = 5


@dataclass
class ReadReport:
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    files: list[dict[str, Any]] = field(default_factory=list)  # As the summary lists them.
    bytes_read: float = 0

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
    unit: str = "record"  # What a place counts.
    header: dict[str, None] = field(default_factory=dict)  # Its column names, in order.
    columns: dict[str, list[str]] = field(default_factory=dict)
    records: int = 0
    filled: Counter[str] = field(default_factory=Counter)  # The records that have each text field.
    skipped: int = 0
    share_read: float | None = None  # Set by a reader whose place in the file does not tell.
    keys: set[str] = field(default_factory=set)  # The exporter's record numbers that have become ids.

    def own_columns(self, names: Sequence[str], dialect: Dialect) -> list[str]:
        """The columns that are read beside a dialect's: those that the user named, and those with our names."""
        chosen = {name.casefold() for name in chosen_columns(self.settings).values()}
        known = find_columns(names, self.settings).values() if dialect.is_open else [TEXT_FIELDS, METADATA_FIELDS]
        ours = {name for some in known for name in some} - set(dialect.keys)
        return [name for name in names if name.casefold() in chosen or name in ours]

    def check_header(self, names: Sequence[str], *, every: bool | None = None) -> list[str]:
        """The columns to read. Raises InputError if they cannot make records."""
        if not self.fields:
            return list(names)
        dialect = find_dialect(names, self.layout)
        if dialect:
            used = [name for name in names if name in dialect.keys or name in self.own_columns(names, dialect)]
        else:
            used = check_header(names, self.settings, self.fields, self.name)
        return list(names) if (self.whole if every is None else every) else used

    def place(self, number: int | None) -> str:
        return self.name if number is None else f"{self.name}, {self.unit} {number}"

    def warn(self, message: str) -> None:
        self.report.warnings.append(message)

    def bad(self, number: int | None, cause: str) -> None:
        """Raise InputError for something unreadable, or with `skip_bad`, count it and return."""
        if not self.settings.skip_bad:
            raise InputError(f"{self.place(number)}: {cause}. To go on without it, use `skip_bad=True`.")
        self.skipped += 1
        self.report.counts["skipped_bad"] += 1
        if self.skipped <= _LISTED_FAULTS:
            self.warn(f"skipped {self.place(number)}: {cause}.")

    def damaged(self, number: int | None, error: Exception) -> None:
        """As `bad`, for a file that cannot be read any further."""
        detail = str(error).strip().rstrip(".")[:200] or type(error).__name__
        self.bad(number, f"the file is cut off or damaged, and the rest of it cannot be read ({detail})")

    def count(self, records: pa.RecordBatch) -> None:
        self.records += records.num_rows
        self.report.counts["read"] += records.num_rows
        self.filled.update({name: records.num_rows - records[name].null_count for name in TEXT_FIELDS})

    def describe(self) -> dict[str, Any]:
        """This input's entry in the summary."""
        filled = {f"with_{one}": self.filled[one] for one in TEXT_FIELDS}
        counts = {"records": self.records, **filled, "skipped_bad": self.skipped}
        format = f"{self.format} {self.dialect}".strip()
        return {"file": self.name, "format": format, "columns": self.columns, **counts}
