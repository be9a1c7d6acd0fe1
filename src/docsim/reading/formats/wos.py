"""The plain text export of Web of Science. Its tags are those of the dialect `web_of_science`."""

import re
from collections.abc import Iterator
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, read_tagged
from docsim.reading.rows import Rows, Source
from docsim.reading.streams import Stream

_SYNTAX = Syntax(re.compile(r"([A-Z][A-Z0-9])(?: (.*)|$)"), "PT", "ER", frozenset(["FN", "VR", "EF"]))


def read_wos(stream: Stream, source: Source) -> Iterator[Rows]:
    return read_tagged(stream, source, _SYNTAX, _adapt)


def _adapt(tags: Tags) -> dict[str, Any]:
    return {"TI": None, **{tag: tags.items(tag) if tag in ("AU", "AF") else tags.first(tag) for tag in tags.values}}
