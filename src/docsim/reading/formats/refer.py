"""EndNote's tagged export (.enw), which descends from the `refer` format."""

import re
from collections.abc import Iterator
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, read_tagged
from docsim.reading.rows import Rows, Source
from docsim.reading.streams import Stream

_SYNTAX = Syntax(re.compile(r"(%\S)(?:\s(.*)|$)"), "%0", None)
_SINGLE = {"title": "%T", "year": "%D", "doi": "%R", "volume": "%V", "issue": "%N", "pages": "%P", "language": "%G"}


def read_refer(stream: Stream, source: Source) -> Iterator[Rows]:
    return read_tagged(stream, source, _SYNTAX, _adapt)


def _adapt(tags: Tags) -> dict[str, Any]:
    return {
        **{field: tags.first(tag) for field, tag in _SINGLE.items()},
        "abstract": "\n".join(tags.all("%X")),
        "keywords": tags.items("%K"),
        "authors": tags.items("%A"),
        "journal": tags.first("%J", "%B"),
        "type": tags.first("%0"),
    }
