"""Gives every record an id."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from docsim.reading.source import Source
from docsim.records import TEXT
from docsim.runtime import joined


def complete_ids(ids: pa.Array, keys: pa.Array | None, ordinals: Sequence[int], source: Source) -> pa.Array:
    """The data's own id; else FILE:KEY, by the exporter's record number or citation key; else FILE:ROW."""
    prefix = "" if source.label is None else f"{source.label}:"
    if source.settings.prefix_ids and not source.is_document:
        ids = joined(prefix, ids)
    if not ids.null_count:
        return ids
    if keys is not None and prefix:
        return pc.coalesce(ids, joined(prefix, _distinct_keys(keys, ordinals, source.keys)))
    # Beside ids from the data, a bare number could be one of them.
    mark = "#" if "id" in source.columns and (source.settings.prefix_ids or not prefix) else ""
    return pc.coalesce(ids, joined(prefix + mark, pa.array(ordinals, pa.int64())))


def _distinct_keys(keys: pa.Array, ordinals: Sequence[int], taken: set[str]) -> pa.Array:
    """Exporters repeat their keys, most of all in files that were joined. A repeat gets its row added."""
    distinct = []
    for key, ordinal in zip(keys.to_pylist(), ordinals, strict=True):
        key = key or str(ordinal)
        while key in taken:
            key += f"#{ordinal}"
        taken.add(key)
        distinct.append(key)
    return pa.array(distinct, TEXT)
