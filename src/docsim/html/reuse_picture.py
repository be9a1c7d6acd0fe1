"""Who shares with whom: each group of connected documents on a circle of its own, which grows with the group."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_LABEL_LETTERS = 26
_LETTER_WIDTH = 7.5  # In pixels, as are the next.
_STEP = 15
_LEVEL_LABELS = 8  # In a larger group, the labels point away from the centre.
_CROWDED = 3  # Links a document, from which lines hide each other.
_CLEAR_DROP = 1.25


class Link(NamedTuple):
    one: int
    other: int
    words: int


class Node(NamedTuple):
    document: int
    label: str
    x: float
    y: float
    turn: float  # Of its label, in degrees.
    side: int  # Its label lies to the right (1) or the left (-1).


class Line(NamedTuple):
    link: Link
    path: str
    width: float
    opacity: float


class Group(NamedTuple):
    nodes: list[Node]
    lines: list[Line]  # The heaviest last, so that it is on top.
    width: int  # The origin is in the middle.
    height: int


def draw_groups(links: Sequence[Link], names: Mapping[int, str]) -> list[Group]:
    """`links` come most words first, and so do the groups, but for the large ones, which come last."""
    groups = [_draw(documents, own, names, links[0].words) for documents, own in _groups(links)]
    return sorted(groups, key=lambda group: len(group.nodes) > _LEVEL_LABELS)


def standing_out(links: Sequence[Link]) -> list[Link]:
    """The links less the weak ones of crowded groups, where a reference list that all have would hide the rest."""
    kept = []
    for documents, own in _groups(links):
        drops = (at for at in range(len(documents), 0, -1) if own[at - 1].words >= _CLEAR_DROP * own[at].words)
        kept += own[: next(drops, None)] if _is_crowded(documents, own) else own
    return sorted(kept, key=lambda link: -link.words)


def _is_crowded(documents: list[int], links: list[Link]) -> bool:
    return len(links) > _CROWDED * len(documents)


def _groups(links: Sequence[Link]) -> list[tuple[list[int], list[Link]]]:
    members, within = _connected(links), defaultdict(list)
    for link in links:
        within[members[link.one][0]].append(link)
    return [(members[first], own) for first, own in within.items()]


def _connected(links: Sequence[Link]) -> dict[int, list[int]]:
    """Each document's group. Joining by the heaviest link first keeps close partners side by side in it."""
    members = {document: [document] for link in links for document in link[:2]}
    for link in links:
        own, others = members[link.one], members[link.other]
        if own is not others:
            own = own[::-1] if 2 * own.index(link.one) < len(own) - 1 else own
            both = own + (others[::-1] if 2 * others.index(link.other) > len(others) - 1 else others)
            members.update(dict.fromkeys(both, both))
    return members


def _draw(documents: list[int], links: list[Link], names: Mapping[int, str], most_words: int) -> Group:
    count, labels = len(documents), [_shortened(names[document]) for document in documents]
    is_level, radius = count <= _LEVEL_LABELS, max(min(28 + 6 * count, 160), _STEP * count / math.tau)
    nodes = {}
    for place, (document, label) in enumerate(zip(documents, labels, strict=True)):
        angle = math.tau * (place + 0.5) / count + math.pi / 2
        x, y = round(radius * math.cos(angle), 1), round(radius * math.sin(angle), 1)
        turn = 0 if is_level else round(math.degrees(angle) + 180 * (x < 0), 1)
        nodes[document] = Node(document, label, x, y, turn, -1 if x < 0 else 1)
    lines, faintest = [], min(max(len(documents) / len(links), 0.08), 0.55)
    for link in reversed(links):
        path, weight = _path(nodes[link.one], nodes[link.other], is_level), link.words / most_words
        lines.append(Line(link, path, round(1 + 6 * weight, 1), round(faintest + (0.8 - faintest) * weight**2, 2)))
    # A letter of Chinese, Japanese or Korean takes the room of two.
    reach = radius + 14 + _LETTER_WIDTH * max(sum(1 + (letter >= "\u2e80") for letter in label) for label in labels)
    height = max(8, *(abs(node.y) for node in nodes.values())) + 16 if is_level else reach
    return Group(list(nodes.values()), lines, 2 * math.ceil(reach), 2 * math.ceil(height))


def _path(one: Node, other: Node, is_straight: bool) -> str:
    """On a large circle a line bends inwards, or one between neighbours would vanish under them."""
    near = 1 - math.dist((one.x, one.y), (other.x, other.y)) / (2 * math.hypot(one.x, one.y))
    pull = 0.5 if is_straight else 0.42 * near
    return f"M{one.x} {one.y}Q{pull * (one.x + other.x):.1f} {pull * (one.y + other.y):.1f} {other.x} {other.y}"


def _shortened(name: str) -> str:
    """File names tend to differ at their ends."""
    half = _LABEL_LETTERS // 2
    return name if len(name) <= _LABEL_LETTERS else f"{name[: half - 1]}…{name[-half:]}"
