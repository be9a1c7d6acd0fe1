"""The report of `dedupe`, in which a reviewer marks the doubtful pairs."""

import re
from hashlib import blake2b
from typing import Any

import pyarrow as pa
from rapidfuzz.distance import Indel

from docsim.html.typesetting import as_plain
from docsim.runtime import Run

Pieces = list[tuple[str, bool]]  # A value in pieces, each with whether it is marked.
_FIELDS = ("title", "authors", "year", "journal", "volume", "issue", "pages", "doi", "abstract")
_BY_WORD = ("title", "authors", "journal", "abstract")


def review_page(review: pa.Table, removed: pa.Table, run: Run) -> dict[str, Any]:
    rows = review.to_pylist()
    for row in rows:
        # A mark is remembered under this, so it outlives a new report, and never passes to other records.
        identity = [row[side + name] for side in ("", "other_") for name in ("id", "title", "year", "pages")]
        row["key"] = blake2b(ascii(identity).encode(), digest_size=12).hexdigest()
        values = ((name, row[name] or "", row[f"other_{name}"] or "") for name in _FIELDS)
        row["fields"] = [(name, *_marked(name, one, other)) for name, one, other in values if one or other]
    return {
        "counts": run.counts,
        "sources": run.details["sources"],
        "pairs": rows,
        "open_pairs": sum(row["decision"] is None for row in rows),
        "removed": removed.to_pylist(),
    }


def _marked(name: str, one: str, other: str) -> tuple[Pieces, Pieces]:
    """What one record lacks is no difference."""
    if name in _BY_WORD:
        one, other = as_plain(one), as_plain(other)
    if not (one and other) or name not in _BY_WORD:
        differ = bool(one and other) and one.lower() != other.lower()
        return [(one, differ)], [(other, differ)]
    words, other_words = (list(re.finditer(r"\w+", text)) for text in (one, other))
    changes = Indel.opcodes(*([word[0].casefold() for word in some] for some in (words, other_words)))
    own = [words[change.src_start : change.src_end] for change in changes if change.tag != "equal"]
    theirs = [other_words[change.dest_start : change.dest_end] for change in changes if change.tag != "equal"]
    return _pieces(one, own), _pieces(other, theirs)


def _pieces(text: str, runs: list[list[re.Match[str]]]) -> Pieces:
    pieces, done = [], 0
    for start, end in ((words[0].start(), words[-1].end()) for words in runs if words):
        pieces += [(text[done:start], False), (text[start:end], True)]
        done = end
    return [*pieces, (text[done:], False)]
