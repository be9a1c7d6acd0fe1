"""Which reader a file needs, judged by its content first and its name second."""

import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

import orjson

from docsim.errors import InputError
from docsim.reading.encoding import head_text
from docsim.reading.formats.delimited import find_layout
from docsim.reading.formats.json_document import CONTAINERS, has_record_key
from docsim.reading.rows import Rows, Source
from docsim.reading.streams import COMPRESSED_SUFFIXES, Stream

Reader = Callable[[Stream, Source], Iterator[Rows]]

DOCUMENTS = ("text", "html", "pdf", "docx")
ARCHIVES = ("tar", "zip")
_BY_SUFFIX = {
    f".{suffix}": name
    for name, suffixes in {
        "jsonl": "jsonl ndjson json",
        "delimited": "csv tsv tab",
        "parquet": "parquet pq",
        "avro": "avro",
        "ris": "ris",
        "medline": "nbib medline",
        "wos": "ciw",
        "refer": "enw",
        "bibtex": "bib bibtex",
        "endnote": "xml",
        "xlsx": "xlsx xlsm",
        "text": "txt text md markdown rst tex",
        "html": "html htm xhtml",
        "pdf": "pdf",
        "docx": "docx",
        "tar": "tar tgz",
        "zip": "zip",
    }.items()
    for suffix in suffixes.split()
}
_SIGNATURES = {b"PAR1": "parquet", b"Obj\x01": "avro", b"%PDF-": "pdf"}
_BINARY = ("parquet", "avro", "xlsx", "pdf", "docx", *ARCHIVES)
# A tagged format may have some lines of its exporter's above the first record.
_OPENINGS = {
    "ris": r"(?:.*\n){0,30}?[ \t]*TY[ \t]+- ?.*\n\s*[A-Z][A-Z0-9][ \t]+-",
    "medline": r"(?:.*\n){0,5}?PMID- *\d+\s*\n[A-Z ]{4}-",
    "wos": r"FN .*\nVR |PT [A-Z]\n[A-Z][A-Z0-9] ",
    "refer": r"%0 .*\n%\S ",
    "endnote": r"(?:<[?!][^>]*>\s*|\]>\s*)*<xml\b[^>]*>\s*<records",
    "html": r"(?i:(?:<[?!][^>]*>\s*)*?<(?:!doctype html|html\b))",
    "bibtex": r"(?:(?:%.*\n|\s)*+[^@%\s].*\n){0,3}?(?:%.*\n|\s)*+@\w+\s*[{(]\s*[^\s,={}]*\s*[,=]",
}
_PAGE_KEYS = "|".join((*CONTAINERS, "meta", "header", "status", "total", "count"))
_PAGE = re.compile(rf'\{{\s*"(?:{_PAGE_KEYS})"\s*:')
_CONTAINER = re.compile(rf'"(?:{"|".join(CONTAINERS)})"\s*:\s*[\[{{]')


def suffix_of(name: str) -> str:
    """A file name's extension in lower case, not counting that of a compression."""
    path = Path(name.lower())
    return path.with_suffix("").suffix if path.suffix in COMPRESSED_SUFFIXES else path.suffix


def is_readable(path: Path) -> bool:
    """Whether a file in a folder or an archive is taken as input. The parts of a dump need no extension."""
    suffix = suffix_of(path.name)
    is_part = not suffix and (path.name.startswith("part") or path.suffix in COMPRESSED_SUFFIXES)
    return (suffix in _BY_SUFFIX or is_part) and path.name != "manifest.json"


def reader_for(name: str) -> Reader:
    """The format NAME is read by `read_NAME`, in a module that is loaded only when such a file turns up."""
    return getattr(
        import_module("docsim.reading." + ("extract.text" if name in DOCUMENTS else f"formats.{name}")), f"read_{name}"
    )


def recognise(stream: Stream, source: Source, default: str) -> str:
    """The file's format. `default` is for text whose content and name tell nothing."""
    by_name = _BY_SUFFIX.get(suffix_of(source.name), default)
    if binary := _binary_format(stream.head, by_name, source.name):
        return binary
    if not stream.head and source.name.lower().endswith(COMPRESSED_SUFFIXES) and stream.is_file:
        raise InputError(f"{source.name}: the file is empty, which no compressed file is. It may be cut off.")
    head = re.sub(r"\r\n?", "\n", head_text(stream, source.settings.encoding)).lstrip()
    if not head or (by_name in _BINARY and len(stream.head) < 4):
        return by_name if by_name in (*_BINARY, "text") else "jsonl"
    if len(re.findall("[\x00-\x08]", head[:1000])) > 2 and by_name != "jsonl":
        raise InputError(f"{source.name}: this is a binary file of no format that docsim reads, or it is damaged.")
    if re.match(r'\{\s*["}]|\[\s*(?:\{\s*["}]|\]\s*$)', head) or (by_name == "jsonl" and head[0] in "[{"):
        return _json_format(head, suffix_of(source.name))
    for name, opening in _OPENINGS.items():
        if re.match(opening, head):
            return name
    return _weak_format(head, by_name, source)


def _binary_format(head: bytes, by_name: str, name: str) -> str | None:
    if head.startswith(b"PK\x03\x04"):
        if by_name in ("xlsx", "docx", "zip") and b"[Content_Types].xml" not in head:
            return by_name
        return "docx" if b"word/" in head else "xlsx" if b"xl/" in head or by_name == "xlsx" else "zip"
    if head[257:262] == b"ustar":
        return "tar"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name}: this is an old or a locked Office file. Save it as .xlsx or .docx, unlocked.")
    return next((name for signature, name in _SIGNATURES.items() if head.startswith(signature)), None)


def _json_format(head: str, suffix: str) -> str:
    first_line = head.partition("\n")[0].rstrip()
    if head[0] == "[" or (_PAGE.match(head) and _CONTAINER.search(first_line) and not _is_record(first_line)):
        return "json_document"
    is_unfinished = first_line.endswith(("{", "[", ",")) and "\n" in head
    return "json_document" if is_unfinished and (first_line == "{" or suffix not in (".jsonl", ".ndjson")) else "jsonl"


def _is_record(line: str) -> bool:
    try:
        return has_record_key(orjson.loads(line))
    except orjson.JSONDecodeError:
        return False


def _weak_format(head: str, by_name: str, source: Source) -> str:
    """For text with no mark of its own: a table if it has a header, and otherwise what its name says."""
    if by_name == "delimited":
        return by_name
    if by_name == "jsonl" and re.search(r"^\s*\{", head, re.MULTILINE):
        return by_name
    header = find_layout(head, source)[1]
    # In prose, a line such as "title, abstract, keywords" is no header.
    if header.strength[0] >= (4 if by_name in DOCUMENTS and header.row else 2) and "\n" in head.rstrip():
        return "delimited"
    if by_name in ("text", "html", "jsonl"):
        return by_name
    if (by_name == "bibtex" and "@" in head) or (by_name == "ris" and "TY  -" in head):
        return by_name
    kind = "EndNote's XML" if by_name == "endnote" else f"a {suffix_of(source.name)} file"
    raise InputError(f"{source.name}: the content is not that of {kind}, nor of another format that docsim reads.")
