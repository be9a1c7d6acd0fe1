"""An index as the input of a batch."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from docsim.index.store.manifest import read_manifest
from docsim.reading.fields.records import Records
from docsim.reading.further import column_of, field_among, name_of
from docsim.reading.plan import ReadPlan
from docsim.reading.rows import Rows
from docsim.reading.source import Source
from docsim.records import VECTOR
from docsim.runtime import joined
from docsim.settings import DEFAULT_MODEL, ModelSettings, Settings, VectorInputSettings


def index_settings(folder: Path) -> dict[str, Any]:
    manifest = read_manifest(folder)
    return manifest["settings"] | {name: manifest["text"][name] for name in ("language", "stop_words")}


def plan_for(plan: ReadPlan, method: Settings) -> ReadPlan:
    """The plan, able to read an index, and the vectors that this method can use."""
    if not isinstance(method, ModelSettings):
        return replace(plan, read_index=partial(_read_index, ()))
    reading = VectorInputSettings.of(plan.settings, method.vectors_column)
    usable = [folder.resolve() for folder in plan.indexes if _has_vectors_for(method, folder, plan.indexes[0])]
    return replace(plan, settings=reading, read_index=partial(_read_index, usable))


def _has_vectors_for(method: ModelSettings, folder: Path, first: Path) -> bool:
    """A column may have another name in each input. The settings that a run inherits are those of its `first` index."""
    own = index_settings(folder)
    if method.vectors_column is not None:
        return own.get("vectors_column") is not None
    # An object cannot be told from another of its class: it embeds everything, and its name holds for one index.
    if not isinstance(name := DEFAULT_MODEL if method.model is None else method.model, str):
        return False
    return name == own.get("model") and (not name.startswith("<") or folder.samefile(first))


def _read_index(usable: Collection[Path], folder: Path, source: Source) -> Iterator[Records]:
    """The records of one commit, less the removed ones. Those of a `usable` index have its vectors."""
    # Every run loads this module, and few read an index.
    from docsim.index.embeddings import as_column
    from docsim.index.snapshot import Snapshot
    from docsim.index.store.records import batches_of_rows, further_fields, stored_records

    source.format, snapshot = "index", Snapshot.open(folder)
    has_vectors = folder.resolve() in usable and snapshot.dimensions
    stored = further_fields(snapshot.segments[0])
    source.offered = list(map(name_of, stored))
    source.columns = {field: [name_of(field)] for field in source.further if field_among(field, stored)}
    for segment, first in zip(snapshot.segments, snapshot.firsts, strict=False):
        rows = segment.whole("record_rows")
        rows = np.sort(rows[snapshot.is_live(first + np.arange(len(rows)))]).astype(np.int64)
        for some in batches_of_rows(segment, rows):
            table = stored_records(segment, some)
            if "vector" in source.fields:
                vectors = as_column(segment, some, snapshot.dimensions) if has_vectors else pa.nulls(len(some), VECTOR)
                table = table.append_column("vector", vectors)
            table = pa.record_batch({field: column_of(table, field) for field in source.fields})
            segment.release()
            if source.settings.prefix_ids:
                table = table.set_column(0, "id", joined(f"{source.label}:", table["id"]))
            places, given = np.arange(len(some)) + source.records + 1, np.ones(len(some), bool)
            originals = Rows(table.schema.names, table.column, places.tolist(), places.tolist(), table=table)
            source.count(table)
            yield Records(table, source, places, ~given, given, originals, np.arange(len(some)), 0 * places)
