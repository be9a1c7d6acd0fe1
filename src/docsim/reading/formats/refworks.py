"""RefWorks' tagged format."""

import re
from typing import Any

from docsim.reading.dialects.refworks import DETAIL_TAGS, FIELD_TAGS, split_names
from docsim.reading.formats.tagged import Syntax, Tags, tagged_format
from docsim.reading.references.names import author_fields

# Only a space parts a tag from its value, so a line that begins with other capitals is part of the value above.
_TAGS = """RT(?=.[A-Z]) SR ID A[1-6] T[1-3] JF JO YR FD VO IS SP OP K1 AB NO ED PB PP SN AV AD AN LA CL SF OT LK DO CN
    DB DS IP RD ST U[1-9] U1[0-5] UL SL LL CR WT WV WP OL PMID PMCID""".split()
_SYNTAX = Syntax(re.compile(rf"({'|'.join(_TAGS)})(?:[ \t](.*)|$)"), "RT", None, content=frozenset(["T1", "A1", "AB"]))
_SINGLE = FIELD_TAGS | DETAIL_TAGS


def _adapt(tags: Tags) -> dict[str, Any]:
    return {
        **{field: tags.first(tag) for field, tag in _SINGLE.items()},
        **author_fields([name for line in tags.items("A1") for name in split_names(line)]),
        "abstract": "\n".join(tags.all("AB")),
        "keywords": "; ".join(tags.items("K1")),
        "year": tags.first("YR", "FD"),
        "journal": tags.first("JF", "T2", "JO"),
        "url": tags.all("UL", "LK"),
        "notes": tags.all("NO"),
    }


_FIRST_LINES = rf"RT [A-Z][\w ,/-]{{2,40}}\n+(?:{'|'.join(_TAGS[1:])}) "
REFWORKS = tagged_format("refworks", "", _SYNTAX, _adapt, _FIRST_LINES, 30)
