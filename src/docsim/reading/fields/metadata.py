"""Authors, years, DOIs and pages, from the many ways in which exporters write them."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from docsim.records import TEXT
from docsim.runtime import as_mask, joined, rewrite

_GLUED = re.compile(r"(?<=\b[^\W\d_a-z]\.)(?=[^\W\d_][^\W\d_A-Z]|[A-Z]['’])")
_INITIALS = re.compile(r"(?:[^\W\d_a-z][.\s-]*){1,4}(?:Jr\.?)?")
_INITIALS_LAST = re.compile(r"\S.* (?:[^\W\d_a-z][.-]*){1,4}(?: (?:Jr|Sr|II|III|IV|\d(?:nd|rd|th))\.?)?")
_INITIALS_FIRST = re.compile(r"(?:[^\W\d_a-z][.-]*){1,4} .*\w\w.*")
_OTHERS = re.compile(r"[,;]? et al\.?$")

# What publishers' sites put after the DOI in a link. The DOI's own suffix stays, whatever it is.
_VIEWS = "abstract|full|fulltext|full-text|pdf|epdf|pdfdirect|epub|html|meta|summary|references|suppinfo|tables|figures"
_YEAR_AS_NUMBER = r"^([12])[,.\x{a0}\x{202f} ](\d{3})$"  # With a separator of thousands.
_TAIL = rf"^([^/]+/.+?)(?:/(?:{_VIEWS})(?:\.html|\.pdf)?)+/?$"
_LINK_TAILS = {
    r"(?:\?|#.|&\w+=|;jsessionid=).*|/$": "",  # A DOI of the SICI kind may end in "#".
    r"^(10\.1101/[\d.]+)v\d+(?:\.[a-z+.-]+)?$": r"\1",  # bioRxiv and medRxiv add the version and the view.
}


def split_authors(text: str) -> list[str]:
    """The names in one cell: `A; B`, `A and B`, `Smith J., Lee K.`, `Smith, J., Lee, K.` or `Smith J.Lee K.`."""
    text = _OTHERS.sub("", text)
    for separator in (r"[;|]", r"\s+and\s+", r"\n"):
        if len(names := re.split(separator, text)) > 1:
            names = [re.sub(r"\s*\(\d+\)$", "", name.strip()) for name in names]  # Scopus adds each author's number.
            return [name for piece in names for name in _with_initials(piece) or [_spaced(piece)]]
    if names := _with_initials(text):
        return names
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


def _with_initials(text: str) -> list[str]:
    """The names in `Smith J, Lee K Jr` or `J Smith, K Lee`. Empty if the text is no such list."""
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if len(parts) < 2 or (len(parts) == 2 and parts[0].endswith((" II", " III"))):  # As in "Smith III, John A".
        return []
    return parts if any(all(map(form.fullmatch, parts)) for form in (_INITIALS_LAST, _INITIALS_FIRST)) else []


def _spaced(name: str) -> str:
    """RefWorks writes `Smith,John`."""
    return re.sub(r",(?=[^\W\d])", ", ", name)


def years(dates: pa.Array) -> pa.Array:
    encoded = dates.dictionary_encode()  # Few differ.
    dates = pc.replace_substring_regex(encoded.dictionary, _YEAR_AS_NUMBER, r"\1\2")
    found = _group(dates, r"(?:^|\D)(?P<found>1[5-9]\d\d|20\d\d)(?:\D|$|[01]\d[0-3]\d$)")
    return found.cast(pa.int32()).take(encoded.indices)


def dois(links: pa.Array) -> pa.Array:
    """Bare, without what a link has round them, and in lower case, which DOIs do not distinguish."""
    from urllib.parse import unquote

    links = rewrite(links, as_mask(pc.match_substring(links, "%")), unquote)
    links = pc.utf8_lower(links)
    found = _group(links, r"(?:^|\D)(?P<found>10(?:\.[\d.]+)?/\S*[^\s.,;])")
    may_go_on = pc.match_substring_regex(found, r"""[)\]}>"”’'*`](?:\W|$)""").fill_null(False)
    found = trimmed = rewrite(found, as_mask(may_go_on), _up_to_closing)
    for tail, kept in _LINK_TAILS.items():
        trimmed = pc.replace_substring_regex(trimmed, tail, kept)
    found = pc.if_else(pc.match_substring_regex(links, r"://|www\.|doi\.org/"), trimmed, found)
    # Some DOIs end in ".pdf", so a link to the resolver keeps it.
    is_file = pc.and_not(pc.match_substring(links, "://"), pc.match_substring(links, "doi.org/"))
    found = pc.replace_substring_regex(found, _TAIL, r"\1")
    return pc.if_else(is_file, pc.replace_substring_regex(found, r"\.pdf$", ""), found)


def _up_to_closing(doi: str) -> str:
    """Without the bracket or the quote that closes round it. A DOI's own brackets come in pairs."""
    depth = 0
    for mark in re.finditer(r'(?P<opening>[(\[{<])|[)\]}>"”]', doi):
        if not (depth or mark["opening"] or doi[mark.end() : mark.end() + 1].isalnum()):
            doi = doi[: mark.start()]
            break
        depth = max(depth + (1 if mark["opening"] else -1), 0)
    return doi.rstrip(".,;’'*`")


def page_ranges(first: pa.Array, last: pa.Array) -> pa.Array:
    is_range = pc.or_(pc.match_substring_regex(first, r"\d\s*[-–]"), pc.equal(first, last))
    return pc.coalesce(pc.if_else(is_range, first, joined(first, "-", last)), first)


def _group(texts: pa.Array, pattern: str) -> Any:
    return pc.struct_field(pc.extract_regex(texts, pattern), "found").cast(TEXT)
