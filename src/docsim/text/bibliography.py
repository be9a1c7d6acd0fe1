"""Finds a manuscript's reference lists, by their headings and by what their lines look like."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docsim.text.citation_lines import AUTHORS, DATE, IMPRINT, LABEL, entry_strength, prose_signs, unlabelled

_HEADINGS = """references|reference list|list of references|references cited|references and notes|bibliography
reference|sources|cited references|works consulted|literature|citations|quellen|bronnen|źródła|referenser
lähteet|källor|litteratur|literatura|βιβλιογραφία|список использованных источников|список літератури|引用文献|文献
works cited|work cited|obras citadas|literature cited|cited literature|références
références bibliographiques|bibliographie
literaturverzeichnis|literatur|quellenverzeichnis|referencias|referencias bibliográficas|bibliografía|bibliografia
referências|referências bibliográficas|riferimenti bibliografici|referenties|literatuur|kaynakça|daftar pustaka
литература|список литературы|参考文献|參考文獻|참고문헌|المراجع|منابع|संदर्भ""".replace("\n", "|")
# For RE2: a heading, or years on three lines.
MAY_HOLD_LIST = rf"(?i:{_HEADINGS})(?:[\s*_#:：.}}]*[\r\n]|:|\s+\[?1)|\\begin|(?s:(?:\d{{4}}.*[\r\n].*){{2}})"

_NUMBER = r"[#*_ ]{0,12}(?:(?:\d{1,2}(?:\.\d{1,2})?|[IVX]{1,4}|[A-Z])[.)]?\s{1,8})?"
_HEADING = re.compile(
    rf"(?:\\\w+\*?\{{)?{_NUMBER}(?:selected |primary |supplementary )?(?:{_HEADINGS})[\s*_#:：.}}]{{0,12}}",
    re.IGNORECASE,
)
_RUN_IN_HEADING = re.compile(r"\b(?:References|REFERENCES|Bibliography|Works Cited)(?::\s+|\s+(?=\[1\]|1\. ))")
_OTHER_PART = re.compile(
    rf"#|{_NUMBER}(?i:(?:appendix|appendices|supplementary|supporting information|annexe?|anhang|apéndice"
    r"|acknowledge?ments?|figure (?:legend|caption)s?)\b|(?:tables|figures)\W*$"
    r"|(?:table|figure|fig\.|chapter|chapitre|kapitel|capítulo|tableau|tabelle|tabla|abbildung)\s+[A-Z]?[\dIVX]+\b)"
)
_IN_LATEX = re.compile(r"\\begin\{thebibliography\}(?:(?!\\begin\{thebib).)*?\\end\{thebibliography\}", re.DOTALL)
_LINKS = re.compile(
    r"(?:\W*+(?:https?://\S++|doi:? ?\S++|PubMed(?: Abstract)?"
    r"|(?:Publisher|Free) Full Text|CrossRef|Reference Source|Google Scholar))++\W*"
)
_ENDS_WITH_DATE = re.compile(r"\.[ ,]*\(\d{4}[a-z]?\)\.?$")  # Then the title is yet to come.
_WRAPPED = 160  # A longer line is a whole paragraph.
_LONGEST_PARAGRAPH = 2500
_MOST_LINES = 12  # Of one entry.
_MOST_BETWEEN = 250  # Characters between two entries of a list: a subheading, a page's foot, or an odd entry.
_FEWEST_ENTRIES = 3  # Sure ones, of a list with no heading.


class _Line(NamedTuple):
    start: int
    end: int  # After its line break.
    text: str


class _List(NamedTuple):
    end: int  # The line after it.
    sure_entries: int


def find_bibliographies(text: str) -> list[tuple[int, int]]:
    """Each from its heading to the end of its last entry, in order."""
    lines, at = list(_lines(text)), 0
    spans: list[tuple[int, int]] = []
    while at < len(lines):
        has_heading = bool(_HEADING.fullmatch(lines[at].text))
        if has_heading or AUTHORS.match(unlabelled(lines[at].text)):
            found = _list_at(lines, at + has_heading)
            # A list goes on after a figure or a table that interrupts it.
            fewest = 0 if has_heading else _FEWEST_ENTRIES - bool(spans)
            if found.end > at + has_heading and found.sure_entries >= fewest:
                spans.append((lines[at].start, lines[found.end - 1].end))
            at = max(found.end - 1, at)
        at += 1
    return sorted([*spans, *(found.span() for found in _IN_LATEX.finditer(text))]) or _in_unknown_style(lines)


def _list_at(lines: list[_Line], at: int) -> _List:
    found, between = _List(at, 0), 0
    while at < len(lines) and not _HEADING.fullmatch(lines[at].text):
        if _OTHER_PART.match(lines[at].text) and not re.search(r"(?i)\b(?:sources|books|articles)$", lines[at].text):
            break
        end = _entry_end(lines, at)
        entry = " ".join(line.text for line in lines[at:end])
        strength = entry_strength(entry)
        if strength > (between > 0 and not (LABEL.match(entry) and found.end < at and IMPRINT.search(entry))):
            found, between = _List(end, found.sure_entries + (strength > 1)), 0
        elif (between := between + len(entry) + 20) > _MOST_BETWEEN or prose_signs(entry) > 1:
            break
        at = end
    return found


def _entry_end(lines: list[_Line], first: int) -> int:
    """The line after the entry, or the paragraph, that begins at `first`."""
    entry = lines[first].text
    for at in range(first + 1, min(first + _MOST_LINES, len(lines))):
        if not _goes_on(entry, lines[at - 1].text, lines[at].text):
            return at
        entry += " " + lines[at].text
    return min(first + _MOST_LINES, len(lines))


def _goes_on(entry: str, last: str, line: str) -> bool:
    if _LINKS.fullmatch(line):
        return True
    is_wrapped = max(25, 0.55 * len(line)) <= len(last) <= _WRAPPED and len(line) <= _WRAPPED
    is_wrapped |= (
        len(line) <= _WRAPPED
        and bool(AUTHORS.match(unlabelled(entry)))
        and not (DATE.search(entry) or last.endswith("."))
    )
    has_label = LABEL.match(line) and not last.endswith(("–", "-", ",", ":"))
    if not is_wrapped or has_label or _HEADING.fullmatch(line) or _OTHER_PART.match(line):
        return False
    if not DATE.search(entry) or last.endswith((",", ";", ":", "–", "-", "&", " and", " In", "/")):
        return True
    if AUTHORS.match(line) and not line.startswith("In"):
        return False
    is_ended = last.endswith((".", ")", "]", "。")) or last[-1].isdigit() or "/" in last.rpartition(" ")[2]
    if not last.endswith(".") and line[0].islower():
        return prose_signs(line) < 3
    if not is_ended or _ENDS_WITH_DATE.search(entry):
        return prose_signs(line) < 2
    is_tail = IMPRINT.search(line) or line[0].islower() or line[0].isdigit() or re.search(r"\d[:,] ?\d", line)
    return not prose_signs(line) and (bool(is_tail) or (line.endswith(".") and 2 * len(line) < len(last)))


def _in_unknown_style(lines: list[_Line]) -> list[tuple[int, int]]:
    """One paragraph, if it is all that its heading has, and the heading follows prose as a column's does not."""
    for at in reversed(range(1, len(lines) - 1)):
        if _HEADING.fullmatch(lines[at].text) and re.search(r"(?i)references|bibliogra|cited|文献", lines[at].text):
            is_alone = at + 2 == len(lines) or _OTHER_PART.match(lines[at + 2].text)
            follows_prose = len(lines[at - 1].text) > 40 or lines[at - 1].text.endswith(".")
            is_paragraph = len(lines[at + 1].text) <= _LONGEST_PARAGRAPH and not _OTHER_PART.match(lines[at + 1].text)
            if is_alone and follows_prose and is_paragraph:
                return [(lines[at].start, lines[at + 1].end)]
    return []


def _lines(text: str) -> Iterator[_Line]:
    """Those with text. A heading and numbered entries that run on in one line are parted."""
    for line in re.finditer(r"[^\r\n\f]+(?:\r\n?|\n)?", text):
        edges = [line.start()]
        if heading := _RUN_IN_HEADING.search(text, *line.span()):
            edges += heading.span()
            for label in re.compile(r"(?<=\s)(?:\[(\d{1,3})\]|(\d{1,3})\.) ").finditer(text, heading.end(), line.end()):
                edges += [label.start()] * (int(label[1] or label[2]) == len(edges) - 2)
        for start, end in zip(edges, [*edges[1:], line.end()], strict=True):
            if stripped := text[start:end].strip():
                yield _Line(start, end, stripped)
