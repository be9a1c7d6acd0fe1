"""`compare`: the passages and the sections that two texts share."""

import numpy as np
from typing_extensions import TypedDict

from docsim.errors import Warn
from docsim.overlap.alignment import Aligner
from docsim.overlap.leaving_out import Cleaner, Disguise, LeftOut
from docsim.overlap.phrase_index import MIN_LETTERS, SHARED_RUN
from docsim.overlap.sections import Section, Side, find_stretches, hints_from, sections_of
from docsim.overlap.tiling import Tile, name_runs, tile
from docsim.records import Query
from docsim.runtime import Array, how_many, shares
from docsim.text.analysed import Located, analyse, in_language, locate_terms
from docsim.text.analyser import Analyser

_BRIDGED_TERMS = 4


class Passage(TypedDict):
    """`a[start:end]` and `b[other_start:other_end]` are the same passage, give or take light edits.

    Offsets count Unicode code points, not the UTF-16 units of a JavaScript string.
    """

    start: int
    end: int
    other_start: int
    other_end: int


class Comparison(TypedDict):
    score: float
    covered: float
    other_covered: float
    passages: list[Passage]
    sections: list[Section]
    left_out: list[LeftOut]
    other_left_out: list[LeftOut]
    disguised: list[Disguise]
    other_disguised: list[Disguise]


def compare_texts(
    text: str, other_text: str, analyser: Analyser, cleaner: Cleaner | None = None, warn: Warn | None = None
) -> Comparison:
    queries = Query.of(text, "The first text"), Query.of(other_text, "The second text")
    own, others = ((cleaner or Cleaner(analyser)).clean(query, warn) for query in queries)
    documents = analyse([[own.query.text], [others.query.text]], analyser, True)
    if documents[0].language != documents[1].language:  # Or a passage that they share would get different stems.
        language = min(documents, key=lambda document: (len(document.tokens), document.language)).language
        documents = [in_language(document, language, analyser) for document in documents]
    one, other = (
        locate_terms(document, MIN_LETTERS, side.blanks)
        for document, side in zip(documents, (own, others), strict=True)
    )
    totals = np.array([how_many(~one.is_blank), how_many(~other.is_blank)])
    if totals[0] and np.array_equal(one.terms, other.terms):  # Copies match however short they are.
        covered, tiles = totals, [(0, 0, len(one.terms))]
    else:
        covered, tiles = _covered(one.terms, other.terms), tile(one.terms, other.terms, SHARED_RUN)
    score, share, other_share = shares(np.append(covered.sum(), covered), np.append(totals.sum(), totals)).tolist()
    stretches = find_stretches(Aligner(one.terms, ~one.is_blank).chains(other.terms, hints_from(tiles, len(one.terms))))
    return Comparison(
        score=score,
        covered=share,
        other_covered=other_share,
        passages=passages_of(tiles, one, other),
        sections=sections_of(stretches, Side(own.query.text, one), Side(others.query.text, other)),
        left_out=own.left_out,
        other_left_out=others.left_out,
        disguised=own.disguised,
        other_disguised=others.disguised,
    )


def _covered(one: Array, other: Array) -> Array:
    for _, names, other_names in name_runs(one, other, SHARED_RUN):
        shared = np.isin(names, other_names), np.isin(other_names, names)
        return np.array([how_many(np.convolve(starts, np.ones(SHARED_RUN))) for starts in shared])
    return np.zeros(2, np.int64)


def _bridge(tiles: list[Tile], one: Located, other: Located) -> list[list[int]]:
    """Join the tiles that follow each other closely in both texts. Gives [first, last, other first, other last]."""
    other_order = {start: rank for rank, start in enumerate(sorted(other_start for _, other_start, _ in tiles))}
    joined: list[list[int]] = []
    previous = -2
    for start, other_start, size in tiles:
        follows, previous = other_order[other_start] == previous + 1, other_order[other_start]
        is_near = follows and max(start - joined[-1][1], other_start - joined[-1][3]) - 1 <= _BRIDGED_TERMS
        if (
            not is_near
            or one.is_blank[joined[-1][1] : start].any()
            or other.is_blank[joined[-1][3] : other_start].any()
        ):
            joined.append([start, start, other_start, other_start])
        joined[-1][1], joined[-1][3] = start + size - 1, other_start + size - 1
    return joined


def passages_of(tiles: list[Tile], one: Located, other: Located) -> list[Passage]:
    """From terms to characters. A passage takes in the stop words at its edges that both texts have."""
    sides, ranges = (one, other), _bridge(tiles, one, other)
    spare = [np.ones(len(side.words) + 1, bool) for side in sides]
    words = np.array([[*one.kept[bounds[:2]], *other.kept[bounds[2:]]] for bounds in ranges], np.int64).reshape(-1, 4)
    for side, is_spare, (firsts, lasts) in zip(sides, spare, (words.T[:2], words.T[2:]), strict=True):
        is_spare[side.kept] = is_spare[-1] = False  # The last place stands for both ends of the text.
        for first, last in zip(firsts, lasts, strict=True):
            is_spare[first:last] = False
    for edge, step in ((0, -1), (1, 1)):
        for bounds in words:
            at, other_at = bounds[edge] + step, bounds[edge + 2] + step
            while spare[0][at] and spare[1][other_at] and one.words[at] == other.words[other_at]:
                spare[0][at] = spare[1][other_at] = False
                bounds[edge], bounds[edge + 2], at, other_at = at, other_at, at + step, other_at + step
    columns = [*_characters(one, words[:, 0], words[:, 1]), *_characters(other, words[:, 2], words[:, 3])]
    return [
        Passage(start=start, end=end, other_start=other_start, other_end=other_end)
        for start, end, other_start, other_end in zip(*columns, strict=True)
    ]


def _characters(side: Located, firsts: Array, lasts: Array) -> tuple[list[int], list[int]]:
    starts, ends = side.spans[firsts, 0], side.spans[lasts, 1]
    order = np.argsort(starts)
    ends[order[:-1]] = np.minimum(ends[order[:-1]], starts[order[1:]])  # Neighbouring character pairs overlap.
    return starts.tolist(), ends.tolist()
