"""The items of a reading list, from whatever people keep one in. An id or a DOI is enough for an item."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, groupby, islice
from typing import Any, NamedTuple

import pyarrow as pa

from docsim.citations.citation import CITED_FIELDS
from docsim.errors import InputError, NoSuchFileError, UsageError, Warn
from docsim.index.recommend import lines
from docsim.index.search.id_forms import id_forms
from docsim.index.search.table import DOI
from docsim.reading.columns import FURTHER, chosen_columns, fields_to_read, find_columns
from docsim.reading.dialects import find_dialect
from docsim.reading.encoding import whole_text
from docsim.reading.extract.text import PLAIN
from docsim.reading.fields.metadata import dois
from docsim.reading.files import InputFile
from docsim.reading.formats.bibtex.entry import Entry
from docsim.reading.inputs import as_records, check_named_columns, within_run
from docsim.reading.limits import MAX_RECORD_BYTES
from docsim.reading.opening import open_bytes, open_file, open_raw
from docsim.reading.plan import InMemory, plan_reading
from docsim.reading.python_data import is_table, read_items, read_table
from docsim.reading.rows import Rows, dict_rows
from docsim.reading.source import ReadReport, Source
from docsim.reading.streams import decompressed
from docsim.records import TEXT, TEXT_FIELDS, Query, as_queries
from docsim.runtime import Run
from docsim.settings import InputSettings

MOST_ITEMS = 10_000
_MOST_TITLE_WORDS = 20
_IN_A_LIST = "One string is a path. To give an id, a DOI or a title, put it in a list."
_NO_FIELDS = dict.fromkeys([*CITED_FIELDS, *TEXT_FIELDS])
_NO_TEXT = ("",) * len(TEXT_FIELDS)
_OF_BIBTEX = ("eprint", "howpublished")
# Further columns that may name a paper, each with what goes before its value to make that a name.
_ADDRESSES = {FURTHER + name: "" for name in ("url", "link", *_OF_BIBTEX)} | {FURTHER + "pmid": "pmid:"}
_EDITED = ("docx", "odt", "fodt", "rtf", "html")  # People keep lists of bare titles in these, but not in a PDF.


class Item(NamedTuple):
    query: Query  # Its id is the name by which the user knows it.
    fields: Mapping[str, Any] = _NO_FIELDS
    ids: tuple[str, ...] = ()  # What the index may call it.
    is_line: bool = False  # Nothing says whether it is an id, a title or a reference.
    is_required: bool = False  # It was given as an id of the index.
    wording: str = ""  # Of a line, in which a title may stand.


def items_of_ids(ids: Iterable[str]) -> list[Item]:
    return [Item(Query(_NO_TEXT, id), ids=(id,), is_required=True) for id in map(str, ids)]


def items_of_lines(text: str) -> list[Item]:
    entries = limited(
        name for line in lines.entries_of(text.encode(errors="replace").decode()) for name in lines.names_in(line)
    )
    items = []
    for line, doi in zip(entries, dois(pa.array(map(lines.doi_part, entries), TEXT)).to_pylist(), strict=True):
        words = lines.words_of(bare := lines.bare(line), doi)
        is_title = words.count(" ") < _MOST_TITLE_WORDS  # A longer line may be an abstract.
        query = Query((words, "", "", "") if is_title else ("", "", "", words), bare or line)
        fields = _NO_FIELDS | lines.cited_in(wording := lines.wording(bare, doi)) | {"doi": doi}
        fields["title"] = fields["title"] or words or (None if doi else wording)
        items.append(Item(query, fields, (line, bare, *id_forms(bare)), is_line=True, wording=wording))
    return items


def items_of_records(records: Iterable[Mapping[str, Any]], run: Run) -> list[Item]:
    return read_list("records", list(records), InputSettings(), run)


def items_of_upload(name: str, content: bytes, warn: Warn) -> list[Item]:
    """The items in a file that a browser sent."""
    source = _source(name, name, InputSettings(), ReadReport())
    try:
        items = limited(_items(open_bytes(content, source), source))
    except _SheetOfNamesError as error:
        items = error.items(open_bytes(content, source := error.source), source)
    except _NoHeaderError:
        items = items_of_lines(content.decode(errors="replace"))
    except InputError as error:
        raise InputError(str(error).removesuffix(" To go on without it, use `skip_bad=True`.")) from None
    for message in source.report.warnings:
        warn(message)
    return items


def read_list(
    name: str, data: Any, settings: InputSettings, run: Run, further: Sequence[str] = (), advice: str = _IN_A_LIST
) -> list[Item]:
    """`data` is as for `links`. A short text in a list is taken as a line of a plain file is.

    `advice` is for someone who gave an item in place of a file.
    """
    try:
        plan, report = plan_reading({name: [data] if isinstance(data, Mapping) else data}, settings, run), ReadReport()
    except NoSuchFileError as error:
        raise NoSuchFileError(f"{error} {advice}") from None
    items = (item for _, part in plan.parts for item in _read(part, settings, report, further))
    found = limited(within_run(items, plan, report, run))
    check_named_columns(chosen_columns(settings).keys() - {"vector"} if found else (), report)
    report.move_to(run)
    return found


def limited(items: Iterable[Any]) -> list[Any]:
    if len(first := list(islice(items, MOST_ITEMS + 1))) > MOST_ITEMS:
        raise UsageError(f"A reading list may have up to {MOST_ITEMS:,} items. Divide it, or use links with `against`.")
    return first


class _NoHeaderError(InputError):
    """A table's first row is an item like the others."""


