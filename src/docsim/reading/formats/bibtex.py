"""BibTeX and BibLaTeX."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import IO, Any

from docsim.reading.encoding import whole_text
from docsim.reading.format import Format, Source, Stream, Verbatim, WholeRecord, batched, opens_with
from docsim.reading.formats.reference_text import item_type, one_line
from docsim.reading.limits import MAX_PACKAGE_BYTES
from docsim.reading.packages import silence

_FIELDS = {
    "title": ["title"],
    "abstract": ["abstract"],
    "year": ["year", "date"],
    "journal": ["journal", "journaltitle", "booktitle"],
    "volume": ["volume"],
    "issue": ["number", "issue"],
    "pages": ["pages", "art_number", "article-number", "articleno"],
    "language": ["language", "langid"],
}
_BRACES = {r"\textbraceleft": "{", r"\textbraceright": "}"}  # Which pylatexenc does not know.
_LATEX = {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}", "~": r"\textasciitilde{}"}
_ESCAPES = str.maketrans(_LATEX | {special: "\\" + special for special in "&%$#_"})
_CITATION_KEY = re.compile(r"(@\w+\s*[{(]\s*)([^\s,]*)")
_NEXT_FIELD = re.compile(r'[}"]\s*[\w-]+\s*=')
_PIECE = re.compile(r'\\.|[{}"#]', re.DOTALL)
# A command with its simple arguments. Exports mix LaTeX with bare `%`, `&` and `$`, so only commands are decoded.
_COMMAND = re.compile(
    r"""\\(?:[`'^"~=.]|[bcdHkruvt](?![A-Za-z])) ?(?:\{\\?[A-Za-z]? ?\}|\\[ij]\b ?|[A-Za-z])|\\[A-Za-z]+ ?|\\.|[{}]""",
    re.DOTALL,
)
_MATH = re.compile(r"(?<!\\)\$([^$\s](?:[^$]{0,200}[^$\s\\])?)\$")


def _entries(stream: Stream, source: Source) -> Iterator[tuple[int, Verbatim | None]]:
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.model import Entry, ParsingFailedBlock

    silence("bibtexparser", "pylatexenc")
    text, source.unit = whole_text(stream, source, MAX_PACKAGE_BYTES), "line"
    library = parse_string(text.replace("\r\n", "\n").replace("\r", "\n"), parse_stack=[])
    macros: dict[str, str] = {}
    for string in library.strings:
        macros[string.key.lower()] = _value(string.value, macros)
    preamble = "".join(f"{block.raw}\n" for block in [*library.preambles, *library.strings])
    for block in library.blocks:
        line = (block.start_line or 0) + 1
        entry: Any = block
        while isinstance(entry, ParsingFailedBlock):  # A repeated key or field fails a block that is still whole.
            entry = entry.ignore_error_block
        if entry is None or (isinstance(entry, Entry) and any(_runs_on(field.value) for field in entry.fields)):
            source.bad(line, "this entry is not valid BibTeX: a brace, a comma or its end is missing")
            yield line, None
        elif isinstance(entry, Entry):
            record = Verbatim(_adapt(entry, macros))
            record.text, record.preamble = f"{block.raw}\n", preamble
            yield line, record


def _adapt(entry: Any, macros: dict[str, str]) -> dict[str, Any]:
    from bibtexparser.middlewares.names import split_multiple_persons_names

    values = {field.key.lower(): _value(field.value, macros) for field in reversed(entry.fields)}
    record: dict[str, Any] = {
        field: next((_plain(values[name]) for name in names if values.get(name)), None)
        for field, names in _FIELDS.items()
    }
    keywords = [_plain(values.get(name, "")) for name in ("author_keywords", "keywords", "keyword", "keywords-plus")]
    record["keywords"] = [word for words in keywords for word in words.split(";" if ";" in words else ",")]
    record["authors"] = [
        _plain(name)
        for name in split_multiple_persons_names(" ".join(values.get("author", "").split()))
        if name != "others"
    ]
    return {**record, "key": entry.key, "doi": re.sub(r"[\\{}]", "", values.get("doi", "")), "type": entry.entry_type}


def _value(written: str, macros: dict[str, str]) -> str:
    """A value without its delimiters, with macros filled in and parts joined."""
    parts, start, depth, is_quoted = [], 0, 0, False
    for piece in _PIECE.finditer(written) if "#" in written else ():
        depth += (piece[0] == "{") - (piece[0] == "}")
        is_quoted ^= piece[0] == '"' and not depth
        if piece[0] == "#" and not depth and not is_quoted:
            parts.append(written[start : piece.start()].strip())
            start = piece.end()
    parts.append(written[start:].strip())
    return "".join(part[1:-1] if part[:1] in ("{", '"') else macros.get(part.lower(), part) for part in parts)


def _runs_on(written: str) -> bool:
    """Whether a value has swallowed the next field, for want of a comma."""
    depth, is_quoted = 0, False
    for piece in _PIECE.finditer(written) if _NEXT_FIELD.search(written) else ():
        depth += (piece[0] == "{") - (piece[0] == "}")
        is_quoted ^= piece[0] == '"' and not depth
        if not depth and not is_quoted and _NEXT_FIELD.match(written, piece.start()):
            return True
    return False


def _plain(latex: str) -> str:
    text = _MATH.sub(
        lambda math: re.sub(r"(?<!\\)[_^]", "", math[1]) if re.search(r"[\\^_<>=]|^.$", math[1]) else math[0], latex
    )
    text = _COMMAND.sub(lambda command: _decode(command[0]), re.sub(r"(?<![\\/\s])~(?=[A-Za-z])", " ", text))
    return unicodedata.normalize("NFC", " ".join(text.split()))


@lru_cache(maxsize=4096)
def _decode(command: str) -> str:
    """What one command stands for. One that only styles its argument stands for nothing."""
    from pylatexenc.latex2text import LatexNodes2Text

    if command in ("{", "}"):
        return ""
    if command.rstrip() in _BRACES:
        return _BRACES[command.rstrip()]
    try:
        text = LatexNodes2Text().latex_to_text(command.rstrip() if len(command) > 2 else command)
    except Exception:  # pylatexenc fails in several ways on a command without its arguments.
        return ""
    return "" if "%s" in text else text


def _write(file: IO[bytes], records: Iterable[WholeRecord]) -> None:
    """A citation key that is taken gets a number, since BibTeX would drop the later entry."""
    taken: set[str] = set()
    preamble = ""

    def free_key(opening: re.Match[str]) -> str:
        key, number = opening[2], 1
        while key.lower() in taken:
            number += 1
            key = f"{opening[2]}-{number}"
        taken.add(key.lower())
        return opening[1] + key

    for record in records:
        own = record.verbatim(BIBTEX.name)
        entry = _CITATION_KEY.sub(free_key, own.text if own else _entry(record.fields), count=1)
        if own and own.preamble != preamble:
            entry = (preamble := own.preamble) + entry
        file.write(f"{entry}\n".encode(errors="surrogateescape"))


def _entry(record: Mapping[str, Any]) -> str:
    _, kind, container = item_type(record)
    fields = {
        "title": record["title"],
        "year": record["year"],
        container: record["journal"],
        "volume": record["volume"],
        "number": record["issue"],
        "pages": record["pages"],
        "language": record["language"],
        "abstract": record["abstract"] or record["text"],
        "note": record["abstract"] and record["text"],
        "keywords": "".join(f"{keyword}; " for keyword in record["keywords"] or ()),
    }
    values = {name: _latex(value) for name, value in fields.items() if value}
    names = [f"{{{name}}}" if " and " in name else name for name in map(_latex, record["authors"] or ())]
    values |= {"author": " and ".join(names), "doi": re.sub(r"[{}\\]", "", record["doi"] or "")}
    key = re.sub(r"[^A-Za-z0-9:./-]", "_", record["id"])
    return (
        f"@{kind}{{{key},\n" + "".join(f"  {name} = {{{value}}},\n" for name, value in values.items() if value) + "}\n"
    )


def _latex(value: object) -> str:
    return one_line(value).translate(_ESCAPES)


_OPENING = r"(?:(?:%.*\n|\s)*+[^@%\s].*\n){0,3}?(?:%.*\n|\s)*+@\w+\s*[{(]\s*[^\s,={}]*\s*[,=]"
BIBTEX = Format(
    "bibtex", ".bib .bibtex", batched(_entries), recognise=opens_with(_OPENING), if_named="@", write_records=_write
)
