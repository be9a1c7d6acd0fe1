"""The pairs of records that are worth judging: by shared text, by identifier, by title and by place."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from docsim.citations.citation import Citation
from docsim.citations.people import team
from docsim.corpus.job import Job
from docsim.deduplication.library import Library
from docsim.runtime import Run
from docsim.settings import DuplicateSettings

Pair = tuple[int, int]  # The lower number first.
_NEIGHBOURS = 12  # In a large block, such as all the "Editorial"s, a record meets this many of the next by place.
_TITLE_END = 24
_ABSTRACT_PIECE = 50


def pairs_by_text(library: Library, job: Job[Any]) -> dict[Pair, bool]:
    """The pairs that share phrases, and for each whether it has the same text.

    References are found by their citations, so a run that has nothing else loads and compiles no kernel.
    """
    with job.run.stage("shared text"):
        fields = (one.fields for one in library.records)
        has_texts = any(one["text"] or (one["abstract"] and not one["title"]) for one in fields)
        return _match_texts(library, job) if has_texts else {}


def _match_texts(library: Library, job: Job[Any]) -> dict[Pair, bool]:
    from docsim.corpus.scanning import read_corpus
    from docsim.corpus.terms import find_terms
    from docsim.overlap.duplicates import match_documents
    from docsim.overlap.phrase_index import MIN_LETTERS, SHARED_RUN, index_phrases
    from docsim.overlap.texts import gather_texts
    from docsim.overlap.verdicts import is_same_text

    with closing((inner := Run(job.run.workers.threads)).workers):
        one_side = replace(job, run=inner, plan=replace(job.plan, two_sided=False))
        corpus = read_corpus(library.batches, one_side)
        settings, terms = DuplicateSettings(), find_terms(corpus, job.analyser, inner, min_letters=MIN_LETTERS)
        index = index_phrases(
            gather_texts(terms, corpus.catalogue.is_target, inner), terms, settings, inner, SHARED_RUN
        )
        matches, _ = match_documents(corpus.catalogue, index, settings, inner)
        numbers = [library.numbers[id] for id in corpus.catalogue.ids.to_pylist()]
        found = zip(matches.ends.tolist(), is_same_text(matches).tolist(), strict=True)
        return {ordered(numbers[one], numbers[other]): same for (one, other), same in found}


def pairs_by_citation(citations: list[Citation]) -> set[Pair]:
    firsts: dict[Citation, int] = {}
    blocks: dict[Hashable, list[int]] = defaultdict(list)
    pairs = set()
    for number, citation in enumerate(citations):
        if (first := firsts.setdefault(citation, number)) != number:
            pairs.add((first, number))
            continue
        for key in set(_block_keys(citation)):
            blocks[key].append(number)
    for block in {tuple(block) for block in blocks.values() if len(block) > 1}:
        members = sorted(block, key=lambda number: _place(citations[number])) if len(block) > _NEIGHBOURS else block
        pairs.update(
            ordered(one, other) for at, one in enumerate(members, 1) for other in members[at : at + _NEIGHBOURS]
        )
    return pairs


def pairs_read_twice(library: Library) -> Iterator[Pair]:
    """The records of a file that was given again, each with its first reading."""
    firsts: dict[tuple[str, int], int] = {}
    for number, record in enumerate(library.records):
        if (first := firsts.setdefault((record.source.name, record.ordinal), number)) != number:
            yield first, number


def ordered(one: int, other: int) -> Pair:
    return (one, other) if one < other else (other, one)


def _block_keys(citation: Citation) -> Iterator[Hashable]:
    lead = next((one.family[-1] for one in team(citation.authors[:1])), "")
    for title in citation.titles:
        letters = title.letters
        yield from (("title", letters), ("start", lead, letters[:_TITLE_END]), ("end", lead, letters[-_TITLE_END:]))
        yield from (("start", citation.year, letters[:_TITLE_END]), ("end", citation.year, letters[-_TITLE_END:]))
        yield "main", letters[: min(title.breaks - {0})], citation.year
    if citation.doi:
        yield "doi", citation.doi
    if citation.identifiers.pmid:
        yield "pmid", citation.identifiers.pmid
    if citation.pages.first > 1 and citation.volume:
        yield "place", citation.volume, citation.pages.first
    if citation.pages.first > 1 and lead:
        yield "author", lead, citation.pages.first
    if len(citation.abstract) > 4 * _ABSTRACT_PIECE:
        yield "abstract", citation.year, "".join(filter(str.isalpha, citation.abstract[:150].lower()))[:_ABSTRACT_PIECE]


def _place(citation: Citation) -> tuple[object, ...]:
    return (
        citation.year,
        citation.volume,
        citation.pages.first,
        [title.letters for title in citation.titles],
        citation.authors[:1],
    )
