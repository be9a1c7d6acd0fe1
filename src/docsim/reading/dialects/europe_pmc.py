"""Results of Europe PMC's REST API: the flat ones of `lite`, and the nested ones of `core`."""

from typing import Any

from docsim.reading.dialects.dialect import Dialect, Example, Row, shape
from docsim.reading.dialects.nested import every, first, joined

_KEYS = shape(
    "authorString authorList journalInfo bookOrReportDetails pageInfo keywordList meshHeadingList pubType pubTypeList"
)


def _recognise(names: set[str], _: Example) -> bool:
    return not names.isdisjoint(("authorString", "journalInfo")) or {"source", "pubYear"} <= names


def _fields(result: Row) -> dict[str, Any]:
    """The title, the abstract, the year and the DOI have names that any table may have, as has a `lite` journal."""
    issue = result.get("journalInfo")
    return {
        "keywords": every(result, "keywordList", "keyword")
        + every(result, "meshHeadingList", "meshHeading", "descriptorName"),
        "authors": list(map(_name, every(result, "authorList", "author")))
        or str(first(result, "authorString") or "").removesuffix(".").split(", "),
        "journal": first(issue, "journal", "title") or first(result, "bookOrReportDetails", "comprisingTitle"),
        "volume": first(issue, "volume"),
        "issue": first(issue, "issue"),
        "pages": first(result, "pageInfo"),
        "type": joined("; ", *every(result, "pubTypeList", "pubType"), first(result, "pubType")),
    }


def _name(author: Any) -> Any:
    if family := first(author, "lastName"):
        return joined(", ", family, first(author, "firstName") or first(author, "initials"))
    return first(author, "collectiveName") or first(author, "fullName")


def _details(result: Row) -> dict[str, Any]:
    journal, book = first(result, "journalInfo", "journal"), result.get("bookOrReportDetails")
    return {
        "group_authors": every(result, "authorList", "author", "collectiveName"),
        "pmid": first(result, "pmid"),
        "issn": first(journal, "issn")
        or first(journal, "essn")
        or str(first(result, "journalIssn") or "").partition(";")[0],
        "isbn": first(book, "isbn13") or first(book, "isbn10"),
        "url": first(result, "fullTextUrlList", "fullTextUrl", "url"),
        "publisher": first(book, "publisher"),
    }


EUROPE_PMC = Dialect("europe_pmc", _recognise, _KEYS, _fields, _details, is_open=True)
