"""Files of tagged lines: what RIS, MEDLINE and Web of Science have in common.

The packaged RIS parser drops a repeated tag's later values and a record that is cut off, both in silence.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from docsim.reading.format import Format, Rows, Source, Stream, Verbatim, opens_with
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.lines import text_lines
from docsim.reading.rows import batched_rows

# What a word processor or a web page makes of the spaces and the hyphen after a tag.
_RETYPED = str.maketrans("\u00a0–—‐‑−", " -----")


@dataclass(frozen=True)
class Syntax:
    line: re.Pattern[str]  # Its groups are the tag and the value. Any other line continues the value before it.
    start: str
    end: str | None  # Without one, a record ends where the next begins.
    outside: frozenset[str] = frozenset()  # Tags that belong to the file rather than to a record.


@dataclass
class Tags:
    """One record. A value keeps its line breaks."""

    line: int
    values: dict[str, list[str]] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)

    def all(self, *tags: str) -> list[str]:
        """The values of these tags, each on one line."""
        return [text for tag in tags for value in self.values.get(tag, ()) if (text := " ".join(value.split()))]

    def first(self, *tags: str) -> str | None:
        return next(iter(self.all(*tags)), None)

    def items(self, *tags: str) -> list[str]:
        """The values of these tags, where each further line is another value."""
        return [line for tag in tags for value in self.values.get(tag, ()) for line in value.split("\n") if line]


Adapt = Callable[[Tags], Mapping[str, Any]]


def read_tagged(syntax: Syntax, adapt: Adapt, stream: Stream, source: Source) -> Iterator[Rows]:
    def entries() -> Iterator[tuple[int, Verbatim | None]]:
        for line, tags in _records(text_lines(stream, source), syntax, source):
            record = None
            if tags:
                record = Verbatim(adapt(tags))
                record.text = "".join(tags.lines) if source.whole else ""
            yield line, record

    return batched_rows(entries())


def _records(lines: Iterator[str], syntax: Syntax, source: Source) -> Iterator[tuple[int, Tags | None]]:
    record: Tags | None = None
    parts: list[tuple[str, list[str]]] = []
    size, is_skipping = 0, False
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff")  # Files that were joined keep their marks.
        match = syntax.line.match(line) or syntax.line.match(line[:6].translate(_RETYPED) + line[6:])
        tag = match[1] if match else None
        if tag == syntax.start:
            if record:
                yield _finish(record, parts, syntax.end is None, syntax, source)
            record, parts, size, is_skipping = Tags(number), [], 0, False
        if record is None:
            if tag and tag not in syntax.outside and not is_skipping and tag != syntax.end:
                source.bad(number, f"the tag {tag} stands outside a record, which begins with {syntax.start}")
                is_skipping = True
            continue
        record.lines.append(line)
        if match:
            parts.append((match[1], [(match[2] or "").strip()]))
        else:
            parts[-1][1].append(line.strip())
        if (size := size + len(line)) > MAX_RECORD_BYTES:
            source.bad(record.line, TOO_LARGE)
            yield record.line, None
            record, is_skipping = None, True
        elif tag and tag == syntax.end:
            yield _finish(record, parts, True, syntax, source)
            record = None
    if record:
        yield _finish(record, parts, syntax.end is None, syntax, source)


def _finish(
    record: Tags, parts: list[tuple[str, list[str]]], is_whole: bool, syntax: Syntax, source: Source
) -> tuple[int, Tags | None]:
    if not is_whole:
        source.bad(record.line, f"the record that begins here has no {syntax.end} line to end it; it may be cut off")
        return record.line, None
    for tag, lines in parts:
        record.values.setdefault(tag, []).append("\n".join(lines).strip())
    return record.line, record


def tagged_format(name: str, extensions: str, syntax: Syntax, adapt: Adapt, opening: str) -> Format:
    return Format(name, extensions, partial(read_tagged, syntax, adapt), recognise=opens_with(opening))
