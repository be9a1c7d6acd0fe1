"""The workbooks of Excel 95 to 2003, and OpenDocument spreadsheets."""

from collections.abc import Iterator
from typing import IO

from docsim.errors import reporting
from docsim.reading.format import Format, Source, Stream, batched
from docsim.reading.formats.grid import Entry
from docsim.reading.formats.sheets import Sheet, sheet_entries
from docsim.reading.packages import open_package, package_format

# Every old Office file begins so, and so does a new one that is locked. What it holds may be listed only at its end.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_UNREAD = "this is an old Office file that is no workbook, or a locked or damaged one ({}). Save it as .xlsx or .docx"


def _xls_entries(stream: Stream, source: Source) -> Iterator[Entry]:
    with reporting(Exception, lambda error: source.bad(None, _UNREAD.format(error))), stream.as_file() as file:
        yield from sheet_entries(_sheets(file), source)


def _ods_entries(stream: Stream, source: Source) -> Iterator[Entry]:
    with open_package(stream, source) as file:
        yield from sheet_entries(_sheets(file), source)


def _sheets(file: IO[bytes]) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook

    workbook = CalamineWorkbook.from_filelike(file)
    for name in workbook.sheet_names:
        yield name, workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)


XLS = Format("xls", ".xls", batched(_xls_entries), signature=_COMPOUND_FILE, layout="cells")
ODS = package_format("ods", ".ods", batched(_ods_entries), b"vnd.oasis.opendocument.spreadsheet", layout="cells")
