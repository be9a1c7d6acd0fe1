"""Settles doubts by elimination, between two sources that hold much the same works."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from docsim.citations.citation import Citation
from docsim.citations.evidence import compare, kind_apart
from docsim.citations.judge import Finding, Judgement
from docsim.citations.people import Teams
from docsim.citations.titles import Titles
from docsim.deduplication.candidates import Pair

_SHARED_WORKS, _SHARED_PART = 20, 0.8  # Each source has at least so many records, and so much, in the other.
_REMARK = "each is the other's only match in two sources that share most of their works"


def only_matches(citations: list[Citation], found: dict[Pair, Judgement]) -> Iterator[tuple[Pair, Judgement]]:
    """Nearly every record of one source is in the other, so one that has a single likely counterpart there is that.

    It serves records without pages or identifiers, which have nothing else to vouch for a title that differs a little.
    """
    matched: dict[tuple[str, str], set[int]] = defaultdict(set)
    for pair in (pair for pair, judgement in found.items() if judgement.finding is Finding.SAME):
        for one, other in (pair, pair[::-1]):
            matched[citations[one].source, citations[other].source].add(one)
    sizes = Counter(one.source for one in citations)
    covered = {two for two, some in matched.items() if len(some) >= max(_SHARED_WORKS, _SHARED_PART * sizes[two[0]])}
    twins = {frozenset(two) for two in covered if two[0] != two[1] and two[::-1] in covered}
    open_ends = {
        pair: ends
        for pair in found
        if frozenset(sources := [citations[number].source for number in pair]) in twins
        for ends in [((pair[0], sources[1]), (pair[1], sources[0]))]
        if not any(number in matched[citations[number].source, source] for number, source in ends)
    }
    rivals = Counter(end for ends in open_ends.values() for end in ends)
    for pair, ends in open_ends.items():
        judgement = found[pair]
        if all(rivals[end] == 1 for end in ends) and _is_likely(citations[pair[0]], citations[pair[1]], judgement):
            reason = judgement.reason.removesuffix("; too little else to be sure")
            yield pair, judgement._replace(finding=Finding.SAME, reason=reason, remarks=(*judgement.remarks, _REMARK))


def _is_likely(one: Citation, other: Citation, judgement: Judgement) -> bool:
    titles, teams, fields = compare(one, other)
    is_one_venue = one.year == other.year and judgement.weight >= 3 and not kind_apart(one, other)
    is_unopposed = fields["pages"] is None and not (judgement.has_conflict or titles.is_pointed)
    return is_one_venue and is_unopposed and teams is Teams.SAME and titles.kind is not Titles.DIFFERENT
