"""Sources whose rows need more than a column name to become records. Each is a module, and a line in DIALECTS."""

from collections.abc import Collection, Mapping

from docsim.reading.dialects import (
    arxiv,
    crossref,
    csl,
    datacite,
    europe_pmc,
    openaire,
    openalex,
    refworks,
    semantic_scholar,
    web_of_science,
    zenodo,
)
from docsim.reading.dialects.dialect import Dialect, Example

# The first that recognises a batch of rows reads it.
DIALECTS = [
    openalex.OPENALEX,
    openaire.OPENAIRE,
    crossref.CROSSREF,
    csl.CSL,
    web_of_science.WEB_OF_SCIENCE,
    datacite.DATACITE,
    zenodo.ZENODO,
    arxiv.ARXIV,
    semantic_scholar.SEMANTIC_SCHOLAR,
    europe_pmc.EUROPE_PMC,
    refworks.REFWORKS,
]


def find_dialect(names: Collection[str], layout: str = "", example: Example | None = None) -> Dialect | None:
    """`layout` is that of the rows' format. In place of `names`, one row is its own example."""
    present = set(names)
    example = example or (names if isinstance(names, Mapping) else {}).get
    possible = (dialect for dialect in DIALECTS if dialect.in_cells or layout != "cells")
    return next((dialect for dialect in possible if dialect.recognise(present, example)), None)


def is_nested(name: str) -> bool:
    return any(dialect.is_nested for dialect in DIALECTS if dialect.name == name)
