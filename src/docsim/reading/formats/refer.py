"""EndNote's tagged export (.enw), which descends from the `refer` format."""

import re
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, tagged_format
from docsim.reading.references.names import author_fields

_SYNTAX = Syntax(re.compile(r"(%\S)(?:\s(.*)|$)"), "%0", None)
_SINGLE = {"title": "%T", "year": "%D", "doi": "%R", "volume": "%V", "issue": "%N", "pages": "%P", "language": "%G"}


def _adapt(tags: Tags) -> dict[str, Any]:
    return {
        **{field: tags.first(tag) for field, tag in _SINGLE.items()},
        "abstract": "\n".join(tags.all("%X")),
        "keywords": tags.items("%K"),
        **author_fields(tags.items("%A")),
        "journal": tags.first("%J", "%B"),
        "type": "; ".join(tags.all("%0", "%9")),
        "pmid": tags.first("%M") if tags.find("(?i)(pubmed|medline|nlm)", "%~", "%W") else None,
        "issn": tags.items("%@"),
        "url": tags.items("%U"),
        "notes": tags.all("%Z", "%<", "%O"),
        "publisher": tags.first("%I"),
    }


REFER = tagged_format("refer", ".enw", _SYNTAX, _adapt, r"%0 .*\n%\S ")
