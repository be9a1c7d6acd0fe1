"""Joins the records that are one work, and never two that are known to differ."""

from collections.abc import Iterable, Sequence

from docsim.citations.judge import Finding, Judgement
from docsim.deduplication.candidates import Pair
from docsim.deduplication.matching import Matches

_TRIED = 50  # Of a larger cluster, this many records are held against another's.


class Clusters:
    """Each record's cluster is a list of records, which its members share."""

    def __init__(self, records: Iterable[int]) -> None:
        self.of_record = {number: [number] for number in records}

    def are_joined(self, one: int, other: int) -> bool:
        return self.of_record[one] is self.of_record[other]

    def join(self, one: int, other: int) -> None:
        smaller, larger = sorted((self.of_record[one], self.of_record[other]), key=len)
        if smaller is not larger:
            larger += smaller
            self.of_record.update(dict.fromkeys(smaller, larger))

    def each(self) -> list[list[int]]:
        return list({id(members): members for members in self.of_record.values()}.values())


def cluster(matches: Matches) -> Clusters:
    """The pairs with the most evidence go first, so a sparse record joins the work that it is most like."""
    clusters = Clusters(range(len(matches.citations)))
    sure = ((-one.weight, pair) for pair, one in matches.found.items() if one.finding is Finding.SAME)
    for _, (one, other) in sorted(sure):
        ends = clusters.of_record[one], clusters.of_record[other]
        if ends[0] is not ends[1] and not any(_tells_apart(found) for _, found in across(*ends, matches)):
            clusters.join(one, other)
    return clusters


def across(ones: Sequence[int], others: Sequence[int], matches: Matches) -> Iterable[tuple[Pair, Judgement]]:
    """Each distinct citation of one cluster, judged against each of the other."""
    own, theirs = ({matches.citations[number]: number for number in some[:_TRIED]} for some in (ones, others))
    pairs = ((one, other) for citation, one in own.items() for like, other in theirs.items() if citation != like)
    return ((pair, matches.between(*pair)) for pair in pairs)


def _tells_apart(judgement: Judgement) -> bool:
    is_doubtful = judgement.finding is Finding.DOUBTFUL
    return judgement.finding is Finding.DIFFERENT or (
        is_doubtful and (judgement.has_conflict or judgement.may_be_sibling)
    )
