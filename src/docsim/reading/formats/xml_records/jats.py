"""JATS articles, and those in the NLM's tag sets before it."""

import re
from dataclasses import replace

from docsim.reading.format import Format, Source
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
    blocks="""p title sec break list-item def-item term def caption fig table-wrap tr disp-formula disp-quote attrib
        boxed-text preformat code verse-line speaker statement supplementary-material ack app""",
    hidden="ref-list object-id alt-text long-desc permissions sec-meta",
    notes="fn",
    cells="label td th",
    marks="xref",
)
_NAME = replace(_PROSE, hidden="xref fn contrib-group aff address email", notes="", marks="")
_META, _JOURNAL = "front/article-meta", "front/journal-meta"
_AUTHORS = f"{_META}/contrib-group[not(contains(@content-type, 'editor'))]/contrib"


def adapt(article: Element) -> Row:
    _prune(article)
    main_title = first(article, f"{_META}/title-group/article-title", markup=_NAME)
    # A typed abstract is a teaser, a summary for lay readers or the like.
    abstracts = texts(article, f"{_META}/abstract[not(@abstract-type)]", _PROSE) or texts(
        article, f"{_META}/abstract | {_META}/trans-abstract", _PROSE
    )
    dates = f"{_META}/pub-date[not(contains(@pub-type, 'release') or contains(@pub-type, 'nihms'))]"
    of_issue = "[@pub-type='ppub' or @pub-type='collection' or @date-type='collection' or @publication-format='print']"
    return {
        "title": join(": ", main_title, first(article, f"{_META}/title-group/subtitle", markup=_NAME)),
        "abstract": re.sub(r"(?i)\A(?:abstract|summary)\W*\n", "", abstracts[0]) if abstracts else None,
        "keywords": distinct(
            texts(article, f"{_META}/kwd-group[not(starts-with(@kwd-group-type, 'abbrev'))]//kwd", _NAME)
        ),
        "text": "\n".join(texts(article, "body | back | floats-group | floats-wrap", _PROSE)),
        **authorship(map(_author, find_all(article, f"{_AUTHORS}[not(@contrib-type) or @contrib-type='author']"))),
        "year": first(article, f"{dates}{of_issue}/year", f"{dates}/year", f"{dates}/@iso-8601-date", dates),
        "doi": first(article, f"{_META}/article-id[@pub-id-type='doi']"),
        "journal": first(article, f"{_JOURNAL}//journal-title", f"{_JOURNAL}//abbrev-journal-title")
        or first(article, f"{_JOURNAL}/journal-id[@journal-id-type='nlm-ta']"),
        "volume": first(article, f"{_META}/volume"),
        "issue": first(article, f"{_META}/issue"),
        "first_page": first(article, f"{_META}/fpage", f"{_META}/elocation-id"),
        "last_page": first(article, f"{_META}/lpage"),
        "language": first(article, "@xml:lang"),
        "type": first(article, "@article-type"),
        "pmid": first(article, f"{_META}/article-id[@pub-id-type='pmid']"),
        "pmcid": first(article, f"{_META}/article-id[@pub-id-type='pmc' or @pub-id-type='pmcid']"),
        "issn": "; ".join(distinct(texts(article, f"{_JOURNAL}/issn"))),
        "isbn": first(article, f"{_META}/isbn", f"{_JOURNAL}/isbn"),
        "url": first(article, f"{_META}/self-uri/@*[local-name()='href'][starts-with(., 'http')]"),
        "publisher": first(article, f"{_JOURNAL}/publisher/publisher-name"),
    }


def _prune(article: Element) -> None:
    """Leave each formula once. PubMed Central makes a whole LaTeX document of each, with the same preamble."""
    for formula in find_all(article, ".//tex-math"):
        is_second = find_all(formula, "../*[local-name()='math']")
        inner = (formula.text or "").rpartition("\\begin{document}")[2].partition("\\end{document}")[0]
        formula.text = "" if is_second else inner


def _author(contributor: Element) -> tuple[str | None, bool]:
    for name in find_all(contributor, "(. | name-alternatives)/*[self::name or self::string-name]"):
        parts = (first(name, part) for part in ("surname", "given-names", "suffix"))
        return join(", ", *parts) or first(name, "."), False
    groups = "(. | collab-alternatives | collab-wrap)/*[self::collab or self::collab-name]"
    return first(contributor, groups, markup=_NAME), True


def _adapt(element: Element, source: Source) -> Row | None:
    if element.tag == "article":
        return identified(adapt(element), element, source)
    # PubMed Central's answer for an article that it does not have, or does not give out.
    source.warn(f"{source.name} has an error in place of an article: {first(element, '@error', '.')!r:.200}.")
    return None


JATS = Format(
    "jats",
    ".nxml .jats",
    xml_reader(["article", "error", "Reply"], _adapt),
    recognise=begins_with("pmc-articleset|article (?:front|processing-meta)"),
)
