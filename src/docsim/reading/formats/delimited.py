"""CSV and TSV, with any common separator and with title rows above the header."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from docsim.errors import InputError
from docsim.reading.encoding import head_text
from docsim.reading.format import Format, Head, Rows, Source, Stream
from docsim.reading.formats.grid import HEADER_SEARCH_ROWS, Header, find_header, grid_entries
from docsim.reading.formats.spreadsheet import unguard
from docsim.reading.formats.text_rows import write_delimited
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.lines import text_lines
from docsim.reading.rows import batched_rows

_SEPARATORS = ",\t;|"


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    # The csv module has one limit for the whole process, of 128 KB at first. It is only ever raised here.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    head = head_text(stream.head, source.settings.encoding)
    separator, header = _find_layout(head, source)
    lines = text_lines(stream, source)
    if not header.names:
        if any(line.strip(_SEPARATORS + " \n") for line in lines):
            raise InputError(f"{source.name}: no header in the first {HEADER_SEARCH_ROWS} rows.")
        return
    source.check_header(header.names)
    source.format = TSV.name if separator == "\t" else CSV.name
    yield from batched_rows(grid_entries(_cells(lines, separator, header, head, source), header.names, source))


def _split(head: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(head, newline=None), delimiter=separator, skipinitialspace=True)


def _find_layout(head: str, source: Source) -> tuple[str, Header]:
    hint = re.match(r'"?sep=(.)"?[\r\n]', head)  # Excel's way to name the separator.
    separators = hint.group(1) if hint else _SEPARATORS[::-1] if ".tsv" in source.name.lower() else _SEPARATORS
    layouts = [(separator, find_header(_split(head, separator), source)) for separator in separators]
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


def _cells(
    lines: Iterator[str], separator: str, header: Header, head: str, source: Source
) -> Iterator[tuple[int, list[str] | None]]:
    """Each row below the header, with the line that it begins on. None for a row that was skipped."""
    above = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for _ in islice(above, header.row + 1):
        pass
    is_web_of_science = header.names[:2] == ["PT", "AU"]  # Which never quotes.
    plain = separator == "\t" and (is_web_of_science or _quotes_are_text(head))
    quoting: Any = csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True)
    while True:
        line = above.line_num + reader.line_num + 1
        try:
            yield line, list(map(unguard, next(reader)))
        except StopIteration:
            return
        except csv.Error as error:
            source.bad(line, _explain(str(error), above.line_num + reader.line_num))
            yield line, None


def _explain(error: str, last_line: int) -> str:
    if "field limit" in error:
        return f"{TOO_LARGE}, or close its quotation mark"
    if "end of data" in error:
        return f"a quoted cell is still open where the file ends, on line {last_line}; it may be cut off"
    if "expected after" in error:
        return f'a quotation mark inside a quoted cell on line {last_line} is not doubled ("")'
    return "a line break stands in a cell that is not quoted"


def _has_header(head: Head) -> bool:
    if head.named in (CSV, TSV):
        return True
    if head.named.layout == "json" and re.search(r"^\s*\{", head.text, re.MULTILINE):
        return False
    header = _find_layout(head.text, head.source)[1]
    # In prose, a line such as "title, abstract, keywords" is no header.
    return header.strength[0] >= (4 if head.named.is_document and header.row else 2) and "\n" in head.text.rstrip()


CSV = Format("csv", ".csv", _read, recognise=_has_header, layout="cells", write=partial(write_delimited, separator=","))
TSV = Format("tsv", ".tsv .tab", _read, layout="cells", write=partial(write_delimited, separator="\t"))
