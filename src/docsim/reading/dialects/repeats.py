"""A record that was merged from several sources may hold one abstract from each of them."""

import html
import re
import string
from typing import Any

_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_IGNORED = (string.whitespace + string.punctuation).encode()
_NOT_ASCII = bytes(range(128, 256))
_LOWER = bytes(range(256)).lower()
_LEAST_PART = 60  # In bytes. A shorter text may stand inside another by chance.
_MOST_COMPARED = 50  # Each is compared with each. Among more, only exact repeats go.


def as_one_text(texts: list[Any]) -> Any:
    """A line for each, less repeats. What is not all text is left for the field to convert or refuse."""
    return "\n".join(_without_repeats(texts)) if set(map(type, texts)) == {str} else texts or None


def _without_repeats(texts: list[str]) -> list[str]:
    """Each text once, whatever its tags, spacing, punctuation and case. Of a text and a part of it, the whole stays."""
    if not 1 < len(texts) <= _MOST_COMPARED:
        return list(dict.fromkeys(texts))
    kept: dict[bytes, str] = {}
    for text in dict.fromkeys(texts):
        letters = _letters(text)
        if letters not in kept and not any(_is_part(letters, other) for other in kept):
            kept = {other: one for other, one in kept.items() if not _is_part(other, letters)} | {letters: text}
    return list(kept.values())


def _letters(text: str) -> bytes:
    """In a text that is nearly all ASCII, the rest is mostly quotation marks and dashes, in which copies differ."""
    text = html.unescape(text)
    plain = (_TAG.sub("", text) if "<" in text else text).encode(errors="replace")
    ignored = _IGNORED + _NOT_ASCII if len(plain) < 1.1 * len(text) else _IGNORED
    return plain.translate(_LOWER, ignored).removeprefix(b"abstract")


def _is_part(letters: bytes, of: bytes) -> bool:
    return len(letters) >= _LEAST_PART and letters in of
