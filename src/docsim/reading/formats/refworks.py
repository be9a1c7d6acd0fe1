"""RefWorks' tagged format."""

import re
from typing import Any

from docsim.reading.formats.tagged import Syntax, Tags, tagged_format
from docsim.reading.references.names import author_fields

# Only a space parts a tag from its value, so a line that begins with other capitals is part of the value above.
_TAGS = """RT(?=.[A-Z]) SR ID A[1-6] T[1-3] JF JO YR FD VO IS SP OP K1 AB NO ED PB PP SN AV AD AN LA CL SF OT LK DO CN
    DB DS IP RD ST U[1-9] U1[0-5] UL SL LL CR WT WV WP OL PMID PMCID""".split()
_SYNTAX = Syntax(re.compile(rf"({'|'.join(_TAGS)})(?:[ \t](.*)|$)"), "RT", None, content=frozenset(["T1", "A1", "AB"]))
_SINGLE = {
    "key": "ID",
    "title": "T1",
    "volume": "VO",
    "issue": "IS",
    "first_page": "SP",
    "last_page": "OP",
    "doi": "DO",
    "language": "LA",
    "type": "RT",
    "pmid": "PMID",
    "issn": "SN",
    "publisher": "PB",
}


def _adapt(tags: Tags) -> dict[str, Any]:
    return {
        **{field: tags.first(tag) for field, tag in _SINGLE.items()},
        **author_fields(
            [re.sub(r",(?=\w)", ", ", name.strip()) for line in tags.items("A1") for name in line.split(";")]
        ),
        "abstract": "\n".join(tags.all("AB")),
        "keywords": "; ".join(tags.items("K1")),
        "year": tags.first("YR", "FD"),
        "journal": tags.first("JF", "T2", "JO"),
        "url": tags.all("UL", "LK"),
        "notes": tags.all("NO"),
    }


_FIRST_LINES = rf"RT [A-Z][\w ,/-]{{2,40}}\n+(?:{'|'.join(_TAGS[1:])}) "
REFWORKS = tagged_format("refworks", "", _SYNTAX, _adapt, _FIRST_LINES, 30)
