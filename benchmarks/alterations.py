"""Turns a reference into the same work as another database has it, or into a different work that looks like it."""

import re
from collections.abc import Callable
from random import Random
from typing import Any

from docsim.reading.references.names import parse_name

Record = dict[str, Any]
Alteration = Callable[[Record, Random], Record]

_BRITISH = {
    "hemo": "haemo",
    "emia": "aemia",
    "tumor": "tumour",
    "avior": "aviour",
    "ization": "isation",
    "ized": "ised",
}
_COUNTRIES = [
    ("Niger", "Nigeria"),
    ("Iran", "Iraq"),
    ("Austria", "Australia"),
    ("Gambia", "Zambia"),
    ("Iceland", "Ireland"),
]


def _names(form: str) -> Alteration:
    def written(author: str) -> str:
        name = parse_name(author)
        initials = "".join(word[0] for word in re.findall(r"\w+", name.given)).upper()
        return author if name.is_group or not initials else form.format(**name._asdict(), initials=initials)

    return lambda record, _: {"authors": list(map(written, record["authors"]))}


def _respelled(record: Record, _: Random) -> Record:
    return {"title": re.sub("|".join(_BRITISH), lambda found: _BRITISH[found[0]], record["title"])}


def _abbreviated(record: Record, _: Random) -> Record:
    words = [
        word[:4] for word in (record.get("journal") or "").split() if word.lower() not in ("of", "the", "and", "&")
    ]
    return {"journal": " ".join(words)}


def _short_range(record: Record, _: Random) -> Record:
    return {"pages": re.sub(r"^(\d+)(\d\d)-\1(\d\d)$", r"\1\2-\3", record.get("pages") or "")}


HABITS: dict[str, Alteration] = {
    "capitals": lambda record, _: {"title": record["title"].upper()},
    "a note": lambda record, chance: {
        "title": record["title"]
        + chance.choice([". [Review] [45 refs]", " LA: Chi", " (Structured abstract)", ". [German]"])
    },
    "brackets": lambda record, _: {"title": f"[{record['title']}]."},
    "British spelling": _respelled,
    "initials": _names("{family} {initials}"),
    "given names first": _names("{given} {family}"),
    "three authors": lambda record, _: {"authors": record["authors"][:3]},
    "an abbreviated journal": _abbreviated,
    "a short page range": _short_range,
    "no abstract": lambda *_: {"abstract": None},
    "no DOI": lambda *_: {"doi": None},
    "a link with a tail": lambda record, _: {
        "doi": record.get("doi")
        and f"https://example.org/doi/{re.sub('.*?(?=10[.])', '', record['doi'], count=1)}/abstract?x=1"
    },
    "a record number": lambda _, chance: {"number": str(chance.randrange(1, 9999))},
}


def as_another_database(record: Record, chance: Random) -> Record:
    for name in chance.sample(list(HABITS), 3):
        record = record | HABITS[name](record, chance)
    return record


def different_works(record: Record, chance: Random) -> dict[str, tuple[Record, Record]]:
    """Two works of each kind. They have no identifier or pages to tell them apart, and all else in common."""
    bare = record | dict.fromkeys(["doi", "pages", "abstract"])
    title, team = bare["title"].rstrip("."), [f"{name}, Maria" for name in ("Quillfeld", "Brandvik", "Okorie")]

    def titled(*endings: str) -> tuple[Record, Record]:
        one, other = (bare | {"title": title + ending} for ending in endings)
        return one, other

    return {
        "country": titled(*(f" in {name}" for name in chance.choice(_COUNTRIES))),
        "dose": titled(" at 50 mg", " at 500 mg"),
        "part": titled(": part I", ": part II"),
        "population": titled(" in men", " in women"),
        "protocol": titled("", ": study protocol"),
        "item type": (bare | {"type": "JOUR"}, bare | {"type": chance.choice(["DATA", "THES", "COMP", "PAT", "BOOK"])}),
        "team": (bare | {"authors": ["Orvane, Maria", *bare["authors"]]}, bare | {"authors": team}),
    }
