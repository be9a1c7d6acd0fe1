"""Cells of any type as text, or as lists of text."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.reading.dialects.nested import person
from docsim.reading.encoding import NOT_UTF8
from docsim.records import TEXT, TEXT_LIST

OnFault = Callable[[int, str], None]

# The keys under which an object holds its own text: a keyword with a score, a title with a language, a chat message.
_TEXT_KEYS = ("value", "content", "display_name", "fullname", "full_name", "name", "text", "keyword", "term", "@value")
_SPEAKER_KEYS = {"role": "content", "from": "value"}  # In a chat's message, each with the key that it comes with.
_ITEM_SEPARATOR = re.compile(r"[;|\n]")
_MAX_DEPTH, _MAX_LITERAL_DEPTH = 8, 64


def text_column(cells: list[Any] | pa.Array, on_fault: OnFault, is_literal: bool = False) -> pa.Array:
    """The cells as large_string. A cell that cannot be text is passed to `on_fault` with the cause, and is null.

    An object gives its own text, or with `is_literal` all its values.
    """
    try:
        if isinstance(cells, list):
            return pa.array(cells, TEXT)
        if _is_text(cells.type) or pa.types.is_integer(cells.type) or pa.types.is_null(cells.type):
            strings = cells.cast(TEXT)
            strings.validate(full=True)
            return strings
    except (pa.ArrowException, UnicodeError):
        pass
    return pa.array(
        _convert(cells, lambda cell: "\n".join(_texts(_leaves(cell) if is_literal else cell)) or None, on_fault), TEXT
    )


def further_column(cells: list[Any] | pa.Array, on_fault: OnFault) -> pa.Array:
    """Cells of any kind as text. The items of a list are parted by semicolons, and so are an object's values."""

    def as_text(cell: Any) -> str:
        try:
            return "; ".join(_texts(cell))
        except TypeError:
            return "; ".join(_texts(_leaves(cell)))

    if not isinstance(cells, list) and pa.types.is_nested(cells.type) and not pa.types.is_struct(cells.type):
        with suppress(pa.ArrowException):
            if _is_text(cells.flatten().type) and not cells.flatten().null_count:
                cells = pc.binary_join(cells.cast(TEXT_LIST), pa.scalar("; ", TEXT))
    is_plain = not isinstance(cells, list) and not pa.types.is_nested(cells.type)
    texts = text_column(cells, on_fault) if is_plain else pa.array(_convert(cells, as_text, on_fault), TEXT)
    return empty_as_null(pc.utf8_trim_whitespace(texts))


def empty_as_null(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, ""), pa.scalar(None, texts.type), texts)


def split_keywords(text: str) -> list[str]:
    return _ITEM_SEPARATOR.split(text)


def list_column(cells: list[Any] | pa.Array, on_fault: OnFault, split: Callable[[str], list[str]]) -> pa.Array:
    """The cells as lists of strings. A single string is taken apart by `split`."""
    if isinstance(cells, list) and set(map(type, cells)) <= {list, type(None)}:
        with suppress(pa.ArrowException, UnicodeError):
            return pa.array(cells, TEXT_LIST)
    if not isinstance(cells, list) and pa.types.is_list(cells.type) and _is_text(cells.type.value_type):
        with suppress(pa.ArrowException):
            cells.validate(full=True)
            return cells.cast(TEXT_LIST)
    return pa.array(_convert(cells, lambda cell: _items(cell, split), on_fault), TEXT_LIST)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), TEXT, pa.string_view())


def _convert(cells: list[Any] | pa.Array, convert: Callable[[Any], Any], on_fault: OnFault) -> list[Any]:
    if not isinstance(cells, list):
        cells = (cells.cast(pa.large_binary()) if _is_text(cells.type) else cells).to_pylist()
    converted = []
    for row, cell in enumerate(cells):
        try:
            converted.append(None if cell is None else convert(cell))
        except (UnicodeError, TypeError) as error:
            on_fault(row, NOT_UTF8 if isinstance(error, UnicodeError) else str(error))
            converted.append(None)
    return converted


def _items(cell: Any, split: Callable[[str], list[str]]) -> list[str] | None:
    texts = _texts(cell)
    if texts and isinstance(cell, str | bytes):
        texts = split(texts[0])
    return [item for text in texts if (item := text.strip())] or None


def _leaves(cell: Any, depth: int = 0) -> list[Any]:
    if isinstance(cell, Mapping):
        cell = [
            cell[key] for key in sorted(cell, key=str) if key not in _SPEAKER_KEYS or _SPEAKER_KEYS[key] not in cell
        ]
    if not isinstance(cell, list | tuple | np.ndarray):
        return [cell]
    if depth > _MAX_LITERAL_DEPTH:
        raise TypeError(f"it is nested more than {_MAX_LITERAL_DEPTH} levels deep")
    return [leaf for item in cell for leaf in _leaves(item, depth + 1)]


def _texts(cell: Any, depth: int = 0) -> list[str]:
    """Every piece of text in a cell."""
    if isinstance(cell, str):
        if not cell.isascii():
            cell.encode()  # Fails on the surrogates that stand for invalid bytes.
        return [cell]
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return []
    if isinstance(cell, bytes):
        return [cell.decode()]
    if isinstance(cell, float | np.floating):
        return [] if np.isnan(cell) else [str(cell).removesuffix(".0")]
    if depth > _MAX_DEPTH:
        raise TypeError(f"it is nested more than {_MAX_DEPTH} levels deep")
    if isinstance(cell, list | tuple | np.ndarray | set | frozenset):
        items = sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell
        return [text for item in items for text in _texts(item, depth + 1)]
    if isinstance(cell, Mapping):
        for key in _TEXT_KEYS:
            if cell.get(key) is not None:
                return _texts(cell[key], depth + 1)
        if "family" in cell:
            return _texts(person(cell), depth + 1)
        if cell and cell.keys().isdisjoint(_TEXT_KEYS):
            raise TypeError(f"it holds an object (with the key {str(next(iter(cell)))[:40]!r}) where text is expected")
        return []
    return [str(cell)]
