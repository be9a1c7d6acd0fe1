"""Applies a reviewer's decisions to the clusters that the rules made.

A "no" only ever splits a cluster, and where it cuts does not depend on any other "no". A "yes" then only joins. So a
"no" never lowers the number of works, and a "yes" never raises it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise, product
from typing import NamedTuple

from docsim.citations.judge import Finding
from docsim.deduplication.candidates import Pair, ordered
from docsim.deduplication.clusters import Clusters
from docsim.deduplication.matching import Matches


class Decision(NamedTuple):
    is_same: bool
    place: str  # Its line of the file.


Decisions = dict[Pair, Decision]


class ContradictionError(Exception):
    """The decisions on these pairs cannot all hold. `by_rule` has the pairs through which the rules link them."""

    def __init__(self, pairs: Sequence[Pair], by_rule: Sequence[Pair] = ()) -> None:
        self.pairs, self.by_rule = pairs, by_rule


def settle(ruled: Clusters, decisions: Decisions, matches: Matches) -> Clusters:
    yeses = sorted(pair for pair, decision in decisions.items() if decision.is_same)
    noes = sorted(decisions.keys() - set(yeses))
    by_reviewer = _joined(Clusters({number for pair in decisions for number in pair}), yeses)
    for no in noes:
        if by_reviewer.are_joined(*no):
            raise ContradictionError([no, *_path(*no, yeses)])
    touched = [members for members in ruled.each() if any(number in by_reviewer.of_record for number in members)]
    settled = _apply(touched, yeses, noes, matches)
    _check(settled, touched, yeses, noes, matches)
    whole = Clusters(())
    whole.of_record = ruled.of_record | settled.of_record
    return whole


def _apply(groups: list[list[int]], yeses: list[Pair], noes: list[Pair], matches: Matches) -> Clusters:
    """A "no" also holds for whatever the reviewer joined to either of its records."""
    settled = Clusters(number for members in groups for number in members)
    classes, group_of = (
        _joined(Clusters(settled.of_record), yeses).of_record,
        {n: at for at, some in enumerate(groups) for n in some},
    )
    cuts: dict[int, set[Pair]] = defaultdict(set)
    for one, other in (pair for no in noes for pair in product(classes[no[0]], classes[no[1]])):
        if group_of[one] == group_of[other]:
            cuts[group_of[one]].add((one, other))
    for at, members in enumerate(groups):
        _joined(settled, _split(members, cuts[at], matches) if at in cuts else pairwise(members))
    return _joined(settled, yeses)


def _split(members: list[int], cuts: set[Pair], matches: Matches) -> Iterable[Pair]:
    """The links that are left. At each cut a record goes with the end that it is more like."""
    sides: dict[tuple[bool, ...], list[int]] = defaultdict(list)
    ends = [sorted(cut) for cut in cuts]
    for number in members:
        likeness = {end: _likeness(number, end, matches) for cut in ends for end in cut}
        sides[tuple(likeness[first] >= likeness[second] for first, second in ends)].append(number)
    pairs = (pair for side in sides.values() for pair in combinations(side, 2))
    return [pair for pair in pairs if matches.between(*pair).finding is Finding.SAME]


def _likeness(number: int, end: int, matches: Matches) -> tuple[bool, bool, Finding, float]:
    judgement, (one, other) = matches.between(number, end), (matches.citations[at] for at in (number, end))
    return number == end, one._replace(source="") == other._replace(source=""), judgement.finding, judgement.weight


def _check(settled: Clusters, groups: list[list[int]], yeses: list[Pair], noes: list[Pair], matches: Matches) -> None:
    """Decisions can also contradict each other through records that the rules hold to be one work."""
    by_rule = [(members[0], number) for members in groups for number in members[1:]]
    parts = _joined(Clusters(settled.of_record), [*by_rule, *yeses]).of_record
    for part in {id(parts[one]): {*parts[one]} for one, other in noes if parts[one] is parts[other]}.values():
        own_yeses, own_noes = ([pair for pair in pairs if part.issuperset(pair)] for pairs in (yeses, noes))
        own_groups, works = [some for some in groups if some[0] in part], {id(settled.of_record[n]) for n in part}
        # The noes that a yes passes on may cut more than it joins.
        is_raised = any(
            len(_apply(own_groups, [other for other in own_yeses if other != yes], own_noes, matches).each())
            < len(works)
            for yes in own_yeses
        )
        if is_raised or any(settled.are_joined(*no) for no in own_noes):
            named = sorted({number for pair in (*own_noes, *own_yeses) for number in pair})
            linked = [pair for some in own_groups for pair in combinations([n for n in named if n in some], 2)]
            raise ContradictionError(
                [*own_noes, *own_yeses], [pair for pair in linked if pair not in own_noes + own_yeses]
            )


def _joined(clusters: Clusters, pairs: Iterable[Pair]) -> Clusters:
    for pair in pairs:
        clusters.join(*pair)
    return clusters


def _path(start: int, goal: int, pairs: list[Pair]) -> list[Pair]:
    """The fewest of the pairs that lead from one record to the other."""
    paths: dict[int, list[Pair]] = {start: []}
    while goal not in paths:
        steps = [
            (one, other) for pair in pairs for one, other in (pair, pair[::-1]) if one in paths and other not in paths
        ]
        paths |= {other: [*paths[one], ordered(one, other)] for one, other in steps}
    return paths[goal]
