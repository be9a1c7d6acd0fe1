"""A manuscript's text while it is gathered."""

import re
from typing import Literal

from docsim.records import QUOTE_INDENT

Setting = Literal["plain", "indented", "quote"]  # Of a paragraph.
_FEWEST_WORDS = 20  # Of a paragraph that only its indentation shows to be a quotation.


class Prose:
    """Paragraphs, a line each. A note or a text box follows the paragraph that it hangs on.

    There it breaks no sentence, and is not taken for a part of the bibliography, as it would be at the end.
    """

    def __init__(self) -> None:
        self._paragraphs: list[tuple[str, Setting]] = []
        self._pieces: list[str] = []
        self._asides: list[str] = []

    def add(self, text: str | None) -> None:
        if text:
            self._pieces.append(text)

    def add_aside(self, text: str) -> None:
        if text:
            self._asides.append(text)

    def end_paragraph(self, setting: Setting = "plain") -> None:
        self._paragraphs.append(("".join(self._pieces), setting))
        self._paragraphs += [(aside, "plain") for aside in self._asides]
        self._pieces.clear()
        self._asides.clear()

    def finish(self) -> str:
        """Indentation marks a quotation only where it is the exception."""
        self.end_paragraph()
        is_rare = sum(len(text) * (-1 if setting == "indented" else 1) for text, setting in self._paragraphs) > 0

        def is_quote(text: str, setting: Setting) -> bool:
            return setting == "quote" or (setting == "indented" and is_rare and len(text.split()) >= _FEWEST_WORDS)

        return trimmed("\n".join(as_quote(text) if is_quote(text, how) else text for text, how in self._paragraphs))


def as_quote(text: str) -> str:
    return re.sub(r"(?m)^[^\S\n]*+(?=\S)", QUOTE_INDENT, text)


def trimmed(text: str) -> str:
    """Without white space at either end, but for the sign that it opens with a quotation."""
    rest = text.lstrip()
    return QUOTE_INDENT * text.endswith(QUOTE_INDENT, 0, len(text) - len(rest)) + rest.rstrip()
