"""What databases save under a workbook's name, since Excel opens it: tables in HTML, and Excel 2003's XML."""

import re
from collections.abc import Iterator
from typing import Any

from docsim.errors import InputError
from docsim.reading.encoding import whole_text
from docsim.reading.format import Format, Head, Source, Stream, batched
from docsim.reading.formats.grid import Entry
from docsim.reading.formats.sheets import sheet_entries
from docsim.reading.limits import MAX_PACKAGE_BYTES
from docsim.reading.packages import reporting_damage

_NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
_SS = f"{{{_NAMESPACE}}}"
_MOST_COLUMNS = 1 << 14  # Excel's own limit. A cell can claim any width.
_BREAK = "\u2029"  # Stands for a line break while the white space of the source is collapsed.


def _html_entries(stream: Stream, source: Source) -> Iterator[Entry]:
    from lxml import etree

    with reporting_damage(source):
        if re.search(rb"(?i)<meta[^>]*charset", stream.head) and not source.settings.encoding:
            content, encoding = _whole(stream, source), None
        else:  # A bare table declares nothing, and is text like any other.
            content, encoding = whole_text(stream, source, MAX_PACKAGE_BYTES).encode(), "utf-8"
        if source.skipped:
            return
        parser = etree.HTMLParser(encoding=encoding, huge_tree=True, remove_comments=True)
        page = etree.fromstring(content, parser)
        for fault in parser.error_log.filter_from_fatals():
            raise ValueError(fault.message)
        etree.strip_elements(page, "script", "style", with_tail=False)
        tables = [table for table in page.iter("table") if not _is_frame(table)]
        if not tables:
            raise InputError(f"{source.name}: this is a web page without a table. Its download may have failed.")
        if len(re.findall(rb"(?i)</table\b", content)) < len(list(page.iter("table"))):
            raise EOFError("a table is not closed")
        yield from sheet_entries(((f"table {n}", _html_rows(table)) for n, table in enumerate(tables, 1)), source)


def _is_frame(table: Any) -> bool:
    """Whether a table only lays out the page round another."""
    return any(inner.xpath("tr[2] | */tr") for inner in table.iterdescendants("table"))


def _html_rows(table: Any) -> Iterator[list[str]]:
    spanning: dict[int, tuple[int, str]] = {}  # By column: the last row that a cell reaches down to, and its text.
    for number, row in enumerate(table.xpath("tr | */tr")):
        texts = {column: text for column, (last, text) in spanning.items() if last >= number}
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in texts:
                column += 1
            text = _html_text(cell)
            for _ in range(min(_number(cell.get("colspan"), 1), _MOST_COLUMNS - column)):
                texts[column], spanning[column] = text, (number + _number(cell.get("rowspan"), 1) - 1, text)
                column, text = column + 1, ""
        yield _in_order(texts)


def _html_text(cell: Any) -> str:
    for block in cell.iter("br", "p", "div", "li", "td"):
        block.text = _BREAK + (block.text or "")
    lines = (" ".join(line.split()) for line in "".join(cell.itertext()).split(_BREAK))
    return "\n".join(filter(None, lines))


def _xml_entries(stream: Stream, source: Source) -> Iterator[Entry]:
    from lxml import etree

    with reporting_damage(source):
        book = etree.fromstring(_whole(stream, source).lstrip(), etree.XMLParser(resolve_entities=False))
        if book.getroottree().docinfo.doctype:
            raise InputError(f"{source.name}: a workbook may declare no document type and no entities.")
        sheets = ((sheet.get(f"{_SS}Name"), _xml_rows(sheet)) for sheet in book.iter(f"{_SS}Worksheet"))
        yield from sheet_entries(sheets, source)


def _xml_rows(sheet: Any) -> Iterator[list[str]]:
    for row in sheet.iter(f"{_SS}Row"):
        texts, column = {}, 0
        for cell in row.iterchildren(f"{_SS}Cell"):
            column = _number(cell.get(f"{_SS}Index"), column + 1)  # Empty cells are left out, and the next says so.
            texts[column - 1] = "".join(text for data in cell.iterchildren(f"{_SS}Data") for text in data.itertext())
            column += _number(cell.get(f"{_SS}MergeAcross"), 0)
        yield _in_order(texts)


def _whole(stream: Stream, source: Source) -> bytes:
    content = bytearray()
    for chunk in stream.chunks(1 << 20):
        content += chunk
        if len(content) > MAX_PACKAGE_BYTES:
            raise InputError(f"{source.name}: the file is over the limit of {MAX_PACKAGE_BYTES >> 30} GB.")
    return bytes(content)


def _number(attribute: str | None, default: int) -> int:
    return (int(attribute) if attribute and attribute.isdecimal() else 0) or default


def _in_order(texts: dict[int, str]) -> list[str]:
    return [texts.get(column, "") for column in range(min(max(texts, default=-1) + 1, _MOST_COLUMNS))]


def _is_html(head: Head) -> object:
    """Under any other name, a page with a table is a document."""
    is_markup = head.suffix in (".xls", ".xlsx") and head.text.startswith("<")
    return is_markup and re.search(r"(?i)<(table|html)\b", head.text)


def _is_xml(head: Head) -> object:
    return re.match(rf"(<[?!][^>]*>\s*)*<(\w+:)?Workbook\b[^>]*{_NAMESPACE}", head.text)


EXCEL_XML = Format("excel-xml", "", batched(_xml_entries), recognise=_is_xml, layout="cells")
HTML_TABLE = Format("html-table", "", batched(_html_entries), recognise=_is_html, layout="cells")
