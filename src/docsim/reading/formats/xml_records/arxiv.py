"""arXiv's two formats for OAI-PMH, `arXiv` and `arXivRaw`. They hold what its snapshot does."""

from docsim.reading.dialects.arxiv import ARXIV
from docsim.reading.formats.xml_records.elements import Element, Row, find_all, first


def adapt(paper: Element) -> Row:
    row: Row = {key: first(paper, key) for key in ("id", "title", "abstract", "authors", "journal-ref", "comments")}
    row["versions"] = [{"created": first(paper, "created", "version/date")}]
    row["authors_parsed"] = [
        [first(author, part) for part in ("keyname", "forenames", "suffix")]
        for author in find_all(paper, "authors/author")
    ]
    return ARXIV.adapt(row) | {"doi": first(paper, "doi")}
