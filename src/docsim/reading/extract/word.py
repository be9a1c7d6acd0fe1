"""Word files, transitional and strict, as they are shown with every tracked change accepted."""

import posixpath
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from docsim.reading.extract.prose import Prose
from docsim.reading.extract.quote_styles import QuoteStyles
from docsim.reading.extract.text import one_document
from docsim.reading.format import Rows, Source, Stream
from docsim.reading.packages import open_package, package_format, xml_part

_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
_UNSEEN = frozenset(["del", "moveFrom", "pPr", "rPr", "rt"])  # `rt` is the reading above a word.
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes"}


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    with open_package(stream, source) as file, zipfile.ZipFile(file) as package:
        main = _related(package, "").get("officeDocument", "word/document.xml")
        document, parts = xml_part(package, main), _related(package, main)
        if not document.tag.endswith("}document"):
            return source.bad(None, "this Office file is not a Word document")
        notes = {kind: xml_part(package, parts[kind]) for kind in _NOTES.values() if kind in parts}
        styles = xml_part(package, parts["styles"]) if parts.get("styles") in package.namelist() else None
        text = _Walk(document, notes, QuoteStyles.of_word(styles)).text(document)
        if document.find(".//{*}altChunk") is not None:
            source.warn(
                f"{source.name} embeds another document, which was left out. Save it from Word to take that in."
            )
    if not source.skipped:
        yield from one_document(source, text)
    return None


def _related(package: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The parts that one refers to, by the last word of their type, which strict files have in common with others."""
    folder, name = posixpath.split(part)
    if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in package.namelist():
        return {}
    return {
        posixpath.basename(link.get("Type")): posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/")
        for link in xml_part(package, listing).iterfind("{*}Relationship[@Target]")
    }


class _Walk:
    def __init__(self, document: Any, notes: dict[str, Any], styles: QuoteStyles) -> None:
        self._styles = styles
        self._word = document.tag.removesuffix("document")  # The namespace, which is another in a strict file.
        self._notes = {(kind, note.get(f"{self._word}id")): note for kind, part in notes.items() for note in part}
        self._in_code: list[bool] = []  # For each open field, whether its result is yet to come.

    def text(self, elements: Iterable[Any]) -> str:
        outer, self._in_code, prose = self._in_code, [], Prose()
        self._gather(elements, prose)
        self._in_code = outer
        return prose.finish()

    def _gather(self, elements: Iterable[Any], prose: Prose) -> None:
        for element in elements:
            name = element.tag.removeprefix(self._word)
            if name == "t" or name in _CHARACTERS:
                if not any(self._in_code):
                    prose.add(_CHARACTERS.get(name, element.text))
            elif name == "fldChar":
                self._pass_field_mark(element.get(f"{self._word}fldCharType"))
            elif name in _NOTES:
                prose.add_aside(self.text(self._notes.pop((_NOTES[name], element.get(f"{self._word}id")), ())))
            elif name == "txbxContent":
                prose.add_aside(self.text(element))
            elif name.endswith("}AlternateContent"):  # One thing, for newer and for older programs.
                with_text = (choice for choice in element if choice.find(f".//{self._word}t") is not None)
                self._gather(next(with_text, ()), prose)
            elif name not in _UNSEEN and not (name == "r" and self._is_hidden(element)):
                self._gather(element, prose)
                if name == "p" and not self._runs_on(element):
                    prose.end_paragraph(self._styles.in_word(element))

    def _pass_field_mark(self, kind: str) -> None:
        if kind == "begin":
            self._in_code.append(True)
        else:
            self._in_code[-1:] = [False] if kind == "separate" else []

    def _is_hidden(self, run: Any) -> bool:
        mark = run.find(f"{self._word}rPr/{self._word}vanish")
        return mark is not None and mark.get(f"{self._word}val") not in ("0", "false", "off")

    def _runs_on(self, paragraph: Any) -> bool:
        """Whether the mark that ends it was deleted or moved away."""
        changes = paragraph.iterfind(f"{self._word}pPr/{self._word}rPr/*")
        return any(change.tag.removeprefix(self._word) in ("del", "moveFrom") for change in changes)


DOCX = package_format("docx", ".docx", _read, b"word/", is_document=True)
