"""Authors, years, DOIs and pages, from the many ways in which exporters write them."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from docsim.records import TEXT
from docsim.runtime import as_mask, joined, rewrite

_GLUED = re.compile(r"(?<=\b[^\W\d_a-z]\.)(?=[^\W\d_][^\W\d_A-Z]|[A-Z]['’])")
_INITIALS = re.compile(r"(?:[^\W\d_a-z][.\s-]*){1,4}(?:Jr\.?)?")


def split_authors(text: str) -> list[str]:
    """The names in one cell: `A; B`, `A and B`, `Smith J., Lee K.`, `Smith, J., Lee, K.` or `Smith J.Lee K.`."""
    for separator in (r"[;|]", r"\s+and\s+", r"\n"):
        if len(names := re.split(separator, text)) > 1:
            return [re.sub(r"\s*\(\d+\)$", "", name.strip()) for name in names]  # Scopus adds each author's number.
    parts = [part.strip() for part in text.split(",")]
    if len(parts) == 1:
        return _GLUED.split(text) if re.match(r"\w\w", text) else [text]
    if all(" " in part and not _INITIALS.fullmatch(part) for part in parts) and (
        len(parts) > 2 or _INITIALS.fullmatch(parts[0].rsplit(" ", 1)[1])
    ):
        return parts
    if len(parts) % 2 == 0:
        return [f"{family}, {given}" for family, given in zip(parts[::2], parts[1::2], strict=True)]
    return parts


def years(dates: pa.Array) -> pa.Array:
    return _group(dates, r"(?:^|\D)(?P<found>1[5-9]\d\d|20\d\d)(?:\D|$|[01]\d[0-3]\d$)").cast(pa.int32())


def dois(links: pa.Array) -> pa.Array:
    """Bare and in lower case, which DOIs do not distinguish."""
    from urllib.parse import unquote

    links = rewrite(links, as_mask(pc.match_substring(links, "%")), unquote)
    return pc.utf8_lower(_group(links, r"(?P<found>10(?:\.[\d.]+)?/\S*[^\s.,;])"))


def page_ranges(first: pa.Array, last: pa.Array) -> pa.Array:
    is_range = pc.or_(pc.match_substring_regex(first, r"\d\s*[-–]"), pc.equal(first, last))
    return pc.coalesce(pc.if_else(is_range, first, joined(first, "-", last)), first)


def _group(texts: pa.Array, pattern: str) -> Any:
    return pc.struct_field(pc.extract_regex(texts, pattern), "found").cast(TEXT)
