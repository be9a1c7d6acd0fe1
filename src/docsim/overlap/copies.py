"""From pairs of texts to pairs of documents."""

from typing import NamedTuple

import numpy as np

from docsim.errors import counted
from docsim.overlap.matches import Matches
from docsim.runtime import Array, Ragged, Run, bounds_of
from docsim.runtime.keys import pair

MOST_COPIES = 100  # A larger group of copies is stood for by its first document.
_BYTES_PER_PAIR = 200


class DocumentPairs(NamedTuple):
    """Each pair of documents once, in the order of their ids."""

    ends: Array
    rows: Array  # The pair of texts that it comes from,
    is_turned: Array  # and whether that has its ends the other way round.
    group_sizes: Array  # The size of its group of copies, if that is huge.


def pair_documents(
    is_query: Array, is_target: Array, one_sided: bool, text_of: Array, sizes: Array, matches: Matches, run: Run
) -> tuple[Matches, Array]:
    """As `expand_pairs`, with each pair's measures."""
    pairs = expand_pairs(is_query, is_target, one_sided, text_of, sizes, matches.ends, run)
    return matches.take(pairs.rows).turned(pairs.is_turned)._replace(ends=pairs.ends), pairs.group_sizes


def expand_pairs(
    is_query: Array, is_target: Array, one_sided: bool, text_of: Array, sizes: Array, text_pairs: Array, run: Run
) -> DocumentPairs:
    """`text_of` has each document's text, and `sizes` each text's number of targets. Copies are a text with itself."""
    queries, targets = (Ragged.group(np.where(side, text_of, -1), len(sizes)) for side in (is_query, is_target))
    is_huge = sizes > MOST_COPIES

    # Both directions of each pair of texts; of the two directions of a pair of documents, one is dropped below.
    unlike = np.flatnonzero(text_pairs[:, 0] != text_pairs[:, 1])
    one, other = np.concatenate([text_pairs, text_pairs[unlike, ::-1]]).T
    left, right = queries.sizes[one], np.where(is_huge, 1, sizes)[other]
    if one_sided:
        left = np.where(is_huge[one] & (one != other), 1, left)
    run.memory.require(_BYTES_PER_PAIR * int((left * right).sum()), "the pairs")
    rows = np.repeat(np.arange(len(one)), left * right)
    within = np.arange(len(rows)) - bounds_of(left * right)[rows]
    documents = queries.values[queries.bounds[one[rows]] + within // right[rows]]
    others = targets.values[targets.bounds[other[rows]] + within % right[rows]]
    ends = np.column_stack([documents, others]).astype(np.int64)

    backwards = is_target[documents] & is_query[others] & (documents > others)
    ends[backwards] = ends[backwards, ::-1]
    _, first = np.unique(pair(*ends.T), return_index=True)
    first = first[ends[first, 0] != ends[first, 1]]
    origins, is_turned = np.append(np.arange(len(text_pairs)), unlike), (rows >= len(text_pairs)) ^ backwards
    group_sizes = (sizes * is_huge)[text_of[ends[first]]].max(axis=1)
    return DocumentPairs(ends[first], origins[rows[first]], is_turned[first], group_sizes)


def warn_of_huge_groups(count: int, largest: int, run: Run) -> None:
    run.warn(
        f"In {counted(count, 'group')} of over {MOST_COPIES} copies (the largest has {largest:,}), records are paired "
        "only with the group's representative, its first id."
    )
