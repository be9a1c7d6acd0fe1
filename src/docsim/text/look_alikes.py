"""Undoes letters that pass for those of another script.

Some words leave no doubt, such as an English one with a Cyrillic "е". Only a text that has those has its doubtful
words changed too: "TNFα" or a Russian "сор" is otherwise left as it is.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from docsim.text.confusables import (
    CYRILLIC,
    DISTINCT,
    GREEK,
    LATIN,
    SCRIPTS,
    SYMBOL,
    character_kinds,
    found_near,
    look_alikes,
)
from docsim.text.words import UNSPACED_PATTERN

FEWEST_LETTERS, FEWEST_WORDS = 4, 3  # It takes so many words, so long, to show that symbols stand for letters.
_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u00ad\u2060\u0300-\u036f])*")
_BEYOND_LATIN, _REACH = r"[^\x00-\u01bf\u2010-\u2027]", 200
_NAME = re.compile(r"(?:[A-Z]{2,}[α-ξπ-ω]\b|[α-ξπ-ω]-)")  # TNFα, α-helix.
_PHONETIC = re.compile("[ˈˌːʃʒŋɪʊɔɛ]")
_UNSPACED = re.compile(UNSPACED_PATTERN)


class _Reading(NamedTuple):
    """What a word shows by itself."""

    homes: tuple[int, ...]  # The scripts in which it can be written, that with the most of its letters first.
    own: int  # The script of all its letters, if they have one.
    is_foreign: bool  # It is plainly not Latin.
    is_sure: bool  # It mixes scripts as no honest word does.
    has_symbols: bool  # In the place of letters, in what looks like a word of prose.


class _Placed(NamedTuple):
    word: re.Match[str]
    reading: _Reading
    home: int

    def families(self) -> set[tuple[str | int, int]]:
        """Letters that a disguise uses together. Each Greek or phonetic symbol must show its own abuse."""
        kinds = {letter: _kind(letter) for letter in self.word[0] if letter in look_alikes(self.home)}
        return {
            (letter if kind & SYMBOL and kind & SCRIPTS else kind & SCRIPTS, self.home)
            for letter, kind in kinds.items()
        }


def undo_look_alikes(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The text with each word in one script, and the words that were changed."""
    words = list(found_near(_WORD, text, _BEYOND_LATIN, _REACH))
    readings = [_read(word[0]) for word in words]
    placed = map(_Placed, words, readings, _homes(readings))
    strays = [one for one in placed if one.home and one.home != one.reading.own]
    sure = [one for one in strays if one.reading.is_sure] + _with_symbols(text, strays)
    if not any(reading.is_foreign for reading in readings):
        sure += _whole_words(text, strays)
    used = {family for one in sure for family in one.families()}
    characters, changed = list(text), []
    for one in strays:
        if one.families() <= used and not _NAME.match(text, one.word.start()):
            table = look_alikes(one.home)
            characters[one.word.start() : one.word.end()] = (table.get(letter, letter) for letter in one.word[0])
            changed.append(one.word.span())
    return "".join(characters), changed


@lru_cache(1 << 14)
def _read(word: str) -> _Reading:
    letters = [letter for letter in word if _kind(letter) & (SCRIPTS | SYMBOL)]
    scripts = {_kind(letter) & SCRIPTS for letter in letters}
    is_distinct = LATIN not in scripts and any(_kind(letter) & DISTINCT for letter in letters)
    strangers = {
        script: [letter for letter in letters if letter in look_alikes(script)]
        for script in ((CYRILLIC, GREEK) if is_distinct else (LATIN, CYRILLIC, GREEK))
        if letters and all(_kind(letter) & script or letter in look_alikes(script) for letter in letters)
    }
    homes = sorted(strangers, key=lambda script: len(strangers[script]))
    own = next(iter(scripts)) if len(scripts) == 1 and not (LATIN in scripts and strangers.get(LATIN)) else 0
    plain = "".join(look_alikes(LATIN).get(letter, letter) for letter in letters)
    is_prose = len(letters) >= FEWEST_LETTERS and plain[1:].islower()
    is_sure = (
        bool(homes) and len(scripts - {0}) > 1 and (is_prose or len(plain) > 4 or (len(plain) > 2 and plain.islower()))
    )
    if is_sure:
        found = strangers[homes[0]]
        is_sure = any(not _kind(letter) & (SYMBOL | DISTINCT) for letter in found)
        is_sure &= homes[0] != GREEK or (is_prose and 2 * len(found) < len(letters))  # Unlike a formula.
    # A symbol at the edge of plain letters makes a name, such as νmax.
    has_symbols = is_prose and own != GREEK and any(_kind(letter) & SYMBOL for letter in letters[1:-1])
    is_foreign = is_distinct and len(letters) > 2
    return _Reading(tuple(homes), own, is_foreign, is_sure, has_symbols and bool(re.search("[aeiouy]", plain)))


def _homes(readings: list[_Reading]) -> list[int]:
    """Each word's script. One that could be in several has that of the nearest words that leave no doubt."""

    def nearest(ordered: list[_Reading]) -> list[int]:
        last = 0
        return [last := one.homes[0] if len(one.homes) == 1 else last for one in ordered]

    homes = []
    for reading, before, after in zip(readings, nearest(readings), nearest(readings[::-1])[::-1], strict=True):
        around = [script for script in reading.homes if script in (before, after)]
        homes.append(next(iter(around or ([] if reading.own else reading.homes)), 0))
    return homes


def _with_symbols(text: str, strays: list[_Placed]) -> list[_Placed]:
    found = [one for one in strays if one.reading.has_symbols and one.home == LATIN]
    if _UNSPACED.search(text):  # Such texts have honest use for full-width letters,
        found = [one for one in found if not re.search("[Ａ-ｚ]", one.word[0])]
    if _PHONETIC.search(text):  # and such for ɑ and ɡ.
        found = [one for one in found if not re.search("[ɑɡɩ]", one.word[0])]
    return found if len({one.word[0] for one in found}) >= FEWEST_WORDS else []


def _whole_words(text: str, strays: list[_Placed]) -> list[_Placed]:
    """Those that are all look-alikes, amid Latin words. Not one in marks, as if it were cited."""
    found = [
        one
        for one in strays
        if one.reading.own and one.home == LATIN and one.word[0][1:].islower()
        if not any(_kind(letter) & SYMBOL for letter in one.word[0])
        if not text[one.word.start() - 1 : one.word.start()].strip()
    ]
    return found if sum(map(len, {one.word[0] for one in found})) >= FEWEST_LETTERS else []


def _kind(letter: str) -> int:
    return int(character_kinds()[ord(letter)])
