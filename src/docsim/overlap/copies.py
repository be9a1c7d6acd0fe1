"""From pairs of texts to pairs of documents."""

import numpy as np

from docsim.errors import counted
from docsim.overlap.matches import Matches
from docsim.runtime import Array, Ragged, Run, bounds_of
from docsim.runtime.keys import pair

MOST_COPIES = 100  # A larger group of copies is stood for by its first document.
_BYTES_PER_PAIR = 200


def pair_documents(
    is_query: Array, is_target: Array, one_sided: bool, text_of: Array, sizes: Array, matches: Matches, run: Run
) -> tuple[Matches, Array]:
    """Each pair of documents once, in the order of their ids; and the size of its group of copies, if that is huge.

    `text_of` has each document's text, and `sizes` each text's number of targets.
    """
    queries, targets = (Ragged.group(np.where(side, text_of, -1), len(sizes)) for side in (is_query, is_target))
    is_huge = sizes > MOST_COPIES

    # Both directions of each pair of texts; of the two directions of a pair of documents, one is dropped below.
    rows = np.concatenate([np.arange(matches.size), np.flatnonzero(~matches.are_copies)])
    matches = matches.take(rows).turned(np.arange(len(rows)) >= matches.size)
    one, other = matches.ends.T
    left, right = queries.sizes[one], np.where(is_huge, 1, sizes)[other]
    if one_sided:
        left = np.where(is_huge[one] & ~matches.are_copies, 1, left)
    run.memory.require(_BYTES_PER_PAIR * int((left * right).sum()), "the pairs")
    rows = np.repeat(np.arange(matches.size), left * right)
    within = np.arange(len(rows)) - bounds_of(left * right)[rows]
    documents = queries.values[queries.bounds[one[rows]] + within // right[rows]]
    others = targets.values[targets.bounds[other[rows]] + within % right[rows]]
    ends = np.column_stack([documents, others]).astype(np.int64)

    backwards = is_target[documents] & is_query[others] & (documents > others)
    matches = matches.take(rows)._replace(ends=ends).turned(backwards)
    _, first = np.unique(pair(*matches.ends.T), return_index=True)
    matches = matches.take(first[matches.ends[first, 0] != matches.ends[first, 1]])

    return matches, (sizes * is_huge)[text_of[matches.ends]].max(axis=1)


def warn_of_huge_groups(count: int, largest: int, run: Run) -> None:
    run.warn(
        f"In {counted(count, 'group')} of over {MOST_COPIES} copies (the largest has {largest:,}), records are paired "
        "only with the group's representative, its first id."
    )
