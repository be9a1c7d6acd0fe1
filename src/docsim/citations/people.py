"""Whether two lists of authors are one team. Names are compared person by person, never word by word."""

import re
from enum import Enum
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from docsim.citations.words import words_of
from docsim.reading.references.names import parse_name
from docsim.text.markup import plain_text

NOT_NAMES = frozenset(
    "and et al van von der den de del da la le jr anonymous anon unknown the no not authors author listed".split()
)
_UNSPOKEN, _UMLAUT = re.compile("['’`?\ufffd]"), re.compile(r"(?<=[aou])e(?=.)")
_COMPARED = 30  # Of a longer list, the first.
_LIKE_LETTERS = 0.8


class Person(NamedTuple):
    family: tuple[str, ...]
    given: tuple[str, ...]  # Names or initials.
    is_group: bool


class Teams(Enum):
    SAME = "authors"
    LED = "first author"  # The same one, and one list is much shorter: a database may keep only the first.
    OVERLAPPING = "some authors in common"
    DIFFERENT = "different"
    MISSING = "missing"


@lru_cache(maxsize=1 << 17)
def person(written: str) -> Person:
    """Its family is empty if it names nobody."""
    name = parse_name(plain_text(written[:300]))
    return Person(_name_words(name.family), _name_words(name.given), name.is_group)


@lru_cache(maxsize=1 << 17)
def _name_words(text: str) -> tuple[str, ...]:
    """Müller, Mueller and Muller are one. A name that is nothing but a particle, such as Le, is still a name."""
    words = [word for word in words_of(_UNSPOKEN.sub("", text)) if not word.isdigit()]
    kept = [word for word in words if word not in NOT_NAMES] or [word for word in words if word in ("le", "la", "van")]
    return tuple(_UMLAUT.sub("", word) for word in kept)


def team(authors: tuple[str, ...]) -> list[Person]:
    """Groups count only where there are no people, since many databases leave them out."""
    everyone = [one for one in map(person, authors[:_COMPARED]) if one.family]
    return [one for one in everyone if not one.is_group] or everyone


def compare_teams(authors: tuple[str, ...], other_authors: tuple[str, ...]) -> Teams:
    if authors == other_authors:
        return Teams.SAME if any(person(name).family for name in authors) else Teams.MISSING
    fewer, more = sorted((team(authors), team(other_authors)), key=lambda people: (len(people), people))
    if not fewer or fewer[0].is_group != more[0].is_group or _is_latin(fewer[0]) != _is_latin(more[0]):
        return Teams.MISSING
    left = list(more)
    for one in fewer:
        namesakes = (other for other in left if other.family == one.family)
        if match := next((other for other in chain(namesakes, left) if _are_one(one, other)), None):
            left.remove(match)
    shared, has_one_lead = len(more) - len(left), _are_one(fewer[0], more[0])
    if shared > len(more) / 2:
        return Teams.SAME
    if has_one_lead and shared > len(fewer) / 2:
        return Teams.LED
    return Teams.OVERLAPPING if shared else Teams.DIFFERENT


def _is_latin(one: Person) -> bool:
    return one.family[0] < "\u0370"


def _are_one(one: Person, other: Person) -> bool:
    if one.is_group:
        return len({*one.family} & {*other.family}) >= 0.8 * min(len(one.family), len(other.family))
    return one == other or _are_alike(one, other) or _are_alike(_turned(one), other) or _are_alike(one, _turned(other))


@lru_cache(maxsize=1 << 10)
def _turned(one: Person) -> Person:
    """As it is if a database took the given name for the family name."""
    names = tuple(word for word in one.given if len(word) > 1)
    return Person(names, (*one.family, *(word for word in one.given if len(word) == 1)), False)


def _are_alike(one: Person, other: Person) -> bool:
    """The family names match, or a part of a double one does, and no initial speaks against it."""
    from rapidfuzz.distance import Indel  # Every run reads names, and few compare them.

    letters, other_letters = "".join(one.family), "".join(other.family)
    if not (letters and other_letters):
        return False
    is_alike = any(len(word) > 1 and word in other.family for word in one.family) or (
        Indel.normalized_similarity(letters, other_letters)
        >= (_LIKE_LETTERS if len(letters + other_letters) > 8 else 1)
    )
    return is_alike and not (
        one.given and other.given and {word[0] for word in one.given}.isdisjoint(word[0] for word in other.given)
    )
