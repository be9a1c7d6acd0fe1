"""Which kind of XML a file is, by the names of its first elements."""

import re
from collections.abc import Callable
from itertools import islice
from typing import NoReturn

from docsim.errors import InputError
from docsim.reading.extract.text import PLAIN
from docsim.reading.format import Format, Head, Source, Stream

_FIRST = 12
_PROLOG = re.compile(
    r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+(?=<[^\W\d][\w.:-]*[\s/>])", re.DOTALL
)
_START_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([^\W\d][\w.-]*)[\s/>]", re.DOTALL)


def first_names(head: Head) -> list[str]:
    """The names of the first elements, without prefixes. There are none if the file is not XML."""
    if not (prolog := _PROLOG.match(head.text)):
        return []
    return list(islice(filter(None, (tag[1] for tag in _START_TAG.finditer(head.text, prolog.end()))), _FIRST))


def begins_with(pattern: str) -> Callable[[Head], object]:
    """`pattern` is for the first names, each followed by a space. Scripts wrap records in a root of any name."""
    names = rf"(?!(?i:html) )(?:\S+ )?(?:{pattern}) "
    return lambda head: re.match(names, " ".join([*first_names(head), ""])) and not _is_quoted(head)


def _is_quoted(head: Head) -> bool:
    """Whether this is a text that opens with a specimen of XML, and goes on in prose."""
    if head.named is not PLAIN:
        return False
    if re.match(r"<[^?!][^<>]*>\s*[^\s<]", head.text):  # No root of records holds text of its own.
        return True
    ends = list(re.finditer(rf"</(?:[\w.-]+:)?{re.escape(first_names(head)[0])}\s*>\s*([^\s<])?", head.text))
    return bool(ends and ends[-1][1])


def root_name(stream: Stream, source: Source) -> str:
    return first_names(Head(stream.head, source, "", OTHER_XML))[0]


def _claims_to_be_xml(head: Head) -> object:
    is_declared = head.text.startswith("<?xml") and not head.named.is_document
    return (is_declared or head.suffix in (".xml", ".nxml", ".jats", ".tei")) and first_names(head)


def _refuse(stream: Stream, source: Source) -> NoReturn:
    raise InputError(
        f"{source.name}: XML with the root element <{root_name(stream, source)[:80]}> is of no kind that docsim reads. "
        "It reads the XML of PubMed, OAI-PMH, Dublin Core, DataCite, JATS, TEI and EndNote."
    )


OTHER_XML = Format("xml", ".xml", _refuse, recognise=_claims_to_be_xml)
