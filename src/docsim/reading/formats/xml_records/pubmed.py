"""PubMed's XML: articles and books, from E-utilities or from the baseline and its updates."""

from docsim.errors import counted
from docsim.reading.format import Format, Source
from docsim.reading.formats.xml_records.elements import Element, Row, authorship, distinct, find_all, first, join, texts
from docsim.reading.formats.xml_records.parser import xml_reader
from docsim.reading.formats.xml_records.recognition import begins_with

_DELETIONS = ("DeleteCitation", "DeleteDocument")
_RECORDS = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation", "BookDocument", *_DELETIONS)


def _adapt(record: Element, source: Source) -> Row | None:
    if record.tag in _DELETIONS:
        if deleted := len(texts(record, "PMID")):
            source.report.counts["deleted"] += deleted
            source.warn(
                f"{source.name} lists {counted(deleted, 'PMID')} as deleted. "
                "Where an input has their records, those are still read."
            )
        return None
    citation = next(iter(find_all(record, "MedlineCitation | BookDocument")), record)
    work = next(iter(find_all(citation, "Article")), citation)
    pmid = first(citation, "PMID")
    title = first(work, "ArticleTitle[not(starts-with(., '[Not Available]'))]", "VernacularTitle", "Book/BookTitle")
    # A chapter's authors stand beside its book, whose own list is of its editors, or of its authors.
    authors = find_all(work, "AuthorList[not(@Type='editors')]/Author") or find_all(
        work, "Book/AuthorList[not(@Type='editors')]/Author"
    )
    return {
        "key": pmid,
        "pmid": pmid,
        "pmcid": first(record, "(PubmedData | PubmedBookData)/ArticleIdList/ArticleId[@IdType='pmc']"),
        "title": title,
        "abstract": _abstract(work, "Abstract") or _abstract(citation, "OtherAbstract[1]"),
        "keywords": distinct(
            texts(citation, "KeywordList/Keyword") + texts(citation, "MeshHeadingList/MeshHeading/DescriptorName")
        ),
        **authorship(_author(author) for author in authors if author.get("ValidYN") != "N"),
        "doi": first(record, "(PubmedData | PubmedBookData)/ArticleIdList/ArticleId[@IdType='doi']")
        or first(work, "ELocationID[@EIdType='doi'][not(@ValidYN='N')]", "ArticleIdList/ArticleId[@IdType='doi']"),
        "pages": first(work, "Pagination/MedlinePgn") or "-".join(texts(work, "Pagination/*")),
        "language": first(work, "Language"),
        **(_in_book(work) if citation.tag == "BookDocument" else _in_journal(work, citation)),
    }


def _in_journal(article: Element, citation: Element) -> Row:
    return {
        "year": first(article, "Journal/JournalIssue/PubDate/*[self::Year or self::MedlineDate]", "ArticleDate/Year"),
        "journal": first(article, "Journal/Title", "Journal/ISOAbbreviation")
        or first(citation, "MedlineJournalInfo/MedlineTA"),
        "volume": first(article, "Journal/JournalIssue/Volume"),
        "issue": first(article, "Journal/JournalIssue/Issue"),
        "issn": first(article, "Journal/ISSN") or first(citation, "MedlineJournalInfo/ISSNLinking"),
        "type": "; ".join(texts(article, "PublicationTypeList/PublicationType")),
    }


def _in_book(document: Element) -> Row:
    is_chapter = first(document, "ArticleTitle")
    return {
        "year": first(document, "Book/PubDate/*[self::Year or self::MedlineDate]", "ContributionDate/Year"),
        "journal": first(document, "Book/BookTitle" if is_chapter else "Book/CollectionTitle"),
        "volume": first(document, "Book/Volume"),
        "isbn": first(document, "Book/Isbn"),
        "publisher": first(document, "Book/Publisher/PublisherName"),
        "type": join("; ", "Book Chapter" if is_chapter else "Book", *texts(document, "PublicationType")),
    }


def _abstract(parent: Element, path: str) -> str:
    """With its headings, as the MEDLINE format has it."""
    parts = ((part.get("Label"), first(part, ".")) for part in find_all(parent, f"{path}/AbstractText"))
    return " ".join(join(": ", None if label == "UNLABELLED" else label, text) for label, text in parts if text)


def _author(author: Element) -> tuple[str | None, bool]:
    if family := first(author, "LastName"):
        return join(", ", family, first(author, "ForeName", "FirstName", "Initials"), first(author, "Suffix")), False
    return first(author, "CollectiveName"), True


PUBMED = Format(
    "pubmed", ".xml", xml_reader(_RECORDS, _adapt), recognise=begins_with(rf"(?:{'|'.join(_RECORDS)})(?:Set)?")
)
