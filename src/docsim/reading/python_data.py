"""Data that is already in Python: tables, dicts and texts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from docsim.reading.columns import chosen_columns, find_columns
from docsim.reading.limits import BATCH_BYTES, BATCH_ROWS
from docsim.reading.rows import Rows, arrow_rows, batched_rows, vector_bytes
from docsim.reading.source import Source
from docsim.runtime import ranges

_COPIED_LEVELS = 6  # As deep as any dialect looks. A record may hold itself.


def is_table(data: Any) -> bool:
    """Whether `data` is a pandas, Polars, Arrow or Hugging Face table. One column of theirs is an iterable instead."""
    return hasattr(data, "columns") or is_data_set(data) or isinstance(data, pa.RecordBatchReader)


def is_data_set(data: Any) -> bool:
    """Whether it is a `datasets.Dataset`."""
    return hasattr(data, "flatten_indices") and hasattr(data, "features")


def as_it_is_now(item: Any, depth: int = _COPIED_LEVELS) -> Any:
    """A generator may yield one dict again and again, changed each time, while a batch of them is still held."""
    if type(item) is str or not depth:
        return item
    if isinstance(item, np.ndarray) or (type(item) is list and item and type(item[0]) is float):
        return item.copy()
    if isinstance(item, Mapping):
        return {key: as_it_is_now(value, depth - 1) for key, value in item.items()}
    return [as_it_is_now(value, depth - 1) for value in item] if isinstance(item, list) else item


def read_table(table: Any, source: Source) -> Iterator[Rows]:
    source.format, source.layout, source.unit = "table", "python", "row"
    if hasattr(table, "iloc"):
        yield from _read_pandas(table, source)
        return
    if is_data_set(table):
        pieces = table.with_format("arrow", source.check_header(table.column_names)).iter(BATCH_ROWS // 8)
        yield from arrow_rows((batch for piece in pieces for batch in piece.combine_chunks().to_batches()), 0)
        return
    table = table.collect() if hasattr(table, "collect_schema") and hasattr(table, "collect") else table
    batches = pa.RecordBatchReader.from_stream(table)
    names = source.check_header(batches.schema.names)
    yield from arrow_rows((batch.select(names) for batch in batches), 0)


def _read_pandas(frame: Any, source: Source) -> Iterator[Rows]:
    """Cell by cell, since Arrow refuses the object columns of mixed types that pandas allows."""
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    frame = frame.rename(columns=str)
    if frame.empty:
        return
    names = source.check_header(list(frame.columns))
    step = BATCH_ROWS // 8
    if "vector" in source.fields:
        for name in find_columns(names, source.settings, ["vector"]).get("vector", ()):
            size = max(map(vector_bytes, frame[name].dropna().iloc[:16].tolist()), default=0)
            step = min(step, BATCH_BYTES // max(size, 1) + 1)
    for start, stop in ranges(len(frame), step):
        cells = {name: frame[name].iloc[start:stop].tolist() for name in names}
        yield Rows(names, cells.__getitem__, range(start, stop), range(start, stop))


def read_items(items: Iterable[Any], source: Source) -> Iterator[Rows]:
    """Texts and dicts, in any mix. A missing text keeps its position."""
    source.format, source.layout, source.unit = "list", "python", "item"
    text_key = chosen_columns(source.settings).get("text", ["text"])[0]

    def entries() -> Iterator[tuple[int, Mapping[str, Any] | None]]:
        for position, item in enumerate(items):
            if isinstance(item, Mapping):
                yield position, item
            elif isinstance(item, str | float | None) or type(item).__name__ == "NAType":
                yield position, {text_key: item}
            else:
                mixed = "; files cannot be mixed with texts" if isinstance(item, os.PathLike) else ""
                source.bad(position, f"expected a text or a dict, not {type(item).__name__}{mixed}")
                yield position, None

    return batched_rows(entries(), source.settings, 0)
