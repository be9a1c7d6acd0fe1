"""JSON as programs really write it: with NaN, raw control characters and halves of emoji."""

import json
import re
from typing import Any

from docsim.reading.format import Head

_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class Written(float):
    """A number that remembers how it was written, since an id such as 2101.00010 would lose its last digit."""

    digits: str

    def __new__(cls, digits: str) -> "Written":
        number = super().__new__(cls, digits)
        number.digits = digits
        return number

    def __str__(self) -> str:
        return self.digits


DECODER = json.JSONDecoder(parse_float=Written, strict=False)


def mended(value: Any, text: str) -> Any:
    """`value`, which was parsed from `text`, with a replacement character for each lone surrogate."""
    return _mend(value) if _ESCAPED_SURROGATE.search(text) else value


def _mend(value: Any) -> Any:
    if isinstance(value, dict):
        return {_mend(key): _mend(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_mend, value))
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def is_json(head: Head) -> bool:
    is_named = head.named.layout == "json" and head.text[0] in "[{"
    return is_named or bool(re.match(r'\{\s*["}]|\[\s*(?:null\s*,\s*)*(?:\{\s*["}]|\]\s*$)', head.text))
