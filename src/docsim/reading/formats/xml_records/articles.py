"""What JATS and TEI share: a file is one article, or a set of them."""

from docsim.reading.format import Source
from docsim.reading.formats.xml_records.elements import Element, Row


def identified(row: Row, article: Element, source: Source) -> Row:
    """An article that is a whole file is named for the file, as any manuscript is."""
    source.is_document = article.getparent() is None
    return row | ({"id": source.label} if source.is_document else {"key": row["pmid"] or row["doi"]})
