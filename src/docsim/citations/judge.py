"""Decides whether two records are one work. Vetoes are rules, the rest is weighed, and a doubt beats a lost study."""

from enum import IntEnum
from math import log2
from typing import NamedTuple

from docsim.citations.citation import WHOLES, Citation
from docsim.citations.evidence import Evidence, compare, kind_apart
from docsim.citations.habits import LOCATED, TELLING_WORDS, Habits, support
from docsim.citations.people import Teams
from docsim.citations.titles import Title, Titles, is_foreign

_SURE, _DOUBTFUL = 1, -5  # The least weight of one work, and of a pair to review.
_TEAMS = {Teams.SAME: 0, Teams.LED: 0, Teams.MISSING: -4, Teams.OVERLAPPING: -4, Teams.DIFFERENT: -8}
_NO_EVIDENCE = 0.3  # A field that disagrees this often for one work is passed over.
_TELLING_LETTERS = 12  # What makes a long title in a script without spaces.
_TELLING_BITS = 26  # The rarity at which a short title and its authors tell a work.
_HEADINGS = frozenset(
    """editorial editorials editor editors guest introduction preface foreword letter letters note notes message comment
    comments commentary reply book books review reviews news issue special this from to in the a of s and report chair
    president call papers announcements index contents abstracts session poster erratum correction""".split()
)
_VETOES = ("DOI", "PMID", "edition", "chapter")
_UNLEARNED = Habits()


class Finding(IntEnum):
    DIFFERENT = 0
    DOUBTFUL = 1
    SAME = 2


class Judgement(NamedTuple):
    finding: Finding
    reason: str
    has_conflict: bool  # The metadata, or a mark in a title, speaks against one work.
    weight: float = 0
    remarks: tuple[str, ...] = ()  # What else a reviewer who sees both records needs to know.
    may_be_sibling: bool = False  # Without a conflict, they still look like two works of one series.

    @property
    def explanation(self) -> str:
        return "; ".join((self.reason, *self.remarks))


class _Pair(NamedTuple):
    one: Citation
    other: Citation
    evidence: Evidence
    same: set[str]
    different: set[str]
    weight: float  # Of all but the titles.
    has_same_text: bool

    @property
    def is_located(self) -> bool:
        """They have one identifier, or one first page in one volume or journal, or by one team in one year."""
        is_known = self.same & {"volume", "journal", "ISBN"} or (
            "year" in self.same and not _TEAMS[self.evidence.teams]
        )
        return bool(self.same & {"DOI", "PMID"} or ("pages" in self.same and is_known))

    @property
    def is_from_meeting(self) -> bool:
        """Two abstracts of one team can share a page, a DOI and most of a title."""
        return self.one.is_meeting or self.other.is_meeting

    @property
    def is_one_run(self) -> bool:
        """They have one run of pages, which no two papers of a journal have."""
        pages, others = self.one.pages, self.other.pages
        return "pages" in self.same and pages.first + 1 < min(pages.last, others.last)

    @property
    def may_be_yearly(self) -> bool:
        """One database has a title in two years running, with nothing else to go by: a yearly report or tutorial."""
        one, other = self.one, self.other
        is_one_database = (one.source, one.authors) == (other.source, other.authors)
        return (
            is_one_database and abs(one.year - other.year) == 1 and not (one.volume or other.volume or self.is_located)
        )


def judge(
    one: Citation,
    other: Citation,
    same_text: bool = False,
    habits: Habits = _UNLEARNED,
    evidence: Evidence | None = None,
) -> Judgement:
    """`same_text` says that the records have nearly all of a text in common, and one longer than a title."""
    evidence = evidence or compare(one, other)
    fields = habits.fields(one, other, evidence)
    rates = {name: habits.error_rate(one, other, name) for name, agrees in fields.items() if agrees is False}
    passed_over = [name for name, rate in rates.items() if rate >= _NO_EVIDENCE and name not in _VETOES]
    different = [name for name in rates if name not in passed_over]
    weight = support(fields) + _TEAMS[evidence.teams] + sum(log2(rates[name]) for name in different)
    weight -= abs(one.year - other.year) == 1
    same = [name for name, agrees in fields.items() if agrees]
    pair = _Pair(one, other, evidence, set(same), set(different), weight, same_text or "abstract" in same)
    finding = min(_by_weight(pair, habits, same_text), _most_allowed(pair))
    has_conflict = bool(different or evidence.titles.conflict or evidence.teams is Teams.DIFFERENT)
    reason, remarks = _reason(pair, same, different), _remarks(pair, passed_over)
    if finding is Finding.DOUBTFUL and not has_conflict and evidence.titles.kind is Titles.SAME:
        reason += "; too little else to be sure"
    may_be_sibling = evidence.titles.kind is Titles.CLOSE or pair.may_be_yearly
    return Judgement(finding, reason, has_conflict, weight, remarks, may_be_sibling)


