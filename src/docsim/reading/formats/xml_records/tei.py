"""TEI articles, as GROBID makes them of PDFs."""

from docsim.reading.format import Format
from docsim.reading.formats.xml_records.articles import identified
from docsim.reading.formats.xml_records.elements import (
    Element,
    Markup,
    Row,
    authorship,
    distinct,
    find_all,
    first,
    join,
    texts,
)
from docsim.reading.formats.xml_records.parser import xml_reader
from docsim.reading.formats.xml_records.recognition import begins_with

_PROSE = Markup(
    blocks="p head div ab l item figure figDesc row sp speaker",
    hidden="listBibl fw del",
    notes="note",
    cells="s label cell formula",
    marks="ref lb",
)
_FILE, _PROFILE = "teiHeader/fileDesc", "teiHeader/profileDesc"
_WORK = f"{_FILE}/sourceDesc/biblStruct"
_IMPRINT = f"{_WORK}/monogr/imprint"


def adapt(article: Element) -> Row:
    titles = f"{_FILE}/titleStmt/title"
    title = first(article, f"{titles}[@type='main']", f"{titles}[not(@type='sub')]", f"{_WORK}/analytic/title")
    authors = find_all(article, f"{_WORK}/analytic/author") or find_all(article, f"{_FILE}/titleStmt/author")
    dates = (f"{_IMPRINT}/date[@type='published']", f"{_IMPRINT}/date", f"{_FILE}/publicationStmt/date")
    keywords = f"{_PROFILE}/textClass/keywords"
    pages = _scope("page", "pp")
    return {
        "title": join(": ", title, first(article, f"{titles}[@type='sub']")),
        "abstract": "\n".join(texts(article, f"{_PROFILE}/abstract | text/front/div[@type='abstract']", _PROSE)),
        # GROBID leaves the keywords as one text when it cannot tell them apart.
        "keywords": distinct(texts(article, f"{keywords}//term | {keywords}//item[not(term)]"))
        or first(article, keywords),
        "text": "\n".join(texts(article, "(. | .//TEI)/text/*[self::body or self::back or self::group]", _PROSE)),
        **authorship(map(_author, authors)),
        "year": first(article, *(path for date in dates for path in (f"{date}/@when", date))),
        "doi": _identifier(article, "DOI"),
        "journal": first(
            article, f"{_WORK}/monogr/title[@level='j'][not(@type='abbrev')]", f"{_WORK}[analytic]/monogr/title"
        ),
        "volume": first(article, _scope("volume", "vol")),
        "issue": first(article, _scope("issue", "number")),
        "first_page": first(article, f"{pages}/@from", pages),
        "last_page": first(article, f"{pages}/@to"),
        "language": first(article, "text/@xml:lang", "teiHeader/@xml:lang", f"{_PROFILE}/langUsage/language/@ident"),
        "pmid": _identifier(article, "PMID"),
        "issn": _identifier(article, "ISSN") or _identifier(article, "eISSN"),
        "isbn": _identifier(article, "ISBN"),
        "publisher": first(article, f"{_IMPRINT}/publisher", f"{_FILE}/publicationStmt/publisher"),
    }


def _scope(unit: str, short: str) -> str:
    return f"{_WORK}/monogr//biblScope[(@unit | @type)[.='{unit}' or .='{short}']]"


def _identifier(article: Element, kind: str) -> str | None:
    idno = f"idno[@type='{kind}' or @type='{kind.lower()}']"
    return first(article, f"{_WORK}/{idno}", f"{_WORK}/*/{idno}", f"{_FILE}/publicationStmt/{idno}")


def _author(author: Element) -> tuple[str | None, bool]:
    """GROBID also makes an author of each affiliation that it can give to nobody. That has no name."""
    name = next(iter(find_all(author, "persName | name")), author)
    if family := " ".join(texts(name, "nameLink | surname")):
        return join(", ", family, " ".join(texts(name, "forename")), first(name, "genName")), False
    if group := first(author, "orgName"):
        return group, True
    return first(name, ".", markup=Markup(hidden="affiliation email idno note", cells="forename")), False


TEI = Format(
    "tei",
    ".tei",
    xml_reader(["TEI", "TEI.2"], lambda article, source: identified(adapt(article), article, source)),
    recognise=begins_with(r"teiCorpus|TEI(?:\.2)?"),
)
