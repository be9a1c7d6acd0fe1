"""Which letters look like which, and which characters cannot be seen."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

import numpy as np

from docsim.runtime import Array

# What a character is, as bits. A letter has its script's, unless that has no look-alikes here.
LATIN, CYRILLIC, GREEK, OTHER = 1, 2, 4, 8
SCRIPTS = LATIN | CYRILLIC | GREEK | OTHER
DISTINCT = 16  # It looks like no Latin letter.
SYMBOL = 32  # It looks like one, but formulas and phonetics have honest use for it among them.
INVISIBLE = 64
JOINABLE = 128  # A letter or digit of a script that needs no invisible character between two.

# Pairs of a letter and the Latin one that it passes for.
_CYRILLIC = "аa еe оo рp сc уy хx іi јj ѕs ёë їï һh ԁd ԛq ԝw ӏl үy ѵv АA ВB ЕE КK МM НH ОO РP СC ТT ХX УY ІI ЈJ ЅS ЁË ЇÏ ԚQ ԜW ӀI ҮY ҺH"  # noqa: E501
_GREEK = "οo όó ϲc ϳj ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΥY ΧX ϹC"
_ARMENIAN = "օo ոn սu հh ցg զq ՕO ՍU ՏS ԼL"
_CHEROKEE = "ᎪA ᏴB ᏟC ᎠD ᎬE ᏀG ᎻH ᎫJ ᏦK ᏞL ᎷM ᏢP ᏚS ᎢT ᏙV ᎳW ᏃZ"
_LISU = "ꓮA ꓐB ꓚC ꓓD ꓰE ꓝF ꓖG ꓧH ꓲI ꓙJ ꓗK ꓡL ꓟM ꓠN ꓳO ꓑP ꓣR ꓢS ꓔT ꓴU ꓦV ꓪW ꓫX ꓬY ꓜZ"
_COPTIC = "ⲟo ⲣp ⲥc"
_GREEK_SYMBOLS = "αa νv ρp ιi κk υu χx γy εe τt ηn ωw"
_PHONETIC = "ɑa ɡg ɩi ᴄc ᴏo ᴜu ᴠv ᴡw ᴢz ꜱs ǀl"
# Small capitals, as it were: they pass only in a word that is otherwise Latin.
_ROUGH = "кk пn гr мm тt ьb"
# Letterlike symbols and Roman numerals, full-width letters, and mathematical ones.
_STYLED = [(0x2102, 0x217F), (0xFF21, 0xFF5A), (0x1D400, 0x1D6A3)]

_INVISIBLE = [
    (0x034F, 0x034F),  # grapheme joiner
    (0x061C, 0x061C),  # Arabic letter mark
    (0x180E, 0x180E),  # Mongolian vowel separator
    (0x200B, 0x200F),  # zero-width space, joiners and direction marks
    (0x202A, 0x202E),  # embeddings and overrides
    (0x2060, 0x206F),  # word joiner, invisible operators and isolates
    (0x3164, 0x3164),  # Hangul filler
    (0xFEFF, 0xFEFF),  # byte order mark
    (0xFFA0, 0xFFA0),  # half-width Hangul filler
    (0xFFF9, 0xFFFB),  # annotation marks
    (0x1D173, 0x1D17A),  # musical beams and slurs
    (0xE0000, 0xE007F),  # tags
]
INVISIBLE_PATTERN = "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in _INVISIBLE) + "]"
_BLOCKS = {
    LATIN: [(0x41, 0x2AF), (0x1E00, 0x1EFF)],
    GREEK: [(0x370, 0x3FF), (0x1F00, 0x1FFF)],
    CYRILLIC: [(0x400, 0x52F)],
    OTHER: [(0x531, 0x587), (0x13A0, 0x13F5), (0x2C80, 0x2CE3), (0xA4D0, 0xA4F7)],
    0: [(0x30, 0x39), (0x3041, 0x30FF), (0x3400, 0x9FFF), (0xAC00, 0xD7A3)],  # Digits, kana, Han and Hangul.
}


def _pairs(*listed: str) -> dict[str, str]:
    return {pair[0]: pair[1] for pair in " ".join(listed).split()}


def _reversed(listed: str) -> dict[str, str]:
    return {latin: letter for letter, latin in reversed(_pairs(listed).items())}


@cache
def _symbols() -> dict[str, str]:
    styled = {chr(code): unicodedata.normalize("NFKC", chr(code)) for a, b in _STYLED for code in range(a, b + 1)}
    plain = {letter: latin for letter, latin in styled.items() if len(latin) == 1 and latin.isascii()}
    return {letter: latin for letter, latin in plain.items() if latin.isalpha()} | _pairs(_GREEK_SYMBOLS, _PHONETIC)


@cache
def look_alikes(script: int) -> dict[str, str]:
    """For each letter from elsewhere, the letter of this script that it passes for."""
    latin = _pairs(_CYRILLIC, _GREEK, _ARMENIAN, _CHEROKEE, _LISU, _COPTIC)
    if script == LATIN:
        return latin | _symbols() | _pairs(_ROUGH)
    own = _reversed(_CYRILLIC) if script == CYRILLIC else _reversed(f"{_GREEK} αa νv ρp ιi κk υu χx")
    others = {letter: own[like] for letter, like in latin.items() if like in own}
    return own | {letter: like for letter, like in others.items() if not character_kinds()[ord(letter)] & script}


@cache
def character_kinds() -> Array:
    """The bits of each character."""
    kinds = np.zeros(0x200000, np.uint8)  # All that four bytes of UTF-8 can encode.
    for script, blocks in _BLOCKS.items():
        for first, last in blocks:
            is_letter = np.strings.isalnum(np.arange(first, last + 1, dtype=np.uint32).view("U1"))
            kinds[first : last + 1] = is_letter * (JOINABLE | script | (DISTINCT if script > LATIN else 0))
    kinds[[0xB2, 0xB3, 0xB5, 0xB9, 0xBC, 0xBD, 0xBE]] = 0  # Powers, micro and fractions.
    kinds[[ord(letter) for letter in look_alikes(LATIN) if letter not in _pairs(_ROUGH)]] &= 0xFF ^ DISTINCT
    kinds[list(map(ord, _symbols()))] |= SYMBOL | JOINABLE
    for first, last in _INVISIBLE:
        kinds[first : last + 1] = INVISIBLE
    return kinds


def found_near(wanted: re.Pattern[str], text: str, sign: str, reach: int) -> Iterator[re.Match[str]]:
    """The matches within about `reach` characters of the pattern `sign`, so that one odd letter costs a book little."""
    end = 0
    for stretch in re.finditer(f"{sign}(?s:.{{0,{reach}}}{sign})*+(?s:.{{0,{reach}}})\\w*+", text):
        yield from wanted.finditer(text, max(stretch.start() - reach, end), end := stretch.end())
