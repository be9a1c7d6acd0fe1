"""A BibTeX value as plain text, and back."""

import re
import unicodedata
from functools import cache, lru_cache

_SPELLED = {
    "\\": r"\textbackslash",
    "{": r"\textbraceleft",
    "}": r"\textbraceright",
    "~": r"\textasciitilde",
    "^": r"\textasciicircum",
}
_ESCAPES = str.maketrans(
    {letter: f"{command}{{}}" for letter, command in _SPELLED.items()} | {letter: "\\" + letter for letter in "&%$#_"}
)
# Those that pylatexenc has no text for, or another one.
_KNOWN = {command: letter for letter, command in _SPELLED.items()} | {
    r"\textless": "<",
    r"\textgreater": ">",
    r"\textbar": "|",
    r"\textunderscore": "_",
    r"\textquotedbl": '"',
    r"\textquotesingle": "'",
    r"\slash": "/",
    r"\hyphen": "-",
    r"\lt": "<",
    r"\gt": ">",
    **{f"\\{logo}": logo for logo in ("TeX", "LaTeX", "BibTeX")},
}
# A command with its simple arguments. Exports mix LaTeX with bare `%`, `&` and `$`, so only commands are decoded.
_COMMAND = re.compile(
    r"""\\(?:[`'^"~=.]|[bcdHkruvt](?![A-Za-z])) ?(?:\{\\?[A-Za-z]? ?\}|\\[ij]\b ?|[A-Za-z])|\\[A-Za-z]+ ?|\\.|[{}]""",
    re.DOTALL,
)
_MATH = re.compile(r"(?<!\\)\$([^$\s](?:[^$]{0,200}[^$\s\\])?)\$")


def plain(latex: str) -> str:
    text = _MATH.sub(
        lambda math: re.sub(r"(?<!\\)[_^]", "", math[1]) if re.search(r"[\\^_<>=]|^.$", math[1]) else math[0], latex
    )
    text = _COMMAND.sub(lambda command: _decode(command[0]), re.sub(r"(?<![\\/\s])~(?=[A-Za-z])", " ", text))
    return unicodedata.normalize("NFC", " ".join(text.split()))


def escaped(text: str) -> str:
    return text.translate(_ESCAPES)


def with_capitals_kept(title: str) -> str:
    """Escaped, and with braces round each word that a style would otherwise put in lower case."""
    pieces = re.split(r"([^\W_]+)", title)
    for at, piece in enumerate(pieces):
        letters = piece[1:] if at == 1 and not pieces[0] else piece
        pieces[at] = f"{{{piece}}}" if letters != letters.lower() and at % 2 else escaped(piece)
    return "".join(pieces)


@lru_cache(maxsize=4096)
def _decode(command: str) -> str:
    """What one command stands for. One that only styles its argument stands for nothing."""
    from pylatexenc.latex2text import LatexNodes2Text

    if command in ("{", "}"):
        return ""
    name = command.rstrip() if len(command) > 2 else command
    if name in _KNOWN:
        return _KNOWN[name]
    try:
        text: str = LatexNodes2Text().latex_to_text(name)
    except Exception:  # pylatexenc fails in several ways on a command without its arguments.
        return ""
    return "" if "%s" in text else text or _symbols().get(name, "")


@cache
def _symbols() -> dict[str, str]:
    """pylatexenc can write many more text symbols than it reads."""
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    commands = get_builtin_uni2latex_dict().items()
    return {command: chr(code) for code, command in commands if re.fullmatch(r"\\text[A-Za-z]+", command)}
