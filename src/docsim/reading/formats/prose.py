"""Tells a document with a table in it from a table with a few lines round it."""

import re

from docsim.reading.formats.grid import WIDE_TABLE, Header

# The line under the header of a table in Markdown, reStructuredText, Org or a database's console.
_RULE = re.compile(r"[\s|+:]*[-=]{2,}[-=\s|+:]*|[\s|:]*-[-\s:]*\|[-\s|:]*")
_SENTENCE_END = re.compile(r"[^\W\d]{2}[)”’]?[.!?](\s|$)|[。！？]")
_SENTENCE_LENGTH = 40
_PARAGRAPH_LENGTH = 300
_FEWEST_RECORDS = 5
_MOST_PROSE = 0.1


def is_ruled(rows: list[list[str]], header: Header, separator: str) -> bool:
    """Whether the table is drawn, for people to read."""
    below = rows[header.row + 1 : header.row + 2]
    return separator == "|" and any(_RULE.fullmatch("|".join(row)) for row in below)


def is_mostly_table(rows: list[list[str]], header: Header) -> bool:
    """Whether no prose stands above or below the table, or little beside many records."""
    width = max(number for number, name in enumerate(header.names, 1) if name)
    least = width // 2 if width >= WIDE_TABLE else width
    records: list[list[str]] = []
    misfits: list[list[str]] = []
    outside, is_apart = rows[: header.row], False
    for row in rows[header.row + 1 :]:
        if not any(row):
            is_apart = True
        elif len(row) >= least and not any(row[len(header.names) :]):
            records.append(row)
        else:
            # A row that does not fit, amid those that do, is a fault for the reader to report.
            (outside if is_apart or len(row) == 1 else misfits).append(row)
    if len(misfits) > max(len(records), 1):
        outside += misfits
    text = "\n".join(" ".join(filter(None, row)) for row in outside).strip()
    is_prose = len(text) >= (_SENTENCE_LENGTH if _SENTENCE_END.search(text) else _PARAGRAPH_LENGTH)
    size = sum(len(cell) for row in records for cell in row)
    return not is_prose or (len(records) >= _FEWEST_RECORDS and len(text) < _MOST_PROSE * size)
