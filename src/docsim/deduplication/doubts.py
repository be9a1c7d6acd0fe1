"""The pairs of kept records that a reviewer should look at."""

from docsim.citations.judge import Finding
from docsim.deduplication.candidates import Pair, ordered
from docsim.deduplication.clusters import Clusters, across
from docsim.deduplication.decisions import Decisions
from docsim.deduplication.library import Library
from docsim.deduplication.matching import Matches


def open_pairs(
    library: Library, matches: Matches, clusters: Clusters, keeper: list[int], decisions: Decisions
) -> dict[Pair, str]:
    """Each with its reason, which is of the two records that the reviewer sees, and not of their duplicates.

    A doubt is dropped if fuller records of the two works tell them apart, or if both are the library's.
    """
    decided = {ordered(keeper[one], keeper[other]) for one, other in decisions}
    closest: dict[Pair, Pair] = {}
    for pair in sorted(matches.found, key=lambda pair: (-matches.found[pair].weight, pair)):
        works = ordered(keeper[pair[0]], keeper[pair[1]])
        if works[0] != works[1] and works not in decided and not all(map(library.is_known, works)):
            closest.setdefault(works, pair)
    doubts = {}
    for (one, other), pair in closest.items():
        judged = list(across(clusters.of_record[one], clusters.of_record[other], matches))
        if any(found.finding is Finding.DIFFERENT and found.has_conflict for _, found in judged):
            continue
        shown = matches.between(one, other)
        doubts[one, other] = shown.explanation
        if shown.finding is Finding.SAME:
            unlike = next((two for two, found in judged if found.finding is not Finding.SAME), pair)
            doubts[one, other] += f"; but of the records of these two works, {_names(unlike, library)} may differ"
        elif shown.finding is Finding.DIFFERENT:
            doubts[one, other] += f"; but of the records of these two works, {_names(pair, library)} are more alike"
    return doubts


def _names(pair: Pair, library: Library) -> str:
    return " and ".join(sorted(map(library.id, pair)))
