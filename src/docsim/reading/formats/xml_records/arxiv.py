"""arXiv's two formats for OAI-PMH: `arXiv`, and `arXivRaw`, which has the authors as they were typed."""

import re

from docsim.reading.formats.xml_records.elements import Element, Row, authorship, find_all, first, join

_GROUP = re.compile(r"(?i)\b(?:collaborations?|consortium|team|group)\b")


def adapt(paper: Element) -> Row:
    names = [
        join(", ", first(author, "keyname"), first(author, "forenames"), first(author, "suffix"))
        for author in find_all(paper, "authors/author")
    ] or _typed_names(first(paper, "authors") or "")
    number = first(paper, "id")
    return {
        "title": first(paper, "title"),
        "abstract": first(paper, "abstract"),
        **authorship(map(_author, names)),
        "year": first(paper, "created", "version/date"),
        "doi": first(paper, "doi"),
        "journal": first(paper, "journal-ref"),
        "url": number and f"https://arxiv.org/abs/{number}",
        "notes": first(paper, "comments"),
    }


def _author(name: str) -> tuple[str, bool]:
    """arXiv takes the last word of a group's name for a family name."""
    return (" ".join(reversed(name.split(", "))), True) if _GROUP.search(name) else (name, False)


def _typed_names(line: str) -> list[str]:
    """From `A. M\\"uller (1), B. Lee and C. Roy ((1) Bonn)`."""
    if "\\" in line:
        from pylatexenc.latex2text import LatexNodes2Text

        line = LatexNodes2Text().latex_to_text(line)
    line = re.sub(r"\((?:[^()]|\([^()]*\))*\)", "", line)
    return [" ".join(name.split()) for name in re.split(r",(?! *(?:Jr|Sr|I+)\b\.? *(?:,|$| and))|\band\b", line)]
