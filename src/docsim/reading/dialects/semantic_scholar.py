"""Papers of Semantic Scholar: from its API, and from its bulk data sets, which have their keys in lower case."""

from collections.abc import Mapping
from typing import Any

from docsim.reading.columns import header_strength
from docsim.reading.dialects.dialect import Dialect, Example, Row, shape
from docsim.reading.dialects.nested import every, first, joined
from docsim.settings import InputSettings

_WRAPPERS = ("citingPaper", "citedPaper")  # In a list of citations or references.
_KEYS = shape(
    """corpusId corpusid externalIds externalids openaccessinfo journal publicationVenue publicationTypes
    publicationtypes citingPaper citedPaper"""
)


def _recognise(names: set[str], _: Example) -> bool:
    """Rows without a text are left to be refused, as in any table."""
    has_id = not names.isdisjoint(("paperId", "corpusId", "corpusid"))
    return not names.isdisjoint(_WRAPPERS) or (has_id and header_strength(list(names), InputSettings()) > 0)


def _paper(row: Row) -> Row:
    return next((row[name] for name in _WRAPPERS if isinstance(row.get(name), Mapping)), row)


def _fields(row: Row) -> dict[str, Any]:
    paper = _paper(row)
    journal = paper.get("journal")
    kinds = every([paper.get("publicationTypes"), paper.get("publicationtypes")])
    return {
        **({} if paper is row else {name: value for name, value in paper.items() if name not in _KEYS}),
        # The last of the names for an id, so that `paperId` comes first.
        "identifier": first([paper.get("corpusId"), paper.get("corpusid")]) or _external(paper, "CorpusId"),
        "doi": _external(paper, "DOI"),
        "journal": (first(journal, "name") if isinstance(journal, Mapping) else first(journal))
        or first(paper, "publicationVenue", "name"),
        "volume": first(journal, "volume"),
        "pages": "".join(str(first(journal, "pages") or "").split()),  # Often given as "\n  11 - 19\n".
        "type": joined("; ", *kinds),
    }


def _external(paper: Row, catalogue: str) -> Any:
    ids = [paper.get("externalIds"), paper.get("externalids"), first(paper, "openaccessinfo", "externalids")]
    return first(ids, catalogue) or first(ids, catalogue.lower())


def _details(row: Row) -> dict[str, Any]:
    paper = _paper(row)
    return {
        "pmid": _external(paper, "PubMed"),
        "issn": first(paper, "publicationVenue", "issn"),
        "url": first(paper, "url"),
    }


SEMANTIC_SCHOLAR = Dialect("semantic_scholar", _recognise, _KEYS, _fields, _details, is_open=True)
