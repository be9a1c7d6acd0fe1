"""What passes between a format's reader and the code that makes records of its rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from docsim.errors import InputError
from docsim.reading.columns import METADATA_FIELDS, TEXT_FIELDS, check_header, chosen_columns
from docsim.reading.dialects import Dialect, find_dialect
from docsim.reading.limits import BATCH_BYTES, BATCH_ROWS
from docsim.runtime.run import Run
from docsim.settings import InputSettings

_LISTED_FAULTS = 5
_NESTED_BYTES = 512  # What a list or an object is taken to weigh, since measuring it would cost as much as reading it.


@dataclass
class Source:
    """One input while it is read: how to name a place in it, and what was found there."""

    name: str  # For messages.
    label: str | None  # For ids. None for data in memory, whose ids are positions.
    settings: InputSettings
    run: Run
    fields: Sequence[str] = ()  # The fields that are wanted. None are, of a table that holds no documents.
    whole: bool = False  # Every column is wanted, in use or not.
    format: str = ""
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
        ours = {*TEXT_FIELDS, *METADATA_FIELDS} - set(dialect.keys)
        return [name for name in names if name.casefold() in chosen or name in ours]

    def check_header(self, names: Sequence[str], *, every: bool | None = None) -> list[str]:
        """The columns to read. Raises InputError if they cannot make records."""
        if not self.fields:
            return list(names)
        dialect = find_dialect(names)
        if dialect:
            used = [name for name in names if name in dialect.keys or name in self.own_columns(names, dialect)]
        else:
            used = check_header(names, self.settings, self.fields, self.name)
        return list(names) if (self.whole if every is None else every) else used

    def place(self, number: int | None) -> str:
        return self.name if number is None else f"{self.name}, {self.unit} {number}"

    def bad(self, number: int | None, cause: str) -> None:
        """Raise InputError for something unreadable, or with `skip_bad`, count it and return."""
        if not self.settings.skip_bad:
            raise InputError(f"{self.place(number)}: {cause}. To go on without it, use --skip-bad.")
        self.skipped += 1
        self.run.counts["skipped_bad"] += 1
        if self.skipped <= _LISTED_FAULTS:
            self.run.warn(f"skipped {self.place(number)}: {cause}.")

    def damaged(self, number: int | None, error: Exception) -> None:
        """As `bad`, for a file that cannot be read any further."""
        detail = str(error).strip().rstrip(".")[:200] or type(error).__name__
        self.bad(number, f"the file is cut off or damaged, and the rest of it cannot be read ({detail})")

    def count(self, records: pa.RecordBatch) -> None:
        self.records += records.num_rows
        self.run.counts["read"] += records.num_rows
        self.filled.update({name: records.num_rows - records[name].null_count for name in TEXT_FIELDS})

    def describe(self) -> dict[str, Any]:
        """This input's entry in the summary."""
        counts = {
            "records": self.records,
            **{f"with_{name}": self.filled[name] for name in TEXT_FIELDS},
            "skipped_bad": self.skipped,
        }
        return {
            "file": self.name,
            "format": " ".join([self.format, self.dialect]).strip(),
            "columns": self.columns,
            **counts,
        }


@dataclass
class Rows:
    """A batch of rows under the input's own column names."""

    names: Sequence[str]
    column: Callable[[str], list[Any] | pa.Array]
    places: Sequence[int]  # Each row's line or record number, for messages.
    ordinals: Sequence[int]  # Each row's number among the input's records, for ids.
    dicts: Sequence[Mapping[str, Any]] | None = None  # The rows themselves, where they were read as mappings.
    table: pa.RecordBatch | None = None  # Or where they were read by Arrow.

    def as_dicts(self) -> Sequence[Mapping[str, Any]]:
        if self.dicts is not None:
            return self.dicts
        columns = (self.column(name) for name in self.names)
        cells = (column if isinstance(column, list) else column.to_pylist() for column in columns)
        return [dict(zip(self.names, row, strict=True)) for row in zip(*cells, strict=True)]


class Verbatim(dict[str, Any]):
    """A reference's fields, and its `text` exactly as its file has it, so that it can be written back whole."""

    text = ""
    preamble = ""  # What the text relies on: BibTeX's macros.


def dict_rows(rows: Sequence[Mapping[str, Any]], places: Sequence[int], ordinals: Sequence[int]) -> Rows:
    """Rows from mappings, which need not have the same keys."""
    names = sorted(name for name in set().union(*rows) if isinstance(name, str))
    return Rows(names, lambda name: [row.get(name) for row in rows], places, ordinals, rows)


def arrow_rows(batches: Iterable[pa.RecordBatch], first: int) -> Iterator[Rows]:
    """Rows from Arrow batches of any size, numbered from `first`."""
    for batch in batches:
        step = max(1, min(BATCH_ROWS, BATCH_BYTES * batch.num_rows // max(batch.nbytes, 1)))
        for start in range(0, batch.num_rows, step):
            piece = batch.slice(start, step)
            numbers = range(first, first + piece.num_rows)
            yield Rows(piece.schema.names, piece.column, numbers, numbers, table=piece)
            first += piece.num_rows


def batched_rows(entries: Iterable[tuple[int, Mapping[str, Any] | None]], first: int = 1) -> Iterator[Rows]:
    """Rows from (place, mapping) pairs. None stands for a skipped record, which keeps its number."""
    rows: list[Mapping[str, Any]] = []
    places: list[int] = []
    ordinals: list[int] = []
    size = 0
    for ordinal, (place, row) in enumerate(entries, first):
        if row is None:
            continue
        rows.append(row)
        places.append(place)
        ordinals.append(ordinal)
        for value in row.values():
            size += len(value) if type(value) is str else _NESTED_BYTES if type(value) in (list, dict) else 16
        if size >= BATCH_BYTES or len(rows) == BATCH_ROWS:
            yield dict_rows(rows, places, ordinals)
            rows, places, ordinals, size = [], [], [], 0
    if rows:
        yield dict_rows(rows, places, ordinals)
