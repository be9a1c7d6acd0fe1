"""Rich Text Format, as it reads with every tracked change accepted.

striprtf would not do: it leaves out notes and text boxes, and keeps deleted text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from docsim.errors import InputError
from docsim.reading.extract.prose import Prose
from docsim.reading.extract.text import one_document
from docsim.reading.format import Format, Rows, Source, Stream
from docsim.reading.limits import MAX_PACKAGE_BYTES
from docsim.reading.packages import reporting_damage

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|\\'(?P<hex>[0-9a-fA-F]{2})|\\(?P<literal>[\\{}])|\\(?P<symbol>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.DOTALL,
)
_MOST_GROUPS = 1000  # One within another.
_PARAGRAPH_ENDS = frozenset(["par", "sect", "page", "cell", "nestcell", "\n", "\r"])
_CHARACTERS = {"line": "\n", "column": "\n", "tab": "\t", "~": "\u00a0", "_": "-", "emdash": "—", "endash": "–"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•"}
_CHARACTERS |= {"emspace": " ", "enspace": " ", "qmspace": " ", "zwj": "\u200d", "zwnj": "\u200c"}
_ASIDES = frozenset(["footnote", "shptxt", "dptxbxtext"])
# A group that begins with `\*` is unseen too, unless it is one of these.
_SEEN = _ASIDES | {"shpinst", "do"}
# `shprslt` repeats a text box for older programs.
_UNSEEN = frozenset(
    """fonttbl colortbl stylesheet info pict objdata fldinst listtext pntext annotation xe tc sp shprslt nonesttables
    header headerl headerr headerf footer footerl footerr footerf ftnsep ftnsepc aftnsep aftnsepc""".split()
)
_CODE_PAGES = {"ansi": "cp1252", "mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
_CHARSETS = {77: "mac_roman", 128: "cp932", 129: "cp949", 130: "johab", 134: "gbk", 136: "cp950", 161: "cp1253"}
_CHARSETS |= {162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874"}
_CHARSETS |= {238: "cp1250", 254: "cp437", 255: "cp850"}


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    with reporting_damage(source), stream.as_file() as file:
        if file.seek(0, 2) > MAX_PACKAGE_BYTES:
            raise InputError(f"{source.name}: it is over the limit of {MAX_PACKAGE_BYTES >> 30} GB.")
        file.seek(0)
        text = _Parser(source.settings.encoding).parse(file.read())
    if not source.skipped:
        yield from one_document(source, text)


@dataclass
class _Group:
    """What holds up to the closing brace."""

    prose: Prose = field(default_factory=Prose)
    is_unseen: bool = False
    is_deleted: bool = False
    is_hidden: bool = False
    font: int | None = None
    stand_ins: int = 1  # How many characters follow a `\u`, for programs that do not know it.


class _Parser:
    def __init__(self, encoding: str | None) -> None:
        self._groups = [_Group()]
        self._chosen, self._code_page = encoding, "cp1252"
        self._fonts: dict[int | None, str] = {}  # Their encodings.
        self._default_font: int | None = None
        self._bytes = bytearray()  # Decoded together, since a character may take two.
        self._to_skip = 0
        self._is_starred = False

    def parse(self, content: bytes) -> str:
        at = content.find(b"{")
        while token := _TOKEN.search(content, at):
            at, kind = token.end(), token.lastgroup
            if kind in ("text", "literal", "hex"):
                data = bytes([int(token[kind], 16)]) if kind == "hex" else token[kind]
                if not self._groups[-1].is_unseen:
                    self._bytes += data[self._to_skip :]
                self._to_skip = max(0, self._to_skip - len(data))
                continue
            self._flush()
            if token["word"] == b"bin":
                at += max(0, int(token["number"] or 0))
            elif kind != "brace":
                self._obey((token["word"] or token["symbol"]).decode("latin-1"), int(token["number"] or 1))
            else:
                self._pass_brace(token[0])
                if len(self._groups) == 1:  # `\u` gives a character beyond the first 65,536 in two halves.
                    return self._groups[0].prose.finish().encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        raise EOFError("a group is not closed")

    def _pass_brace(self, brace: bytes) -> None:
        self._to_skip = 0
        if brace == b"{":
            self._groups.append(replace(self._groups[-1]))
            if len(self._groups) > _MOST_GROUPS:
                raise ValueError("its groups are nested too deeply")
        elif (closed := self._groups.pop()).prose is not self._groups[-1].prose:
            self._groups[-1].prose.add_aside(closed.prose.finish())

    def _flush(self) -> None:
        if self._bytes:
            font = self._groups[-1].font
            encoding = self._fonts.get(self._default_font if font is None else font) or self._chosen or self._code_page
            self._add(self._bytes.decode(encoding, "replace"))
            self._bytes.clear()

    def _add(self, text: str) -> None:
        if not (group := self._groups[-1]).is_unseen and not group.is_deleted and not group.is_hidden:
            group.prose.add(text)

    def _obey(self, word: str, number: int) -> None:
        group, was_starred, self._is_starred = self._groups[-1], self._is_starred, word == "*"
        if self._to_skip:
            self._to_skip -= 1
        elif word in _UNSEEN or (was_starred and word not in _SEEN):
            group.is_unseen = True
        elif word in _ASIDES:
            group.prose = Prose()
            group.is_unseen |= group.is_deleted
        elif word in _PARAGRAPH_ENDS:
            if not group.is_unseen and not group.is_deleted:
                group.prose.end_paragraph()
        elif word in _CHARACTERS:
            self._add(_CHARACTERS[word])
        elif word == "u":
            self._add(chr(number % 0x10000))
            self._to_skip = group.stand_ins
        else:
            self._set(group, word, number)

    def _set(self, group: _Group, word: str, number: int) -> None:
        match word:
            case "uc":
                group.stand_ins = max(0, number)
            case "deleted" | "mvf":
                group.is_deleted = number != 0
            case "v":
                group.is_hidden = number != 0
            case "plain":
                group.is_deleted, group.is_hidden, group.font = False, False, None
            case "f":
                group.font = number
            case "deff":
                self._default_font = number
            case "fcharset" if number in _CHARSETS:
                self._fonts[group.font] = _CHARSETS[number]
            case "ansicpg" if number:
                self._code_page = "mac_roman" if number == 10000 else f"cp{number}"
            case _ if word in _CODE_PAGES:
                self._code_page = _CODE_PAGES[word]


def _is_rtf(content: bytes) -> bool:
    return re.match(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf", content) is not None


RTF = Format("rtf", ".rtf", _read, recognise=lambda head: _is_rtf(head.content), signature=b"{\\rtf", is_document=True)
