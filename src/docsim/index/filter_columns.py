"""The columns that filters test in an index: each field's traits by document, apart from the stored records."""

from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from docsim.index.store.data_file import DataFile, FileWriter
from docsim.index.store.derived import Derived
from docsim.linking.trait_column import TraitColumn
from docsim.linking.traits import traits_of
from docsim.reading.further import SAME_TEXT, column_of, further_among
from docsim.runtime import Array, Ragged, Run, bounds_of
from docsim.runtime.spill import SpillableLists

# Few ask about the other fields, whose columns are made from the records on first use.
_STORED = ("year", "authors", "journal", "keywords", "language", "type", "doi", SAME_TEXT)
_PARTS = ("traits", "trait_codes", "trait_bounds")
_opened: WeakKeyDictionary[DataFile, dict[str, TraitColumn]] = WeakKeyDictionary()


class _Gathered(NamedTuple):
    """One field of a batch of records."""

    field: str
    records: int
    lists: SpillableLists | None  # None if no record has the field.


def filter_column(segment: DataFile, field: str) -> TraitColumn:
    own = _opened.setdefault(segment, {})
    if field not in own:
        file = Derived(f"traits.{field}", partial(_gather, (field,)), _write).of(segment)
        own[field] = TraitColumn(*(file.whole(f"{part}.{field}") for part in _PARTS))
    return own[field]


def _gather(fields: tuple[str, ...], records: pa.RecordBatch, run: Run) -> list[_Gathered]:
    def lists_of(field: str) -> SpillableLists | None:
        if (column := column_of(records, field)).null_count == len(column):
            return None
        traits, bounds = traits_of(field, column)
        return SpillableLists(run.memory.hold(traits), bounds)

    return [_Gathered(field, len(records), lists_of(field)) for field in fields]


def _gather_stored(records: pa.RecordBatch, run: Run) -> list[_Gathered]:
    return _gather((*_STORED, *further_among(records.schema.names)), records, run)


def _write(writer: FileWriter, gathered: list[list[_Gathered]], rows: Array, run: Run) -> None:
    for parts in zip(*gathered, strict=True):
        field = parts[0].field
        run.memory.require(sum(6 * one.lists.values.nbytes for one in parts if one.lists), "the filter columns")
        lists = Ragged.concatenate(
            [one.lists.load_on(run.workers) if one.lists else _without_traits(one.records) for one in parts]
        )
        column = TraitColumn.of(lists.take(rows.astype(np.int64)) if len(lists.values) else _without_traits(0))
        for part, values in zip(_PARTS, column, strict=True):
            writer.add(f"{part}.{field}", values)


def _without_traits(count: int) -> Ragged:
    return Ragged(np.empty(0, np.int64), bounds_of(np.zeros(count, np.int64)))


FILTER_COLUMNS = Derived("traits.year", _gather_stored, _write)