def _most_allowed(pair: _Pair) -> Finding:
    """The vetoes."""
    titles, others = pair.evidence.titles, pair.different - {"journal", "issue", "type"}
    is_one_place = "pages" in pair.same and pair.is_located
    if vetoes := pair.different.intersection(_VETOES):
        return _doubtful_if(titles.kind is Titles.SAME and is_one_place and others == vetoes)
    if titles.conflict:
        return _doubtful_if("pages" in pair.same and not others)
    if kind_apart(pair.one, pair.other):
        are_both_known = bool(pair.one.kind and pair.other.kind)
        if are_both_known or not (pair.is_located or {"journal", "year"} <= pair.same):
            return _doubtful_if(pair.is_located or not are_both_known) if "DOI" not in pair.same else Finding.DOUBTFUL
    if pair.evidence.teams is Teams.DIFFERENT and not (is_one_place and pair.same & {"DOI", "PMID"}):
        return _doubtful_if(pair.is_located or pair.has_same_text)
    return Finding.SAME


def _by_weight(pair: _Pair, habits: Habits, same_text: bool) -> Finding:
    titles = pair.evidence.titles
    if titles.kind is Titles.MISSING and same_text:
        return Finding.DOUBTFUL if pair.different else Finding.SAME
    if titles.kind in (Titles.DIFFERENT, Titles.MISSING):
        return _under_other_titles(pair)
    if not (pair.has_same_text or all(_is_telling(one.titles[0], one, habits) for one in (pair.one, pair.other))):
        return _by_place_alone(pair, habits)
    if titles.kind is Titles.SAME or (titles.kind is Titles.SLIP and _is_mistyped(pair, habits)):
        return _under_one_title(pair)
    is_sure = pair.is_located and pair.weight >= LOCATED - 1 and "abstract" not in pair.different
    if titles.kind in (Titles.SHORTENED, Titles.ASIDE):
        is_sure &= pair.has_same_text or not pair.is_from_meeting
    else:
        is_vouched = pair.has_same_text or (titles.kind is Titles.EXTENDED and pair.is_one_run)
        is_sure &= is_vouched and not titles.is_pointed and not (titles.kind is Titles.CLOSE and pair.is_from_meeting)
    if is_sure or _are_translations(pair):
        return Finding.SAME
    return _doubtful_if(pair.weight >= 2 - 2 * pair.has_same_text)


def _under_one_title(pair: _Pair) -> Finding:
    one, other = pair.one, pair.other
    if pair.weight < _SURE and not (pair.has_same_text and not pair.different):
        return _doubtful_if(pair.weight + 7 * ("abstract" in pair.different) >= _DOUBTFUL)
    if pair.is_located:
        return Finding.SAME
    if "type" in pair.different and {one.kind, other.kind} & WHOLES:
        return Finding.DOUBTFUL
    may_be_abstract = one.is_meeting != other.is_meeting and not pair.same & {"volume", "journal"}
    return Finding.DOUBTFUL if may_be_abstract or pair.may_be_yearly else Finding.SAME


def _under_other_titles(pair: _Pair) -> Finding:
    """The chapters of a book, or the abstracts of a meeting, can share a team, a page and a DOI."""
    if _are_translations(pair):
        return Finding.SAME
    is_alike = pair.has_same_text or ("pages" in pair.same and pair.is_located and not _TEAMS[pair.evidence.teams])
    is_alike |= pair.evidence.titles.kind is Titles.MISSING and pair.is_located
    return _doubtful_if(is_alike and pair.different <= {"journal", "issue", "type"})


