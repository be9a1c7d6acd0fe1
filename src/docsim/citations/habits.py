"""What a run's own sure pairs show of its sources, and so what each agreement or disagreement weighs.

Weights are in bits, as in Fellegi and Sunter's model. The rival of "one work" is here another publication of the same
team under a like title, such as a conference abstract, so agreement in the year says little and in the pages much.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from math import log2

from docsim.citations.citation import Citation
from docsim.citations.evidence import Evidence, Fields
from docsim.citations.people import Teams, team
from docsim.citations.places import Journal
from docsim.citations.titles import Title, Titles

AGREEMENT = {
    "DOI": 8,
    "PMID": 8,
    "pages": 5,
    "ISBN": 2,
    "volume": 2,
    "journal": 2,
    "abstract": 2,
    "issue": 1,
    "year": 1,
}
# How often two records of one work disagree, until the run shows that they do so more often.
_ERROR_RATES = {"abstract": 0.01, "year": 0.01, "pages": 0.015, "volume": 0.02, "journal": 0.04, "issue": 0.04}
_ERROR_RATES |= {"ISBN": 0.04, "type": 0.04}
_PRIOR_PAIRS = 10  # What those rates count for, beside the run's pairs.
_PRIOR_TITLES = 100  # A word that a small run has once is taken to be in one title of so many.
_COUNTED_AUTHORS = 2
TELLING_WORDS = 4  # A shorter title, such as "Book review", may be borne by many works.
LOCATED = 7  # The weight of an identifier, or of a first page with its volume or journal.
_ALIAS_WORKS, _ALIAS_SHARE = 3, 0.2

Sources = frozenset[str]
Compared = tuple[Citation, Citation, Evidence]


@dataclass
class Habits:
    """Without any arguments, those of a run that has shown nothing."""

    aliases: set[frozenset[Journal]] = field(default_factory=set)  # Two names of one venue.
    error_rates: dict[tuple[Sources, str], float] = field(default_factory=dict)
    recurring: set[str] = field(default_factory=set)  # The letters of titles that a journal prints again and again.
    titles: int = 0  # The number of different ones,
    words: Counter[str] = field(default_factory=Counter)  # and of those that have each word,
    families: Counter[tuple[str, ...]] = field(default_factory=Counter)  # or each family name.

    def fields(self, one: Citation, other: Citation, evidence: Evidence) -> Fields:
        is_alias = not evidence.fields["journal"] and frozenset((one.journal, other.journal)) in self.aliases
        return evidence.fields | {"journal": True} if is_alias else evidence.fields

    def error_rate(self, one: Citation, other: Citation, name: str) -> float:
        return self.error_rates.get((frozenset((one.source, other.source)), name), _ERROR_RATES.get(name, 1))

    def rarity(self, title: Title, authors: tuple[str, ...]) -> float:
        """In bits, how unlikely it is that another work has this title and these authors."""
        counts = [self.words[word] for word in set(title.words)]
        counts += [self.families[one.family] for one in team(authors[:_COUNTED_AUTHORS])]
        return sum(log2((self.titles + _PRIOR_TITLES) / max(count, 1)) for count in counts)


def learn(citations: Sequence[Citation], pairs: Collection[Compared]) -> Habits:
    habits = Habits()
    _count_words(habits, citations)
    alike = [pair for pair in pairs if pair[2].titles.kind is Titles.SAME and pair[2].teams in (Teams.SAME, Teams.LED)]
    habits.recurring = {pair[0].titles[0].letters for pair in pairs if _are_instalments(*pair)}
    sure = [
        pair
        for pair in alike
        if pair[0].titles[0].letters not in habits.recurring and pair[2].fields["DOI"] is not False
    ]
    habits.aliases = _aliases(citations, sure)
    habits.error_rates = _error_rates(habits, sure)
    return habits


def support(fields: Fields, without: str = "") -> int:
    return sum(AGREEMENT.get(name, 0) for name, agrees in fields.items() if agrees and name != without)


def _count_words(habits: Habits, citations: Sequence[Citation]) -> None:
    for one in {one.titles[0].letters: one for one in citations if one.titles}.values():
        habits.titles += 1
        habits.words.update(set(one.titles[0].words))
        habits.families.update(author.family for author in team(one.authors[:_COUNTED_AUTHORS]))


def _are_instalments(one: Citation, other: Citation, evidence: Evidence) -> bool:
    """A column shows itself as one title in one journal, years apart, under other names, or short and twice."""
    fields = evidence.fields
    if (
        evidence.titles.kind is not Titles.SAME
        or not fields["journal"]
        or fields["pages"]
        or fields["DOI"]
        or fields["abstract"]
    ):
        return False
    has_other_team = evidence.teams in (Teams.OVERLAPPING, Teams.DIFFERENT)
    is_short = len(one.titles[0].words) < TELLING_WORDS and one.titles[0].letters.isascii()
    is_yearly = fields["year"] is False and len(one.titles[0].words) < 2 * TELLING_WORDS
    is_listed_twice = one.source == other.source and (has_other_team or is_short)
    return is_listed_twice or is_yearly or (is_short and False in fields.values())


def _aliases(citations: Sequence[Citation], sure: list[Compared]) -> set[frozenset[Journal]]:
    """Two names are one venue's if a work is found in one place under both, or a good share of its works has both.

    A journal reprints few of a conference's papers in the same year, and then on other pages.
    """
    works: dict[Journal, set[str]] = defaultdict(set)
    for one in citations:
        if one.titles:
            works[one.journal].add(one.titles[0].letters)
    under_both: dict[frozenset[Journal], set[str]] = defaultdict(set)
    found = set()
    for one, other, (_, _, fields) in sure:
        is_one_issue = fields["year"] and False not in (fields["volume"], fields["pages"], fields["type"])
        if one.journal and other.journal and not fields["journal"] and is_one_issue:
            under_both[names := frozenset((one.journal, other.journal))].add(one.titles[0].letters)
            if fields["volume"] and fields["pages"]:
                found.add(names)
    for names, titles in under_both.items():
        if len(titles) >= max(_ALIAS_WORKS, _ALIAS_SHARE * min(len(works[name]) for name in names)):
            found.add(names)
    return found


def _error_rates(habits: Habits, sure: list[Compared]) -> dict[tuple[Sources, str], float]:
    """Each field is judged on the pairs that are sure without it. A work counts once, however many records it has."""
    seen: dict[tuple[Sources, str], dict[bool, set[str]]] = defaultdict(lambda: {True: set(), False: set()})
    for one, other, evidence in sure:
        fields, sources = habits.fields(one, other, evidence), frozenset((one.source, other.source))
        whole = support(fields)
        for name in _ERROR_RATES:
            agrees = fields[name]
            if agrees is not None and whole - agrees * AGREEMENT.get(name, 0) > LOCATED:
                seen[sources, name][agrees].add(one.titles[0].letters)
    rates = {}
    for (sources, name), works in seen.items():
        prior, total = _ERROR_RATES[name], len(works[True] | works[False])
        rates[sources, name] = max(prior, (len(works[False]) + prior * _PRIOR_PAIRS) / (total + _PRIOR_PAIRS))
    return rates
