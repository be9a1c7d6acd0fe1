"""Rows under an input's own names become records under ours."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from docsim.reading.columns import FURTHER, find_columns, further_columns
from docsim.reading.dialects import find_dialect
from docsim.reading.encoding import NOT_UTF8
from docsim.reading.fields import metadata
from docsim.reading.fields.ids import complete_ids
from docsim.reading.fields.missing import without_placeholders
from docsim.reading.fields.packed import unpacked
from docsim.reading.fields.values import (
    OnFault,
    empty_as_null,
    further_column,
    list_column,
    split_keywords,
    text_column,
)
from docsim.reading.fields.vectors import vector_column
from docsim.reading.further import SAME_TEXT, column_of, stand_in, type_of
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.rows import Dated, Rows, Verbatim, dict_rows
from docsim.reading.source import Source
from docsim.records import FIELD_GAP, TEXT_FIELDS, as_text
from docsim.runtime import as_mask, bounds_of, joined, text_buffers
from docsim.settings import InputSettings, LiteralInputSettings


@dataclass
class Records:
    """A batch of records from one input. Every record has an id, and whatever is missing is null."""

    table: pa.RecordBatch
    source: Source
    places: NDArray[np.int64]
    positional: NDArray[np.bool_]  # The id is only a position in a list, and so names nothing outside that list.
    given: NDArray[np.bool_]  # The id is the data's own, with nothing of a file's name or a row's number in it.
    originals: Rows  # As the reader gave them,
    original_rows: NDArray[np.int64]  # and each record's place among those.
    datestamps: NDArray[np.int64]  # As `Dated` has them, or 0.

    def where(self, keep: NDArray[np.bool_]) -> "Records":
        arrays = {
            name: getattr(self, name)[keep] for name in ("places", "positional", "given", "original_rows", "datestamps")
        }
        return replace(self, table=self.table.filter(keep), **arrays)


def to_records(rows: Rows, source: Source) -> Records:
    """Pick and convert the columns. A row that cannot be converted is reported to `source`, and left out."""
    fields = _Fields(rows, source)
    columns = {name: fields.field(name) for name in source.fields}
    has_id = as_mask(columns["id"].is_valid())
    positional = ~has_id & (source.label is None)
    given = has_id & (not source.is_document and not (source.settings.prefix_ids and source.label))
    keys = fields.field("key") if "key" in fields.found else None
    columns["id"] = complete_ids(columns["id"], keys, rows.ordinals, source)
    for name in source.further:
        if other := stand_in(name):
            columns[name] = pc.coalesce(columns[name], as_text(columns[other]))
    if SAME_TEXT in columns:
        columns[SAME_TEXT] = column_of(pa.record_batch(columns), SAME_TEXT)
    order = np.arange(len(positional))
    is_dated = rows.dicts and isinstance(rows.dicts[0], Dated)
    stamps = np.array([getattr(row, "datestamp", 0) for row in rows.as_dicts()], np.int64) if is_dated else 0 * order
    records = Records(pa.record_batch(columns), source, _as_array(rows.places), positional, given, rows, order, stamps)

    sizes = sum(np.diff(text_buffers(as_text(columns[name]))[1]) for name in TEXT_FIELDS)
    faults = fields.faults | dict.fromkeys(np.flatnonzero(sizes > MAX_RECORD_BYTES).tolist(), TOO_LARGE)
    for row in sorted(faults):
        source.bad(rows.places[row], faults[row])
    return records.where(~np.isin(order, list(faults))) if faults else records


def _as_array(numbers: Any) -> NDArray[np.int64]:
    return np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else np.array(numbers, np.int64)


class _Fields:
    """Makes each field of a batch from its columns, and collects the rows at fault."""

    def __init__(self, rows: Rows, source: Source) -> None:
        self.faults: dict[int, str] = {}
        self._source = source
        self._rows = self._adapted(rows)
        self.found = find_columns(
            self._rows.names, InputSettings() if source.is_document else source.settings, source.fields
        )
        # Further columns go around a dialect, whose fields they would disturb.
        self._given, self._further = rows, further_columns(rows.names, source.further)
        self.found |= self._further
        for field, names in self.found.items():
            source.columns[field] = list(dict.fromkeys([*source.columns.get(field, []), *names]))

    def field(self, field: str) -> pa.Array:
        """From the first of its columns that has a value. Keywords, and texts that were named, come from all."""
        columns = [self._column(field, name) for name in self.found.get(field, [])]
        if field == "pages" and "first_page" in self.found:
            columns.append(metadata.page_ranges(self.field("first_page"), self.field("last_page")))
        if not columns:
            return pa.nulls(len(self._rows.places), type_of(field))
        if field == "keywords":
            return _gather(columns)
        if field == "text" and columns[1:] and isinstance(self._source.settings.text_column, tuple):
            return reduce(join_texts, columns)
        return pc.coalesce(*columns) if len(columns) > 1 else columns[0]

    def _column(self, field: str, name: str) -> pa.Array:
        if field == "vector":
            return vector_column(self._rows.column(name), self._on_fault(field, name))
        if field.startswith(FURTHER):
            rows = self._given if field in self._further else self._rows
            return further_column(rows.column(name), self._on_fault(field, name))
        cells, on_fault = unpacked(field, name, self._rows), self._on_fault(field, name)
        if field == "keywords":
            return list_column(cells, on_fault, split_keywords)
        if field == "authors":
            return _gather([list_column(cells, on_fault, metadata.split_authors)])
        is_literal = isinstance(self._source.settings, LiteralInputSettings)
        values = text_column(cells, on_fault, is_literal and field in TEXT_FIELDS and not self._source.dialect)
        if field not in TEXT_FIELDS:
            values = pc.utf8_trim_whitespace(values)
        if field in ("year", "doi"):
            return metadata.years(values) if field == "year" else metadata.dois(values)
        if field in ("id", "key") or self._source.is_document or is_literal:
            return empty_as_null(values)
        if field in ("volume", "issue", "first_page", "last_page"):  # As pandas saves a column of numbers with gaps.
            values = pc.replace_substring_regex(values, r"^(\d+)\.0$", r"\1")
        values, placeholders = without_placeholders(values)
        self._source.report.counts["placeholders"] += placeholders * (field in TEXT_FIELDS)
        return values

    def _on_fault(self, field: str, name: str) -> OnFault:
        def note(row: int, cause: str) -> None:
            # A column that merely has a metadata name, and holds something else, does not cost the record.
            if field in ("id", *TEXT_FIELDS, "vector") or cause == NOT_UTF8:
                self.faults.setdefault(row, f"column {name!r}: {cause}")

        return note

    def _adapted(self, rows: Rows) -> Rows:
        """The rows of a dialect, under our names."""
        dialect = find_dialect(rows.names, self._source.layout, rows.example)
        if dialect is None:
            return rows
        self._source.dialect = dialect.name
        own = self._source.own_columns(rows.names, dialect)
        # Vectors go around the dialect, which would make a Python object of each of Arrow's numbers.
        is_asked = "vector" in self._source.fields
        vectors = find_columns(own, self._source.settings, ["vector"]).get("vector", []) if is_asked else []
        own = [name for name in own if name not in vectors]
        adapted = []
        for number, row in enumerate(replace(rows, names=[n for n in rows.names if n not in vectors]).as_dicts()):
            try:
                record = dialect.fields(row)
                for name in own:
                    if row.get(name) is not None:
                        record[name] = row[name]
                adapted.append(record)
            except (ValueError, RecursionError) as error:
                self.faults[number] = str(error)
                adapted.append({})
        ours = dict_rows(adapted, rows.places, rows.ordinals)
        names = list(dict.fromkeys([*ours.names, *vectors]))
        return replace(ours, names=names, column=lambda name: (rows if name in vectors else ours).column(name))


def join_texts(texts: pa.Array, others: pa.Array) -> pa.Array:
    """Row by row, passing over nulls."""
    return pc.coalesce(joined(texts, FIELD_GAP, others), texts, others)


def _gather(columns: list[pa.Array]) -> pa.Array:
    """Each row's items from all the list columns, less placeholders; null for a row that is left with none."""
    items, _ = without_placeholders(pc.utf8_trim_whitespace(pa.concat_arrays([column.flatten() for column in columns])))
    owners = np.concatenate([pc.list_parent_indices(column).to_numpy() for column in columns])
    kept = np.flatnonzero(as_mask(items.is_valid()))
    kept = kept[np.argsort(owners[kept], kind="stable")]
    sizes = np.bincount(owners[kept], minlength=len(columns[0]))
    return pa.LargeListArray.from_arrays(bounds_of(sizes), items.take(kept), mask=pa.array(sizes == 0))


@dataclass(slots=True)
class WholeRecord:
    """One record, with all that its input had for it."""

    fields: dict[str, Any]  # As docsim understood them.
    original: Mapping[str, Any]  # As the reader gave them.
    source: Source
    ordinal: int  # Its number in its source.
    schema: pa.Schema | None  # Of the original, where it had one.
    added: Mapping[str, Any] | None = None  # What it took from its duplicates, under our names.

    @staticmethod
    def of(records: Records) -> list["WholeRecord"]:
        originals, table = records.originals.as_dicts(), records.originals.table
        rows = zip(records.table.to_pylist(), records.original_rows.tolist(), strict=True)
        schema = None if table is None else table.schema
        return [
            WholeRecord(fields, originals[row], records.source, records.originals.ordinals[row], schema)
            for fields, row in rows
        ]

    def verbatim(self, format: str) -> Verbatim | None:
        """Its own text, if it came in this format."""
        own = self.original
        return own if isinstance(own, Verbatim) and own.text and self.source.format == format else None
