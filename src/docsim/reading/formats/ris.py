"""RIS."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO, Any

from docsim.reading.format import Format, Rows, Source, Stream, WholeRecord
from docsim.reading.formats.tagged import Syntax, Tags, read_tagged, recogniser
from docsim.reading.references.item_types import item_type
from docsim.reading.references.names import author_fields, marked
from docsim.reading.references.reference import Reference, additions, as_reference

# The standard has two spaces before the hyphen. With one, `T2 - weighted` could be a line of an abstract.
_LINE = re.compile(r"[ \t]*([A-Z][A-Z0-9])(?: {2,3}|\t)-(.*)")
# Ovid puts tags between records: a journal's abbreviation, and the search.
_SYNTAX = Syntax(_LINE, "TY", "ER", content=frozenset(["TI", "T1", "AU", "A1", "AB", "N2"]))
_LOOSE_SYNTAX = replace(_SYNTAX, line=re.compile(r"[ \t]*([A-Z][A-Z0-9])[ \t]+-(.*)"))


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    is_loose = re.search(rb"T\0?Y\0? \0?-", stream.head)
    return read_tagged(_LOOSE_SYNTAX if is_loose else _SYNTAX, _adapt, stream, source)


def _adapt(tags: Tags) -> dict[str, Any]:
    is_book = tags.first("TY") in ("BOOK", "EBOOK", "EDBOOK", "CHAP", "ECHAP")
    return {
        "key": tags.first("ID"),
        "title": tags.first("TI", "T1", "CT") or (tags.first("BT") if tags.first("TY") == "BOOK" else None),
        "abstract": "\n".join(dict.fromkeys(tags.all("AB") or tags.all("N2"))),
        "keywords": [word for line in tags.items("KW") for word in line.split(";")],
        **author_fields(tags.items("AU") or tags.items("A1")),
        "year": tags.first("PY", "Y1", "DA"),
        "doi": tags.first("DO", "DI")
        or tags.find(r"(.*10\..*)", "L3", "M3")
        or tags.find(r"//(?:dx\.)?doi\.org/(10\.\S+)", "UR", "L2"),
        "journal": tags.first("JF", "T2", "JO", "JA", "J2", "J1", "BT"),
        "volume": tags.first("VL"),
        "issue": tags.first("IS"),
        "first_page": tags.first("SP", "C7"),
        "last_page": tags.first("EP"),
        "language": tags.first("LA"),
        "type": "; ".join(tags.all("TY", "M3")),
        "pmid": _pmid(tags),
        "issn": tags.items("SN"),
        "url": tags.items("UR") or tags.items("L2", "LK"),
        "notes": tags.all("N1", "RN"),
        "publisher": tags.first("PB", "PU"),
        # For an article, these two hold the date when it went online, and its first page.
        "edition": tags.first("ET") if is_book else None,
        "chapter": tags.first("SE") if is_book else None,
        "database": tags.first("DB"),
    }


def _pmid(tags: Tags) -> str | None:
    """RIS has no tag for it, and each database has chosen its own."""
    database = " ".join(tags.all("DB", "DP")).lower()
    if "embase" in database:
        own = ["C5"]
    elif "scopus" in database:
        own = ["C2"]
    else:
        own = ["AN", "ID"][: 1 + ("ovid" in database)] if re.search("pubmed|medline|nlm", database) else []
    return tags.find(r"^(\d+)$", "PM", *own) or tags.find(r"(?:PUBMED|MEDLINE:|PMID:) ?(\d+)", "C3", "AN", "U1", "M2")


def _write(file: IO[bytes], records: Iterable[WholeRecord]) -> None:
    for record in records:
        own = record.verbatim(RIS.name)
        text = own.text if own else _as_text(_lines(as_reference(record))) + "ER  - \n"
        if own and record.added:
            end = text.rstrip().rfind("\n") + 1
            text = text[:end] + _as_text(_added_lines(record)) + text[end:]
        file.write(f"{text}\n".encode(errors="surrogateescape"))


def _added_lines(record: WholeRecord) -> list[tuple[str, str]]:
    """`AN` and `DB` are the entry's own database's, so a PMID goes to a note."""
    added = additions(record)
    lines = [line for line in _lines(added) if line[0] not in ("TY", "ID", "M3", "AN", "DB")]
    return [*lines, ("N1", added.pmid and f"PMID: {added.pmid}")]


def _as_text(lines: Iterable[tuple[str, str]]) -> str:
    return "".join(f"{tag}  - {value}\n" for tag, value in lines if value)


def _lines(reference: Reference) -> list[tuple[str, str]]:
    fields, kind = reference.fields, reference.kind
    first_page, last_page = [*re.split(r"\s*[-–]+\s*", fields["pages"], maxsplit=1), ""][:2]
    if not first_page or first_page == last_page:  # As SP and EP, these would not be read as they are.
        first_page, last_page = fields["pages"], ""
    is_named = item_type(kind.ris, has_journal=False)[0] is kind
    return [
        ("TY", kind.ris),
        ("ID", fields["id"]),
        ("TI", fields["title"]),
        *(("AU", marked(name)) for name in reference.authors),
        ("PY", fields["year"]),
        ("T2", fields["journal"]),
        ("VL", fields["volume"]),
        ("IS", fields["issue"]),
        ("SP", first_page),
        ("EP", last_page),
        ("ET", reference.edition),
        ("SE", reference.chapter),
        ("PB", reference.publisher or (fields["journal"] if kind.ris == "THES" else "")),
        *(("SN", number) for number in (*reference.isbns, *reference.issns)),
        ("DO", fields["doi"]),
        ("AN", reference.pmid),  # With the database's name, as EndNote keeps a record from PubMed.
        ("DB", reference.pmid and "PubMed"),
        *(("UR", url) for url in reference.urls),
        ("M3", "; ".join(([] if is_named else [kind.label]) + reference.genres)),
        ("LA", fields["language"]),
        ("AB", fields["abstract"]),
        *(("N1", note) for note in reference.notes),
        *(("KW", keyword) for keyword in reference.keywords),
    ]


_RECOGNISE = recogniser(_LOOSE_SYNTAX, r"[ \t]*TY[ \t]+- ?.*\n\s*[A-Z][A-Z0-9][ \t]+-", 30)
RIS = Format("ris", ".ris", _read, recognise=_RECOGNISE, if_named="TY  -", write_records=_write)