def _are_translations(pair: _Pair) -> bool:
    """Each database translates a title in its own way, but one team has only one paper on a run of pages."""
    is_one_paper = pair.is_one_run or (bool(pair.same & {"DOI", "PMID"}) and not pair.is_from_meeting)
    is_sure = pair.is_located and not _TEAMS[pair.evidence.teams] and pair.different <= {"journal", "issue", "abstract"}
    return is_one_paper and is_sure and _is_one_translated(pair)


def _is_one_translated(pair: _Pair) -> bool:
    one, other, titles = pair.one, pair.other, pair.evidence.titles
    if titles.kind in (Titles.SAME, Titles.MISSING) or titles.is_pointed:
        return False
    in_two_languages = titles.kind is Titles.DIFFERENT and is_foreign(one.titles[0]) != is_foreign(other.titles[0])
    return one.is_translated or other.is_translated or in_two_languages


def _by_place_alone(pair: _Pair, habits: Habits) -> Finding:
    """For a title that tells nothing."""
    is_one_team, is_one_place = not _TEAMS[pair.evidence.teams], "pages" in pair.same and pair.is_located
    if pair.different or pair.evidence.titles.kind is not Titles.SAME:
        return _doubtful_if(is_one_place and is_one_team and pair.different <= {"journal", "issue", "type"})
    if (is_one_team and pair.is_located) or (is_one_place and pair.same & {"DOI", "PMID", "issue"}):
        return Finding.SAME
    # A reviewer can no more tell two instalments of a column apart than we can.
    may_be_one = "issue" in pair.same or ("year" in pair.same and not _is_heading(pair.one.titles[0], habits))
    return _doubtful_if(pair.is_located or (is_one_team and may_be_one))


def _is_heading(title: Title, habits: Habits) -> bool:
    return title.letters in habits.recurring or _HEADINGS.issuperset(title.words)


def _is_telling(title: Title, citation: Citation, habits: Habits) -> bool:
    if _is_heading(title, habits):
        return False
    is_long = (
        len(title.words) >= TELLING_WORDS or sum(letter > "\u0e00" for letter in title.letters) >= _TELLING_LETTERS
    )
    return is_long or habits.rarity(title, citation.authors) >= _TELLING_BITS


def _is_mistyped(pair: _Pair, habits: Habits) -> bool:
    """One letter can make another word. It has not if the run knows only one of the two, or the place vouches."""
    counts = [sorted(habits.words[word] for word in two) for two in pair.evidence.titles.unlike]
    if "abstract" in pair.different or pair.evidence.titles.is_pointed:
        return False
    if pair.is_located and (pair.has_same_text or not pair.is_from_meeting):
        return True
    return all(rarer <= 1 and commoner > 2 for rarer, commoner in counts)


def _doubtful_if(condition: bool) -> Finding:
    return Finding.DOUBTFUL if condition else Finding.DIFFERENT


def _reason(pair: _Pair, same: list[str], different: list[str]) -> str:
    titles, teams = pair.evidence.titles, pair.evidence.teams
    ends = pair.one.pages.last, pair.other.pages.last
    same = ["first page" if name == "pages" and all(ends) and ends[0] != ends[1] else name for name in same]
    same = [teams.value] * (teams in (Teams.SAME, Teams.LED)) + same
    different = ["authors"] * (teams is Teams.DIFFERENT) + different
    parts = [titles.conflict or titles.kind.value]
    parts += [f"{verb} {', '.join(names)}" for verb, names in (("same", same), ("different", different)) if names]
    return "; ".join(parts + [teams.value] * (teams is Teams.OVERLAPPING))


def _remarks(pair: _Pair, passed_over: list[str]) -> tuple[str, ...]:
    one, other = pair.one, pair.other
    remarks = {
        "one title is a translation": _is_one_translated(pair),
        f"only one is {kind_apart(one, other)}": kind_apart(one, other),
        "years one apart": abs(one.year - other.year) == 1,
        "other records show the two journal names to be one": "journal" in pair.same
        and not pair.evidence.fields["journal"],
        f"different {', '.join(passed_over)}, as is usual between these sources": passed_over,
    }
    return tuple(remark for remark, holds in remarks.items() if holds)
