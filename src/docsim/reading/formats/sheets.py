"""The sheets of a workbook of any format. Every sheet that has a text column is read."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from docsim.reading.format import Source
from docsim.reading.formats.grid import HEADER_SEARCH_ROWS, Entry, find_header, grid_entries

Sheet = tuple[str, Iterable[Iterable[Any]]]  # Its title and its rows.


def sheet_entries(sheets: Iterable[Sheet], source: Source) -> Iterator[Entry]:
    source.unit = "row"
    passed_over, was_read = {}, False
    for title, cells in sheets:
        rows = ([_text(cell) for cell in row] for row in cells)
        first = list(islice(rows, HEADER_SEARCH_ROWS))
        header = find_header(first, source)
        if header.strength[0] > 0:
            was_read, width = True, len(header.names)
            below = enumerate(chain(first[header.row + 1 :], rows), header.row + 2)
            # No separator can be misplaced here, so a cell beyond the header is a note in the margin.
            yield from grid_entries(((n, (row + [""] * width)[:width]) for n, row in below), header.names, source)
        elif header.names:
            passed_over[title] = header.names
    for title, names in passed_over.items():
        if not was_read:
            source.check_header(names)
        source.warn(f"{source.name}: the sheet {title!r} has no text column, and was left out.")


def _text(cell: Any) -> str:
    return "" if cell is None else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
