"""The columns that filters test in an index: each field's traits by document, apart from the stored records."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from docsim.index.store.data_file import DataFile, FileWriter
from docsim.index.store.derived import Derived
from docsim.linking.trait_column import TraitColumn
from docsim.linking.traits import traits_of
from docsim.reading.further import SAME_TEXT, column_of, further_among
from docsim.runtime import Array, Ragged, Run, bounds_of

# Few ask about the other fields, whose columns are made from the records on first use.
_STORED = ("year", "authors", "journal", "keywords", "language", "type", "doi", SAME_TEXT)
_PARTS = ("traits", "trait_codes", "trait_bounds")
_opened: WeakKeyDictionary[DataFile, dict[str, TraitColumn]] = WeakKeyDictionary()


def filter_column(segment: DataFile, field: str) -> TraitColumn:
    own = _opened.setdefault(segment, {})
    if field not in own:
        file = Derived(f"traits.{field}", partial(_gather, (field,)), _write).of(segment)
        own[field] = TraitColumn(*(file.whole(f"{part}.{field}") for part in _PARTS))
    return own[field]


def _gather(fields: tuple[str, ...], records: pa.RecordBatch, _: Run) -> dict[str, Ragged | int]:
    """For a field that none of these records has, just their number."""
    columns = {field: column_of(records, field) for field in fields}
    return {field: len(one) if one.null_count == len(one) else traits_of(field, one) for field, one in columns.items()}


def _gather_stored(records: pa.RecordBatch, run: Run) -> dict[str, Ragged | int]:
    return _gather((*_STORED, *further_among(records.schema.names)), records, run)


def _write(writer: FileWriter, gathered: list[Any], rows: Array, run: Run) -> None:
    for field in list(gathered[0]) if gathered else ():
        parts = [batch.pop(field) for batch in gathered]
        run.memory.require(sum(5 * one.values.nbytes for one in parts if isinstance(one, Ragged)), "the filter columns")
        lists = Ragged.concatenate([one if isinstance(one, Ragged) else _without_traits(one) for one in parts])
        column = TraitColumn.of(lists.take(rows.astype(np.int64)) if len(lists.values) else _without_traits(0))
        for part, values in zip(_PARTS, column, strict=True):
            writer.add(f"{part}.{field}", values)


def _without_traits(count: int) -> Ragged:
    return Ragged(np.empty(0, np.int64), bounds_of(np.zeros(count, np.int64)))


FILTER_COLUMNS = Derived("traits.year", _gather_stored, _write)
