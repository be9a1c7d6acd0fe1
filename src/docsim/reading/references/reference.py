"""A record as the writers of RIS and BibTeX need it: with what its row had beside docsim's own fields."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from docsim.reading.dialects import find_dialect
from docsim.reading.dialects.nested import every
from docsim.reading.fields.records import WholeRecord
from docsim.reading.references.item_types import ItemType, item_type
from docsim.reading.references.names import Name, parse_name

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
}
_PLACES = {name: (field, rank) for field, names in _COLUMNS.items() for rank, name in enumerate(names.split())}
_ISSN = re.compile(r"(?<![\dX])(?<!\d-)(\d{4})-?(\d{3}[\dX])(?![\dX]|-\d)", re.IGNORECASE)
_ISBN = re.compile(r"(?<![\dX-])(?:97[89][ -]?)?(?:\d[ -]?){9}[\dX](?![\dX-])", re.IGNORECASE)
_PMID = re.compile(r"(?i)(?:pmid:? ?|pubmed |https?://\S*pubmed\S*/)?([1-9]\d{0,8})/?")
_PMCID = re.compile(r"(?i)(?:PMC)?(\d+)")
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


def as_reference(record: WholeRecord) -> Reference:
    """A text stands in for a missing abstract. Beside an abstract, it is the first note."""
    fields = {name: "" if isinstance(value, list) else _one_line(value or "") for name, value in record.fields.items()}
    found = _further_values(record)
    notes = [fields["abstract"] and fields["text"], *map(_one_line, found["notes"])]
    pmcids = (f"PMC{match[1]}" for text in found["pmcid"] if (match := _PMCID.fullmatch(text)))
    notes += [f"PMCID: {pmcid}" for pmcid in pmcids if not any(pmcid in note for note in notes[1:])]
    fields["abstract"] = fields["abstract"] or fields["text"]
    kind, genres = item_type(record.fields["type"], has_journal=bool(fields["journal"]))
    urls = _distinct(url for text in found["url"] for url in re.split(r"[;,|]?\s+|[;,|]+(?=https?:)", text))
    urls = [url for url in urls if re.match(r"(?i)[a-z]+:\S|www\.", url)]
    pmids = [match[1] for text in found["pmid"] if (match := _PMID.fullmatch(text))]
    pmids += _NOTED_PMID.findall("\n".join([*urls, *found["notes"]]))
    numbers = "; ".join([*found["issn"], *found["isbn"]])  # RIS and others have one field for both.
    return Reference(
        fields,
        kind,
        list(map(_one_line, genres)),
        _authors(record.fields["authors"] or [], found["groups"]),
        list(map(_one_line, record.fields["keywords"] or ())),
        pmids[0] if pmids else "",
        _distinct(f"{start}-{end}".upper() for start, end in _ISSN.findall(_with_zeros(numbers))),
        _distinct(_ISBN.findall(_ISSN.sub(";", numbers))),
        urls,
        _distinct(notes),
        _one_line(next(iter(found["publisher"]), "")),
    )


def _further_values(record: WholeRecord) -> dict[str, list[str]]:
    """From the row as its dialect gives it, and failing that from the row's own columns."""
    row = record.original
    found = _by_field(row)
    if record.source.dialect and (dialect := find_dialect(row) or find_dialect(record.source.header)):
        found |= {field: values for field, values in _by_field(dialect.adapt(row)).items() if values}
    return found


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
