"""Joins the records that are one work, and never two that are known to differ."""

from collections.abc import Callable
from dataclasses import dataclass, field

from docsim.citations.citation import Citation
from docsim.citations.judge import Finding, Judgement, judge
from docsim.deduplication.candidates import Pair, ordered


@dataclass
class Clusters:
    """Each record's cluster is a list of records, which its members share."""

    citations: list[Citation]
    of_record: list[list[int]]
    links: dict[int, tuple[int, str]] = field(default_factory=dict)  # A record's first match, and the reason.
    doubts: dict[Pair, str] = field(default_factory=dict)


Judgements = dict[Pair, Judgement]


def cluster(
    citations: list[Citation], judgements: Judgements, decisions: dict[Pair, bool], conflict: Callable[[Pair], None]
) -> Clusters:
    """The reviewer's decisions come first. `conflict` is called for a "yes" that a "no" elsewhere contradicts."""
    clusters = Clusters(citations, [[number] for number in range(len(citations))])
    apart = [pair for pair, is_same in decisions.items() if not is_same]
    for pair in sorted(pair for pair, is_same in decisions.items() if is_same):
        if _are_kept_apart(clusters, pair, apart):
            conflict(pair)
        _join(clusters, pair, "the reviewer's decision")
    # The pairs with the most evidence, and so the longest reasons, go first.
    for pair, judgement in sorted(
        judgements.items(), key=lambda item: (-item[1].finding, -len(item[1].reason), item[0])
    ):
        if clusters.of_record[pair[0]] is clusters.of_record[pair[1]] or _are_kept_apart(clusters, pair, apart):
            continue
        if judgement.finding is Finding.DOUBTFUL:
            clusters.doubts[pair] = judgement.reason
        elif _hold_different_works(clusters, pair, judgements):
            clusters.doubts[pair] = f"{judgement.reason}; but one also matches a different work"
        else:
            _join(clusters, pair, judgement.reason)
    return clusters


def _are_kept_apart(clusters: Clusters, pair: Pair, apart: list[Pair]) -> bool:
    ends = {id(clusters.of_record[number]) for number in pair}
    return any({id(clusters.of_record[one]), id(clusters.of_record[other])} == ends for one, other in apart)


def _hold_different_works(clusters: Clusters, pair: Pair, judgements: Judgements) -> bool:
    """A sparse record can match two works. Each distinct citation of one cluster is tried against the other's."""
    ones, others = ({clusters.citations[number]: number for number in clusters.of_record[end][:50]} for end in pair)
    return any(
        _tells_apart(judgements.get(ordered(number, other_number)) or judge(one, other))
        for one, number in ones.items()
        for other, other_number in others.items()
        if one != other
    )


def _tells_apart(judgement: Judgement) -> bool:
    return judgement.finding is Finding.DIFFERENT or (judgement.finding is Finding.DOUBTFUL and judgement.has_conflict)


def _join(clusters: Clusters, pair: Pair, reason: str) -> None:
    smaller, larger = sorted((clusters.of_record[number] for number in pair), key=len)
    if smaller is not larger:
        larger += smaller
        for number in smaller:
            clusters.of_record[number] = larger
    clusters.links.setdefault(pair[0], (pair[1], reason))
    clusters.links.setdefault(pair[1], (pair[0], reason))
