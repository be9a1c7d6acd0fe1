"""The plain text export of Web of Science. Its tags are those of the dialect `web_of_science`."""

import re
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, tagged_format

_SYNTAX = Syntax(re.compile(r"([A-Z][A-Z0-9])(?: (.*)|$)"), "PT", "ER", frozenset(["FN", "VR", "EF"]))
_LISTS = ("AU", "AF", "CA", "GP")  # A line for each person or group.


def _adapt(tags: Tags) -> dict[str, Any]:
    return {"TI": None, **{tag: tags.items(tag) if tag in _LISTS else tags.first(tag) for tag in tags.values}}


WOS = tagged_format("wos", ".ciw", _SYNTAX, _adapt, r"FN .*\nVR |PT [A-Z]\n[A-Z][A-Z0-9] ")
