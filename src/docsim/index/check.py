"""`check`: what is new in one document, and where the rest is from."""

import numpy as np
from typing_extensions import TypedDict

from docsim.errors import Warn
from docsim.index.phrases import description_count, percentile_of
from docsim.index.snapshot import Snapshot
from docsim.index.sources import Candidate, Checked, Sequence, find_sources
from docsim.overlap.leaving_out import Cleaner, Disguise, LeftOut
from docsim.overlap.matches import CONTAINED_TERMS
from docsim.overlap.passages import Passage, passages_of
from docsim.overlap.phrase_index import KNOWN_RUN, SHARED_RUN
from docsim.overlap.repeats import within_runs
from docsim.overlap.sections import Section
from docsim.overlap.tiling import tile
from docsim.overlap.verify import count_covered
from docsim.records import Query, as_queries
from docsim.runtime import Array, bounds_of, how_many
from docsim.settings import CheckSettings
from docsim.text.analysed import analyse, in_language, other_languages

_COPY_SHARE = 0.5  # A source without a long run must cover this much of either text.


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


class Report(TypedDict):
    id: str
    novelty: float
    collection_similarity: float
    percentile: float
    sources: list[Source]
    sources_left_out: int
    skipped: list[int] | None  # The start and end of the reference list that was left out.
    reworded: float  # The share that counts as new, but lies in a source's sections.
    left_out: list[LeftOut]
    disguised: list[Disguise]
    same_as: list[str]  # The ids of the sources that are the document itself.


def check_document(
    snapshot: Snapshot, query: Query, excluded: Array, settings: CheckSettings, cleaner: Cleaner, warn: Warn
) -> Report:
    cleaned, analyser = cleaner.clean(query, warn), snapshot.analyser
    skipped = next(
        ([one["start"], one["end"]] for one in cleaned.left_out[::-1] if one["reason"] == "references"), None
    )
    [document] = analyse([cleaned.query.fields], analyser, True)
    # A passage in another language has that language's stems in the index, so the text is read in each that it shows.
    others = (in_language(document, language, analyser) for language in other_languages(document, analyser))
    checked, *readings = (Checked(reading, snapshot.stock) for reading in (document, *others))
    if len(checked.places) < KNOWN_RUN:
        rest = " outside its bibliography" if skipped else ""
        warn(f"{query.id} has under {KNOWN_RUN} terms{rest}, so it counts as new even if it is a copy.")
    is_known, found, left_out = np.zeros(len(document.tokens), bool), dict[str, Source](), 0
    for reading in (checked, *readings):
        candidates, known_places = find_sources(snapshot, reading, excluded)
        is_known |= reading.words_within(known_places)
        some, more = _sources(snapshot, query, reading, candidates, settings.top_sources)
        found |= {one["id"]: one for one in some if one["covered"] > found.get(one["id"], {"covered": -1})["covered"]}
        left_out = max(left_out, more)
    sources = sorted(found.values(), key=lambda source: (-source["covered"], source["id"]))
    new_terms = how_many(checked.own[checked.places[~is_known[checked.located.kept]]])
    manifest = snapshot.manifest
    count = description_count(snapshot.phrases, checked.hashes, manifest["phrase_documents"], snapshot.settings)
    return Report(
        id=query.id,
        novelty=_share(new_terms, checked.own_terms) if len(checked.places) else 1.0,
        collection_similarity=count / max(manifest["phrase_occurrences"], 1),
        percentile=percentile_of(snapshot.phrases, count),
        sources=sources,
        sources_left_out=left_out,
        skipped=skipped,
        reworded=0.0,
        left_out=cleaned.left_out,
        disguised=cleaned.disguised,
        same_as=[],
    )


def _share(part: int, whole: int) -> float:
    return float(np.round(part / max(whole, 1), 6))


def _sources(
    snapshot: Snapshot, query: Query, checked: Checked, candidates: list[Candidate], wanted: int
) -> tuple[list[Source], int]:
    """The best sources, and as many more as it takes to show each long run. Also counts those that are left out."""
    sources: list[Source] = []
    left_out = 0
    tried = [candidate for rank, candidate in enumerate(candidates) if rank < 2 * wanted or candidate.is_needed]
    documents = np.unique(np.concatenate([np.empty(0, np.int64), *(one.documents[:wanted] for one in tried)]))
    records = dict(zip(documents.tolist(), as_queries(snapshot.records(documents)), strict=True))
    titles = dict(zip(documents.tolist(), snapshot.titles(documents).to_pylist(), strict=True))
    for candidate in candidates:
        room = max(wanted - len(sources), int(candidate.is_needed)) if candidate.documents[0] in records else 0
        for document in candidate.documents[:room].tolist():
            source = _source(snapshot, query, checked, records[document], titles[document], candidate.has_long_run)
            if source and (source["covered"] or candidate.is_needed):
                sources.append(source)
        left_out += len(candidate.documents[room:]) * bool(candidate.has_long_run)
    return sources, left_out


def _source(
    snapshot: Snapshot, query: Query, checked: Checked, record: Query, title: str, has_long_run: bool
) -> Source | None:
    other = Sequence(analyse([record.fields], snapshot.analyser, True)[0], snapshot.stock)
    names = checked.short_runs.find(other.hashes)
    starts = checked.short_runs.starts_of(names)
    covered, other_covered = count_covered(starts, checked.own), count_covered(names >= 0, other.own)
    is_inside = other_covered >= max(_COPY_SHARE * other.own_terms, CONTAINED_TERMS)
    if not (has_long_run or is_inside or covered >= _COPY_SHARE * checked.own_terms):
        return None
    text, other_text = query.text, record.text
    found = _passages(checked, within_runs(starts, SHARED_RUN), other, within_runs(names >= 0, SHARED_RUN))
    quotes = ((text[one["start"] : one["end"]], other_text[one["other_start"] : one["other_end"]]) for one in found)
    passages = [QuotedPassage(**one, text=a, other_text=b) for one, (a, b) in zip(found, quotes, strict=True)]
    own, theirs = _share(covered, checked.own_terms), _share(other_covered, other.own_terms)
    return Source(
        id=record.id,
        title=title or None,
        covered=own,
        other_covered=theirs,
        passages=passages,
        sections=[],
        reworded=0.0,
    )


def _passages(checked: Checked, is_shared: Array, other: Sequence, other_is_shared: Array) -> list[Passage]:
    """As `compare` finds them, less stock text. Only the shared terms are tiled, so a long text costs little."""
    terms, places = _condense(checked, is_shared, 1)
    other_terms, other_places = _condense(other, other_is_shared, 2)
    own = bounds_of(checked.own)
    at, other_at = np.searchsorted(checked.places, places), np.searchsorted(other.places, other_places)
    tiles = [
        (int(at[start]), int(other_at[other_start]), size)
        for start, other_start, size in tile(terms, other_terms, SHARED_RUN)
        if own[places[start] + size] - own[places[start]] >= (1 if size >= KNOWN_RUN else SHARED_RUN)
    ]
    return passages_of(tiles, checked.located, other.located)


def _condense(sequence: Sequence, is_shared: Array, gap: int) -> tuple[Array, Array]:
    """The shared terms, with `gap` after each stretch of them, and the place of each."""
    places = np.flatnonzero(within_runs(is_shared, 2))
    return np.where(is_shared[places], sequence.hashes[places], np.uint64(gap)), places
