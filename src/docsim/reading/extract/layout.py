"""Text with its place on a page. Lengths are in points, from the top left corner of the page as it is shown."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

GONE = "\0"  # Stands in for a character that was taken out, so that the others keep the indices of their boxes.


class Box(NamedTuple):
    """Where a character is."""

    left: float
    right: float
    y: float  # Of its middle.
    height: float


class Piece(NamedTuple):
    """A whole number, or the text between two, with the white space that follows it."""

    text: str
    left: float
    right: float
    y: float  # Of its middle.
    height: float

    @property
    def is_number(self) -> bool:
        return len(digits := self.text.strip()) <= 5 and digits.isdecimal()


Line = list[Piece]  # Never empty.


def text_of(line: Line) -> str:
    return "".join(piece.text for piece in line).strip()


@dataclass
class Page:
    lines: list[Line]  # In reading order.
    width: float
    height: float
    has_image: bool = False

    @property
    def text(self) -> str:
        return "\n".join(map(text_of, self.lines))

    @cached_property
    def leading(self) -> float:
        """The usual distance from one line of words to the next."""
        firsts = [words[0] for line in self.lines if (words := [piece for piece in line if not piece.is_number])]
        steps = [
            below.y - above.y for above, below in pairwise(firsts) if 0.5 < (below.y - above.y) / above.height < 3.5
        ]
        return median_low(steps or [1.2 * piece.height for piece in firsts] or [12.0])
