"""TeX's loose accents: each is a glyph of its own, which belongs on a letter."""

import re
import unicodedata
from collections.abc import Callable

from docsim.reading.extract.layout import GONE, Box

_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328\u0302\u0303"
_ACCENTS = dict(zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛^~", _MARKS, strict=True))
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
# No apostrophe or quotation mark stands like this, as those of "don´t", "l´eau", "qu´il" and "`a'" do.
_CERTAIN = re.compile(r"(?<=[a-zA-Z])[ˆ˜¨ˇ˚][aeiıouncrsz]|(?<![lLdDjJnNmMsStTcCuOo])´[aeiıou]")
_REACH = 120  # Characters. PDFium puts the raised accent of a capital after the rest of the line.


def with_accents_on_letters(text: str, box: Callable[[int], Box]) -> str:
    """An accent goes on the letter that it is drawn over. The text keeps its length."""
    characters, beside = list(text), []
    for at in (match.start() for match in _ACCENT.finditer(text)):
        reach = sorted(range(max(0, at - _REACH), min(len(text), at + _REACH)), key=lambda n: abs(n - at - 0.25))
        letters = (index for index in reach if text[index].isalpha() and text[index] not in _ACCENTS)
        base = next((index for index in letters if _is_over(box(at), box(index))), None)
        if base is not None:
            _put(characters, at, base)
        elif text[at] not in "^~" and text[at + 1 : at + 2].isalpha():
            beside.append(at)
    # A PDF that was made from the text of another has them before their letters.
    if any(_CERTAIN.match(text, at) for at in beside):
        for at in beside:
            _put(characters, at, at + 1)
    return "".join(characters)


def _is_over(accent: Box, letter: Box) -> bool:
    middle = (accent.left + accent.right) / 2
    return letter.left < middle < letter.right and abs(accent.y - letter.y) < letter.height / 2


def _put(characters: list[str], accent: int, base: int) -> None:
    dotted = characters[base].replace("ı", "i").replace("ȷ", "j")
    letter = unicodedata.normalize("NFC", dotted + _ACCENTS[characters[accent]])
    if len(letter) == 1:
        characters[base], characters[accent] = letter, GONE
        between = slice(min(accent, base) + 1, max(accent, base))
        if "".join(characters[between]).isspace():  # PDFium takes the jump to an accent for a space or a new line.
            characters[between] = GONE * len(characters[between])
