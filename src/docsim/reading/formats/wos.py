"""The plain text export of Web of Science. Its tags are those of the dialect `web_of_science`."""

import re
from functools import partial
from typing import Any

from docsim.reading.format import Format, opens_with
from docsim.reading.formats.tagged import Syntax, Tags, read_tagged

_SYNTAX = Syntax(re.compile(r"([A-Z][A-Z0-9])(?: (.*)|$)"), "PT", "ER", frozenset(["FN", "VR", "EF"]))


def _adapt(tags: Tags) -> dict[str, Any]:
    return {"TI": None, **{tag: tags.items(tag) if tag in ("AU", "AF") else tags.first(tag) for tag in tags.values}}


WOS = Format(
    "wos", ".ciw", partial(read_tagged, _SYNTAX, _adapt), recognise=opens_with(r"FN .*\nVR |PT [A-Z]\n[A-Z][A-Z0-9] ")
)
