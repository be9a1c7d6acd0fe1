"""The filters on fields, for all the documents of a batch or of one partition."""

from functools import partial
from typing import NamedTuple

import numpy as np

from docsim.corpus.fields import FieldStore
from docsim.linking.conditions import conditions_of, differing_fields, filtered_fields
from docsim.linking.graph import NeighbourGraph
from docsim.linking.trait_column import TraitColumn
from docsim.linking.traits import have_one, traits_of
from docsim.runtime import Array, Ragged, kernel
from docsim.runtime.keys import number_of
from docsim.settings import FilterSettings

_FIELD_SHIFT = 48  # Each field's traits get its number there, so that one list holds them all and none is confused.


class Sieve(NamedTuple):
    passes: Array  # Whether each document may be an answer at all.
    traits: Ragged | None  # Each one's, ascending, in the fields where an answer must differ from its query.
    empty_fields: list[str]  # Those that are asked about, and that no document has.

    @staticmethod
    def of(fields: FieldStore, settings: FilterSettings) -> "Sieve":
        count, differing = len(fields.rows), differing_fields(settings)
        passes, empty, parts = np.ones(count, bool), [], []
        for field in filtered_fields(settings):
            lists = fields.lists(field, partial(traits_of, field))
            empty += [field] * (not len(lists.values))
            for condition in (one for one in conditions_of(settings) if one.field == field):
                column = TraitColumn.of(lists)
                passes &= column.have(np.arange(count), condition.codes(column))
            if field in differing:
                parts.append((lists.values ^ differing.index(field) << _FIELD_SHIFT, lists.owners))
        if not parts:
            return Sieve(passes, None, empty)
        traits, owners = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(traits)
        return Sieve(passes, Ragged.group(owners[order], count, traits[order]), empty)

    def applied(self, graph: NeighbourGraph, own: Ragged | None) -> NeighbourGraph:
        """The candidates that pass. `own` has the traits of the graph's rows."""
        is_kept = self.passes[graph.others]
        if own is not None and self.traits is not None:
            _keep_different(graph.keys, own, self.traits, is_kept)
        return graph.where(is_kept)


@kernel
def _keep_different(keys: Ragged, own: Ragged, traits: Ragged, is_kept: Array) -> None:
    for row in range(len(keys.bounds) - 1):
        for at in range(keys.bounds[row], keys.bounds[row + 1]):
            is_kept[at] = is_kept[at] and not have_one(own, row, traits, number_of(keys.values[at]))
