"""A title or an abstract as its publisher would print it, from the HTML, JATS or LaTeX that a database left in it.

The only elements that come out are our own <i>, <sub> and <sup>, without attributes. All else is escaped text.
"""

import logging
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from markupsafe import Markup, escape
from rapidfuzz.distance import Indel

from docsim.text.markup import plain_text

# While the rest is stripped and escaped, these stand for what stays. Unicode never gives them a meaning.
_MARKS = {"i": "\ufdd0\ufdd1", "sub": "\ufdd2\ufdd3", "sup": "\ufdd4\ufdd5"}
_LESS_THAN = "\ufdd6"
_MARK = re.compile("([\ufdd0-\ufdd5])")
_STYLES = {"i": "i", "em": "i", "italic": "i", "sub": "sub", "inf": "sub", "sup": "sup", "_": "sub", "^": "sup"}

_ESCAPED_BRACKET = re.compile(r"&(?:amp;)*+(?:(lt|#0*60|#x0*3c)|gt|#0*62|#x0*3e);", re.IGNORECASE)
_STYLE_TAG = re.compile(r"<(/?)(?:\w+:)?(i|em|italic|sub|inf|sup)(?:\s+[\w:-]+=[^<>]*+)?>", re.IGNORECASE)
_BARE_TAG = re.compile(r"<(/?)(\w+)>")
_MAY_STAY_OPEN = frozenset("br BR hr p i em italic sub inf sup".split())
_MATHML = re.compile(r"<(?:mml:)?annotation\b[^<>]*+>[^<]*+|</?(?:mml:\w+|m(?:[ion]|row|su[bp]|text))\b[^<>]*+>")

_ARGUMENT = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
# A dollar sign is also money and a letter of names, so a formula has some sign of TeX, or is one word standing alone.
_FORMULA = re.compile(
    r"(?<!\\)\$\$?(?=[^$]*[\\^_=])([^$]{1,300})(?<!\\)\$\$?(?!\d)|(?<![\\\w])\$([^$\s]{1,30}|\([^$]{1,30}\))\$(?!\d)"
    r"|\\\((.{1,300}?)\\\)"
)
_PRICE = re.compile(r"\d[\d.,]* [A-Za-z]{2}")
_NAMED = re.compile(r"\\([A-Za-z]+)")
_MATH_FONT = re.compile(r"operatorname|boldsymbol|bm|rm|bf|it|cal|Bbb|left|right|text(?:tt|sf)|[mh]box|math[a-z]+")
_SCRIPT = re.compile(rf"(?<!\\)([_^])\s*({_ARGUMENT}|\\[A-Za-z]+(?:{_ARGUMENT})?|[^\s\\{{}}])")
_BRACED_SCRIPT = re.compile(r"(?<!\\)([_^])\{([^{}]{1,30})\}")
_ACCENT = r"""\\(?:[`'^"~=.]|[bcdHkruv](?=\{))(?:\{\\?[A-Za-z]\}|\\i\b ?|[A-Za-z])"""
_COMMAND = re.compile(
    rf"\{{(?:{_ACCENT}|\\[A-Za-z]+)\}}|{_ACCENT}|\\[&%$#_]|\\[A-Za-z]+{_ARGUMENT}"
    r"|(?<![\w:\\])\\[A-Za-z]{2,}(?![\w\\])"  # Not a part of a Windows path.
)
_FONT = re.compile(
    rf"\\(?:text(?:[a-z]{{2}}|normal)?|emph|mbox)({_ARGUMENT})|\{{\\(?:it|em|bf|rm|sc|tt) ([^{{}}]*+)\}}"
)
_KEPT_CAPITALS = re.compile(r"(?<![$\\])\{([A-Z][A-Za-z0-9-]*+)\}")
_LONGEST_LATEX = 10_000  # Characters. A longer text is a whole document, whose formulas would take seconds.


