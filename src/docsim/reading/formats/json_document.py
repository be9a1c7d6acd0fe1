"""JSON that is not one record a line: arrays, API pages and indented objects. Records are decoded one at a time."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import orjson

from docsim.reading.columns import find_columns
from docsim.reading.encoding import utf8_chunks
from docsim.reading.format import Format, Head, Source, Stream, batched
from docsim.reading.formats.json_values import DECODER, is_json, mended
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.streams import DAMAGE

# The keys under which a page holds its records, and the keys that show an object to be a record itself.
_CONTAINERS = (
    *("results", "items", "message", "records", "data", "documents", "docs", "response", "papers", "works"),
    *("hits", "resultList", "recommendedPapers"),
)
_RECORD_KEYS = {"title", "abstract", "text", "maintitle", "doi"}
_MAX_CONTAINERS = 4
_OPENERS = (*_CONTAINERS, "meta", "header", "status", "total", "count", "hitCount", "aggregations")
# A record too may begin with a version or an offset, so there the next key decides.
_PAGE = re.compile(rf'\{{\s*(?:"(?:version|offset|next|token)"\s*:[^,]*,\s*)*"(?:{"|".join(_OPENERS)})"\s*:')
_CONTAINER = re.compile(rf'"(?:{"|".join(_CONTAINERS)}|result)"\s*:\s*[\[{{]')
_PLAIN_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")

Entries = Iterator[tuple[int, dict[str, Any] | None]]


class _BrokenError(Exception):
    """The file cannot be read past the cursor."""


class _Cursor:
    """A place in a stream of JSON text. Only the text from there on is kept."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = codecs.iterdecode(chunks, "utf-8", "surrogateescape")
        self._text, self._at = "", 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            self._advance(_SPACE.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, *expected: str) -> str:
        if (found := self.peek()) not in expected:
            raise _BrokenError(f"not valid JSON (expected {' or '.join(expected)})" if found else "the file is cut off")
        self._at += 1
        return found

    def record(self, source: Source) -> Any:
        """As `value`. Vectors have too many numbers to keep the digits of each, so that is done only for an id."""
        if "vector" not in source.fields:
            return self.value()

        def decode(text: str, at: int) -> tuple[Any, int]:
            item, end = _PLAIN_DECODER.raw_decode(text, at)
            floats = [key for key in item if type(item[key]) is float] if isinstance(item, dict) else []
            has_float_id = floats and "id" in find_columns(floats, source.settings, ["id"])
            return DECODER.raw_decode(text, at) if has_float_id else (item, end)

        return self.value(decode)

    def value(self, decode: Callable[[str, int], tuple[Any, int]] = DECODER.raw_decode) -> Any:
        self.peek()
        while True:
            try:
                value, end = decode(self._text, self._at)
                # A number may go on in the next chunk.
                if end - self._at > MAX_RECORD_BYTES:
                    raise _BrokenError(TOO_LARGE)
                if end + 2 < len(self._text) or not self._read_more():
                    value = mended(value, self._text[self._at : end])
                    self._advance(end)
                    return value
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos + 16 >= len(self._text)
                if may_go_on and len(self._text) - self._at > MAX_RECORD_BYTES:
                    raise _BrokenError(TOO_LARGE) from None
                if not (may_go_on and self._read_more()):
                    self._advance(error.pos)
                    hint = "; the file may be cut off" if may_go_on else ""
                    raise _BrokenError(f"not valid JSON ({error.msg.removesuffix(' at')}){hint}") from None
            except RecursionError:
                raise _BrokenError("the JSON is nested too deeply") from None
            except ValueError:
                raise _BrokenError("a number has too many digits") from None

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        chunk = next(self._chunks, "")
        if chunk:
            self._text, self._at = self._text[self._at :] + chunk, 0
        return bool(chunk)


def _has_record_key(value: dict[str, Any]) -> bool:
    return not _RECORD_KEYS.isdisjoint(map(str.lower, value))


def _entries(stream: Stream, source: Source) -> Entries:
    cursor, source.unit = _Cursor(utf8_chunks(stream, source)), "line"
    try:
        while first := cursor.peek():
            yield from _array(cursor, source) if first == "[" else _page_or_record(cursor, source, ())
    except _BrokenError as error:
        source.bad(cursor.line, f"{error}; nothing after this can be read")
    except DAMAGE as error:
        source.damaged(cursor.line, error)


def _array(cursor: _Cursor, source: Source) -> Entries:
    cursor.take("[")
    while cursor.peek() != "]":
        line, item = cursor.line, cursor.record(source)
        if item is None:  # What a service answers, in a batch, for an id that it does not know.
            source.report.counts["null_records"] += 1
        elif not isinstance(item, dict | str):
            source.bad(line, "this item of the array is neither an object nor a text")
            item = None
        yield line, {"text": item} if isinstance(item, str) else item
        if cursor.peek() != "]":
            cursor.take(",")
    cursor.take("]")


def _page_or_record(cursor: _Cursor, source: Source, path: tuple[str, ...]) -> Entries:
    line = cursor.line
    record: dict[str, Any] = {}
    is_page = False
    cursor.take("{")
    while cursor.peek() != "}":
        if not isinstance(key := cursor.value(), str):
            raise _BrokenError("not valid JSON (a key is not a string)")
        cursor.take(":")
        # Europe PMC's "result" is too common a word to count anywhere else.
        is_container = key in _CONTAINERS or (key == "result" and ("resultList" in path or "hitCount" in record))
        holds_records = is_container and len(path) < _MAX_CONTAINERS and not _has_record_key(record)
        if holds_records and cursor.peek() in ("[", "{"):
            is_page = True
            is_array = cursor.peek() == "["
            yield from _array(cursor, source) if is_array else _page_or_record(cursor, source, (*path, key))
        else:
            record[key] = cursor.value()
        if cursor.peek() != "}":
            cursor.take(",")
    cursor.take("}")
    if not is_page:
        yield line, record


def _is_not_by_line(head: Head) -> bool:
    if not is_json(head):
        return False
    text, line = head.text, head.text.partition("\n")[0].rstrip()
    if text[0] == "[" or (_PAGE.match(text) and _CONTAINER.search(line) and not _is_record(line)):
        return True
    return line.endswith(("{", "[", ",")) and "\n" in text and (line == "{" or head.suffix not in (".jsonl", ".ndjson"))


def _is_record(line: str) -> bool:
    try:
        return _has_record_key(orjson.loads(line))
    except orjson.JSONDecodeError:
        return False


JSON = Format("json", "", batched(_entries), recognise=_is_not_by_line, layout="json")
