"""Tells a bibliography from a document that quotes a few entries."""

import re
from collections.abc import Iterable

from docsim.reading.format import Head

MARKUP_SUFFIXES = (".md", ".markdown", ".rst", ".tex")
_FENCE = re.compile(r"```|~~~[a-z]*$|\.\. code|\\begin\{")
# What exporters write above and between their records: comments, numbers, links, their names and the search.
_EXPORTERS = re.compile(
    r"""(?ix) % | [\W\d_]*$ | https?://\S+$ | record\W+\d | \d+\s.*\(\d+\)$ | link\ to\ the\ .{0,40}:
    | (?:provider|content|database|tagformat|encoding|search\ \w+|date\ run|comment|source)\s?:
    | .{0,30}\b(?:export(?:ed)?|downloaded|(?:created|generated)\ (?:with|by))\b.{0,80}$
    | .{0,80}mendeley.{0,20}$"""
)
_OPEN_CELL = re.compile(r'[,;\t]"[^"]*$')
_ROWS_ABOVE = 5  # Of a table, before the cell that holds the first entry.
_FEW = 2  # Entries. With more, a file may have notes of its own and still be a bibliography.
_HEADING_WORDS = (0, 2, 12)  # What may stand beside none, one and two entries.
_PROSE_SHARE = 0.2


def may_quote(head: Head) -> bool:
    """Whether the name leaves it open. A file that is named as a bibliography is one, whatever else it holds."""
    return head.named.is_document or bool(head.named.layout)


def is_bibliography(head: Head, entries: int, outside: Iterable[str], *, opens: bool) -> bool:
    """`outside` has the lines that are in no entry, and `opens` is whether the file begins as such a file does."""
    prose = [line for line in map(str.strip, outside) if _FENCE.match(line) or not _EXPORTERS.match(line)]
    if any(map(_FENCE.match, prose)) or (prose and head.suffix in MARKUP_SUFFIXES):
        return False
    if head.named.layout and any(map(_OPEN_CELL.search, prose[:_ROWS_ABOVE])):
        return False
    words = sum(len(line.split()) for line in prose)
    if entries <= _FEW:
        return (opens or entries == _FEW) and words <= _HEADING_WORDS[entries]
    if words <= _HEADING_WORDS[_FEW]:
        return True
    if sum(map(len, prose)) > _PROSE_SHARE * len(head.text):
        return False
    head.source.warn(f"{head.source.name} is read as references, without the text round them: {prose[0][:60]!r}.")
    return True
