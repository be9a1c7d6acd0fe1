"""References that run over several lines, as in an email or in what is copied from a PDF."""

import re
from itertools import pairwise

from docsim.text.citation_lines import AUTHORS, DATE, LABEL, entry_strength, unlabelled

_WIDEST, _MOST_LINES = 160, 15
_FULL = 0.75  # Of the widest line. The letters of a printed page differ in width.
_MOSTLY = 0.6
_END = re.compile(r"""(?:\w\w[.?!]["”]?|\d\)?\.?|/[^\s/]*)$""")


def unwrapped(lines: list[str]) -> list[str]:
    """A line for each reference, if the text is mostly wrapped references. No line is empty."""
    filled = list(filter(None, lines))
    width = max((len(line) for line in filled if " " in line and "://" not in line), default=0)
    if width > _WIDEST:
        return filled
    groups = _groups(lines)
    if all(_END.search(line) for group in groups if _is_wrapped(group, width) for line in group[:-1]):
        return filled  # No line is cut within a sentence.
    entries = [line for group in groups for line in ([" ".join(group)] if _is_wrapped(group, width) else group)]
    return entries if sum(map(len, filter(entry_strength, entries))) >= _MOSTLY * sum(map(len, entries)) else filled


def _groups(lines: list[str]) -> list[list[str]]:
    """Parted by empty lines and numbers. For want of empty lines, also where authors follow a whole reference."""
    is_spaced = sum(bool(line and not before) for before, line in pairwise(lines)) > 1
    groups: list[list[str]] = []
    for before, line in pairwise(["", *lines]):
        if not line:
            continue
        is_next = not is_spaced and _END.search(before) and AUTHORS.match(line)
        if (
            not before
            or (LABEL.match(line) and not AUTHORS.match(groups[-1][0]))
            or (is_next and any(map(DATE.search, groups[-1])))
        ):
            groups.append([])
        groups[-1].append(line)
    return groups


def _is_wrapped(group: list[str], width: int) -> bool:
    """Lines that each have authors and a date are references of their own."""
    if not 1 < len(group) <= _MOST_LINES or all(map(_cites, group)):
        return False
    is_full = all(len(line) + 1 + len(following.split()[0]) > _FULL * width for line, following in pairwise(group))
    return is_full and (_cites(whole := " ".join(group)) or entry_strength(whole) > 1)


def _cites(line: str) -> bool:
    return bool(AUTHORS.match(unlabelled(line)) and DATE.search(line))
