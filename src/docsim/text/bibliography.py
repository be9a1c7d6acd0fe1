"""Finds a manuscript's bibliography by its heading."""

import re

_HEADINGS = """references|reference list|list of references|references cited|references and notes|bibliography
works cited|literature cited|cited literature|références|références bibliographiques|bibliographie
literaturverzeichnis|literatur|quellenverzeichnis|referencias|referencias bibliográficas|bibliografía|bibliografia
referências|referências bibliográficas|riferimenti bibliografici|referenties|literatuur|kaynakça|daftar pustaka
литература|список литературы|参考文献|參考文獻|참고문헌|المراجع|منابع|संदर्भ""".replace("\n", "|")
_FOLLOWING = r"appendix|appendices|supplementary|annexe?|anhang|apéndice|(?:chapter|chapitre|kapitel|capítulo)[ \t]+\w+"
_LINE_START = r"(?:^|(?<=\r))[ \t#*_\f]{0,12}(?:(?:\d{1,2}|[IVX]{1,4})[.)]?[ \t]{1,8})?"
_HEADING = re.compile(
    rf"{_LINE_START}(?:{_HEADINGS})[ \t*_#:：.]{{0,12}}(?=[\r\n]|\Z)|\\begin\{{thebibliography\}}",
    re.IGNORECASE | re.MULTILINE,
)
_AFTER = re.compile(
    rf"{_LINE_START}(?:[A-Z][.)]?[ \t]{{1,8}})?(?:{_FOLLOWING})\b"
    r"[^\r\n]{0,80}(?=[\r\n]|\Z)|\\end\{thebibliography\}",
    re.IGNORECASE | re.MULTILINE,
)


def find_bibliography(text: str) -> tuple[int, int] | None:
    """From the last such heading on a line of its own, to an appendix, a chapter or the end."""
    headings = list(_HEADING.finditer(text))
    if not headings:
        return None
    following = _AFTER.search(text, headings[-1].end())
    return headings[-1].start(), following.start() if following else len(text)


MAY_HOLD_LIST = r"[\r\n]|\\begin"


def find_bibliographies(text: str) -> list[tuple[int, int]]:
    return [span] if (span := find_bibliography(text)) else []
