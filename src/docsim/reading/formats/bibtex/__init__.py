"""BibTeX and BibLaTeX."""

import re

from docsim.reading.format import Format, Head, batched
from docsim.reading.formats.bibtex.reader import read_entries
from docsim.reading.formats.bibtex.syntax import BLOCK
from docsim.reading.formats.bibtex.writer import write_entries
from docsim.reading.references.quoting import is_bibliography, may_quote

_OPENING = r"(?:(?:%.*\n|\s)*+[^@%\s].*\n){0,3}?(?:%.*\n|\s)*+@\w+\s*[{(]\s*[^\s,={}]*\s*[,=]"


def _recognise(head: Head) -> bool:
    if "@" not in head.text:
        return False
    opens = bool(re.match(_OPENING, head.text))
    if not may_quote(head) or not (opens or head.named.is_document):
        return opens
    outside, entries = re.subn(BLOCK, "\n", head.text)
    return is_bibliography(head, entries, outside.split("\n"), opens=opens)


BIBTEX = Format(
    "bibtex", ".bib .bibtex", batched(read_entries), recognise=_recognise, if_named="@", write_records=write_entries
)
