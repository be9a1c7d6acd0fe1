"""Undoes look-alike letters."""

import re
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from docsim.runtime import Array, as_mask

Kind = Literal["look-alike", "invisible"]
_MIXED = "[a-z][аеорсх]|[аеорсх][a-z]"


def may_be_disguised(texts: pa.Array) -> Array:
    return as_mask(pc.match_substring_regex(texts, _MIXED))


def undisguise(text: str) -> tuple[str, list[tuple[int, int, Kind]]]:
    if text.isascii() or not re.search(_MIXED, text):
        return text, []
    words = [word for word in re.finditer(r"\w+", text) if re.search(_MIXED, word[0])]
    return text.translate(str.maketrans("аеорсх", "aeopcx")), [(*word.span(), "look-alike") for word in words]
