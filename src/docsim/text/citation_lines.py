"""Tells the entry of a reference list, in any common style, from prose and from the cells of a table."""

import re

from docsim.text.words import UNSPACED_PATTERN

_CAPITAL = "[A-ZÀ-ÞĀ-ŽА-ЯЁІЇЄΑ-Ω]"
_NAME = rf"{_CAPITAL}(?:[^\W\d_]|['’-]){{1,30}}"
_SURNAME = rf"(?:(?:van|von|de[lnr]?|d[aiou]s?|l[ae]|te[nr]|al|el)[ '’-]){{0,2}}{_NAME}(?: {_NAME}){{0,2}}"
_INITIALS = rf"(?:{_CAPITAL}\.[ -]?){{1,4}}"
_FULL_NAME = rf"{_NAME}(?: {_CAPITAL}\.| van| von| de| {_NAME}){{0,2}} {_NAME}"
_YEAR = r"(?<![\d.])(?:1[5-9]|20)\d\d[a-z]?(?!\d|\.\d{3})"

# A number, a key or a bullet.
LABEL = re.compile(
    r"(?:\[[\w+ .,-]{1,20}\]|［\d+］|\(\d{1,3}\) |\d{1,3}[.)](?!\d)|\d{1,3}\s(?=[A-Z])|[-*•]\s|\\bibitem\S*)\s*(?=\D)"
)
AUTHORS = re.compile(
    "|".join([
        rf"{_SURNAME},? {_INITIALS}",  # Smith, J. A.
        rf"{_SURNAME},? {_CAPITAL}(?:-?{_CAPITAL}){{0,2}}(?:[,.:;]| \(| and | & | et al| \d{{4}})",  # Smith JA,
        rf"{_INITIALS} ?{_SURNAME}(?:[,.:]| and | & | et al| \()",  # J. A. Smith,
        rf"{_SURNAME}, {_NAME}(?: {_NAME}| {_CAPITAL}\.?){{0,2}}(?:[.:;]| ?\(\d|,? and |, et al|, {_CAPITAL})",
        rf"{_FULL_NAME}(?:, {_FULL_NAME},|,? and {_FULL_NAME}[.,]|\. {_YEAR}\.|, [“\"])",  # Jo Smith and Al Lee.
        rf"{_NAME}(?:,? (?:{_NAME}|of|for|and|on|the|&|et al\.)){{0,8}}[.,]?"
        rf" \((?:{_YEAR}|n\.d\.)[^()]{{0,20}}\)[.,:]? (?![a-z])",  # World Bank. (2020).
        rf"{UNSPACED_PATTERN}{{2,4}}[,，、.．]\s?(?:{UNSPACED_PATTERN}{{2,4}}[,，、.．]|.{{2,80}}\[[A-Z/]+\])",
        r"[-—–_]{3,}[.,]",  # The same authors again.
    ])
)  # fmt: skip
DATE = re.compile(rf"{_YEAR}|\bn\.\s?d\.|\b(?i:in press|forthcoming|submitted)\b|https?://|www\.|\bdoi\b")
# Where a work appeared.
IMPRINT = re.compile(
    r"\d\s?(?:\([^()]{1,12}\))?[:,：]\s?[A-Za-z]?\d+\s?[-–−]\s?\d|\d\s?\(\d[^()]{0,8}\)[:,]|\d{4}[a-z]?;\s?\d"
    r"|\b(?i:pp?|pages|vol|no|eds?|edn|s|с)\.\s?\d|\bpages \d|\(eds?\.?\)|\b(?i:doi|arxiv|isbn|pmid)\b|https?://|www\."
    r"|\b(?:Press|Publish\w+|Verlag|Proceedings|Proc\.|Journal|Conference|Retrieved|Accessed|Available|[Tt]hesis)\b"
    rf"|\[[JMCD]\]|{_NAME}: {_NAME}[^.:]{{0,40}}[,;.]|[,;.(] ?{_YEAR}\)?\.?$|^\S+ (?:et al\.? )?{_YEAR}\.$"
    r"|\d+[-–]\d+\.$"
)
# Words that sentences need and titles seldom have, and citations as running text gives them.
_OF_PROSE = re.compile(
    r"\b(?:[Ww]e|[Oo]ur|is|are|was|were|ha[sd]|have|been|that|which|[Tt]h(?:is|ese|ey|ere)|it|will|would|should|shows?"
    r"|showed|found|nous|est|sont|que|qui|ist|sind|wir|wurden?|dass|fue|foi|são|son|что|это|был[аио]?)\b|[我是了]"
    rf"|\({_NAME}[^()]{{0,40}} {_YEAR}[^()]{{0,12}}\)|\({_YEAR}\),? [a-z]"
)
_LONGEST, _LONGEST_WITH_AUTHORS = 500, 1500


def prose_signs(text: str) -> int:
    return len(_OF_PROSE.findall(text))


def unlabelled(line: str) -> str:
    label = LABEL.match(line)
    return line[label.end() if label else 0 :].lstrip("*_")


def entry_strength(text: str) -> int:
    """0 for what is no entry, 1 for what may be one within a list, and 2 for what is one wherever it stands."""
    if len(text) > _LONGEST_WITH_AUTHORS:
        return 0
    body = unlabelled(text)
    has_date, has_imprint, signs = DATE.search(body), IMPRINT.search(body), prose_signs(body)
    if AUTHORS.match(body) and (has_date or has_imprint) and len(body) > 30:
        if signs <= (3 if has_date and has_imprint else 2) and (len(body) <= _LONGEST or signs <= 1):
            return 2 if has_date and (has_imprint or (not signs and ". " in body)) else 1
        return 0
    if len(body) > _LONGEST or signs > bool(has_date and has_imprint):
        return 0
    # A web page or a report may have nothing but a title and a date, each ended like a sentence.
    has_parts = has_date and re.search(rf"[.(,] ?{_YEAR}\)?[.,]|\(n\.\s?d\.\)", body) and ". " in body
    return int(bool((has_imprint and (has_date or body != text)) or has_parts))
