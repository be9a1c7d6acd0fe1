"""Results cut into what the templates show. Texts are cut here, by characters, so no offset reaches a browser."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from docsim.index.check import Report
from docsim.index.searcher import Searcher
from docsim.overlap.passages import Comparison

_CONTEXT = 90


class Piece(NamedTuple):
    text: str
    mark: int  # From 1: the source or passage that it belongs to. 0 for none, and -1 where nothing was checked.


class Excerpt(NamedTuple):
    before: str
    passage: str
    after: str


def cut(text: str, spans: Iterable[tuple[int, int, int]]) -> list[Piece]:
    """The text in pieces, by (start, end, mark). Where spans overlap, the earlier one in the list shows."""
    marks = np.zeros(len(text), np.int32)
    for start, end, mark in reversed(list(spans)):
        marks[start:end] = mark
    edges = [0, *(np.flatnonzero(np.diff(marks)) + 1).tolist(), len(text)] if text else []
    return [Piece(text[start:end], int(marks[start])) for start, end in pairwise(edges)]


def excerpt(text: str, start: int, end: int) -> Excerpt:
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    before = "… " + before.split(" ", 1)[-1] if start > _CONTEXT else before
    return Excerpt(before, text[start:end], after.rsplit(" ", 1)[0] + " …" if end + _CONTEXT < len(text) else after)


def comparison_view(comparison: Comparison, names: tuple[str, str], texts: tuple[str, str]) -> dict[str, Any]:
    sides = [cut(text, _spans(comparison["passages"], side)) for text, side in zip(texts, ("", "other_"), strict=True)]
    return {**comparison, "names": names, "sides": sides}


def _spans(passages: list[Any], side: str) -> list[tuple[int, int, int]]:
    return [(passage[f"{side}start"], passage[f"{side}end"], number) for number, passage in enumerate(passages, 1)]


def check_view(report: Report, text: str, searcher: Searcher) -> dict[str, Any]:
    texts, sources, spans = searcher.texts(source["id"] for source in report["sources"]), [], []
    for number, source in enumerate(report["sources"], 1):
        own, others = (_spans(source["passages"], side) for side in ("", "other_"))
        excerpts = [excerpt(text, *span[:2]) for span in own], [excerpt(texts[source["id"]], *s[:2]) for s in others]
        sources.append({**source, "excerpts": list(zip(*excerpts, strict=True))})
        spans += [(start, end, number) for start, end, _ in own]
    if report["skipped"]:
        spans.append((report["skipped"][0], report["skipped"][1], -1))
    return {**report, "sources": sources, "pieces": cut(text, spans)}