class _SheetOfNamesError(InputError):
    """A workbook's reader passes over a sheet without text, so it must be read again with its names as the titles."""

    def __init__(self, source: Source, column: str, is_header: bool) -> None:
        super().__init__(f"{source.name}: save this sheet as CSV.")
        self.source = _source(source.name, source.label, replace(source.settings, title_column=column), source.report)
        self._first = [] if is_header else [column]

    def items(self, batches: Iterable[Rows], source: Source) -> list[Item]:
        return items_of_lines(
            "\n".join(self._first + [item.query.fields[0] for item in limited(_items(batches, source))])
        )


class _ListSource(Source):
    def check_header(self, names: Sequence[str], *, every: bool | None = None) -> list[str]:
        """Ids or DOIs will do in place of a text."""
        found = find_columns(names, self.settings, self.fields)
        if found.keys() & TEXT_FIELDS or find_dialect(names, self.layout):
            return super().check_header(names, every=every)
        own = next((found[field] for field in ("doi", "id", *_ADDRESSES) if field in found), None)
        is_sheet = self.layout == "cells" and self.format not in ("csv", "tsv")
        if is_sheet and not chosen_columns(self.settings).keys() - {"id"} and (own or not any(names[1:])):
            raise _SheetOfNamesError(self, (own or names)[0], bool(own))
        if own:
            return list(dict.fromkeys(name for some in found.values() for name in some))
        is_item = any(re.search(DOI, name) or id_forms(name) for name in names)
        if self.format in ("csv", "tsv") and (is_item or not any(names[1:]) or names[0].count(" ") > 2):
            raise _NoHeaderError(f"{self.name}: its first row must name the column: id, doi or title.")
        return super().check_header(names, every=every)


def _source(
    name: str, label: str | None, settings: InputSettings, report: ReadReport, further: Sequence[str] = ()
) -> Source:
    fields = fields_to_read(settings, [*CITED_FIELDS, "language", *_ADDRESSES, *further])
    return _ListSource(name, label, settings, report, fields)


def _read(
    part: InputFile | InMemory, settings: InputSettings, report: ReadReport, further: Sequence[str]
) -> Iterator[Item]:
    if isinstance(part, InMemory):
        source = _source(part.name, None, settings, report, further)
        if is_table(part.data):
            yield from _items(read_table(part.data, source), source)
            return
        given = limited(part.data)
        is_line = [isinstance(one, str) and _is_line(one) for one in given]
        yield from items_of_lines("\n".join(lines.entries_of(one)[0] for one in compress(given, is_line)))
        rest = (None if line else one for one, line in zip(given, is_line, strict=True))  # Each keeps its position.
        taken = {str(position) for position in compress(range(len(given)), is_line)}
        items = _items(read_items(rest, source), source)
        yield from (item for item in items if item.ids or item.query.id.removeprefix("#") not in taken)
    elif part.is_index:
        raise UsageError(f"{part.path} is an index, and a reading list is needed here.")
    else:
        yield from _read_file(part, _source(part.name, part.label, settings, report, further))


def _read_file(file: InputFile, source: Source) -> Iterator[Item]:
    try:
        for member, batches in open_file(file, source, PLAIN, None):
            yield from _items(batches, member)
    except (_NoHeaderError, _SheetOfNamesError) as error:
        if not os.path.isfile(str(file.path)):  # It cannot be read again.
            raise
        if isinstance(error, _SheetOfNamesError):
            for member, batches in open_file(file, error.source, PLAIN, None):
                yield from error.items(batches, member)
            return
        with open_raw(file.path) as raw:
            yield from items_of_lines(whole_text(decompressed(raw), replace(source, fields=()), MAX_RECORD_BYTES))


def _items(batches: Iterable[Rows], source: Source) -> Iterator[Item]:
    for records in as_records(map(_with_addresses, batches), source):
        table = records.table
        rows = zip(as_queries(table), table.to_pylist(), records.given.tolist(), strict=True)
        for are_lines, some in groupby(rows, lambda row: _holds_lines(row[0].fields[3], source)):
            if are_lines:
                yield from items_of_lines("\n".join(query.fields[3] for query, *_ in some))
            else:
                yield from (_item_of_record(*row) for row in some)
    source.report.files.append(source.describe())


def _with_addresses(rows: Rows) -> Rows:
    """A BibTeX entry's row has only the fields that other formats have too."""
    if not (entries := [row for row in rows.dicts or () if isinstance(row, Entry)]):
        return rows
    own = [{name: entry.latex.get(name, "").strip("{}") for name in _OF_BIBTEX} | entry for entry in entries]
    return dict_rows(own, rows.places, rows.ordinals)


def _holds_lines(text: str, source: Source) -> bool:
    if source.format == PLAIN.name:
        return lines.is_list(text)
    if source.is_document:
        return lines.is_bibliography(text, may_have_titles=source.format in _EDITED)
    return source.format == "json" and list(source.header) == ["text"] and _is_line(text)  # An array of strings.


def _is_line(text: str) -> bool:
    return len(lines.entries_of(text)) == 1 and lines.is_list(text)


def _item_of_record(query: Query, fields: dict[str, Any], has_id: bool) -> Item:
    addresses = [word for field, start in _ADDRESSES.items() for word in f"{start}{fields[field] or ''}".split()]
    # A publisher's address may go on after the DOI, and a wrong DOI would speak against the right title.
    links = [one for one in addresses if re.search(DOI, one) and ("doi.org/" in one or not query.text)]
    if links and not fields["doi"]:
        fields["doi"] = dois(pa.array(links[:1], TEXT))[0].as_py()
    names = [*[query.id] * has_id, fields["doi"] or "", *addresses]
    return Item(query, fields, (*names[:has_id], *(form for name in names for form in id_forms(name))))
