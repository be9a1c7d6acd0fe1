"""Excel workbooks, row by row."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from docsim.reading.format import Source, Stream, batched
from docsim.reading.formats.grid import Entry
from docsim.reading.formats.sheets import sheet_entries
from docsim.reading.packages import open_package, package_format

_MOST_ROWS = 1 << 20  # Excel's own limit. A file can claim any row number.
_ESCAPES = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")


def _entries(stream: Stream, source: Source) -> Iterator[Entry]:
    import openpyxl

    with open_package(stream, source) as file:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which hold no text.
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        yield from sheet_entries(((sheet.title, _rows(sheet)) for sheet in workbook.worksheets), source)


def _rows(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # Exporters state them wrongly.
    for row in islice(sheet.iter_rows(values_only=True), _MOST_ROWS):
        yield [_unescaped(cell) if isinstance(cell, str) and "_x" in cell else cell for cell in row]


def _unescaped(text: str) -> str:
    """`_x000D_` stands for a UTF-16 code unit that XML cannot hold. Line ends become line feeds, as in CSV."""
    text = _ESCAPES.sub(lambda run: bytes.fromhex(re.sub("[_x]", "", run[0])).decode("utf-16-be", "replace"), text)
    return re.sub(r"\r\n?", "\n", text)


XLSX = package_format("xlsx", ".xlsx .xlsm", batched(_entries), b"xl/", layout="cells")
