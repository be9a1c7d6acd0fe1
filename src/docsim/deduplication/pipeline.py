"""`dedupe`, from records to the kept, the removed and the doubtful."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from docsim.citations.judge import Finding
from docsim.corpus.job import Job
from docsim.deduplication.candidates import ordered
from docsim.deduplication.clusters import Clusters, cluster
from docsim.deduplication.decisions import ContradictionError, Decisions, settle
from docsim.deduplication.doubts import open_pairs
from docsim.deduplication.keeping import keepers, preferences
from docsim.deduplication.library import Library, read_library, source_name
from docsim.deduplication.matching import Matches, find_matches
from docsim.deduplication.merging import merged
from docsim.deduplication.review import contradiction_error, read_decisions, review_rows
from docsim.reading.fields.records import WholeRecord
from docsim.reading.formats.bibtex.entry import redirect_crossrefs
from docsim.records import Result
from docsim.runtime import Run
from docsim.settings import PathLike

_REMOVED = pa.schema(dict.fromkeys(("id", "duplicate_of", "reason", "source", "title"), pa.string()))


class Choices(NamedTuple):
    decisions: PathLike | None = None
    prefer: tuple[PathLike, ...] = ()
    merge: bool = False


@dataclass
class Outcome:
    kept: list[WholeRecord]
    removed: Result
    review: Result


def deduplicate(job: Job[Any], choices: Choices) -> Outcome:
    run, library = job.run, read_library(job.plan, job.run)
    preference = preferences(library, choices.prefer)
    decisions = {} if choices.decisions is None else read_decisions(choices.decisions, library, run)
    matches = find_matches(library, job)
    with run.stage("groups"):
        try:
            clusters = settle(cluster(matches), decisions, matches)
        except ContradictionError as found:
            raise contradiction_error(found, decisions, library) from None
        keeper = keepers(library, clusters, preference)
        doubts = open_pairs(library, matches, clusters, keeper, decisions)
        new = sorted((number for number in range(len(keeper)) if not library.is_known(number)), key=library.id_order)
        removed = _removed(
            [number for number in new if keeper[number] != number], library, keeper, matches, clusters, decisions
        )
    redirect_crossrefs(library.records, [-1 if library.is_known(number) else number for number in keeper])
    kept = [library.records[number] for number in new if keeper[number] == number]
    if choices.merge:
        kept = [_merged(library.numbers[record.fields["id"]], library, clusters, preference) for record in kept]
        run.counts["filled_records"] = sum(len(record.added or ()) > 1 for record in kept)
    _count(library, keeper, len(doubts), job.plan.two_sided, run)
    return Outcome(kept, removed, review_rows(library, doubts, decisions))


def _merged(number: int, library: Library, clusters: Clusters, preference: list[int]) -> WholeRecord:
    others = sorted((preference[other], other) for other in clusters.of_record[number] if other != number)
    return merged(library.records[number], [library.records[other] for _, other in others])


def _removed(
    numbers: list[int], library: Library, keeper: list[int], matches: Matches, clusters: Clusters, decisions: Decisions
) -> Result:
    def link(one: int, other: int) -> str | None:
        if ordered(one, other) in decisions:
            return "the reviewer's decision"
        judgement = matches.between(one, other)
        return judgement.explanation if judgement.finding is Finding.SAME else None

    rows = []
    for number in numbers:
        record, kept = library.records[number], keeper[number]
        others = (other for other in clusters.of_record[number] if other != number)
        reason = link(number, kept) or next(
            f"through {library.id(via)}: {why}" for via in others if (why := link(number, via))
        )
        reason = f"already in the library: {reason}" if library.is_known(kept) else reason
        rows.append((library.id(number), library.id(kept), reason, record.source.label, record.fields["title"]))
    return Result.of(pa.Table.from_pylist([dict(zip(_REMOVED.names, row, strict=True)) for row in rows], _REMOVED))


def _count(library: Library, keeper: list[int], doubtful: int, has_library: bool, run: Run) -> None:
    """A work that the library has counts once as known. Its further records in the search are duplicates."""
    fates: dict[int, Counter[str]] = defaultdict(Counter)
    known: set[int] = set()
    for number, record in enumerate(library.records):
        if not library.is_known(number):
            is_first_known = library.is_known(keeper[number]) and keeper[number] not in known
            known.add(keeper[number])
            fates[id(record.source)].update(
                {"kept" if keeper[number] == number else "removed": 1, "in_library": int(is_first_known)}
            )
    names = ("removed", "kept", "in_library")[: 2 + has_library]
    sources = [source for source in library.sources if source.side == 0]
    run.details["sources"] = [
        {"source": source_name(one), "read": one.records, **{name: fates[id(one)][name] for name in names}}
        for one in sources
    ]
    run.counts.update(
        {name: sum(one[name] for one in run.details["sources"]) for name in names}, doubtful_pairs=doubtful
    )
    if has_library:
        run.counts["library_records"] = sum(source.records for source in library.sources if source.side)
        run.counts["read"] -= run.counts["library_records"]
