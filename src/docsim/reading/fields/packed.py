"""Columns whose cells hold more than one value of a field: DSpace's lists, and PubMed's citation."""

import re
from typing import Any

import pyarrow as pa

from docsim.reading.columns import dspace_field, is_pubmed
from docsim.reading.rows import Rows

_AUTHORITY = re.compile(r"::[^|]*::-?\d+$")  # After a value from a controlled list: its key and a confidence.
_NAMES_DOI = re.compile(r"\b10\.\d{4,}/")
# As in "J Wall Bot. 2020 Feb;4(1):11-19. doi: 10.5555/moss."
_CITATION = re.compile(
    r"\. \d{4}[^.;:]*(?:;(?P<volume>[^.(:]*)(?:\((?P<issue>[^:]*)\))?[^.:]*)?"
    r"(?::(?P<pages>(?:[^.]|\.(?=\w))+))?(?:\.|$)"
)


def unpacked(field: str, name: str, rows: Rows) -> list[Any] | pa.Array:
    """The cells of the column `name`, as values of `field`."""
    cells = rows.column(name)
    if (dspace_field(name) and field not in ("id", "key")) or (field == "doi" and name.lower().startswith("dc")):
        take = _from_dspace
    elif field in ("authors", "volume", "issue", "pages") and is_pubmed(rows.names):
        if field != "authors" and name.casefold() != "citation":
            return cells
        take = _from_pubmed
    else:
        return cells
    values = cells if isinstance(cells, list) else cells.to_pylist()
    return [take(field, value) if isinstance(value, str) else value for value in values]


def _from_dspace(field: str, cell: str) -> Any:
    values = [_AUTHORITY.sub("", value.strip()) for value in cell.split("||") if value.strip()]
    if field == "keywords":
        return "\n".join(values)
    if field == "authors":
        return values if len(values) > 1 or ";" not in cell else values[0]
    if field in ("abstract", "text"):
        return "\n\n".join(values)
    return next(filter(_NAMES_DOI.search if field == "doi" else None, values), None)  # A handle is no DOI.


def _from_pubmed(field: str, cell: str) -> Any:
    if field == "authors":
        return cell.removesuffix(".")  # It ends the list, and not a name.
    found = _CITATION.search(cell)
    return found and found[field]
