"""Running heads, running feet and page numbers: what comes again at one height, outside the body of the pages."""

import re
from collections import defaultdict
from dataclasses import replace
from statistics import median_high
from typing import NamedTuple

from docsim.reading.extract.layout import Page, text_of

_MOST_LINES = 6  # At each edge.
_MARGIN = 0.08  # Of a page's height. A line further in must be set off from the body by a gap.
_WIDEST_MARGIN = 0.2
_SAME_HEIGHT = 3  # Points.
_PAGE_NUMBER = re.compile(r"(?:page |p\. ?)?[-–—(\[ ]*(\d{1,4}|[ivx]{1,6})[-–—)\] ]*(?:(?:of|/) ?\d+)?", re.IGNORECASE)


class _Outer(NamedTuple):
    depth: float  # From the edge.
    number: int  # Among the page's lines.
    text: str


def without_running_heads(pages: list[Page]) -> list[Page]:
    kept = [
        replace(page, lines=[line for number, line in enumerate(page.lines) if number not in heads | feet])
        for page, heads, feet in zip(pages, _running(pages, False), _running(pages, True), strict=True)
    ]
    return kept if any(page.lines for page in kept) else pages


def _running(pages: list[Page], at_foot: bool) -> list[set[int]]:
    """For each page, the numbers of the lines to drop at one edge."""
    edges = [_from_edge(page, at_foot) for page in pages]
    found, body_depths = [], []
    for page, lines, repeated in zip(pages, edges, _repeated(edges), strict=True):
        if lines and _is_page_number(lines[0].text, len(pages)):
            repeated.add(lines[0])
        count = max(
            (n + 1 for n, line in enumerate(lines) if line in repeated and _is_set_off(lines, n, page)), default=0
        )
        found.append(repeated.intersection(lines[:count]))
        body_depths += [line.depth for line in lines[count : count + 1]]
    # "Table 1" and "Table 2" on two pages look like a head with a page number, but stand where other pages have text.
    body = median_high(body_depths or [float("inf")]) - _SAME_HEIGHT
    return [{line.number for line in lines if line.depth < body} for lines in found]


def _from_edge(page: Page, at_foot: bool) -> list[_Outer]:
    """The outermost lines, and one more."""
    depths = sorted((page.height - line[0].y if at_foot else line[0].y, n) for n, line in enumerate(page.lines))
    return [_Outer(depth, n, " ".join(text_of(page.lines[n]).split())) for depth, n in depths[: _MOST_LINES + 1]]


def _repeated(edges: list[list[_Outer]]) -> list[set[_Outer]]:
    places = defaultdict(list)
    for page, lines in enumerate(edges):
        for line in lines[:_MOST_LINES]:
            for form in _forms(line.text, page):
                places[form].append((line, page))
    least = 2 if len(edges) <= 6 else 3  # Left and right pages may differ, and the first may have no head.
    repeated: list[set[_Outer]] = [set() for _ in edges]
    for alike in places.values():
        alike.sort()
        for start in range(len(alike) - least + 1):
            some = alike[start : start + least]
            if some[-1][0].depth - some[0][0].depth < _SAME_HEIGHT and len({page for _, page in some}) == least:
                for line, page in some:
                    repeated[page].add(line)
    return repeated


def _forms(text: str, page: int) -> set[tuple[str, int, str]]:
    """What a head keeps from page to page: all its text, or all but a number that goes up with the pages.

    Blanking every number would make the rows of a table alike.
    """
    numbers = re.finditer(r"\d{1,6}", text[:300])
    return {(text, 0, ""), *((text[: n.start()] + "\0", int(n[0]) - page, text[n.end() :]) for n in numbers)}


def _is_page_number(text: str, pages: int) -> bool:
    match = _PAGE_NUMBER.fullmatch(text)
    return match is not None and (not match[1].isdecimal() or 0 < int(match[1]) <= pages + 1)


def _is_set_off(lines: list[_Outer], number: int, page: Page) -> bool:
    depth = lines[number].depth
    has_gap = number + 1 == len(lines) or lines[number + 1].depth - depth > min(1.4 * page.leading, 24)
    return depth < page.height * (_WIDEST_MARGIN if has_gap else _MARGIN)
