"""Rows of cells under a header, as CSV files and worksheets have them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from docsim.reading.columns import header_strength
from docsim.reading.dialects.refworks import REFWORKS
from docsim.reading.format import Source

HEADER_SEARCH_ROWS = 50
WIDE_TABLE = 10  # From this many columns on, a table is an export, with an exporter's habits.
_DRAWING = re.compile(r"```|~~~|[\s:]*-{3,}[-\s:]*")  # The code fence or the rule of a table that was pasted.
_PREAMBLE = re.compile(r"$|# |```|sep=")
_TITLE_ROWS = 5
_TOTAL = re.compile(r"(grand )?totals?:?|sum", re.IGNORECASE)

NumberedRow = tuple[int, list[str] | None]  # A row's place and its cells. None for one that was skipped.
Entry = tuple[int, dict[str, str] | None]


class Header(NamedTuple):
    strength: tuple[int, int, int]  # The fields that it names, how early it comes, and its width.
    row: int  # Rows above it.
    names: list[str]


def find_header(rows: Iterable[Sequence[str]], source: Source) -> Header:
    """Among the first rows, the one that names the most known columns.

    Without any, the first that is not empty; or if that is one cell and a gap follows, the top of a table below.
    """
    best, below_title, is_apart = Header((-1, 0, 0), 0, []), None, False
    first_rows = list(islice(rows, HEADER_SEARCH_ROWS))
    for number, cells in enumerate(first_rows):
        names = [cell.strip() for cell in cells]
        strength = _strength(names, source) if source.fields else min(sum(map(bool, names)), 2)
        is_wider = sum(map(bool, names)) > sum(map(bool, best.names))
        if is_apart and is_wider and best.names and not below_title and _is_table(first_rows[number:]):
            below_title = Header((0, best.strength[1], len(names)), number, names)
        # One known name in a row no wider than those above is a value, such as "summary" in a column of kinds.
        stands_out = strength > 1 or is_wider or (strength > 0 and is_apart)
        # Above a header of one column, only a gap or a mark tells a title row from it.
        is_apart = number < _TITLE_ROWS and not any(best.names[1:]) and bool(_PREAMBLE.match("".join(names)))
        if stands_out and strength > best.strength[0]:
            best = Header((strength, -number, len(names)), number, names)
    return below_title if below_title and best.strength[0] == 0 else best


def _is_table(rows: list[Sequence[str]]) -> bool:
    """Whether the first few are all as wide as the first, which has several cells. Empty ones do not count."""
    return len(rows[0]) > 1 and set(map(len, rows[:_TITLE_ROWS])) - {0} == {len(rows[0])}


def _strength(names: list[str], source: Source) -> int:
    """RefWorks' tags are no column names that we know."""
    is_tagged = "RT" in names and REFWORKS.recognise(set(names), lambda _: None)
    return len(REFWORKS.keys.keys() & names) if is_tagged else header_strength(names, source.settings)


def grid_entries(rows: Iterable[NumberedRow], header: list[str], source: Source) -> Iterator[Entry]:
    """Each row below the header as a dict. A row of None was skipped, and stays so."""
    names = _distinct_names(header)
    width = max(number for number, name in enumerate(header, 1) if name)
    # Some exporters leave out the empty cells at the end of a row. That does no harm past the last column in use.
    needed = max(header.index(name) + 1 for name in source.check_header(header, every=False) if name)
    has_short_rows = False
    for line, cells, is_last in _marking_last(row for row in rows if row[1] is None or any(map(str.strip, row[1]))):
        may_be_short = width >= WIDE_TABLE and (has_short_rows or not is_last)
        if cells is None:
            yield line, None
        elif cells == header or _is_drawing(cells):  # The header is that of an appended file.
            continue
        elif is_last and _is_total(cells):
            source.warn(f"{source.place(line)}: the last row is taken for a row of totals, not a record.")
            source.report.counts["not_records"] += 1
        elif len(cells) == 1 and width >= WIDE_TABLE and not is_last:
            source.warn(f"{source.place(line)}: a row of one cell is taken for a heading, not a record.")
            source.report.counts["not_records"] += 1
        elif len(cells) < (needed if may_be_short else width) or any(cells[len(names) :]):
            hint = "the row may be cut off" if len(cells) < width else "a cell that holds the separator needs quotes"
            source.bad(line, f"the header has {width} columns but this row has {len(cells)}; {hint}")
            yield line, None
        else:
            if len(cells) < width and not has_short_rows:
                has_short_rows = True
                source.warn(f"{source.place(line)}: rows that lack their last cells are read as if those were empty.")
            yield line, dict(zip(names, cells, strict=False))


def _is_drawing(cells: list[str]) -> bool:
    return cells[0][:1] in "`~-: " and all(_DRAWING.fullmatch(cell) for cell in cells if cell)


def _is_total(cells: list[str]) -> bool:
    label, *numbers = filter(None, map(str.strip, cells))
    return bool(_TOTAL.fullmatch(label) and numbers) and all(re.fullmatch(r"[-\d\s.,%]+", cell) for cell in numbers)


def _marking_last(rows: Iterator[NumberedRow]) -> Iterator[tuple[int, list[str] | None, bool]]:
    row = next(rows, None)
    while row:
        following = next(rows, None)
        yield *row, following is None
        row = following


def _distinct_names(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for name in header:
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
