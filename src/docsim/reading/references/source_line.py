"""Journal, year, volume, issue and pages, from an export that has them in one line."""

import re

_YEAR = r"(?P<year>(?:1[5-9]|20)\d\d)"
_VOLUME = r"(?P<volume>\d[\w-]*)(?: ?\((?!pp |no pag)(?P<issue>[^()]*)\))?"
_PAGES = r"(?P<pages>[A-Za-z]*\d\w*(?:-+\w+)?)"
_JOURNAL = r"(?P<journal>.+?)"
PUBMED = re.compile(
    rf"{_JOURNAL}\. {_YEAR}(?: [A-Z][\w -]{{0,20}})?(?=[;:.(])"
    r"(?:;(?P<volume>[^(:.]*))?(?:\((?P<issue>[^:]*?)\))?(?::(?P<pages>.+?)(?=\. |\.?$))?"
)
_STYLES = [
    re.compile(pattern)
    for pattern in (
        rf"{_JOURNAL}\. {_VOLUME}: ?{_PAGES}, ",  # Ovid MEDLINE: J. 4(1):11-19, 2020 Jan.
        rf"{_JOURNAL}\. (?:Conference: .*\. )?(?:{_VOLUME} )?\((?:pp {_PAGES}|no pagination)\)",  # Embase
        rf"{_JOURNAL}[.,] Vol[. ]+{_VOLUME},(?:.*?pp\. {_PAGES})?",  # PsycInfo: J. Vol.4(1), 2020, pp. 11-19.
        rf"{_JOURNAL}[.,;] [^.,]*\d, Vol\. (?P<volume>\w+)(?: Issue (?P<issue>[^,]+))?(?:, p{_PAGES})?",  # EBSCO
        rf"{_JOURNAL}(?: \([A-Z &]+\))?,? \S*\d{{4}}; {_VOLUME}: {_PAGES}",  # CINAHL: J (J), Jan2020; 4(1): 11-19.
    )
] + [PUBMED]
_LONGEST = 600


def parse_source(line: str | None) -> dict[str, str]:
    """The parts that it has. In a style that is not known, the journal is what stands before the first number."""
    line = (line or "")[:_LONGEST]
    match = next(filter(None, (style.match(line) for style in _STYLES)), None)
    parts = match.groupdict() if match else {"journal": re.split(r"[.,;] (?=\S*\d)", line)[0].rstrip(".")}
    # A volume or a page may look like a year, so a year is sought first where they are not.
    rest = re.sub(r"\d+ ?\([^()]*\)|(?:pp?\.? ?|: ?)\d+(?:-\d+)?", "", line[len(parts["journal"]) :])
    if not parts.get("year") and (year := re.search(rf"(?<!\d){_YEAR}(?!\d)", rest)):
        parts["year"] = year[0]
    return {field: value.strip() for field, value in parts.items() if value}
