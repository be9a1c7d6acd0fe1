"""Labels: which pairs of documents belong together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.errors import InputError
from docsim.reading.columns import list_names
from docsim.reading.tables import PlainTable
from docsim.runtime import Array, as_mask
from docsim.runtime.keys import first_of, pair, second_of

_GROUP_COLUMNS = ("group", "cluster", "group_id", "cluster_id")
_PAIR_COLUMNS = [("id", "other_id"), ("a", "b"), ("id1", "id2"), ("id_1", "id_2"), ("documentid", "otherdocumentid")]
_LABEL_COLUMNS = ("label", "duplicate", "related", "relevant", "match", "score")
_NO = ["0", "0.0", "-1", "false", "no", "n"]


@dataclass
class Truth:
    """Documents are positions in `ids`. Any higher number is a document that the labels do not name."""

    ids: pa.Array
    partners: Array  # Per document: how many others belong with it.
    holds: Callable[[Array, Array], Array]


def pair_keys(ones: Array, others: Array) -> Array:
    """One number for each pair, whichever way round it is given."""
    return pair(np.minimum(ones, others), np.maximum(ones, others))


def pair_columns(table: PlainTable) -> tuple[pa.Array, pa.Array] | None:
    for one, other in _PAIR_COLUMNS:
        if one in table and other in table:
            return table.required(one), table.required(other)
    return None


def read_truth(table: PlainTable) -> Truth:
    """Groups (`id, group`), or pairs (`a, b` or `id, other_id`) with an optional label that is 0 or false for no."""
    if pairs := pair_columns(table):
        return _from_pairs(table, *pairs)
    for name in _GROUP_COLUMNS:
        if name in table and "id" in table:
            return _from_groups(table, table.required("id"), table.text(name))
    raise InputError(
        f"{table.name}: labels need the columns id and group, a and b, or id and other_id; {list_names(table.names)}."
    )


def _from_pairs(table: PlainTable, ones: pa.Array, others: pa.Array) -> Truth:
    encoded = pa.concat_arrays([ones, others]).dictionary_encode()
    one, other = encoded.indices.to_numpy().reshape(2, -1)
    is_true = one != other
    for name in [name for name in _LABEL_COLUMNS if name in table][:1]:
        is_true &= ~as_mask(pc.is_in(pc.utf8_lower(table.required(name)), pa.array(_NO)))
    keys = np.unique(pair_keys(one, other)[is_true])
    partners = np.bincount(np.concatenate([first_of(keys), second_of(keys)]), minlength=len(encoded.dictionary))
    return Truth(encoded.dictionary, partners, lambda ones, others: np.isin(pair_keys(ones, others), keys))


def _from_groups(table: PlainTable, ids: pa.Array, names: pa.Array) -> Truth:
    encoded = ids.dictionary_encode()
    documents, groups = encoded.indices.to_numpy(), names.dictionary_encode().indices.fill_null(-1).to_numpy()
    group_of = np.full(len(encoded.dictionary) + 1, -1)
    group_of[documents] = groups
    for row in np.flatnonzero(group_of[documents] != groups)[:1]:
        raise InputError(f"{table.place(row)}: {ids[row].as_py()!r} is in two groups. Give such labels as pairs.")
    partners = np.where(group_of >= 0, np.bincount(group_of + 1)[group_of + 1] - 1, 0)[:-1]

    def holds(ones: Array, others: Array) -> Array:
        group, other_group = group_of.take(ones, mode="clip"), group_of.take(others, mode="clip")
        return (group == other_group) & (group >= 0) & (ones != others)

    return Truth(encoded.dictionary, partners, holds)
