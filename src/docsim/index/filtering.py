"""Which documents of an index may be answers, and the columns that are shown beside them."""

from collections.abc import Iterable
from copy import copy
from functools import partial

import numpy as np
import pyarrow as pa

from docsim.index.filter_columns import filter_column
from docsim.index.snapshot import Snapshot
from docsim.index.store.records import further_fields
from docsim.linking.conditions import Condition, conditions_of, differing_fields, shown_fields, shown_schema
from docsim.linking.traits import traits_of
from docsim.reading.fields.metadata import years
from docsim.reading.further import (
    SAME_TEXT,
    column_of,
    field_among,
    how_to_store,
    name_of,
    text_digests,
    type_of,
    unknown_field,
)
from docsim.records import SCHEMA, TEXT, Query
from docsim.runtime import Array, digest
from docsim.settings import FilterSettings


def known_fields(snapshot: Snapshot) -> list[str]:
    """The names that `only`, `differ` and `with_` take, beside other names for the same fields."""
    return [*SCHEMA.names, *map(name_of, further_fields(snapshot.segments[0]))]


def _stored_as(snapshot: Snapshot, field: str) -> str:
    if own := field_among(field, further_fields(snapshot.segments[0])):
        return own
    raise unknown_field(name_of(field), known_fields(snapshot), "the index", how_to_store(field))


class Sieve:
    """The filters on fields, in one snapshot. It is false if it passes everything. `max_score` is for the caller.

    Raises UsageError for a field that the index lacks.
    """

    def __init__(self, snapshot: Snapshot, settings: FilterSettings) -> None:
        self._snapshot = snapshot
        self._conditions = conditions_of(settings, partial(_stored_as, snapshot))
        self.differing = {field: _stored_as(snapshot, field) for field in differing_fields(settings)}
        self._codes: dict[tuple[int, int], Array] = {}  # By segment and condition, as they are needed.

    def __bool__(self) -> bool:
        return bool(self._conditions)

    def apart_from(self, asked: Iterable[int | Query]) -> "Sieve":
        """One that also holds `differ` against all these: documents of the index, and records from outside."""
        if not self.differing:
            return self
        asked, sieve = list(asked), copy(self)
        sieve._conditions, sieve._codes = self._conditions[:], {}
        for field, stored in self.differing.items():
            traits = np.concatenate([np.empty(0, np.int64), *(self._traits(one, field, stored) for one in asked)])
            sieve._conditions += [Condition(stored, traits, is_wanted=False)] * bool(len(traits))
        return sieve

    def allows(self, documents: Array) -> Array:
        """For documents in any order. Whether one is removed is not looked at."""
        is_allowed, firsts = np.zeros(len(documents), bool), self._snapshot.firsts
        homes = firsts.searchsorted(documents, "right") - 1
        for number in np.flatnonzero(np.bincount(homes)).tolist():
            rows = np.flatnonzero(homes == number)
            is_allowed[rows[self.passing(number, documents[rows] - firsts[number])]] = True
        return is_allowed

    def passing(self, segment: int, documents: Array) -> Array:
        """The positions of those that pass, among documents of one segment by their numbers within it."""
        rows, file = np.arange(len(documents)), self._snapshot.segments[segment]
        columns = [filter_column(file, condition.field) for condition in self._conditions]
        # A column with one value for each document, and few in all, is the quickest to test.
        for number in sorted(range(len(columns)), key=lambda at: (len(columns[at].bounds), len(columns[at].traits))):
            if not len(rows):
                break
            condition, column = self._conditions[number], columns[number]
            if (codes := self._codes.get((segment, number))) is None:
                codes = self._codes[segment, number] = condition.codes(column)
            kept = np.flatnonzero(column.have(documents, codes) == condition.is_wanted)
            rows, documents = rows[kept], documents[kept]
        return rows

    def empty_fields(self) -> list[str]:
        """Those that are asked about, and that no record has."""
        fields = dict.fromkeys([*(one.field for one in self._conditions), *self.differing.values()])
        segments = [one for one in self._snapshot.segments if one.length("record_rows")]
        return [field for field in fields if segments and all(filter_column(one, field).is_empty for one in segments)]

    def _traits(self, asked: int | Query, field: str, stored: str) -> Array:
        if not isinstance(asked, Query):
            number = int(self._snapshot.firsts.searchsorted(asked, "right")) - 1
            column = filter_column(self._snapshot.segments[number], stored)
            return column.traits_of(int(asked - self._snapshot.firsts[number]))
        if field == SAME_TEXT:
            return traits_of(field, pa.array(text_digests(digest(pa.array(asked.fields, TEXT))[:, None]))).values
        value = dict(asked.further).get(field)
        if value is not None and stored == "year":  # Which another name, such as `date`, reads as text.
            return traits_of(stored, years(pa.array([str(value)], TEXT))).values
        return traits_of(field, pa.array([value], type_of(field))).values


class Shown:
    """The columns that `with_` adds. Raises UsageError for one that the index lacks."""

    def __init__(self, snapshot: Snapshot, settings: FilterSettings) -> None:
        self._snapshot, self._fields = snapshot, shown_fields(settings)
        for field in self._fields.values():
            _stored_as(snapshot, field)

    def __bool__(self) -> bool:
        return bool(self._fields)

    def schema(self, *sides: str) -> list[pa.Field]:
        """With each of `sides` in front of the names: "" or "other_"."""
        return shown_schema(self._fields, sides)

    def of(self, documents: Array) -> list[pa.Array]:
        """For documents in any order."""
        if not self._fields:
            return []
        ascending, positions = np.unique(documents.astype(np.int64), return_inverse=True)
        records, fields = self._snapshot.records(ascending), zip(self._fields.values(), self.schema(""), strict=True)
        return [column_of(records, field).take(positions).cast(shown.type) for field, shown in fields]

    def of_query(self, query: Query, count: int) -> list[pa.Array]:
        """So many times the values of a record from outside."""
        values, fields = dict(query.further), zip(self._fields.values(), self.schema(""), strict=True)
        return [pa.array([values.get(field)] * count, shown.type) for field, shown in fields]
