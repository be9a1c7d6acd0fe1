"""Reads BibTeX and BibLaTeX."""

import re
from collections.abc import Iterator
from typing import Any

from docsim.reading.encoding import whole_text
from docsim.reading.format import Source, Stream
from docsim.reading.formats.bibtex.entry import Entry, link_parents
from docsim.reading.formats.bibtex.latex import plain
from docsim.reading.formats.bibtex.syntax import expanded, masked, runs_on, unmasked
from docsim.reading.limits import MAX_PACKAGE_BYTES
from docsim.reading.packages import silence
from docsim.reading.references.names import marked, parse_name

_FIELDS = {
    "abstract": ["abstract"],
    "year": ["year", "date"],
    "volume": ["volume"],
    "issue": ["number", "issue"],
    "pages": ["pages", "art_number", "article-number", "articleno", "eid"],
    "language": ["language", "langid"],
    "pmid": ["pmid", "pubmed_id", "pubmedid"],
    "issn": ["issn", "eissn"],
    "isbn": ["isbn"],
    "edition": ["edition"],
    "chapter": ["chapter"],
    "publisher": ["publisher", "school", "institution", "organization"],
}
_SUBTITLES = {"journal": "journalsubtitle", "journaltitle": "journalsubtitle", "booktitle": "booksubtitle"}
_IN_BRACES = re.compile(r"\{(?!\\[^A-Za-z])(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}")


def read_entries(stream: Stream, source: Source) -> Iterator[tuple[int, Entry | None]]:
    silence("bibtexparser", "pylatexenc")
    text, source.unit = whole_text(stream, source, MAX_PACKAGE_BYTES), "line"
    found = list(_entries(text.replace("\r\n", "\n").replace("\r", "\n"), source))
    link_parents([entry for _, entry in found if entry is not None])
    orphans = [(line, entry) for line, entry in found if entry is not None and entry.crossref and entry.parent is None]
    if orphans:
        line, orphan = orphans[0]
        others = f", and nor do those of {len(orphans) - 1} more" if len(orphans) > 1 else ""
        source.warn(
            f"{source.place(line)}: the crossref {orphan.latex['crossref'][:80]!r} names no entry of this file"
            f"{others}, so nothing is inherited."
        )
    for line, entry in found:
        if entry is not None:
            entry.update(_adapt(entry))
        yield line, entry


def _entries(text: str, source: Source) -> Iterator[tuple[int, Entry | None]]:
    from bibtexparser import model

    blocks = list(_blocks(text))
    macros: dict[str, str] = {}
    preamble = ""
    for _, block, raw in blocks:  # A macro may be used above its first definition.
        if isinstance(block, model.String) and block.key.lower() not in macros:
            macros[block.key.lower()] = expanded(block.value, macros)
            preamble += raw
        elif isinstance(block, model.Preamble) and raw not in preamble:
            preamble += raw
    for line, block, raw in blocks:
        if block is None or (isinstance(block, model.Entry) and any(runs_on(field.value) for field in block.fields)):
            source.bad(line, "this entry is not valid BibTeX: a brace, a comma or its end is missing")
            yield line, None
        elif isinstance(block, model.Entry):
            latex = {field.key.lower(): expanded(field.value, macros) for field in reversed(block.fields)}
            entry = Entry(block.entry_type, unmasked(block.key), dict(reversed(latex.items())))
            entry.text, entry.preamble = raw, preamble
            yield line, entry
        elif isinstance(block, model.String) and (value := expanded(block.value, macros)) != macros[block.key.lower()]:
            macros[block.key.lower()] = value
            preamble += raw


def _blocks(text: str) -> Iterator[tuple[int, Any, str]]:
    """Each block's line, the block or None if it is broken, and its text with the comments that it has."""
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.model import ParsingFailedBlock

    clean, at = masked(text), 0
    for block in parse_string(clean, parse_stack=[]).blocks:
        whole: Any = block
        while isinstance(whole, ParsingFailedBlock):  # A repeated key or field fails a block that is still whole.
            whole = whole.ignore_error_block
        start = max(clean.find(block.raw or "", at), at)
        at = start + len(block.raw or "")
        yield (block.start_line or 0) + 1, whole, f"{text[start:at]}\n"


def _adapt(entry: Entry) -> dict[str, Any]:
    values = entry.latex | entry.inherited()

    def texts(*names: str) -> list[str]:
        return [plain(values[name]) for name in names if values.get(name)]

    container = next((name for name in _SUBTITLES if values.get(name)), "")
    keywords = texts("author_keywords", "keywords", "keyword", "keywords-plus")
    kinds = {kind.lower(): kind for kind in (*texts("type", "document_type")[::-1], entry.kind)}
    record = {
        **{field: next(iter(texts(*names)), None) for field, names in _FIELDS.items()},
        **_authors(values.get("author", "")),
        "key": entry.key,
        "title": _with_subtitle(texts("title", "subtitle")),
        "journal": _with_subtitle(texts(container, _SUBTITLES.get(container, ""))),
        "keywords": [word for words in keywords for word in words.split(";" if ";" in words else ",")],
        "doi": re.sub(r"[\\{}]", "", values.get("doi", "")),
        "type": "; ".join([kinds.pop(entry.kind), *reversed(kinds.values())]),
        "url": re.sub(r"\\url|[\\{}]", "", values.get("url", "")),
        "notes": texts("note", "annote", "annotation", "addendum"),
    }
    if values.get("eprinttype", "").lower() == "pubmed":
        record["pmid"] = values.get("eprint")
    return record


def _with_subtitle(parts: list[str]) -> str | None:
    return (" " if parts and parts[0].endswith((":", "?", "!", ".")) else ": ").join(parts) or None


def _authors(latex: str) -> dict[str, list[str]]:
    """A name that is all in braces is a group's. BibTeX has `Jr.` before the given names, and we have it last."""
    from bibtexparser.middlewares.names import split_multiple_persons_names

    authors, groups = [], []
    for written in split_multiple_persons_names(" ".join(latex.split())):
        name = plain(written)
        if _IN_BRACES.fullmatch(written):
            groups.append(name)
        elif name.count(",") == 2 and (parts := parse_name(name)).suffix:
            name = marked(parts)
        if written != "others":
            authors.append(name)
    return {"authors": authors, "group_authors": groups}
