"""`merge`: a kept record takes from its duplicates what it lacks. Nothing that it has is changed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from docsim.deduplication.library import source_name
from docsim.reading.fields.records import WholeRecord
from docsim.reading.references.reference import FOUND_IN, column_of, further_values, identify

_FURTHER = ("pmid", "issn", "isbn", "url", "publisher")


def merged(kept: WholeRecord, duplicates: Sequence[WholeRecord]) -> WholeRecord:
    """A field comes from the first duplicate that has it. Notes come from all."""
    own, *theirs = ({**record.fields, **further_values(record)} for record in (kept, *duplicates))
    names = [name for name in (*kept.fields, *_FURTHER) if not own[name]]
    added = {name: value for name in names if (value := next((one[name] for one in theirs if one[name]), None))}
    if notes := [
        note for note in dict.fromkeys(note for one in theirs for note in one["notes"]) if note not in own["notes"]
    ]:
        added["notes"] = notes
    added[FOUND_IN] = "; ".join(sorted({_origin(record) for record in (kept, *duplicates)}))
    fields = {name: added.get(name, value) for name, value in kept.fields.items()}
    original = _filled_row(kept, duplicates, added) if kept.source.layout else kept.original
    return replace(kept, fields=fields, original=original, added=added)


def _origin(record: WholeRecord) -> str:
    database = identify(record)[1]
    return f"{source_name(record.source)} ({database})" if database else source_name(record.source)


def _filled_row(kept: WholeRecord, duplicates: Sequence[WholeRecord], added: Mapping[str, Any]) -> dict[str, Any]:
    """Cells of the same name are copied as they are. Any other value goes to the field's column, or to a new one."""
    row = dict(kept.original)
    alike = [
        one.original
        for one in duplicates
        if (one.source.layout, one.source.dialect) == (kept.source.layout, kept.source.dialect)
    ]
    ids = {*kept.source.columns.get("id", ()), *kept.source.columns.get("key", ())}
    for other in alike:
        row |= {
            name: cell
            for name, cell in other.items()
            if name not in ids
            and _is_empty(row.get(name))
            and not _is_empty(cell)
            and (name in row or kept.source.layout == "json")
        }
    for name, value in added.items():
        used = [] if kept.source.dialect else kept.source.columns.get(name, [])
        column = next(iter(used), None) or column_of(name, row) or name
        if name == "notes":
            had = row.get(column)
            parts = had if isinstance(had, list) else [] if _is_empty(had) else [str(had)]
            value = [*parts, *(note for note in value if note not in parts)]
            row[column] = value if isinstance(had, list) else "\n".join(value)
        elif name == FOUND_IN or all(_is_empty(row.get(one)) for one in (column, *used)):
            row[column] = _as_cell(value, kept, column)
    return row


def _as_cell(value: Any, record: WholeRecord, column: str) -> Any:
    """In the column's type, where it has one that can hold the value."""
    text = "; ".join(value) if isinstance(value, list) else str(value)
    if record.schema is not None and column in record.schema.names:
        for form in (value, text):
            with suppress(pa.ArrowException):
                return pa.scalar(form).cast(record.schema.field(column).type).as_py()
    return value if record.source.layout in ("json", "python") and column not in _FURTHER else text


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str | list) and not cell) or (isinstance(cell, float) and cell != cell)
