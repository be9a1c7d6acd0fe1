"""What PDFium reads wrongly, and the places of the glyphs put right. Each repair keeps the length of the text."""

import re
import unicodedata
from collections.abc import Callable

from docsim.reading.extract.layout import GONE, Box

_RIGHT_TO_LEFT = r"[\u0591-\u05f2\u0620-\u065f\u066e-\u06d5\u06fa-\u08ff\ufb1d-\ufdfb\ufe70-\ufefc]{2,}"


def without_false_digits(text: str, box: Callable[[int], Box]) -> str:
    """Some typesetters' symbol fonts call `=` a 5 and `±` a 6, so that "n=12" reads "n512". No digit is that wide."""

    def checked(match: re.Match[str]) -> str:
        this, following = box(match.start()), box(match.end())
        widest = max(0.7 * this.height, 1.5 * (following.right - following.left))
        return " " if _are_level(this, following) and this.right - this.left > widest else match[0]

    return re.sub(r"[0-9](?=[0-9])", checked, text)


def without_false_breaks(text: str, box: Callable[[int], Box]) -> str:
    """On a page that was scaled to fit, PDFium may end a line after each word, or within one."""

    def checked(match: re.Match[str]) -> str:
        before, after = box(match.start() - 1), box(match.end())
        gap = (after.left - before.right) / before.height
        if not _are_level(before, after) or not -0.1 < gap < 0.6:
            return match[0]
        return (" " if gap > 0.1 else "").ljust(len(match[0]), GONE)

    return re.sub(r"(?<=\S) ?\r\n ?(?=\S)", checked, text)


def with_words_turned(text: str, box: Callable[[int], Box]) -> str:
    """PDFium gives an Arabic or Hebrew word backwards when each glyph names its own text, as a browser's do."""

    def turned(match: re.Match[str]) -> str:
        indices = range(*match.span())
        letters = [box(index).right for index in indices if not unicodedata.combining(text[index])]
        if letters == sorted(letters, reverse=True):
            return match[0]
        return "".join(text[index] for index in sorted(indices, key=lambda n: -box(n).left - box(n).right))

    return re.sub(_RIGHT_TO_LEFT, turned, text)


def _are_level(one: Box, other: Box) -> bool:
    return abs(one.y - other.y) < one.height / 4
