"""CSV and TSV, with any common separator and with title rows above the header."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from docsim.errors import InputError
from docsim.reading.encoding import head_text
from docsim.reading.format import Format, Head, Rows, Source, Stream
from docsim.reading.formats.grid import HEADER_SEARCH_ROWS, Header, NumberedRow, find_header, grid_entries
from docsim.reading.formats.prose import is_mostly_table, is_ruled
from docsim.reading.formats.quoting import RowSplitter, allow_long_cells
from docsim.reading.formats.spreadsheet import unguard
from docsim.reading.formats.text_rows import write_delimited
from docsim.reading.lines import text_lines
from docsim.reading.rows import batched_rows
from docsim.reading.streams import HEAD_BYTES

_SEPARATORS = ",\t;|"
_TEXT_SUFFIXES = (".txt", ".text")  # Databases export tables under these, and under no other name of a document.


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    allow_long_cells()
    head = head_text(stream.head, source.settings.encoding)
    separator, header = _find_layout(head, source)
    lines = text_lines(stream, source)
    if not header.names:
        if any(line.strip(_SEPARATORS + " \n") for line in lines):
            raise InputError(f"{source.name}: no header in the first {HEADER_SEARCH_ROWS} rows.")
        return
    source.format = TSV.name if separator == "\t" else CSV.name
    rows = _rows_below(header, lines, separator, head, source)
    source.check_header(header.names)
    cells = ((line, row and list(map(unguard, row))) for line, row in rows)
    yield from batched_rows(grid_entries(cells, header.names, source), source.settings)


def _split(head: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(head, newline=None), delimiter=separator, skipinitialspace=True)


def _find_layout(head: str, source: Source) -> tuple[str, Header]:
    hint = re.match(r'"?sep=(.)"?[\r\n]', head)  # Excel's way to name the separator.
    separators = hint.group(1) if hint else _SEPARATORS[::-1] if ".tsv" in source.name.lower() else _SEPARATORS
    absent = [one for one in separators if one not in head][1:]  # They would all give one column.
    layouts = [(one, find_header(_split(head, one), source)) for one in separators if one not in absent]
    separator, header = max(layouts, key=lambda layout: layout[1].strength)
    if len(header.names) == 1 and not hint:
        separator = "\t" if ".tsv" in source.name.lower() else ","
    return separator, header


def _quotes_are_text(head: str) -> bool:
    """Whether a tab-separated file uses no quoting, as a cell such as `"Big data" revisited` shows."""
    try:
        list(csv.reader(io.StringIO(head, newline=None), delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" in str(error)
    return False


def _rows_below(
    header: Header, lines: Iterator[str], separator: str, head: str, source: Source
) -> Iterator[NumberedRow]:
    above = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for _ in islice(above, header.row):
        pass
    start = above.line_num
    next(above, None)
    written = "".join(islice(io.StringIO(head, newline=None), start, above.line_num))
    splitter = RowSplitter(source, separator, header.names, is_spaced=f"{separator} " in written)
    if splitter.swallows_rows(header.names, start + 1, is_header=True):
        raise InputError(f"{source.place(start + 1)}: a quotation mark in the header is not closed.")
    is_web_of_science = header.names[:2] == ["PT", "AU"]  # Which never quotes.
    is_plain = separator == "\t" and '"' not in written and (is_web_of_science or _quotes_are_text(head))
    return splitter.rows(lines, above.line_num + 1, is_quoted=not is_plain)


def _may_hold_header(text: str) -> bool:
    """A quick look, which spares most prose the search: a header's first cell is short, and a row follows."""
    return bool(re.search(rf"^[^{_SEPARATORS}\n]{{0,100}}[{_SEPARATORS}].*\n", text.rstrip(), re.MULTILINE))


def _is_table(head: Head) -> bool:
    named = head.named
    is_named = head.suffix in named.suffixes  # Otherwise `named` is only the default.
    if named in (CSV, TSV) and is_named:
        return True
    if named.layout == "json" and re.search(r"^\s*\{", head.text, re.MULTILINE):
        return False
    if named.is_document and not _may_hold_header(head.text):
        return False
    separator, header = _find_layout(head.text, head.source)
    fields = header.strength[0]
    if fields < 1:
        return named in (CSV, TSV)
    rows = list(_split(head.text, separator))[: -1 if len(head.content) == HEAD_BYTES else None]
    if is_ruled(rows, header, separator):
        return False
    if named.layout == "cells":
        return True
    if named.is_document and header.row:
        # In prose, a line such as "title, abstract, keywords" is no header.
        is_header = fields >= 4 and (head.suffix in _TEXT_SUFFIXES or not is_named)
    else:
        is_header = fields >= 2 or (
            separator == "\t" and {len(row) for row in rows if row} == {max(len(header.names), 2)}
        )
    return is_header and "\n" in head.text.rstrip() and (not named.is_document or is_mostly_table(rows, header))


CSV = Format("csv", ".csv", _read, recognise=_is_table, layout="cells", write=partial(write_delimited, separator=","))
TSV = Format("tsv", ".tsv .tab", _read, layout="cells", write=partial(write_delimited, separator="\t"))
