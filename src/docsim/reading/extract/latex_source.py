"""What TeX does to a source before it sets anything: comments and dead branches go, and macros are expanded."""

import re
from typing import NamedTuple

_VERBATIM = (
    r"\\begin\{(?P<block>[vV]erbatim\*?|lstlisting|minted)\}(?:\[[^\]\n]*\])?(?P<lines>(?s:.*?))(?:\\end\{(?P=block)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^\sa-zA-Z{\[])(?P<words>.*?)(?P=mark)"
    r"|\\(?:url|path|nolinkurl)\{(?P<address>[^{}\n]*)\}"
)
_DROPPED = (
    r"%.*(?:\n[ \t]*+(?!\n))?|\\href\{[^{}\n]*\}"
    r"|\\begin\{(?P<unseen>comment|filecontents\*?|tikzpicture|picture|CCSXML)\}(?s:.*?)(?:\\end\{(?P=unseen)\}|\Z)"
)
_ESCAPES = {ord(special): f"\\{special}" for special in "%$&#_{}"}
_ESCAPES |= {ord("\\"): r"\textbackslash{}", ord("~"): r"\textasciitilde{}"}
_COMMAND = re.compile(r"\\([a-zA-Z@]+|.)", re.DOTALL)
_DEFINITION = re.compile(
    r"\\(?:(?:(?:re)?new|provide)command|DeclareRobustCommand)\*?\s*\{?\s*\\(?P<name>[a-zA-Z@]+|.)\s*\}?\s*"
    r"(?:\[(?P<count>\d)\]\s*)?(?:\[(?P<default>[^\]]*)\])?"
    r"|\\[gex]?def\s*\\(?P<plain>[a-zA-Z@]+|.)(?P<parameters>[^{}\n]*)"
    r"|\\(?:re)?newenvironment\*?\s*\{(?P<environment>[^{}]*)\}(?:\s*\[[^\]]*\])*"
    r"|\\.",
    re.DOTALL,
)
# A file may restyle these, but they mean what they did.
_STRUCTURE = re.compile(r"begin|end|(?:sub)*section|chapter|paragraph|(?:bib)?item|caption|footnote|title|cite.*|\W")
_NO_CONDITIONALS = ("iff", "ifthenelse")
_MOST_NESTED = 12
_MOST_GROWTH = 1 << 20  # Characters that macros may add, beyond the size of the source.


class _Macro(NamedTuple):
    body: str
    arguments: int
    default: str | None  # Of the first argument, which is then optional.


def expanded(source: str) -> str:
    source = re.sub(rf"{_VERBATIM}|{_DROPPED}|(?P<escape>\\[\\%])", _literal, re.sub(r"\r\n?", "\n", source))
    source, macros = _take_definitions(source)
    return _without_dead_branches(_Expander(macros, len(source) + _MOST_GROWTH).expand(source, ()))


def argument(source: str, at: int) -> tuple[str, int]:
    """The group or the one token that comes next, and where it ends."""
    depth, start = 0, None
    for token in re.compile(r"\\[a-zA-Z@]+|\\.|\S", re.DOTALL).finditer(source, at):
        start = token.end() if start is None else start
        depth += (token[0] == "{") - (token[0] == "}")
        if depth < 0:
            break
        if depth == 0:
            return source[start : token.start()] if token[0] == "}" else token[0], token.end()
    if depth > 0:
        raise EOFError("a brace is not closed")
    return "", at


def _literal(match: re.Match[str]) -> str:
    text = match["lines"] or match["words"] or match["address"]
    return "{" + text.translate(_ESCAPES) + "}" if text else match["escape"] or ""


def _take_definitions(source: str) -> tuple[str, dict[str, _Macro]]:
    kept, macros, at = [], {}, 0
    while match := _DEFINITION.search(source, at):
        name = match["name"] or match["plain"]
        if not name and not match["environment"]:
            kept.append(source[at : match.end()])
            at = match.end()
            continue
        kept.append(source[at : match.start()])
        body, at = argument(source, match.end())
        if not name:
            _, at = argument(source, at)
        elif not _STRUCTURE.fullmatch(name) and "@" not in body:  # With an @, it is a package's machinery.
            macros[name] = _Macro(body, int(match["count"] or (match["parameters"] or "").count("#")), match["default"])
    return "".join(kept) + source[at:], macros


class _Expander:
    def __init__(self, macros: dict[str, _Macro], room: int) -> None:
        self._macros, self._room = macros, room

    def expand(self, source: str, within: tuple[str, ...]) -> str:
        """A macro is not expanded within itself."""
        pieces, at = [], 0
        while match := _COMMAND.search(source, at):
            name = match[1]
            if name not in self._macros or name in within or len(within) > _MOST_NESTED:
                pieces.append(source[at : match.end()])
                at = match.end()
                continue
            pieces.append(source[at : match.start()])
            body, at = self._call(self._macros[name], source, match.end(), within)
            self._room -= len(body) + 1
            if self._room < 0:
                raise ValueError("its macros expand without bound")
            # The empty group keeps a command before this one from running into its first word.
            pieces.append("{}" + self.expand(body, (*within, name)))
        return "".join(pieces) + source[at:]

    def _call(self, macro: _Macro, source: str, at: int, within: tuple[str, ...]) -> tuple[str, int]:
        values = []
        if macro.default is not None:
            given = re.compile(r"\s*\[([^\]]*)\]").match(source, at)
            values.append(given[1] if given else macro.default)
            at = given.end() if given else at
        while len(values) < macro.arguments:
            value, at = argument(source, at)
            values.append(self.expand(value, (*within, "")))
        numbered = {f"#{number}": value for number, value in enumerate(values, 1)}
        return re.sub(r"#\d", lambda match: numbered.get(match[0], ""), macro.body), at


def _without_dead_branches(source: str) -> str:
    """`\\iffalse` is how authors comment out a passage."""
    kept, at, depth = [], 0, 0
    for match in _COMMAND.finditer(source):
        name = match[1]
        if not depth:
            if name == "iffalse" and not re.search(
                r"\\let\s*\\\w+[\s=]*$", source[max(0, match.start() - 60) : match.start()]
            ):
                kept.append(source[at : match.start()])
                at, depth = match.start(), 1
        elif name.startswith("if") and name not in _NO_CONDITIONALS:
            depth += 1
        elif name == "fi" or (name == "else" and depth == 1):
            depth -= 1
            at = at if depth else match.end()
    return "".join(kept) + source[at:]
