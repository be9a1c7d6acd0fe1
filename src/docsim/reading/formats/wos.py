"""The plain text export of Web of Science. Its tags are those of the dialect `web_of_science`."""

import re
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, tagged_format

_SYNTAX = Syntax(re.compile(r"([A-Z][A-Z0-9])(?: (.*)|$)"), "PT", "ER", frozenset(["FN", "VR", "EF"]))


def _adapt(tags: Tags) -> dict[str, Any]:
    values = {tag: tags.items(tag) if tag in ("AU", "AF") else tags.first(tag) for tag in tags.values}
    return {"TI": None, **values, "group_authors": tags.items("CA", "GP")}


WOS = tagged_format("wos", ".ciw", _SYNTAX, _adapt, r"FN .*\nVR |PT [A-Z]\n[A-Z][A-Z0-9] ")
