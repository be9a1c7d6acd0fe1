"""A manuscript's text while it is gathered."""


class Prose:
    """Paragraphs, a line each. A note or a text box follows the paragraph that it hangs on.

    There it breaks no sentence, and is not taken for a part of the bibliography, as it would be at the end.
    """

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._asides: list[str] = []

    def add(self, text: str | None) -> None:
        if text:
            self._pieces.append(text)

    def add_aside(self, text: str) -> None:
        if text:
            self._asides.append(text)

    def end_paragraph(self) -> None:
        self._pieces += ["\n", *(f"{aside}\n" for aside in self._asides)]
        self._asides.clear()

    def finish(self) -> str:
        self.end_paragraph()
        return "".join(self._pieces).strip()
