"""Files of tagged lines: what RIS, MEDLINE, Web of Science and the like have in common.

The packaged RIS parser drops a repeated tag's later values and a record that is cut off, both in silence.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from docsim.reading.format import Format, Head, Rows, Source, Stream, Verbatim
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.lines import text_lines
from docsim.reading.references.quoting import is_bibliography, may_quote
from docsim.reading.rows import batched_rows

# What a word processor or a web page makes of the spaces and the hyphen after a tag.
_RETYPED = str.maketrans("\u00a0–—‐‑−", " -----")


@dataclass(frozen=True)
class Syntax:
    line: re.Pattern[str]  # Its groups are the tag and the value. Any other line continues the value before it.
    start: str
    end: str | None  # Without one, a record ends where the next begins.
    outside: frozenset[str] = frozenset()  # Tags that belong to the file rather than to a record.
    content: frozenset[str] | None = None  # Outside a record, only these tags show that one has lost its start.
    other_start: str | None = None  # A line that begins a record too.

    def match(self, line: str) -> re.Match[str] | None:
        return self.line.match(line) or self.line.match(line[:6].translate(_RETYPED) + line[6:])

    def starts(self, match: re.Match[str] | None) -> bool:
        return match is not None and (match[1] == self.start or match.string.rstrip() == self.other_start)


@dataclass
class Tags:
    """One record. A value keeps its line breaks."""

    line: int
    values: dict[str, list[str]] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    parts: list[tuple[str, list[str]]] = field(default_factory=list)  # Each tag with its lines, in the file's order.

    def all(self, *tags: str) -> list[str]:
        """The values of these tags, each on one line."""
        return [text for tag in tags for value in self.values.get(tag, ()) if (text := " ".join(value.split()))]

    def first(self, *tags: str) -> str | None:
        for tag in tags:
            for value in self.values.get(tag, ()):
                if value:
                    return " ".join(value.split())
        return None

    def items(self, *tags: str) -> list[str]:
        """The values of these tags, where each further line is another value."""
        return [line for tag in tags for value in self.values.get(tag, ()) for line in value.split("\n") if line]

    def in_order(self, *tags: str) -> list[str]:
        """As `all`, but in the file's order."""
        return [text for tag, lines in self.parts if tag in tags and (text := " ".join(" ".join(lines).split()))]

    def find(self, pattern: str, *tags: str) -> str | None:
        """The first group of the first match in these tags' values."""
        return next((match[1] for value in self.all(*tags) if (match := re.search(pattern, value))), None)


Adapt = Callable[[Tags], Mapping[str, Any]]


def read_tagged(syntax: Syntax, adapt: Adapt, stream: Stream, source: Source) -> Iterator[Rows]:
    def entries() -> Iterator[tuple[int, Verbatim | None]]:
        for ordinal, (line, tags) in enumerate(_records(text_lines(stream, source), syntax, source), 1):
            record = None
            if tags:
                record = Verbatim(adapt(tags))
                if record.get("pmid") and not record.get("key"):  # Else some ids would be rows, and some PMIDs.
                    record["key"] = str(ordinal)
                record.text = "".join(tags.lines) if source.whole else ""
            yield line, record

    return batched_rows(entries(), source.settings)


def _records(lines: Iterator[str], syntax: Syntax, source: Source) -> Iterator[tuple[int, Tags | None]]:
    record: Tags | None = None
    size, is_skipping = 0, False
    strays: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff")  # Files that were joined keep their marks.
        match = syntax.match(line)
        tag = match[1] if match else None
        if tag == syntax.start or (syntax.other_start and syntax.starts(match)):
            if record:
                yield _finish(record, syntax.end is None, syntax, source)
            record, size, is_skipping = Tags(number), 0, False
        if record is None:
            if not tag or tag in syntax.outside or is_skipping or tag == syntax.end:
                continue
            if syntax.content is None or tag in syntax.content:
                source.bad(number, f"the tag {tag} stands outside a record, which begins with {syntax.start}")
                is_skipping = True
            else:
                strays.setdefault(tag, number)
            continue
        record.lines.append(line)
        if match:
            record.parts.append((match[1], [(match[2] or "").strip()]))
        else:
            record.parts[-1][1].append(line.strip())
        if (size := size + len(line)) > MAX_RECORD_BYTES:
            source.bad(record.line, TOO_LARGE)
            yield record.line, None
            record, is_skipping = None, True
        elif tag and tag == syntax.end:
            yield _finish(record, True, syntax, source)
            record = None
    if record:
        yield _finish(record, syntax.end is None, syntax, source)
    if strays:
        source.warn(f"{source.place(min(strays.values()))}: left out tags that are in no record: {', '.join(strays)}.")


def _finish(record: Tags, is_whole: bool, syntax: Syntax, source: Source) -> tuple[int, Tags | None]:
    if not is_whole:
        source.bad(record.line, f"the record that begins here has no {syntax.end} line to end it; it may be cut off")
        return record.line, None
    for tag, lines in record.parts:
        record.values.setdefault(tag, []).append("\n".join(lines).strip())
    return record.line, record


def recogniser(syntax: Syntax, first_lines: str, lines_above: int) -> Callable[[Head], bool]:
    """`first_lines` is the pattern of a record's beginning. In a text file, any number of lines may be above it."""

    def recognise(head: Head) -> bool:
        text = head.text
        has_start = syntax.start in text or (syntax.other_start is not None and syntax.other_start in text)
        if not has_start or not (first := re.search(f"(?m)^(?:{first_lines})", text)):
            return False
        opens = text.count("\n", 0, first.start()) <= lines_above
        if not may_quote(head) or not (opens or head.named.is_document):
            return opens
        return is_bibliography(head, *_survey(text.split("\n"), syntax), opens=opens)

    return recognise


def _survey(lines: list[str], syntax: Syntax) -> tuple[int, list[str]]:
    """The number of records, and the lines that are in none. Without an end mark, a record ends at an empty line."""
    records, is_inside = 0, False
    outside: list[str] = []
    undecided: list[str] = []  # After an empty line. They are the record's if another of its tags follows.
    for line in lines:
        match = syntax.match(line)
        if syntax.starts(match):
            records, is_inside = records + 1, True
            outside += undecided
        if match:
            undecided, is_inside = [], is_inside and match[1] != syntax.end
        elif not is_inside:
            outside.append(line)
        elif syntax.end is None and (undecided or not line.strip()) and not line.startswith(" "):
            undecided.append(line)
    return records, outside + undecided


def tagged_format(
    name: str, extensions: str, syntax: Syntax, adapt: Adapt, first_lines: str, lines_above: int = 0
) -> Format:
    recognise = recogniser(syntax, first_lines, lines_above)
    return Format(name, extensions, partial(read_tagged, syntax, adapt), recognise=recognise)
