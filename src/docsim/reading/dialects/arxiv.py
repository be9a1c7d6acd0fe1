"""The snapshot of arXiv's metadata, whose texts are as authors typed them: in TeX, and in short lines."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from docsim.reading.dialects.dialect import Dialect, Example, Row, shape
from docsim.reading.dialects.nested import first, joined

_KEYS = shape("title abstract authors authors_parsed journal-ref versions update_date")
_ID_YEAR = re.compile(r"(?:[A-Za-z.-]+/)?(\d\d)[01]\d\.?\d{3,5}(?:v\d+)?")
_GROUP = re.compile(r"\b(?:collaborations?|consortium|team|group|project)\b", re.IGNORECASE)
# The reference is free text. Most often it is the journal, the volume, and the pages, with a year before or after them.
_REFERENCE = re.compile(
    r"""(?P<journal>[^\W\d][^\d]*?)[\s,]*(?:\b[Vv]ol(?:ume)?\.?\s*)?(?P<volume>(?:\b[A-Z])?\d{1,4})\b
    (?:\s*\(\d{4}\),?|[:,])\s*(?:pp?\.\s*)?(?P<pages>[A-Z]?\d+(?:-+[A-Z]?\d+)?)(?:,\s*\d{4}|\s*\(\d{4}\))?\.?""",
    re.VERBOSE,
)
# Only letters are decoded: mathematics stays as it was written, as it does in any other table.
_LETTER = r"""\\(?:[`'^"~=.] ?|[cHkruv](?: |(?=\{)))(?:\{(?:\\[ij]|[A-Za-z]) ?\}|\\[ij]\b ?|[A-Za-z])"""
_SPECIAL = r"\\(?:ss|ae|AE|oe|OE|aa|AA|[oOlL])(?![A-Za-z])(?:\{\}| )?"
_TEX_LETTER = re.compile(rf"\{{(?:{_LETTER}|{_SPECIAL})\}}|{_LETTER}|{_SPECIAL}")


def _recognise(names: set[str], _: Example) -> bool:
    return not names.isdisjoint(("authors_parsed", "journal-ref"))


def _fields(paper: Row) -> dict[str, Any]:
    reference = _plain(first(paper, "journal-ref"))
    parts = _REFERENCE.fullmatch(reference) if isinstance(reference, str) and len(reference) < 300 else None
    return {
        "title": _plain(paper.get("title")),
        "abstract": _plain(paper.get("abstract")),
        "authors": _authors(paper),
        "date": _date(paper),  # The last of the names for a year, so that a column which was added comes first.
        **(parts.groupdict() if parts else {"journal": reference}),
    }


def _plain(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    text = " ".join(text.split())
    return _TEX_LETTER.sub(lambda letter: _decoded(letter[0]), text) if "\\" in text else text


@lru_cache(maxsize=4096)
def _decoded(letter: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    return unicodedata.normalize("NFC", LatexNodes2Text().latex_to_text(letter).strip())


def _authors(paper: Row) -> Any:
    """A parsed name is the family name, the given names and a suffix, and after those the affiliations."""
    parsed, typed = paper.get("authors_parsed"), _plain(paper.get("authors"))
    if isinstance(parsed, list) and parsed and all(isinstance(name, list) for name in parsed):
        return [_plain(joined(", ", *map(first, name[:3]))) for name in parsed]
    if not isinstance(typed, str):
        return typed
    for _ in range(2):  # Affiliations stand in brackets, and their numbers in brackets within those.
        typed = re.sub(r" ?\([^()]*\)", "", typed)
    return re.split(r",? and |[,;](?! ?[JS]r\b) ?", typed)


def _date(paper: Row) -> Any:
    """When the first version came. An id begins with that year and month."""
    if created := first(paper, "versions", "created"):
        return created
    if digits := _ID_YEAR.fullmatch(str(paper.get("id"))):
        return ("19" if digits[1] >= "91" else "20") + digits[1]
    return first(paper, "update_date")


def _details(paper: Row) -> dict[str, Any]:
    names = _authors(paper)
    return {
        "group_authors": [name for name in names if _GROUP.search(str(name))] if isinstance(names, list) else None,
        "url": f"https://arxiv.org/abs/{paper['id']}" if _ID_YEAR.fullmatch(str(paper.get("id"))) else None,
        "notes": _plain(first(paper, "comments")),
    }


ARXIV = Dialect("arxiv", _recognise, _KEYS, _fields, _details, is_open=True)
