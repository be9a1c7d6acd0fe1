"""EndNote's tagged export (.enw), which descends from the `refer` format."""

import re
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, tagged_format

_SYNTAX = Syntax(re.compile(r"(%\S)(?:\s(.*)|$)"), "%0", None)
_SINGLE = {"title": "%T", "year": "%D", "doi": "%R", "volume": "%V", "issue": "%N", "pages": "%P", "language": "%G"}


def _adapt(tags: Tags) -> dict[str, Any]:
    return {
        **{field: tags.first(tag) for field, tag in _SINGLE.items()},
        "abstract": "\n".join(tags.all("%X")),
        "keywords": tags.items("%K"),
        "authors": tags.items("%A"),
        "journal": tags.first("%J", "%B"),
        "type": tags.first("%0"),
    }


REFER = tagged_format("refer", ".enw", _SYNTAX, _adapt, r"%0 .*\n%\S ")
