"""Strips HTML and JATS tags and entities, and leaves `p < 0.05` and `a<b and c>d` alone."""

import html
import re
from collections.abc import Callable, Iterator
from html.entities import html5

import numpy as np
import pyarrow as pa

from docsim.runtime import Array, from_buffers, kernel, rewrite, text_buffers, unsigned

Substitute = Callable[[re.Pattern[str], Callable[[re.Match[str]], str], str], str]

_LESS_THAN, _AMPERSAND = b"<&"
# Tags that may stand inside a word (H<sub>2</sub>O), and so leave no space behind.
_INLINE = frozenset(
    """a abbr b big bold code em font i inf ins italic mark monospace named-content overline s sc scp small span
    strike strong styled-content sub sup tt u underline""".split()
)
_BLOCK = frozenset(
    """abstract article blockquote body br break caption center dd div dl dt h1 h2 h3 h4 h5 h6 head hr html img label
    li list list-item math ol p pre sec section table tbody td th thead title tr ul""".split()
)
_BARE_TAGS = {  # Nearly all that occur, so these are settled beforehand.
    f"<{start}{name}>": "" if name in _INLINE else " "
    for name in _INLINE | _BLOCK
    for start in ("", "/", "jats:", "/jats:")
}
_ATTRIBUTE = r"""\s++[\w:.-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))?+"""
_TAG = re.compile(rf"<(/?)([A-Za-z][\w:.-]*+)((?:{_ATTRIBUTE})*+)\s*+(/?)>")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w:.-]*+)\s*+>")
# Each body stops at the next opening of its kind, so that unclosed ones cost linear time.
_HIDDEN = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<(script|style)\b[^<>]*+>(?:(?!<\1).)*?</\1\s*+>|<\?[a-z][^<>]*+>|<!doctype[^<>]*+>"
    r"|<!\[CDATA\[|<(?:jats:)?title>\s*+abstract\s*+</(?:jats:)?title>",
    re.IGNORECASE | re.DOTALL,
)
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)")

# Python holds a text in up to four bytes a character, and each substitution makes two copies. So a long text stays
# UTF-8, and is decoded in pieces that divide no character and nothing that the patterns above can match.
_LONG_BYTES = 1 << 20
_UNDIVIDED = [
    _HIDDEN.pattern.replace(r"\s", r"[\s\x1c-\x1f\x80-\xff]"),  # First, since it refers to its group by number.
    r"""</?[a-z](?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>""",
    r"(?-i:[^<]{1,4096})[\w#;\x80-\xbf]*|<",  # To the end of an entity or a character.
]
_PIECE = f"(?:{'|'.join(_UNDIVIDED)}){{1,256}}".encode()


def strip_markup(texts: pa.Array) -> pa.Array:
    """The texts without markup. Only those that hold `<` or `&` are looked at in Python."""
    suspect = np.empty(len(texts), bool)
    content, bounds = text_buffers(texts)
    if len(content) > _LONG_BYTES:
        _may_hold_markup(content, bounds, suspect)
    else:  # A small run may need no kernel at all, and loading the first takes a quarter of a second.
        marks = np.flatnonzero((content == _LESS_THAN) | (content == _AMPERSAND))
        suspect = np.diff(np.searchsorted(marks, bounds)) > 0
    parts, done = [], 0
    for row in [*np.flatnonzero(suspect & (np.diff(bounds) > _LONG_BYTES)).tolist(), len(texts)]:
        parts.append(rewrite(texts[done:row], suspect[done:row], lambda text: text and plain_text(text)))
        if row < len(texts):
            plain = np.frombuffer(_plain_bytes(content[bounds[row] : bounds[row + 1]].data), np.uint8)
            parts.append(from_buffers(plain, np.array([0, len(plain)], np.int64)))
        done = row + 1
    return pa.concat_arrays(parts) if len(parts) > 1 else parts[0]


@kernel
def _may_hold_markup(text: Array, bounds: Array, suspect: Array) -> None:
    for string in range(len(suspect)):
        found = False
        for at in range(unsigned(bounds[string]), unsigned(bounds[string + 1])):
            found |= (text[at] == _LESS_THAN) | (text[at] == _AMPERSAND)
        suspect[string] = found


def plain_text(text: str, substitute: Substitute = re.Pattern.sub) -> str:
    """One text without markup. Entities go first, since tags are often escaped themselves."""
    if "&" in text:
        text = substitute(_ENTITY, _character, text)
    if "<" not in text:
        return text
    text = substitute(_HIDDEN, lambda _: " ", text)
    closed = set(_CLOSING_TAG.findall(text))
    return substitute(_TAG, lambda tag: _BARE_TAGS[tag[0]] if tag[0] in _BARE_TAGS else _replacement(tag, closed), text)


def _plain_bytes(text: memoryview) -> memoryview:
    """As `plain_text`, for UTF-8."""

    def pieces(text: memoryview) -> Iterator[str]:
        return (str(piece[0], "utf-8") for piece in re.finditer(_PIECE, text, re.IGNORECASE | re.DOTALL))

    def substitute(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: memoryview) -> memoryview:
        changed = bytearray()
        for piece in pieces(text):
            changed += pattern.sub(replace, piece).encode()
        return memoryview(changed)

    text = substitute(_ENTITY, _character, text)
    text = substitute(_HIDDEN, lambda _: " ", text)
    closed = {name for piece in pieces(text) for name in _CLOSING_TAG.findall(piece)}
    return substitute(_TAG, lambda tag: _replacement(tag, closed), text)


def plain_text_with_sources(text: str) -> tuple[str, Array]:
    """As `plain_text`, and for each of its characters the start and end of what it came from in `text`."""
    sources = np.arange(len(text), dtype=np.int32)[:, None] + np.array([0, 1], np.int32)

    def substitute(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str) -> str:
        nonlocal sources
        pieces, done = [], 0

        def follow(match: re.Match[str]) -> str:
            nonlocal done
            new = replace(match)
            if new != match[0]:
                whole = sources[match.start(), 0], sources[match.end() - 1, 1]
                pieces.extend([sources[done : match.start()], np.tile(whole, (len(new), 1))])
                done = match.end()
            return new

        text = pattern.sub(follow, text)
        sources = np.concatenate([*pieces, sources[done:]])
        return text

    return plain_text(text, substitute), sources


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape("&" + name) if name[0] == "#" else html5.get(name, entity[0])


def _replacement(tag: re.Match[str], closed: set[str]) -> str:
    closing, name, attributes, self_closing = tag.groups()
    local_name = name.rpartition(":")[2].lower()
    if attributes:
        is_tag = "=" in attributes and (name in closed or '"' in attributes or "'" in attributes or _known(local_name))
    else:
        is_tag = bool(closing or self_closing) or ":" in name or name in closed or _known(local_name)
    return tag[0] if not is_tag else "" if local_name in _INLINE else " "


def _known(name: str) -> bool:
    return name in _INLINE or name in _BLOCK
