"""A record as the writers of RIS and BibTeX need it: with what its row had beside docsim's own fields."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from docsim.reading.dialects import find_dialect
from docsim.reading.dialects.nested import every
from docsim.reading.fields.records import WholeRecord
from docsim.reading.references.item_types import ItemType, item_type
from docsim.reading.references.names import Name, parse_name

FOUND_IN = "found_in"  # The column that names the sources of a merged record.
# Column names in lower case, without spaces or punctuation, and best first.
_COLUMNS = {
    "pmid": "pmid pubmedid pubmed idspmid medlinepmid dcidentifierpmid",
    "pmcid": "pmcid",
    "issn": "issn issns eissn printissn electronicissn issnl primarylocationsourceissn dcidentifierissn",
    "isbn": "isbn isbns eisbn dcidentifierisbn",
    "url": """url urls link links uri permalink plink articleurl documenturl externalurl sourceurls embaselink
        primarylocationlandingpageurl landingpageurl dcidentifieruri""",
    "notes": "notes note extra annotation researchnotes usernotes personalnotes",
    "publisher": "publisher publishername bookpublisher dcpublisher primarylocationsourcehostorganizationname",
    "groups": "groupauthors groupauthor corporateauthors corporateauthor",
    "edition": "edition",
    "chapter": "chapter chapternumber",
    "database": "database databasename nameofdatabase db sourcedatabase sourcedb source origin",
}
_PLACES = {name: (field, rank) for field, names in _COLUMNS.items() for rank, name in enumerate(names.split())}
_ISSN = re.compile(r"(?<![\dX])(?<!\d-)(\d{4})-?(\d{3}[\dX])(?![\dX]|-\d)", re.IGNORECASE)
_ISBN = re.compile(r"(?<![\dX-])(?:97[89][ -]?)?(?:\d[ -]?){9}[\dX](?![\dX-])", re.IGNORECASE)
_PMID = re.compile(r"(?i)(?:pmid:? ?|pubmed |https?://\S*pubmed\S*/)?([1-9]\d{0,8})/?")
_PMCID = re.compile(r"(?i)(?:PMC)?(\d+)")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
# In a note, any other mention is likely to be of a comment or an erratum.
_NOTED_PMID = re.compile(r"(?m)(?:^PMID: ?|PMID: NLM|^https?://(?:pubmed\.ncbi[\w.]+|[\w.]+nih\.gov/pubmed)/)(\d+)")


@dataclass
class Reference:
    """Every text is on one line, and what is missing is empty."""

    fields: dict[str, str]  # docsim's own, less the lists.
    kind: ItemType
    genres: list[str]  # What else the source said of its type, such as "Review".
    authors: list[Name]
    keywords: list[str]
    pmid: str
    issns: list[str]
    isbns: list[str]
    urls: list[str]
    notes: list[str]
    publisher: str
    edition: str
    chapter: str


class Identifiers(NamedTuple):
    """What tells one publication from another, beside docsim's own fields. Each has one form however it was written."""

    pmid: str = ""
    isbns: frozenset[str] = frozenset()
    edition: str = ""
    chapter: str = ""


def as_reference(record: WholeRecord) -> Reference:
    """A text stands in for a missing abstract. Beside an abstract, it is the first note."""
    fields = {name: "" if isinstance(value, list) else _one_line(value or "") for name, value in record.fields.items()}
    found = further_values(record)
    notes = [fields["abstract"] and fields["text"], *map(_one_line, found["notes"])]
    pmcids = (f"PMC{match[1]}" for text in found["pmcid"] if (match := _PMCID.fullmatch(text)))
    notes += [f"PMCID: {pmcid}" for pmcid in pmcids if not any(pmcid in note for note in notes[1:])]
    notes += [f"Found in: {record.added[FOUND_IN]}"] if record.added else []
    fields["abstract"] = fields["abstract"] or fields["text"]
    kind, genres = item_type(record.fields["type"], has_journal=bool(fields["journal"]))
    numbers = _standard_numbers(found)
    return Reference(
        fields,
        kind,
        list(map(_one_line, genres)),
        _authors(record.fields["authors"] or [], found["groups"]),
        list(map(_one_line, record.fields["keywords"] or ())),
        _pmid(found),
        _distinct(f"{start}-{end}".upper() for start, end in _ISSN.findall(_with_zeros(numbers))),
        _isbns(numbers),
        _urls(found),
        _distinct(notes),
        *(_one_line(next(iter(found[name]), "")) for name in ("publisher", "edition", "chapter")),
    )


