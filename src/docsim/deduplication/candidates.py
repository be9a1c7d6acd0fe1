"""The pairs of records that are worth judging: by shared text, by DOI, by title and by place."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from docsim.citations.citation import Citation
from docsim.corpus.job import Job
from docsim.corpus.scanning import read_corpus
from docsim.corpus.terms import find_terms
from docsim.deduplication.library import Library
from docsim.overlap.duplicates import match_documents
from docsim.overlap.phrase_index import MIN_LETTERS, SHARED_RUN, index_phrases
from docsim.overlap.texts import gather_texts
from docsim.overlap.verdicts import is_same_text
from docsim.runtime import Run
from docsim.settings import DuplicateSettings

Pair = tuple[int, int]  # The lower number first.
_NEIGHBOURS = 12  # In a large block, such as all the "Editorial"s, a record meets this many of the next by place.
_TITLE_END = 24


def pairs_by_text(library: Library, job: Job[Any]) -> dict[Pair, bool]:
    """The pairs that share phrases, and for each whether it has the same text."""
    with job.run.stage("shared text"), closing((inner := Run(job.run.workers.threads)).workers):
        corpus = read_corpus(library.batches, replace(job, run=inner))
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
        for key in _block_keys(citation):
            blocks[key].append(number)
    for block in blocks.values():
        if len(block) > _NEIGHBOURS:
            block.sort(key=lambda number: _place(citations[number]))
        pairs.update(ordered(one, other) for at, one in enumerate(block, 1) for other in block[at : at + _NEIGHBOURS])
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
    letters = citation.title.replace(" ", "")
    if letters:
        yield from (("title", letters), ("start", letters[:_TITLE_END]), ("end", letters[-_TITLE_END:]))
    if citation.doi:
        yield "doi", citation.doi
    if citation.first_page > 1 and citation.volume:
        yield "place", citation.volume, citation.first_page
    if citation.first_page > 1 and citation.first_author:
        yield "author", min(citation.first_author), citation.first_page


def _place(citation: Citation) -> tuple[object, ...]:
    return citation.year, citation.volume, citation.first_page, sorted(citation.first_author), citation.title
