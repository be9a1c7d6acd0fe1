"""From pairs of texts to pairs of documents."""

from dataclasses import replace

import numpy as np

from docsim.errors import counted
from docsim.overlap.matches import Matches
from docsim.overlap.sets import Ragged
from docsim.overlap.texts import Texts
from docsim.runtime.arrays import bounds_of
from docsim.runtime.jit import Array
from docsim.runtime.run import Run

MOST_COPIES = 100  # A larger group of copies is stood for by its first document.
_BYTES_PER_PAIR = 200


def pair_documents(
    is_query: Array, is_target: Array, one_sided: bool, texts: Texts, matches: Matches, run: Run
) -> tuple[Matches, Array]:
    """Each pair of documents once, in the order of their ids; and the size of its group of copies, if that is huge."""
    queries, targets = _members(texts.of_document, is_query), _members(texts.of_document, is_target)
    is_huge = texts.targets > MOST_COPIES

    # Both directions of each pair of texts; of the two directions of a pair of documents, one is dropped below.
    rows = np.concatenate([np.arange(len(matches)), np.flatnonzero(~matches.are_copies)])
    matches = matches.take(rows).turned(np.arange(len(rows)) >= len(matches))
    one, other = matches.ends.T
    left, right = np.diff(queries.bounds)[one], np.where(is_huge, 1, texts.targets)[other]
    if one_sided:
        left = np.where(is_huge[one] & ~matches.are_copies, 1, left)
    run.memory.require(_BYTES_PER_PAIR * int((left * right).sum()), "the pairs")
    rows = np.repeat(np.arange(len(matches)), left * right)
    within = np.arange(len(rows)) - bounds_of(left * right)[rows]
    documents = queries.items[queries.bounds[one[rows]] + within // right[rows]]
    others = targets.items[targets.bounds[other[rows]] + within % right[rows]]
    ends = np.column_stack([documents, others]).astype(np.int64)

    backwards = is_target[documents] & is_query[others] & (documents > others)
    matches = replace(matches.take(rows), ends=ends).turned(backwards)
    _, first = np.unique(matches.ends[:, 0] << 32 | matches.ends[:, 1], return_index=True)
    matches = matches.take(first[matches.ends[first, 0] != matches.ends[first, 1]])

    return matches, (texts.targets * is_huge)[texts.of_document[matches.ends]].max(axis=1)


def warn_of_huge_groups(count: int, largest: int, run: Run) -> None:
    run.warn(
        f"In {counted(count, 'group')} of over {MOST_COPIES} copies (the largest has {largest:,}), records are paired "
        "only with the group's representative, its first id."
    )


def _members(text_of: Array, chosen: Array) -> Ragged:
    documents = np.flatnonzero(chosen & (text_of >= 0))
    sizes = np.bincount(text_of[documents], minlength=text_of.max(initial=-1) + 1)
    return Ragged(bounds_of(sizes), documents[np.argsort(text_of[documents], kind="stable")])
