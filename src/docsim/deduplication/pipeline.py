"""`dedupe`, from records to the kept, the removed and the doubtful."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from functools import cache
from typing import Any

import pyarrow as pa

from docsim.citations.citation import cite
from docsim.citations.judge import Finding, Judgement, judge
from docsim.corpus.job import Job
from docsim.deduplication.candidates import Pair, ordered, pairs_by_citation, pairs_by_text, pairs_read_twice
from docsim.deduplication.clusters import Clusters, cluster
from docsim.deduplication.library import Library, fullness, read_library
from docsim.deduplication.review import read_decisions, review_rows
from docsim.errors import InputError
from docsim.reading.fields.records import WholeRecord
from docsim.reading.formats.bibtex.entry import redirect_crossrefs
from docsim.records import Result
from docsim.runtime import Run
from docsim.settings import PathLike

_REMOVED = pa.schema(dict.fromkeys(("id", "duplicate_of", "reason", "source", "title"), pa.string()))
_READ_TWICE = Judgement(Finding.SAME, "the same record of a file that was given twice", False)


@dataclass
class Outcome:
    kept: list[WholeRecord]
    removed: Result
    review: Result


def deduplicate(job: Job[Any], decisions_file: PathLike | None) -> Outcome:
    run, library = job.run, read_library(job.plan, job.run)
    decisions = {} if decisions_file is None else read_decisions(decisions_file, library, run)
    same_text = pairs_by_text(library, job)
    with run.stage("judge"):
        citations = [cite(record.fields) for record in library.records]
        judge_once = cache(judge)
        judged = (
            (pair, judge_once(citations[pair[0]], citations[pair[1]], same_text.get(pair, False)))
            for pair in pairs_by_citation(citations) | same_text.keys()
        )
        matching = {pair: judgement for pair, judgement in judged if judgement.finding is not Finding.DIFFERENT}
        matching |= dict.fromkeys(pairs_read_twice(library), _READ_TWICE)

    def conflict(pair: Pair) -> None:
        names = " and ".join(repr(library.id(number)) for number in pair)
        raise InputError(f"{decisions_file}: marking {names} as one work joins two records that are marked no.")

    with run.stage("groups"):
        clusters = cluster(citations, matching, decisions, conflict)
        keeper = _keepers(library, clusters)
        doubts = {
            ordered(keeper[one], keeper[other]): reason
            for (one, other), reason in reversed(clusters.doubts.items())
            if keeper[one] != keeper[other]
        }
    redirect_crossrefs(library.records, keeper)
    _count(library, keeper, len(doubts), run)
    kept = [record for number, record in enumerate(library.records) if keeper[number] == number]
    return Outcome(
        kept, _removed(library, keeper, clusters, matching, decisions), review_rows(library, doubts, decisions)
    )


def _keepers(library: Library, clusters: Clusters) -> list[int]:
    """For each record, the fullest of its cluster; of equally full ones, the first."""
    keeper = list(range(len(library.records)))
    for members in {id(members): members for members in clusters.of_record if len(members) > 1}.values():
        best = max(sorted(members), key=lambda number: fullness(library.records[number].fields))
        for number in members:
            keeper[number] = best
    return keeper


def _removed(
    library: Library, keeper: list[int], clusters: Clusters, matching: dict[Pair, Judgement], decided: Container[Pair]
) -> Result:
    rows = []
    for number, record in enumerate(library.records):
        if (kept := keeper[number]) == number:
            continue
        (via, reason), direct = clusters.links[number], matching.get(ordered(number, kept))
        if direct and direct.finding is Finding.SAME and ordered(number, kept) not in decided:
            reason = direct.reason
        elif via != kept:
            reason = f"through {library.id(via)}: {reason}"
        values = library.id(number), library.id(kept), reason, record.source.label, record.fields["title"]
        rows.append(dict(zip(_REMOVED.names, values, strict=True)))
    return Result.of(pa.Table.from_pylist(rows, _REMOVED))


def _count(library: Library, keeper: list[int], doubtful: int, run: Run) -> None:
    kept = Counter(id(library.records[number].source) for number in set(keeper))
    run.counts.update(kept=kept.total(), removed=len(keeper) - kept.total(), doubtful_pairs=doubtful)
    sources = {id(records.source): records.source for records in library.batches}
    counts = [(source.label or source.name, source.records, kept[key]) for key, source in sources.items()]
    run.details["sources"] = [{"source": name, "read": of, "removed": of - n, "kept": n} for name, of, n in counts]
