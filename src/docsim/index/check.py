"""`check`: what is new in one document, and where the rest is from."""

import numpy as np
from typing_extensions import TypedDict

from docsim.errors import Warn
from docsim.index.itself import same_texts
from docsim.index.phrases import description_count, percentile_of
from docsim.index.quoting import Source, Texts, quote_sources, share
from docsim.index.snapshot import Snapshot
from docsim.index.sources import Checked, find_sources
from docsim.overlap.leaving_out import Cleaner, Disguise, LeftOut
from docsim.overlap.phrase_index import KNOWN_RUN
from docsim.overlap.sections import Section
from docsim.records import Query
from docsim.runtime import Array, how_many
from docsim.settings import CheckSettings
from docsim.text.analysed import analyse, in_language, other_languages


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
    checked, *readings = (Checked(reading, snapshot.stock, cleaned.blanks) for reading in (document, *others))
    if len(checked.places) < KNOWN_RUN:
        rest = " outside its bibliography" if skipped else ""
        warn(f"{query.id} has under {KNOWN_RUN} terms{rest}, so it counts as new even if it is a copy.")
    is_known, found, left_out = np.zeros(len(document.tokens), bool), dict[str, Source](), 0
    for reading in (checked, *readings):
        candidates, known_places = find_sources(snapshot, reading, excluded)
        is_known |= reading.words_within(known_places)
        some, more = quote_sources(
            snapshot, Texts(query.text, cleaned.query.text), reading, candidates, settings.top_sources
        )
        found |= {one["id"]: one for one in some if one["covered"] > found.get(one["id"], {"covered": -1})["covered"]}
        left_out = max(left_out, more)
    sources = sorted(found.values(), key=lambda source: (-source["covered"], source["id"]))
    is_new = checked.is_own & ~is_known[checked.located.kept]
    in_sections = _terms_in(checked, [section for source in sources for section in source["sections"]])
    same_as = same_texts(snapshot, query, snapshot.find_all(one["id"] for one in sources if one["covered"] > 0.9))
    manifest = snapshot.manifest
    count = description_count(snapshot.phrases, checked.hashes, manifest["phrase_documents"], snapshot.settings)
    return Report(
        id=query.id,
        novelty=share(how_many(is_new), checked.own_terms) if len(checked.places) else 1.0,
        collection_similarity=count / max(manifest["phrase_occurrences"], 1),
        percentile=percentile_of(snapshot.phrases, count),
        sources=sources,
        sources_left_out=left_out,
        skipped=skipped,
        reworded=share(how_many(is_new & in_sections), checked.own_terms),
        left_out=_with_stock(cleaned.left_out, checked),
        disguised=cleaned.disguised,
        same_as=same_as,
    )


def _terms_in(checked: Checked, sections: list[Section]) -> Array:
    starts, is_inside = checked.located.spans[checked.located.kept, 0], np.zeros(len(checked.places), bool)
    for section in sections:
        is_inside[slice(*starts.searchsorted([section["start"], section["end"]]))] = True
    return is_inside


def _with_stock(left_out: list[LeftOut], checked: Checked) -> list[LeftOut]:
    """A stretch of stock text ends where something else is left out."""
    spans, is_stock = checked.located.spans[checked.located.kept], ~checked.is_own & ~checked.located.is_blank
    parts = checked.located.fields + np.searchsorted([one["start"] for one in left_out], spans[:, 0])
    goes_on = np.append(is_stock[1:] & is_stock[:-1] & (parts[1:] == parts[:-1]), False)[: len(spans)]
    starts, ends = spans[is_stock & ~np.roll(goes_on, 1), 0].tolist(), spans[is_stock & ~goes_on, 1].tolist()
    stock = [LeftOut(start=start, end=end, reason="stock") for start, end in zip(starts, ends, strict=True)]
    return sorted(left_out + stock, key=lambda one: one["start"])
