"""Finds quotations by their marks. A mark that is never closed hides nothing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docsim.text.block_quotes import MAY_HOLD_BLOCK, find_block_quotes
from docsim.text.words import UNSPACED_PATTERN

# A mark is closed by any of its family, since writers and their programs mix them.
_FAMILIES = [
    ["``", "''", *'"“”„‟＂〝〞〟'],
    [*"'‘’‚`"],
    [*"«»"],
    [*"‹›"],
    [*"「」｢｣"],
    [*"『』"],
]
_SINGLE = 1
_FAMILY_OF = {mark: number for number, family in enumerate(_FAMILIES) for mark in family}
_LOW, _CLOSING = "„‚", frozenset(["''", *"”〞〟’»›」｣』"])
_STRAIGHT = "\"'＂"
_MARK = re.compile(rf"<[A-Za-z][^<>]{{0,500}}=[^<>]{{0,500}}>|{'|'.join(_FAMILY_OF)}")  # A tag's marks quote nothing.
MAY_QUOTE = rf"""["“„‟＂〝”‘‚`«»‹›「｢『]|(?:^|[^0-9A-Za-z])'|{MAY_HOLD_BLOCK}"""  # For RE2.

_FEWEST_WORDS = 3  # Fewer are a term or a name. To leave those out would only cut up the text around them.
_SHORT, _PARAGRAPH, _SEVERAL_PARAGRAPHS = 300, 3000, 6000  # The most characters from one mark to the next.
_WORD = re.compile(rf"{UNSPACED_PATTERN}{{1,2}}|[^\W_]+")
_UNSPACED = re.compile(rf"{UNSPACED_PATTERN}|[，。：！？]")
_ELISION = re.compile(r"(?:\d\ds?|tis|twas|em|n|til|cause|bout|s|t)\b", re.IGNORECASE)
_NO_MARK = re.compile(r"(?<=\d)['’\"”]|(?:(?<=s)|(?<=in))['’]\s+\w")  # Maybe a prime, inches, or "the students' work".
_PARAGRAPH_END = re.compile(r"[.!?:。][ \t]*\r?\n\s*\n|^[^\n]{200,}\n", re.MULTILINE)
_ENDS_PARAGRAPH = re.compile(r"[^\n]{0,80}(?:\n|\Z)")  # There is room for a citation.


class _Open(NamedTuple):
    start: int  # Of the quotation,
    renewed: int  # and of its last opening mark, since one of several paragraphs has a mark at each.
    mark: str
    was_closed: bool = False  # By what may have been an apostrophe.


def find_quotations(text: str) -> list[tuple[int, int]]:
    """With their marks, and block quotes too. They may overlap."""
    marked = (span for span in _marked(text) if len(_WORD.findall(text, *span)) >= _FEWEST_WORDS)
    return sorted([*marked, *find_block_quotes(text)])


def _marked(text: str) -> Iterator[tuple[int, int]]:
    stacks: list[list[_Open]] = [[] for _ in _FAMILIES]
    for found in _MARK.finditer(text):
        if (family := _FAMILY_OF.get(mark := found[0])) is None:
            continue
        stack, (start, end) = stacks[family], found.span()
        if stack and start - stack[-1].renewed > _SEVERAL_PARAGRAPHS:
            stack.clear()
        opens = _opens(text, found, stack[-1].mark if stack else "")
        if opens:
            if stack and stack[-1].was_closed:
                stack.pop()
            goes_on = stack and _is_renewed(text, stack[-1], start)
            stack.append(stack.pop()._replace(renewed=start) if goes_on else _Open(start, start, mark))
        elif opens is not None and stack:
            opened = stack[-1]
            if _NO_MARK.match(text, start):
                if end - opened.renewed <= _SHORT and _is_one_sentence(text, opened.renewed, start, family):
                    stack[-1] = opened._replace(was_closed=True)
                    if not opened.was_closed:
                        yield opened.start, end
            elif _is_in_reach(text, stack.pop().renewed, end):
                yield opened.start, end


def _opens(text: str, found: re.Match[str], opened_by: str) -> bool | None:
    """Whether a mark opens or closes, by what is next to it, or else by its shape. None for an apostrophe."""
    mark, (start, end) = found[0], found.span()
    before, after = text[start - 1] if start else " ", text[end : end + 1] or " "
    is_unspaced = bool(_UNSPACED.match(before) or _UNSPACED.match(after)) or mark in "「」｢｣『』〝〞〟"
    if not is_unspaced:
        may_open = (before.isspace() or before in "([{—–-:/*_>\"“‘'«„") and not after.isspace()
        may_close = not before.isspace() and not after.isalnum() and before not in "([{" and mark not in "``„‚"
        if _FAMILY_OF[mark] == _SINGLE and may_open and (mark == "’" or after in "_^}=" or _ELISION.match(text, end)):
            return False if may_close else None
        if may_open != may_close:
            return may_open
        if not may_open and (_FAMILY_OF[mark] == _SINGLE or mark in _STRAIGHT):
            return None
    if mark in _STRAIGHT:
        return not opened_by
    return mark not in _CLOSING and not (mark in "“‘" and opened_by and opened_by in _LOW)


def _begins_paragraph(text: str, at: int) -> bool:
    before = text[max(at - 20, 0) : at]
    return not before.strip() or bool(re.search(r"[.!?:;。…][ \t]*\r?\n\s*\Z", before))


def _is_introduced(text: str, at: int) -> bool:
    return _begins_paragraph(text, at) or text[max(at - 3, 0) : at].rstrip().endswith((":", ",", "："))


def _is_renewed(text: str, opened: _Open, at: int) -> bool:
    """Whether the mark at `at` carries a quotation on into its next paragraph."""
    if not (_begins_paragraph(text, at) and _is_one_paragraph(text, opened.renewed, at)):
        return False
    return at - opened.start <= _SHORT or _is_introduced(text, opened.start)


def _is_one_paragraph(text: str, start: int, end: int) -> bool:
    return end - start <= _PARAGRAPH and not _PARAGRAPH_END.search(text[start:end].rstrip())


def _is_one_sentence(text: str, start: int, end: int, family: int) -> bool:
    return family != _SINGLE or not re.search(r"[a-z]{2}[.!?]\s+[A-Z]", text[start:end])


def _is_in_reach(text: str, start: int, end: int) -> bool:
    """Paragraphs with no marks of their own are one quotation only if it is set off at both ends."""
    if end - start <= _SHORT or _is_one_paragraph(text, start, end):
        return True
    return _is_introduced(text, start) and bool(_ENDS_PARAGRAPH.match(text, end))
