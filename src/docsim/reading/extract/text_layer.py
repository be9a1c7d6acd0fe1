"""One page's lines, from PDFium. The caller holds PDFium's lock."""

import re
from collections.abc import Callable
from contextlib import closing
from functools import cache

import pypdfium2
from pypdfium2 import raw

from docsim.reading.extract.accents import with_accents_on_letters
from docsim.reading.extract.glyphs import with_words_turned, without_false_breaks, without_false_digits
from docsim.reading.extract.layout import GONE, Box, Line, Page, Piece

# PDFium puts one mark in place of a hyphen and the line break after it.
_HYPHEN_BREAK = "\ufffe"
_LINE = re.compile(r"[^\r\n\ufffe]+\ufffe?")
# A line number can follow its line with no space, when it is drawn later.
_NUMBER = re.compile(r"((?<!\S)\d+(?!\S)\s*|^\d+|(?<!\d)\d+\s*$)")


def read_page(page: pypdfium2.PdfPage) -> Page:
    with closing(page.get_textpage()) as layer:
        box = cache(_boxes(page, layer))
        text = _characters(layer)
        for repair in (with_accents_on_letters, without_false_digits, without_false_breaks, with_words_turned):
            text = repair(text, box)
        lines = [line for match in _LINE.finditer(text) for line in _lines(match[0], match.start(), box)]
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


def _lines(text: str, start: int, box: Callable[[int], Box]) -> list[Line]:
    """What PDFium takes for one line. It may run on past a line number, into the next."""
    lines: list[Line] = []
    for part in _NUMBER.split(text):
        if (shown := _printable(part)).strip():
            first, last = box(start + len(part) - len(part.lstrip())), box(start + len(part.rstrip()) - 1)
            piece = Piece(shown, min(first.left, last.left), max(first.right, last.right), first.y, first.height)
            if not lines or piece.y - lines[-1][-1].y > 0.75 * max(piece.height, lines[-1][-1].height):
                lines.append([])
            lines[-1].append(piece)
        start += len(part)
    return lines


def _printable(text: str) -> str:
    """A character beyond the first 65,536 may have come in two halves."""
    text = re.sub(r"[\0-\x08\x0e-\x1f]", "", text).replace(_HYPHEN_BREAK, "-")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
