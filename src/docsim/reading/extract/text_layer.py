"""One page's lines, from PDFium. The caller holds PDFium's lock."""

import re
from collections.abc import Callable
from contextlib import closing
from functools import cache

import pypdfium2
from pypdfium2 import raw

from docsim.reading.extract.accents import with_accents_on_letters
from docsim.reading.extract.layout import GONE, Box, Page, Piece

# PDFium puts one mark in place of a hyphen and the line break after it.
_HYPHEN_BREAK = "\ufffe"
_LINE = re.compile(r"[^\r\n\ufffe]+\ufffe?")
# A line number can follow its line with no space, when it is drawn later.
_NUMBER = re.compile(r"((?<!\S)\d+(?!\S)\s*|^\d+|(?<!\d)\d+\s*$)")


def read_page(page: pypdfium2.PdfPage) -> Page:
    with closing(page.get_textpage()) as layer:
        box = cache(_boxes(page, layer))
        text = _without_false_digits(with_accents_on_letters(_characters(layer), box), box)
        lines = [line for match in _LINE.finditer(text) if (line := _pieces(match[0], match.start(), box))]
    has_image = any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])) if len(text) < 1000 else False
    width, height = page.get_size()
    return Page(lines, width, height, has_image)


def _characters(layer: pypdfium2.PdfTextPage) -> str:
    """The text, with each character at the index that PDFium knows it by."""
    text, count = layer.get_text_range(), layer.count_chars()
    if len(text) == count:
        return text
    codes = (raw.FPDFText_GetUnicode(layer, index) for index in range(count))
    return "".join(chr(code) if code < 0x110000 else GONE for code in codes).replace("\x02", _HYPHEN_BREAK)


def _boxes(page: pypdfium2.PdfPage, layer: pypdfium2.PdfTextPage) -> Callable[[int], Box]:
    """PDFium measures from the bottom left, before the page is cropped and turned."""
    west, south, east, north = page.get_bbox()
    turns = page.get_rotation() // 90

    def box(index: int) -> Box:
        left, bottom, right, top = layer.get_charbox(index, loose=True)
        # The box's near and far side as seen from each edge, anticlockwise from the left one.
        sides = [
            (left - west, right - west),
            (bottom - south, top - south),
            (east - right, east - left),
            (north - top, north - bottom),
        ]
        (left, right), (top, bottom) = sides[turns], sides[turns - 1]
        return Box(left, right, (top + bottom) / 2, max(bottom - top, 1))

    return box


def _pieces(line: str, start: int, box: Callable[[int], Box]) -> list[Piece]:
    pieces = []
    for part in _NUMBER.split(line):
        if (text := _printable(part)).strip():
            first, last = box(start + len(part) - len(part.lstrip())), box(start + len(part.rstrip()) - 1)
            pieces.append(Piece(text, min(first.left, last.left), max(first.right, last.right), first.y, first.height))
        start += len(part)
    return pieces


def _printable(text: str) -> str:
    """A character beyond the first 65,536 may have come in two halves."""
    text = re.sub(r"[\0-\x08\x0e-\x1f]", "", text).replace(_HYPHEN_BREAK, "-")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _without_false_digits(text: str, box: Callable[[int], Box]) -> str:
    """Some typesetters' symbol fonts call `=` a 5 and `±` a 6, so that "n=12" reads "n512". No digit is that wide."""

    def checked(match: re.Match[str]) -> str:
        this, following = box(match.start()), box(match.end())
        widest = max(0.7 * this.height, 1.5 * (following.right - following.left))
        is_level = abs(this.y - following.y) < this.height / 4
        return " " if is_level and this.right - this.left > widest else match[0]

    return re.sub(r"[0-9](?=[0-9])", checked, text)