def as_html(text: str | None) -> Markup:
    """Every element is closed, whatever the text left open."""
    html, opened = [], list[str]()
    for piece in _MARK.split(_marked(text or "")):
        name = next((name for name, marks in _MARKS.items() if piece and piece in marks), None)
        if name is None:
            html.append(str(escape(piece)))
        elif piece == _MARKS[name][0]:
            opened.append(name)
            html.append(f"<{name}>")
        elif name in opened:
            while (last := opened.pop()) != name:
                html.append(f"</{last}>")
            html.append(f"</{name}>")
    return Markup("".join(html) + "".join(f"</{name}>" for name in reversed(opened)))


def as_plain(text: str | None) -> str:
    """On one line, for where no element can stand."""
    return " ".join(_MARK.sub("", _marked(text or "")).split())


def by_character(text: str) -> list[str]:
    """What `as_plain` makes of each character, so that offsets into the text hold for what is shown."""
    text = text[:_LONGEST_LATEX]
    plain, shown = as_plain(text), [""] * len(text)
    for change in Indel.opcodes(text, plain):
        for step, character in enumerate(plain[change.dest_start : change.dest_end]):
            shown[min(change.src_start + step * (change.tag == "equal"), len(text) - 1)] += character
    return shown


def _marked(text: str) -> str:
    text = re.sub("[\ufdd0-\ufdd6]", "\ufffd", text)
    if "<" in text or "&" in text:
        text = _without_tags(text)
    if len(text) <= _LONGEST_LATEX and re.search(r"[\\${]", text):
        text = _without_latex(text)
    return text.strip()


def _without_tags(text: str) -> str:
    text = _ESCAPED_BRACKET.sub(lambda bracket: "<" if bracket[1] else ">", text)
    tags = {name for slash, name in _BARE_TAG.findall(text) if slash} | _MAY_STAY_OPEN
    # One that is never closed is spoken of, as in "Set<A>" or "the <table> element".
    text = _BARE_TAG.sub(lambda tag: tag[0] if tag[2] in tags else _LESS_THAN + tag[0][1:], text)
    text = _STYLE_TAG.sub(lambda tag: _MARKS[_STYLES[tag[2].lower()]][bool(tag[1])], _MATHML.sub("", text))
    return re.sub("  +", " ", plain_text(text)).replace(_LESS_THAN, "<")


def _without_latex(text: str) -> str:
    def formula(found: re.Match[str]) -> str:
        latex = found[1] or found[2] or found[3]
        if _PRICE.match(latex):
            return found[0]
        latex = re.sub(r"\\unicode\{x([0-9A-Ca-c]?[0-9A-Fa-f]{2,3})\}", lambda code: chr(int(code[1], 16)), latex)
        latex = re.sub(r"\\\\(?=[A-Za-z]{2})", r"\\", latex.strip())
        latex = _SCRIPT.sub(lambda script: _styled(script[1], script[2]), latex)
        return _decoded(_NAMED.sub(_spelled, latex)) or found[0]

    text = _FORMULA.sub(formula, text)
    text = _FONT.sub(lambda font: font[2] if font[1] is None else font[1][1:-1], text)
    text = _COMMAND.sub(lambda command: _decoded(command[0]) or command[0], text)
    text = _BRACED_SCRIPT.sub(lambda script: _styled(script[1], script[2]), text)
    return _KEPT_CAPITALS.sub(r"\1", text)


def _styled(style: str, text: str) -> str:
    return text.join(_MARKS[_STYLES[style]])


def _spelled(command: re.Match[str]) -> str:
    """An author's own command, such as one for the real numbers, is best guessed by its name."""
    if _decoder().latex_context.get_macro_spec(command[1]):
        return command[0]
    return "" if _MATH_FONT.fullmatch(command[1]) else f"{{{command[1]}}}"


@lru_cache(4096)
def _decoded(latex: str) -> str:
    """Empty if a command is not known, since leaving it out would change what is said."""
    if not all(map(_decoder().latex_context.get_macro_spec, _NAMED.findall(latex))):
        return ""
    try:
        text = _decoder().latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", latex))
    except Exception:  # pylatexenc fails in several ways on a command without its arguments.
        return ""
    return "" if "%s" in text else unicodedata.normalize("NFC", text)


@cache
def _decoder() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").addHandler(logging.NullHandler())  # Or it complains on stderr of what it reads.
    return LatexNodes2Text()
