"""Sections: stretches of one text that were taken from the other, however they were reworded."""

from typing import Literal

from typing_extensions import TypedDict


class Section(TypedDict):
    start: int
    end: int
    other_start: int
    other_end: int
    kind: Literal["copied", "edited", "reworded"]
