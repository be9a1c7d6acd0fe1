"""From the candidates of a check to its sources, with their passages and sections."""

from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from docsim.index.snapshot import Snapshot
from docsim.index.sources import Candidate, Checked, Sequence
from docsim.overlap.matches import CONTAINED_TERMS
from docsim.overlap.passages import Passage, passages_of
from docsim.overlap.phrase_index import KNOWN_RUN, SHARED_RUN
from docsim.overlap.repeats import within_runs
from docsim.overlap.sections import Section, Side, find_stretches, hints_from, sections_of
from docsim.overlap.tiling import Tile, tile
from docsim.overlap.verify import count_covered
from docsim.records import Query, as_queries
from docsim.runtime import Array, bounds_of, how_many
from docsim.text.analysed import analyse

_COPY_SHARE = 0.5  # A source without a long run or a section must cover this much of either text.
_MOST_USES = 20  # Of one passage. Sections mark the further ones.


class QuotedPassage(Passage):
    text: str
    other_text: str


class Source(TypedDict):
    id: str
    title: str | None
    covered: float
    other_covered: float
    passages: list[QuotedPassage]
    sections: list[Section]
    reworded: float  # The share of the document that is in its sections, and not `covered`.


class Texts(NamedTuple):
    """Of the document that is checked."""

    given: str
    cleaned: str


def share(part: int, whole: int) -> float:
    return float(np.round(part / max(whole, 1), 6))


def quote_sources(
    snapshot: Snapshot, texts: Texts, checked: Checked, candidates: list[Candidate], wanted: int
) -> tuple[list[Source], int]:
    """The best sources, and as many more as it takes to show each run and section. Also counts those left out."""
    sources: list[Source] = []
    left_out = 0
    tried = [candidate for rank, candidate in enumerate(candidates) if rank < 2 * wanted or candidate.is_needed]
    documents = np.unique(np.concatenate([np.empty(0, np.int64), *(one.documents[:wanted] for one in tried)]))
    records = dict(zip(documents.tolist(), as_queries(snapshot.records(documents)), strict=True))
    titles = dict(zip(documents.tolist(), snapshot.titles(documents).to_pylist(), strict=True))
    for candidate in candidates:
        room = max(wanted - len(sources), int(candidate.is_needed)) if candidate.documents[0] in records else 0
        for document in candidate.documents[:room].tolist():
            source = _source(snapshot, texts, checked, records[document], titles[document], candidate.has_long_run)
            if source and (source["covered"] or source["sections"] or candidate.is_needed):
                sources.append(source)
        left_out += len(candidate.documents[room:]) * bool(candidate.has_long_run)
    return sources, left_out


def _source(
    snapshot: Snapshot, texts: Texts, checked: Checked, record: Query, title: str, has_long_run: bool
) -> Source | None:
    other = Sequence(analyse([record.fields], snapshot.analyser, True)[0], snapshot.stock, [])
    names = checked.short_runs.find(other.hashes)
    starts = checked.short_runs.starts_of(names)
    covered, other_covered = count_covered(starts, checked.own), count_covered(names >= 0, other.own)
    is_shared = within_runs(starts, SHARED_RUN)
    uses = _tilings(checked, is_shared.copy(), other, within_runs(names >= 0, SHARED_RUN))
    hints = hints_from([one for tiles in uses for one in tiles], len(checked.places))
    stretches = find_stretches(checked.aligner.chains(other.located.terms, hints))
    is_inside = other_covered >= max(_COPY_SHARE * other.own_terms, CONTAINED_TERMS)
    if not (has_long_run or stretches or is_inside or covered >= _COPY_SHARE * checked.own_terms):
        return None
    text, other_text = texts.given, record.text
    found = [one for tiles in uses for one in passages_of(tiles, checked.located, other.located)]
    return Source(
        id=record.id,
        title=title or None,
        covered=share(covered, checked.own_terms),
        other_covered=share(other_covered, other.own_terms),
        passages=[
            QuotedPassage(
                **one,
                text=text[one["start"] : one["end"]],
                other_text=other_text[one["other_start"] : one["other_end"]],
            )
            for one in sorted(found, key=lambda one: one["start"])
        ],
        sections=sections_of(stretches, Side(texts.cleaned, checked.located), Side(other_text, other.located)),
        reworded=share(how_many(checked.terms_within(stretches) & ~is_shared[checked.places]), checked.own_terms),
    )


def _tilings(checked: Checked, is_shared: Array, other: Sequence, other_is_shared: Array) -> list[list[Tile]]:
    """The tiles that `compare` finds, less stock text; and then those of each further use of a long run.

    Only the shared terms are tiled, so a long text costs little. This uses up `is_shared`.
    """
    other_terms, other_places = _condense(other, other_is_shared, 2)
    own, other_at = bounds_of(checked.own), np.searchsorted(other.places, other_places)
    uses: list[list[Tile]] = []
    while len(uses) < _MOST_USES and (not uses or how_many(is_shared) >= KNOWN_RUN):
        terms, places = _condense(checked, is_shared, 1)
        at = np.searchsorted(checked.places, places)
        tiles = [
            (int(at[start]), int(other_at[other_start]), size)
            for start, other_start, size in tile(terms, other_terms, KNOWN_RUN if uses else SHARED_RUN)
            if own[places[start] + size] - own[places[start]] >= (1 if size >= KNOWN_RUN else SHARED_RUN)
        ]
        if not tiles:
            break
        uses.append(tiles)
        for start, _, size in tiles:
            is_shared[checked.places[start : start + size]] = False
    return uses


def _condense(sequence: Sequence, is_shared: Array, gap: int) -> tuple[Array, Array]:
    """The shared terms, with `gap` after each stretch of them, and the place of each."""
    places = np.flatnonzero(within_runs(is_shared, 2))
    return np.where(is_shared[places], sequence.hashes[places], np.uint64(gap)), places
