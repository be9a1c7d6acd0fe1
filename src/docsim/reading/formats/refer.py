"""EndNote's tagged export (.enw), which descends from the `refer` format."""

import re
from functools import partial
from typing import Any

from docsim.reading.format import Format, opens_with
from docsim.reading.formats.tagged import Syntax, Tags, read_tagged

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


REFER = Format("refer", ".enw", partial(read_tagged, _SYNTAX, _adapt), recognise=opens_with(r"%0 .*\n%\S "))