def additions(record: WholeRecord) -> Reference:
    """Only what a merged record took from its duplicates, to be put into the entry that it came as."""
    added = record.added or {}
    return as_reference(replace(record, fields={name: added.get(name) for name in record.fields}, original={}))


def identify(record: WholeRecord) -> tuple[Identifiers, str]:
    """Also gives the database that its row names, if any. This is far quicker than `as_reference`."""
    found = further_values(record)
    is_journal = any(name.lower() == "source" for name in record.source.columns.get("journal", ()))
    database = next((name for name in found["database"] if not is_journal or name != record.fields["journal"]), "")
    # The ISBN of ten digits and that of thirteen have these nine in common.
    isbns = frozenset(re.sub(r"[ -]", "", isbn)[-10:-1] for isbn in _isbns(_standard_numbers(found)))
    edition, chapter = (_ordinal(found[name][0]) if found[name] else "" for name in ("edition", "chapter"))
    return Identifiers(_pmid(found), isbns, edition, chapter), database


def _ordinal(text: str) -> str:
    """`2nd ed.` and `Second` are 2. EndNote keeps the date of a paper's online edition here, which is none."""
    named = next((str(number) for number, word in enumerate(_ORDINALS, 1) if word in text.lower()), "")
    return number[1] if (number := re.fullmatch(r"\D*(\d{1,3}(?:\.\d+)?)\D*", text)) else named


def _urls(found: dict[str, list[str]]) -> list[str]:
    urls = _distinct(url for text in found["url"] for url in re.split(r"[;,|]?\s+|[;,|]+(?=https?:)", text))
    return [url for url in urls if re.match(r"(?i)[a-z]+:\S|www\.", url)]


def _pmid(found: dict[str, list[str]]) -> str:
    pmids = [match[1] for text in found["pmid"] if (match := _PMID.fullmatch(text))]
    return next(iter(pmids or _NOTED_PMID.findall("\n".join([*_urls(found), *found["notes"]]))), "")


def _standard_numbers(found: dict[str, list[str]]) -> str:
    """RIS and others have one field for ISSN and ISBN."""
    return "; ".join([*found["issn"], *found["isbn"]])


def _isbns(numbers: str) -> list[str]:
    return _distinct(_ISBN.findall(_ISSN.sub(";", numbers)))


def further_values(record: WholeRecord) -> dict[str, list[str]]:
    """From the row as its dialect gives it, and failing that from the row's own columns."""
    row = record.original
    found = _by_field(row)
    if record.source.dialect and (dialect := find_dialect(row) or find_dialect(record.source.header)):
        found |= {field: values for field, values in _by_field(dialect.adapt(row)).items() if values}
    if record.added and not record.source.layout:  # A table's row has it already.
        found = {field: [*found[field], *values] for field, values in _by_field(record.added).items()}
    return found


def column_of(field: str, row: Mapping[str, Any]) -> str | None:
    """The row's best column for one of the further fields."""
    places = [(place[1], name) for name in row if (place := _place(name)) and place[0] == field]
    return min(places)[1] if places else None


def _by_field(row: Mapping[str, Any]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {field: [] for field in _COLUMNS}
    for (field, _), name in sorted((place, name) for name in row if (place := _place(name))):
        values = row[name].tolist() if hasattr(row[name], "tolist") else row[name]
        texts = (_text(value) for value in every(values) if isinstance(value, str | int | float))
        found[field] += [text for text in texts if text.lower() not in ("", "nan", "na", "n/a", "null", "none")]
    return found


@lru_cache(maxsize=4096)
def _place(column: object) -> tuple[str, int] | None:
    """DSpace adds a language to a column's name, in brackets."""
    return _PLACES.get(re.sub(r"\[.*|[\W_]", "", str(column).casefold()))


def _text(value: str | float) -> str:
    """pandas saves a column of numbers with gaps as floats."""
    return re.sub(r"^(\d+)\.0$", r"\1", str(value).strip())


def _with_zeros(numbers: str) -> str:
    """A spreadsheet takes an ISSN without its hyphen for a number, and drops the zeros in front."""
    return "; ".join(part.zfill(8) if re.fullmatch(r"\d{5,7}", part) else part for part in numbers.split("; "))


def _authors(authors: list[str], listed: list[str]) -> list[Name]:
    """Some sources keep their groups in a column apart from the authors."""
    groups = [part.strip() for text in listed for part in ([text] if text in authors else text.split(";"))]
    names = [*authors, *(group for group in groups if group and group not in authors)]
    return [name for written in names if (name := parse_name(written, is_group=written in groups)).family]


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def _one_line(value: object) -> str:
    return " ".join(str(value).split())
