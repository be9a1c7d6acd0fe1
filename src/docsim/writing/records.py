"""Records to files. In the format that a record came in, it keeps everything that it came with."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import orjson
import pyarrow as pa

from docsim.reading.dialects import is_nested
from docsim.reading.fields.records import WholeRecord
from docsim.reading.format import Format
from docsim.reading.formats.jsonl import JSONL
from docsim.reading.source import Source
from docsim.records import EXTRA_FIELDS, RECORD, Result
from docsim.settings import PathLike
from docsim.writing.atomic import atomic_file
from docsim.writing.output import output_format, write_table


@contextmanager
def records_output(path: PathLike) -> Iterator[Callable[[Iterable[WholeRecord]], None]]:
    """Yield a function that writes records to `path`, whole or not at all."""
    format = output_format(path, of_records=True)
    with atomic_file(path) as file:
        yield partial(format.write_records, file) if format.write_records else partial(_write_rows, file, format)


def _write_rows(file: IO[bytes], format: Format, given: Iterable[WholeRecord]) -> None:
    records = list(given)
    if not _share_a_layout(records, format.layout):
        write_table(file, format, Result.of(records_table(records)))
    elif format is JSONL:
        file.writelines(as_json(_with_id(record)) + b"\n" for record in records)
    else:
        write_table(file, format, Result.of(_as_table(list(map(_with_id, records)), records[0].schema)))


def records_table(records: Sequence[WholeRecord]) -> pa.Table:
    """The records under our names, and after those the further columns of the ones that came from tables."""
    table = pa.Table.from_pylist([record.fields for record in records], RECORD)
    further = _as_table(list(map(_further, records)))
    return pa.table([*table.columns, *further.columns], names=[*table.column_names, *further.column_names])


def _further(record: WholeRecord) -> dict[str, Any]:
    if not record.source.layout or is_nested(record.source.dialect):
        added = {name: value for name, value in (record.added or {}).items() if name not in record.fields}
        return {name: record.fields[name] for name in EXTRA_FIELDS if record.fields[name]} | added
    return {name: value for name, value in record.original.items() if not _is_replaced(name, record.source)}


def _is_replaced(name: str, source: Source) -> bool:
    """Whether one of our columns stands for this one. Keywords would be gathered twice if both were written."""
    return str(name).lower() in RECORD.names or name in source.columns.get("keywords", ())


def _share_a_layout(records: Sequence[WholeRecord], layout: str) -> bool:
    """Whether the originals make one table of this layout. In JSON, each row may have keys of its own."""
    examples = {id(record.source): record for record in records}.values()
    headers = {frozenset(() if layout == "json" else example.source.header) for example in examples}
    dialects = {example.source.dialect for example in examples}
    return len(headers) == len(dialects) == 1 and all(example.source.layout == layout for example in examples)


def _with_id(record: WholeRecord) -> Mapping[str, Any]:
    """The original row, and the id that reports use for it, if the row does not hold that."""
    own = next((name for name in record.original if name.lower() == "id"), None)
    if own is not None and str(record.original[own]).strip() == record.fields["id"]:
        return record.original
    return {**record.original, "id" if own is None else "docsim_id": record.fields["id"]}


def _as_table(rows: Sequence[Mapping[str, Any]], schema: pa.Schema | None = None) -> pa.Table:
    names = dict.fromkeys(name for row in rows for name in row)
    known = {} if schema is None else dict(zip(schema.names, schema.types, strict=True))
    columns = {str(name): _as_column([row.get(name) for row in rows], known.get(name)) for name in names}
    return pa.table({name: column for name, column in columns.items() if name or any(column.to_pylist())})


def _as_column(values: list[Any], kind: pa.DataType | None) -> pa.Array:
    """In the given type or a simple one where the values allow it, and otherwise as JSON text."""
    try:
        column = pa.array(values, kind, from_pandas=True)
        if kind is not None or column.type in (pa.string(), pa.int64(), pa.float64(), pa.bool_()):
            return column
        if column.type == pa.list_(pa.string()) and not column.values.null_count:
            return column
    except (pa.ArrowException, OverflowError, UnicodeError):
        pass
    texts = [value if value is None or isinstance(value, str) else as_json(value).decode() for value in values]
    return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())


def as_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=json_stand_in, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError:  # A number of over 64 bits, or a key that is not text.
        return json.dumps(value, default=json_stand_in).encode()


def json_stand_in(value: Any) -> float | str:
    """For a value of a type that JSON lacks."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return float(value) if isinstance(value, float) else str(value)
