"""Line numbers: numbers that count up a strip of the page which the text keeps out of.

The first column of a table or a list counts up too. But it has a heading, or text runs through its strip further up or
on the pages around, or what stands beside it is no prose.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from docsim.reading.extract.layout import Line, Page, Piece

_STEPS = (1, 2, 5, 10)  # Every line may be numbered, or every fifth.
_MOST_CROSSING = 0.15  # The share of lines that may enter a margin: titles, wide tables, stamps.
_HEAD_SHARE = 0.06  # What stands this high on a page is a running head, and not a table's.


class _Strip(NamedTuple):
    left: float
    right: float

    def meets(self, piece: Piece) -> bool:
        return piece.left < self.right and self.left < piece.right


def without_line_numbers(pages: list[Page]) -> list[Page]:
    columns = [list(_counting_columns(page)) for page in pages]
    margins: list[list[_Strip]] = []
    for number, page in enumerate(pages):
        unnumbered = [pages[n] for n in _around(number, pages) if not columns[n]]
        counted = {piece for column in columns[number] for piece in column}
        found = (column for column in columns[number] if _is_margin(column, page, unnumbered))
        margins.append([_strip(column) for column in found if _is_beside_prose(column, page, counted)])
    # A page with a few lines, or with a table, cannot show its own margin.
    return [
        _without(page, [strip for n in _around(number, pages) for strip in margins[n] if _is_clear(strip, [page])])
        for number, page in enumerate(pages)
    ]


def _around(number: int, pages: list[Page]) -> list[int]:
    near = range(max(0, number - 4), min(len(pages), number + 5))
    return [other for other in near if abs(pages[other].width - pages[number].width) < 2]


def _counting_columns(page: Page) -> Iterator[list[Piece]]:
    """Numbers that stand one under another, and rise about as fast as the lines go by."""
    numbers = [piece for line in page.lines for piece in line if piece.is_number]
    # Numbers are flush left or flush right, so the narrowest of a column lies within all the others.
    columns: list[list[Piece]] = []
    for piece in sorted(numbers, key=lambda piece: piece.right):
        if columns and piece.left < columns[-1][0].right:
            columns[-1].append(piece)
        else:
            columns.append([piece])
    for column in columns:
        column.sort(key=lambda piece: piece.y)
        steps = Counter(int(below.text) - int(above.text) for above, below in pairwise(column))
        step = max(_STEPS, key=steps.__getitem__)
        if steps[step] >= max(2, 0.7 * steps.total()):
            distance = median(below.y - above.y for above, below in pairwise(column))
            if 0.4 * (step - 1) <= distance / page.leading <= 1.6 * step:
                yield column


def _strip(column: list[Piece]) -> _Strip:
    return _Strip(min(piece.left for piece in column), max(piece.right for piece in column))


def _is_margin(column: list[Piece], page: Page, unnumbered: list[Page]) -> bool:
    strip, top = _strip(column), column[0].y
    above = (
        piece for piece in _words(page) if max(top - 2.5 * page.leading, _HEAD_SHARE * page.height) < piece.y < top
    )
    return not any(map(strip.meets, above)) and _is_clear(strip, [page]) and _is_clear(strip, unnumbered)


def _is_beside_prose(column: list[Piece], page: Page, counted: set[Piece]) -> bool:
    """Rows that nearly all have a further number are a table's."""
    beside = (line for line in page.lines if column[0].y - page.leading < line[0].y < column[-1].y + page.leading)
    worded = [line for line in beside if not all(piece.is_number for piece in line)]
    with_number = sum(any(piece.is_number and piece not in counted for piece in line) for line in worded)
    return 3 * sum(map(_is_prose, worded)) > len(worded) and with_number < 0.8 * len(worded)


def _words(page: Page) -> Iterator[Piece]:
    return (piece for line in page.lines for piece in line if not piece.is_number)


def _is_clear(strip: _Strip, pages: list[Page]) -> bool:
    crossing = sum(strip.meets(piece) for page in pages for piece in _words(page))
    return crossing <= _MOST_CROSSING * sum(len(page.lines) for page in pages)


def _is_prose(line: Line) -> bool:
    """It has a stretch of mostly letters, without the gaps that part cells. An East Asian letter is twice as wide."""
    for piece in line:
        size = len(piece.text) + sum(character >= "\u2e80" for character in piece.text)
        is_dense = piece.right - piece.left < 0.7 * size * piece.height
        if size >= 20 and is_dense and 5 * sum(map(str.isdigit, piece.text)) < size:
            return True
    return False


def _without(page: Page, margins: list[_Strip]) -> Page:
    def is_line_number(piece: Piece) -> bool:
        return piece.is_number and any(margin.meets(piece) for margin in margins)

    lines = ([piece for piece in line if not is_line_number(piece)] for line in page.lines)
    return replace(page, lines=[line for line in lines if line]) if margins else page
