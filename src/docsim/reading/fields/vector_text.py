"""Vectors that were written out as text, as JSON, Python, NumPy, PostgreSQL or a spreadsheet does it."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.records import TEXT
from docsim.runtime import Array

_MISSING = {"", "null", "none", "nan", "na", "n/a", "<na>", "\\n"}
_CLOSERS = {"[": "]", "{": "}", "(": ")"}
# What stands around the list: Semantic Scholar's object, or the call that NumPy or PyTorch prints.
_WRAPPED = re.compile(r"""(?:\{[^\[]*["']vector["']:\s*["']?|array\(|tensor\()(\[.*\])[^\]]*[})]""", re.DOTALL)
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")


def parse_all(cells: list[Any]) -> tuple[Array, Array] | None:
    """The numbers of all cells, and how many each has. None unless every cell is missing or plainly a vector's text."""
    if not set(map(type, cells)) <= {str, type(None)}:
        return None
    try:
        items = pc.split_pattern(pa.array([_listed(cell or "") or None for cell in cells], TEXT), ",")
        return _floats(items.flatten()), pc.list_value_length(items).fill_null(0).to_numpy()
    except ValueError:
        return None


def parse_one(cell: str) -> Array:
    """The numbers of one cell. Raises ValueError with the cause."""
    listed = _listed(cell.encode(errors="replace").decode())
    if "..." in listed or "…" in listed:
        raise ValueError(
            "the vector was abbreviated with '...' when it was saved, as NumPy does to a long array, "
            "so most of its numbers are lost; save it again from array.tolist(), or as Parquet"
        )
    items = ["nan" if item.strip().lower() in _MISSING else item for item in listed.split(",")] if listed else []
    try:
        return _floats(pa.array(items, TEXT))
    except pa.ArrowInvalid:
        raise ValueError(_no_vector(cell)) from None


def _floats(items: pa.Array) -> Array:
    # By way of float64, as a JSON parser goes, so that the same digits give the same vector in every format.
    return np.asarray(pc.ascii_trim_whitespace(items).cast(pa.float64()).cast(pa.float32()))


def _listed(cell: str) -> str:
    """The items with a comma between them, and nothing around."""
    text = cell.strip()
    if len(text) < 5 and text.lower() in _MISSING:
        return ""
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[1]
    is_bare = text[0] not in _CLOSERS
    for _ in range(2):  # A matrix of one row has two pairs.
        if closer := _CLOSERS.get(text[:1]):
            if not text.endswith(closer):
                raise ValueError(f"its {text[0]} is not closed at the end; the vector may be cut off")
            text = text[1:-1].strip()
    if "(" in text:
        text = _NUMPY_SCALAR.sub(r"\1", text)
    if ";" in text:  # Then a comma is a decimal comma.
        text = text.replace(",", ".").replace(";", ",")
    elif "," not in text:
        text = ",".join(text.split())
    if is_bare and "," not in text:  # One number is a year or a count, in a column that was named by mistake.
        raise ValueError(_no_vector(cell))
    return text.removesuffix(",")


def _no_vector(cell: str) -> str:
    return f"it holds {cell[:40]!r}{'...' * (len(cell) > 40)} where a vector such as [0.1, 0.2] is expected"
