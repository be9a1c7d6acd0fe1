"""Finds quotations that are set off from the text: by a style, by markup, by `>` or by indentation."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from docsim.records import QUOTE_INDENT

MAY_HOLD_BLOCK = rf"{QUOTE_INDENT}|(?:^|[\r\n])(?:[ \t]*>|[ \t]*\t|  )|(?i:<blockquote|<disp-quote)|\\begin"  # For RE2.

_STYLED = re.compile(rf"^{QUOTE_INDENT}.*(?:\n+{QUOTE_INDENT}.*)*", re.MULTILINE)
# Each body stops at the next opening of its kind, so that unclosed ones cost linear time.
_IN_MARKUP = re.compile(
    r"<(blockquote|disp-quote)\b(?:(?!<\1).)*?</\1\s*>"
    r"|\\begin\{(quote|quotation|displayquote|quoting|verse)\}(?:(?!\\begin\{\2\}).)*?\\end\{\2\}",
    re.IGNORECASE | re.DOTALL,
)
# Not "> 0.05" at the start of a wrapped line. Markdown lets a sentence run on without the sign.
_MARKDOWN = re.compile(r"^ {0,3}>(?![ =]*[-.]?\d).*(?:\n {0,3}>.*|(?<=[^\s.!?])\r?\n[a-z].{0,120}$)*", re.MULTILINE)
_LIST_ITEM = re.compile(r"(?:[-*+•◦▪]|\(?\w{1,2}[.)])\s")
_INDENT, _FEWEST_WORDS = 2, 6
_WRAPPED = 130  # A longer line is a whole paragraph.


class _Line(NamedTuple):
    start: int  # After the indentation.
    text: str
    indent: int


def find_block_quotes(text: str) -> list[tuple[int, int]]:
    """They may overlap."""
    marked = [found.span() for pattern in (_STYLED, _IN_MARKUP, _MARKDOWN) for found in pattern.finditer(text)]
    return [*marked, *_indented(text)] if re.search(r"\n(?: ?\t|  )", text) else marked


def _indented(text: str) -> Iterator[tuple[int, int]]:
    lines = [
        _Line(found.end(1), found[2].rstrip(), len(found[1].expandtabs(4)))
        for found in re.finditer(r"^([ \t]*)(.*)", text, re.MULTILINE)
    ]
    # The margin is that of the sentences, since titles may stand out from a text that is indented as a whole.
    margin = min((line.indent for line in lines if line.text.endswith(tuple(".:,!?。："))), default=len(text))

    def is_indented(line: _Line) -> bool:
        return bool(line.text) and line.indent >= margin + _INDENT

    is_usual = 2 * sum(len(line.text) for line in lines if is_indented(line)) > sum(len(line.text) for line in lines)
    at, lead_in = 0, ""
    for indented, group in groupby(lines, is_indented):
        block = list(group)
        first, at = at, at + len(block)
        if not indented:
            lead_in = next((line.text for line in reversed(block) if line.text), lead_in)
            continue
        is_introduced, lead_in = lead_in.endswith((":", "：")), ""
        begins = is_introduced or (first > 0 and not lines[first - 1].text)
        # A paragraph's first line is often indented, and then the next is not.
        ends = at == len(lines) or not lines[at].text or len(block) > 1 or len(block[0].text) > _WRAPPED
        is_prose = not _LIST_ITEM.match(block[0].text) and sum(len(one.text.split()) for one in block) >= _FEWEST_WORDS
        if begins and ends and is_prose and (is_introduced or not is_usual):
            last = block[0] if is_usual and len(block[0].text) > _WRAPPED else block[-1]
            yield block[0].start, last.start + len(last.text)
