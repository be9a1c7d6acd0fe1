"""A document's neighbourhood, on a grid of three by three with the document in the middle."""

from typing import Any

from docsim.index.searcher import Searcher
from docsim.settings import RelatedSettings
from docsim.web import answers
from docsim.web.folding import Entry

# Clockwise from the top, as the style sheet places the nodes. A cell is x + yi, from the middle.
_CELLS = [-1j, 1 - 1j, 1, 1 + 1j, 1j, -1 + 1j, -1, -1 - 1j]


def neighbourhood(searcher: Searcher, entries: list[Entry]) -> dict[str, Any]:
    """The best links as `nodes`, with SVG paths to them, and between those that are among each other's best."""
    entries, settings = entries[: len(_CELLS)], RelatedSettings(similarity="terms", top_links=len(_CELLS))
    nodes = [entry.row for entry in entries]
    places = {one.record["id"]: place for place, entry in enumerate(entries) for one in (entry, *entry.copies)}
    joined = {
        tuple(sorted((place, places[link["other_id"]])))
        for place, node in enumerate(nodes)
        for link in answers.links(searcher, node["other_id"], settings)
        if places.get(link["other_id"], place) != place
    }
    return {
        "nodes": nodes,
        "spokes": [(f"M{_point(0)} L{_point(cell)}", link["score"]) for link, cell in zip(nodes, _CELLS, strict=False)],
        "bows": [_bow(_CELLS[one], _CELLS[other]) for one, other in sorted(joined)],
    }


def _bow(one: complex, other: complex) -> str:
    """A line that would pass behind a third node bends around it, on its inner side."""
    middle = (one + other) / 2
    if middle == 0:
        middle = 1j * one / abs(one)
    elif middle in _CELLS:
        middle = 0
    return f"M{_point(one)} Q{_point(middle)} {_point(other)}"


def _point(cell: complex) -> str:
    return f"{50 + cell.real * 100 / 3:.1f} {50 + cell.imag * 100 / 3:.1f}"
