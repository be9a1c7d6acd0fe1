"""A text file that repeats the labels of references, in a layout that no reader knows. It is read with a warning."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from docsim.reading.extract.text import PLAIN
from docsim.reading.format import Head, Rows, Source, Stream
from docsim.reading.references.quoting import MARKUP_SUFFIXES

_LABEL = re.compile(
    r"""\n[ \t]*+(?:\d+[.)]\ )?(?:
      ((?i:(?:article\ |document\ )?title|author(?:s|\(s\)|\ names)?|abstract|source|journal|(?:publication\ )?year
        |doi|pmid|keywords|document\ type|accession\ number|issn))[ \t]*+(?:[:-]|(?=\n)|(?<=\t)|(?<=\ \ ))
      | (TI|T1|AU|A1|AB|SO|PY|YR|%[TAXD])[ \t:-]
      | ((?i:record|result|document))\W{1,3}\d+(?:\ of\ \d+)?\W*?(?=\n) )""",
    re.VERBOSE,
)
_QUOTED_ENTRIES = 5


def _repeats_labels(head: Head) -> bool:
    """Three labels twice each, or two labels three times; or more BibTeX entries than a document quotes."""
    if head.named is not PLAIN or head.suffix in MARKUP_SUFFIXES:
        return False
    if "@" in head.text and len(re.findall(r"\n@\w+\{", head.text)) > _QUOTED_ENTRIES:
        return True
    counts = Counter("".join(label).lower() for label in _LABEL.findall(f"\n{head.text}")).values()
    return sum(count > 1 for count in counts) > 2 or sum(count > 2 for count in counts) > 1


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    source.warn(
        f"{source.name} is read as one document, but seems to hold many records in a layout that docsim does not "
        "know. If so, export them as RIS or CSV."
    )
    assert PLAIN.read
    return PLAIN.read(stream, source)


UNKNOWN_EXPORT = replace(PLAIN, extensions="", read=_read, recognise=_repeats_labels)
