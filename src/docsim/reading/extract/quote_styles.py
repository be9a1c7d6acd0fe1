"""Which paragraphs a word processor sets as block quotes: by a style of that name, or by indenting them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from docsim.reading.extract.prose import Setting

_QUOTE = re.compile(r"quot(?:e|ation)|block.?text|^extract$|zitat|^cita(?:zione|ção|at)?\b|цитат|引用", re.IGNORECASE)
_LIST = re.compile(r"list|toc|bibliogr|heading", re.IGNORECASE)
_POINTS = {"": 0.05, "pt": 1, "pc": 12, "pi": 12, "in": 72, "cm": 28.35, "mm": 2.835}  # Word's own unit has no name.
_LEAST_INDENT = 20  # Points.
_DEEPEST = 20  # Of styles that are based on each other, which may be in a circle.


class _Style(NamedTuple):
    name: str
    parent: str | None
    left: float | None  # None for the parent's.
    is_item: bool  # It is numbered, or its first line hangs.


class QuoteStyles:
    def __init__(self, styles: dict[str, _Style]) -> None:
        self._styles = styles

    @staticmethod
    def of_word(root: Any) -> "QuoteStyles":
        styles = () if root is None else root.iterfind("{*}style")
        return QuoteStyles({
            _value(style, "styleId") or "": _word_style(style.find("{*}pPr"))._replace(
                name=_value(style.find("{*}name")) or "", parent=_value(style.find("{*}basedOn"))
            )
            for style in styles
        })  # fmt: skip

    @staticmethod
    def of_open_document(roots: Iterable[Any]) -> "QuoteStyles":
        def style(element: Any) -> _Style:
            properties = element.find("{*}paragraph-properties")
            left, first = (_points(_value(properties, name)) for name in ("margin-left", "text-indent"))
            return _Style(_value(element, "name") or "", _value(element, "parent-style-name"), left, (first or 0) < 0)

        return QuoteStyles({one.name: one for root in roots for one in map(style, root.iterfind("*/{*}style"))})

    def in_word(self, paragraph: Any) -> Setting:
        properties = paragraph.find("{*}pPr")
        return "plain" if properties is None else self._setting(_word_style(properties), paragraph)

    def in_open_document(self, paragraph: Any) -> Setting:
        return self._setting(_Style("", _value(paragraph, "style-name"), None, False), paragraph)

    def _setting(self, own: _Style, paragraph: Any) -> Setting:
        styles = list(self._ancestry(own))
        if any(_QUOTE.search(style.name) for style in styles):
            return "quote"
        left = next((style.left for style in styles if style.left is not None), 0)
        if left < _LEAST_INDENT or any(style.is_item or _LIST.search(style.name) for style in styles):
            return "plain"
        within = paragraph.iterancestors("{*}tc", "{*}table-cell", "{*}list-item")
        return "indented" if next(within, None) is None else "plain"

    def _ancestry(self, style: _Style) -> Iterator[_Style]:
        for _ in range(_DEEPEST):
            yield style
            if style.parent is None:
                return
            style = self._styles.get(style.parent, _Style(style.parent, None, None, False))


def _word_style(properties: Any) -> _Style:
    if properties is None:
        return _Style("", None, None, False)
    indent = properties.find("{*}ind")
    is_item = properties.find("{*}numPr") is not None or bool(_points(_value(indent, "hanging")))
    left = _points(_value(indent, "left") or _value(indent, "start"))
    return _Style("", _value(properties.find("{*}pStyle")), left, is_item)


def _value(element: Any, name: str = "val") -> str | None:
    """An attribute, in whichever namespace."""
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.rpartition("}")[2] == name), None)


def _points(length: str | None) -> float | None:
    found = re.fullmatch(r"(-?\d*\.?\d+)([a-z]*)", length or "")
    return float(found[1]) * _POINTS.get(found[2], 0) if found else None
