"""A record as a RIS or a BibTeX entry."""

import re
from collections.abc import Mapping
from typing import Any

# Words in a record's type, and what RIS and BibTeX call that type and its container. The first that fits counts.
_KINDS = [
    (r"chap|section|incollection|inbook", "CHAP", "incollection", "booktitle"),
    (r"^conf\b|cpaper|proceedings|conference ?paper|paper-conference", "CONF", "inproceedings", "booktitle"),
    (r"thes|dissertation", "THES", "phdthesis", "school"),
    (r"^book$|^book;|monograph", "BOOK", "book", "series"),
    (r"^(tech)?report|^rprt", "RPRT", "techreport", "institution"),
    (r"", "JOUR", "article", "journal"),
]
_LATEX = {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}", "~": r"\textasciitilde{}"}
_ESCAPES = str.maketrans(_LATEX | {special: "\\" + special for special in "&%$#_"})


def ris_entry(record: Mapping[str, Any]) -> str:
    first_page, last_page = [*re.split(r"\s*[-–]+\s*", record["pages"] or "", maxsplit=1), ""][:2]
    lines = [
        ("TY", _kind(record)[0]),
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
    return "".join(f"{tag}  - {_one_line(value)}\n" for tag, value in lines if value) + "ER  - \n"


def bibtex_entry(record: Mapping[str, Any]) -> str:
    _, kind, container = _kind(record)
    fields = {
        "title": record["title"],
        "year": record["year"],
        container: record["journal"],
        "volume": record["volume"],
        "number": record["issue"],
        "pages": record["pages"],
        "language": record["language"],
        "abstract": record["abstract"] or record["text"],
        "note": record["abstract"] and record["text"],
        "keywords": "".join(f"{keyword}; " for keyword in record["keywords"] or ()),
    }
    values = {name: _latex(value) for name, value in fields.items() if value}
    names = [f"{{{name}}}" if " and " in name else name for name in map(_latex, record["authors"] or ())]
    values |= {"author": " and ".join(names), "doi": re.sub(r"[{}\\]", "", record["doi"] or "")}
    key = re.sub(r"[^A-Za-z0-9:./-]", "_", record["id"])
    return (
        f"@{kind}{{{key},\n" + "".join(f"  {name} = {{{value}}},\n" for name, value in values.items() if value) + "}\n"
    )


def _kind(record: Mapping[str, Any]) -> tuple[str, ...]:
    return next(kind[1:] for kind in _KINDS if re.search(kind[0], (record["type"] or "").lower()))


def _one_line(value: object) -> str:
    return " ".join(str(value).split())


def _latex(value: object) -> str:
    return _one_line(value).translate(_ESCAPES)
