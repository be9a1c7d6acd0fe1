"""Excel workbooks. Every sheet that has a text column is read."""

import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from docsim.reading.format import Source, Stream, batched
from docsim.reading.formats.grid import HEADER_SEARCH_ROWS, find_header, grid_entries
from docsim.reading.packages import open_package, package_format

_MOST_ROWS = 1 << 20  # Excel's own limit. A file can claim any row number.


def _entries(stream: Stream, source: Source) -> Iterator[tuple[int, dict[str, str] | None]]:
    import openpyxl

    source.unit = "row"
    with open_package(stream, source) as file:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which hold no text.
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        passed_over, was_read = {}, False
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # Exporters state them wrongly.
            rows = ([_text(cell) for cell in row] for row in islice(sheet.iter_rows(values_only=True), _MOST_ROWS))
            first = list(islice(rows, HEADER_SEARCH_ROWS))
            header = find_header(first, source)
            if header.strength[0] > 0:
                was_read, width = True, len(header.names)
                below = enumerate(chain(first[header.row + 1 :], rows), header.row + 2)
                # No separator can be misplaced here, so a cell beyond the header is a note in the margin.
                yield from grid_entries(((n, (row + [""] * width)[:width]) for n, row in below), header.names, source)
            elif header.names:
                passed_over[sheet.title] = header.names
        for title, names in passed_over.items():
            if not was_read:
                source.check_header(names)
            source.warn(f"{source.name}: the sheet {title!r} has no text column, and was left out.")


def _text(cell: Any) -> str:
    return "" if cell is None else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


XLSX = package_format("xlsx", ".xlsx .xlsm", batched(_entries), b"xl/", layout="cells")
