"""Compares the candidate pairs, learns from the sure ones, and judges them all by what it learned."""

from dataclasses import dataclass
from typing import Any

from docsim.citations.citation import Citation, cite
from docsim.citations.evidence import compare
from docsim.citations.habits import Habits, learn
from docsim.citations.judge import Finding, Judgement, judge
from docsim.citations.places import compare_journals
from docsim.citations.titles import Titles, compare_titles
from docsim.corpus.job import Job
from docsim.deduplication.candidates import Pair, ordered, pairs_by_citation, pairs_by_text, pairs_read_twice
from docsim.deduplication.elimination import only_matches
from docsim.deduplication.library import Library, source_name
from docsim.reading.fields.records import WholeRecord
from docsim.reading.references.reference import identify

_READ_TWICE = Judgement(Finding.SAME, "the same record of a file that was given twice", False, 99)


@dataclass
class Matches:
    citations: list[Citation]
    habits: Habits
    found: dict[Pair, Judgement]  # The candidates that are, or may be, one work.

    def between(self, one: int, other: int) -> Judgement:
        """Of any two records, candidates or not."""
        one, other = ordered(one, other)
        return self.found.get((one, other)) or judge(self.citations[one], self.citations[other], habits=self.habits)


def find_matches(library: Library, job: Job[Any]) -> Matches:
    same_text = pairs_by_text(library, job)
    with job.run.stage("judge"):
        citations = list(map(_cite, library.records))
        compared = {
            pair: (one, other, compare(one, other))
            for pair in sorted(pairs_by_citation(citations) | same_text.keys())
            if _may_match(one := citations[pair[0]], other := citations[pair[1]]) or pair in same_text
        }
        habits, found = learn(citations, compared.values()), {}
        for pair, (one, other, evidence) in compared.items():
            judgement = judge(one, other, same_text.get(pair, False), habits, evidence)
            if judgement.finding is not Finding.DIFFERENT:
                found[pair] = judgement
        found |= dict(only_matches(citations, found))
        return Matches(citations, habits, found | dict.fromkeys(pairs_read_twice(library), _READ_TWICE))


def _cite(record: WholeRecord) -> Citation:
    identifiers, database = identify(record)
    return cite(record.fields, identifiers, f"{source_name(record.source)}\n{database}")


def _may_match(one: Citation, other: Citation) -> bool:
    """Most candidates only begin their titles alike, and this tells them at little cost."""
    return bool(
        (one.pages.first and one.pages.first == other.pages.first and _may_share_issue(one, other))
        or (one.doi and one.doi == other.doi)
        or (one.identifiers.pmid and one.identifiers.pmid == other.identifiers.pmid)
        or (one.abstract and one.abstract[:30].lower() == other.abstract[:30].lower())
        or compare_titles(one.titles, other.titles).kind is not Titles.DIFFERENT
    )


def _may_share_issue(one: Citation, other: Citation) -> bool:
    return one.year == other.year or compare_journals(one.journal, other.journal) is not False
