"""Links and pools on disk: a *layer* of each for every commit since all were computed. A document's newest row counts.

A document's *pool* holds its candidates. Its *floor* is the score that a newcomer must beat to be *offered* to it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.index.store.commit import Commit
from docsim.index.store.data_file import DataFile, FileWriter
from docsim.index.store.manifest import FileEntry
from docsim.records import TEXT
from docsim.runtime import Array, Ragged, number_sorted, ranges
from docsim.runtime.keys import first_of, number_of, pair, second_of

_ROWS_AT_ONCE = 1 << 15


class Rows(NamedTuple):
    """Links as rank keys, best first, marked with the generation of their last change; or pools, with their floors."""

    documents: Array
    lists: Ragged
    marks: Array


class Gone(NamedTuple):
    """The ids of removed records, and the generation that removed each."""

    ids: pa.Array
    generations: Array

    @staticmethod
    def at(generation: int, ids: pa.Array) -> "Gone":
        return Gone(ids, np.full(len(ids), generation, np.int32))

    @staticmethod
    def concatenate(parts: Sequence["Gone"]) -> "Gone":
        ids = pa.concat_arrays([pa.array([], TEXT), *(part.ids for part in parts)])
        return Gone(ids, np.concatenate([np.empty(0, np.int32), *(part.generations for part in parts)]))

    def take(self, rows: Array) -> "Gone":
        return Gone(self.ids.take(rows), self.generations[rows])

    def latest(self) -> "Gone":
        """Each id once."""
        places, ids = number_sorted(self.ids)
        np.maximum.at(generations := np.zeros(len(ids), np.int32), places, self.generations)
        return Gone(ids, generations)


def write_links(commit: Commit, parts: Iterable[Rows], gone: Gone) -> FileEntry:
    layer = _write_rows(commit.new_file("links"), parts, np.int64)
    layer.add_strings("gone", [gone.ids])
    layer.add("gone.generations", gone.generations, np.int32)
    return layer.finish()


def write_pools(commit: Commit, parts: Iterable[Rows], offers: Array) -> FileEntry:
    """An offer is `pair(document, newcomer)`, and they ascend."""
    layer = _write_rows(commit.new_file("pools"), parts, np.int32)
    layer.add("offers", offers, np.int64)
    return layer.finish()


def offers_to(documents: Array, offers: Array) -> Ragged:
    """For each of these documents, the newcomers in these ascending offers."""
    found = Ragged.gather(offers, *(offers.searchsorted(pair(edge, 0)) for edge in (documents, documents + 1)))
    return found._replace(values=second_of(found.values).astype(np.int32))


def _write_rows(layer: FileWriter, parts: Iterable[Rows], dtype: type) -> FileWriter:
    documents, marks = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    with layer.ragged("lists", dtype) as append:
        for part in parts:
            append(part.lists)
            documents.append(part.documents)
            marks.append(part.marks)
    layer.add("documents", np.concatenate(documents), np.int32)
    layer.add("marks", np.concatenate(marks), np.int32)
    return layer


class _Layers(ABC):
    """Rows for `count` documents, which are asked for in any order. One that no layer has is empty, and marked 0."""

    def __init__(self, layers: list[DataFile], count: int) -> None:
        self._layers = layers
        self._places = np.full(count, -1, np.int64)  # Each document's pair(layer, row).
        self._marks = np.zeros(count, np.int32)
        for number, layer in enumerate(layers):
            documents = layer.whole("documents")
            self._places[documents] = pair(number, np.arange(len(documents)))
            self._marks[documents] = layer.whole("marks")

    def leading_to(self, documents: Array) -> Array:
        """The documents whose rows have one of these, ascending. Removed ones are among them."""
        is_wanted, found = np.zeros(len(self._places), bool), [documents[:0]]
        is_wanted[documents] = True
        for start, stop in ranges(len(is_wanted) if len(documents) else 0, _ROWS_AT_ONCE):
            others, bounds = self._others(np.arange(start, stop))
            found.append(start + np.unique(bounds.searchsorted(np.flatnonzero(is_wanted.take(others)), "right")) - 1)
        return np.concatenate(found)

    @abstractmethod
    def _others(self, documents: Array) -> Ragged: ...

    def _newest(self, documents: Array) -> list[tuple[Array, Ragged]]:
        places = self._places[documents]
        return [
            (own, self._layers[number].lists("lists", second_of(places[own])))
            for number, own in Ragged.group(first_of(places)).filled()
        ]


class Links(_Layers):
    @property
    def generations(self) -> Array:
        return self._marks

    def of(self, documents: Array) -> Ragged:
        return Ragged.merge(self._newest(documents), len(documents), np.int64)

    def gone(self) -> Gone:
        """A record may have come back since."""
        return Gone.concatenate([Gone(one.strings("gone"), one.whole("gone.generations")) for one in self._layers])

    def _others(self, documents: Array) -> Ragged:
        keys = self.of(documents)
        return keys._replace(values=number_of(keys.values))


class Pools(_Layers):
    @property
    def floors(self) -> Array:
        return self._marks

    def of(self, documents: Array) -> Ragged:
        """With the offers that came later. Removed documents stay in them."""
        parts, since = self._newest(documents), first_of(self._places[documents])
        for number, layer in enumerate(self._layers):
            own = np.flatnonzero(since < number)
            parts.append((own, offers_to(documents[own], layer.whole("offers"))))
        return Ragged.merge(parts, len(documents), np.int32)

    def _others(self, documents: Array) -> Ragged:
        return self.of(documents)
