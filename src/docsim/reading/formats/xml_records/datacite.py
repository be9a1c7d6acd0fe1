"""DataCite's XML in any version of its kernel, and OpenAIRE's profile of it."""

import re

from docsim.reading.format import Format, Head
from docsim.reading.formats.xml_records.elements import Element, Row, authorship, distinct, find_all, first, join, texts
from docsim.reading.formats.xml_records.parser import xml_reader
from docsim.reading.formats.xml_records.recognition import begins_with

_HOST = "relatedItems/relatedItem[@relationType='IsPublishedIn']"
_SERIES = "descriptions/description[@descriptionType='SeriesInformation']"
# Fields of science and development goals are so broad that they would link unrelated records.
_BROAD_LABEL = re.compile(r"\b(?:FOS|SDGs?)\b|Sustainable Development Goals")


def adapt(resource: Element) -> Row:
    doi = "[translate(@identifierType | @alternateIdentifierType, 'doi', 'DOI')='DOI']"
    title = first(resource, "titles/title[not(@titleType)]", "titles/title[@titleType!='Subtitle']", "title")
    abstracts = texts(resource, "descriptions/description[@descriptionType='Abstract']") or texts(
        resource, "descriptions/description[not(@descriptionType='SeriesInformation')] | description"
    )
    return {
        "id": first(resource, "identifier"),
        "title": join(": ", title, first(resource, "titles/title[@titleType='Subtitle']")),
        "abstract": "\n".join(distinct(abstracts)),
        "keywords": distinct(map(_keyword, find_all(resource, "subjects/subject | subject"))),
        **authorship(map(_creator, find_all(resource, "creators/creator"))),
        "year": first(resource, "publicationYear", "(dates/date | date)[@dateType='Issued']"),
        "doi": first(resource, f"identifier{doi}", f"alternateIdentifiers/alternateIdentifier{doi}"),
        "journal": first(resource, f"{_HOST}/titles/title", "citationTitle")
        or (first(resource, _SERIES) or "").partition(", ")[0],
        "volume": first(resource, f"{_HOST}/volume | citationVolume"),
        "issue": first(resource, f"{_HOST}/issue | citationIssue"),
        "first_page": first(resource, f"{_HOST}/firstPage | citationStartPage"),
        "last_page": first(resource, f"{_HOST}/lastPage | citationEndPage"),
        "language": first(resource, "language"),
        "type": "; ".join(distinct(texts(resource, "resourceType | resourceType/@resourceTypeGeneral"))),
        "publisher": first(resource, "publisher"),
        "issn": _identifier(resource, "ISSN"),
        "isbn": _identifier(resource, "ISBN"),
        "pmid": _identifier(resource, "PMID"),
        "url": first(resource, "identifier[starts-with(., 'http')]") or _identifier(resource, "URL"),
    }


def _identifier(resource: Element, kind: str) -> str | None:
    own = f"alternateIdentifiers/alternateIdentifier[@alternateIdentifierType='{kind}']"
    of_host = f" | {_HOST}/relatedItemIdentifier[@relatedItemIdentifierType='{kind}']"
    in_host = "[@relationType='IsPartOf' or @relationType='IsPublishedIn']"
    of_host += f" | relatedIdentifiers/relatedIdentifier[@relatedIdentifierType='{kind}']{in_host}"
    return first(resource, own + of_host * (kind in ("ISSN", "ISBN")))


def _keyword(subject: Element) -> str | None:
    text = first(subject, ".") or ""
    return None if text.startswith("FOS: ") or _BROAD_LABEL.search(subject.get("subjectScheme", "")) else text


def _creator(creator: Element) -> tuple[str | None, bool]:
    name, family, given = (first(creator, part) for part in ("creatorName", "familyName", "givenName"))
    is_group = first(creator, "creatorName/@nameType") == "Organizational"
    if not name or (family and given and "," not in name and not is_group):
        name = join(", ", family, given)
    return name, is_group


def _recognise(head: Head) -> object:
    """The first kernels had no namespace."""
    return begins_with(r"resource|oai_datacite(?: \S+)*")(head) and re.search(
        r"datacite\.org/schema|identifierType=|creatorName>", head.text
    )


DATACITE = Format("datacite", ".xml", xml_reader(["resource"], lambda one, _: adapt(one)), recognise=_recognise)
