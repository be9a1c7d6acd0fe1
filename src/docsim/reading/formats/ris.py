"""RIS."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from docsim.reading.format import Format, Rows, Source, Stream, WholeRecord, opens_with
from docsim.reading.formats.reference_text import item_type, one_line
from docsim.reading.formats.tagged import Syntax, Tags, read_tagged

# The standard has two spaces before the hyphen. With one, `T2 - weighted` could be a line of an abstract.
_SYNTAX = Syntax(re.compile(r"[ \t]*([A-Z][A-Z0-9])(?: {2,3}|\t)-(.*)"), "TY", "ER")
_LOOSE_SYNTAX = Syntax(re.compile(r"[ \t]*([A-Z][A-Z0-9])[ \t]+-(.*)"), "TY", "ER")


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    is_loose = re.search(rb"T\0?Y\0? \0?-", stream.head)
    return read_tagged(_LOOSE_SYNTAX if is_loose else _SYNTAX, _adapt, stream, source)


def _adapt(tags: Tags) -> dict[str, Any]:
    return {
        "key": tags.first("ID"),
        "title": tags.first("TI", "T1", "CT") or (tags.first("BT") if tags.first("TY") == "BOOK" else None),
        "abstract": "\n".join(tags.all("AB") or tags.all("N2")),
        "keywords": [word for line in tags.items("KW") for word in line.split(";")],
        "authors": tags.items("AU") or tags.items("A1"),
        "year": tags.first("PY", "Y1", "DA"),
        "doi": tags.first("DO", "DI") or next((link for link in tags.all("L3", "M3") if "10." in link), None),
        "journal": tags.first("JF", "T2", "JO", "JA", "J2", "J1", "BT"),
        "volume": tags.first("VL"),
        "issue": tags.first("IS"),
        "first_page": tags.first("SP", "C7"),
        "last_page": tags.first("EP"),
        "language": tags.first("LA"),
        "type": "; ".join(tags.all("TY", "M3")),
    }


def _write(file: IO[bytes], records: Iterable[WholeRecord]) -> None:
    for record in records:
        own = record.verbatim(RIS.name)
        file.write(f"{own.text if own else _entry(record.fields)}\n".encode(errors="surrogateescape"))


def _entry(record: Mapping[str, Any]) -> str:
    first_page, last_page = [*re.split(r"\s*[-–]+\s*", record["pages"] or "", maxsplit=1), ""][:2]
    lines = [
        ("TY", item_type(record)[0]),
        ("ID", record["id"]),
        ("TI", record["title"]),
        *(("AU", name) for name in record["authors"] or ()),
        ("PY", record["year"]),
        ("T2", record["journal"]),
        ("VL", record["volume"]),
        ("IS", record["issue"]),
        ("SP", first_page),
        ("EP", last_page),
        ("DO", record["doi"]),
        ("LA", record["language"]),
        ("AB", record["abstract"] or record["text"]),
        ("N1", record["abstract"] and record["text"]),
        *(("KW", keyword) for keyword in record["keywords"] or ()),
    ]
    return "".join(f"{tag}  - {one_line(value)}\n" for tag, value in lines if value) + "ER  - \n"


_OPENING = r"(?:.*\n){0,30}?[ \t]*TY[ \t]+- ?.*\n\s*[A-Z][A-Z0-9][ \t]+-"  # An exporter may put lines above it.
RIS = Format("ris", ".ris", _read, recognise=opens_with(_OPENING), if_named="TY  -", write_records=_write)
