"""What the writers of RIS and BibTeX share."""

import re
from collections.abc import Mapping
from typing import Any

# Words in a record's type, and what RIS and BibTeX call that type and its container. The first that fits counts.
_KINDS = [
    (r"chap|section|incollection|inbook", "CHAP", "incollection", "booktitle"),
    (r"^conf\b|cpaper|proceedings|conference ?paper|paper-conference", "CONF", "inproceedings", "booktitle"),
    (r"thes|dissertation", "THES", "phdthesis", "school"),
    (r"^book$|^book;|monograph", "BOOK", "book", "series"),
    (r"^(tech)?report|^rprt", "RPRT", "techreport", "institution"),
    (r"", "JOUR", "article", "journal"),
]


def item_type(record: Mapping[str, Any]) -> tuple[str, ...]:
    return next(kind[1:] for kind in _KINDS if re.search(kind[0], (record["type"] or "").lower()))


def one_line(value: object) -> str:
    return " ".join(str(value).split())
