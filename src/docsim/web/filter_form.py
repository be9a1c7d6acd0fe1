"""The page's form for filters. Its fields are the API's, but may be blank; `field` and `value` add to `only`."""

import re
from typing import Any

from docsim.errors import UsageError
from docsim.index.searcher import Searcher
from docsim.settings import with_flags
from docsim.web import models
from docsim.web.forms import Fields

_NUMBERS = {"from_year": int, "to_year": int, "max_score": float}
_LISTS = ("only", "differ", "with")
_FIELDS = {"journal": "Venue", "authors": "Author", "keywords": "Keyword", "language": "Language"}
_DIFFER = {"authors": "By other authors", "journal": "From another venue"}
_NOT_A_COPY = "0.9"

Chosen = dict[str, list[str]]


def chosen_filters(form: Fields) -> Chosen:
    """As they go into an address: only those that are in use."""
    given = {name: [one.strip() for one in form.getlist(name)] for name in (*_NUMBERS, *_LISTS)}
    if value := form.get("value", "").strip():
        given["only"].append(f"{form.get('field', '')}={value}")
    return {name: list(dict.fromkeys(filter(None, values))) for name, values in given.items() if any(values)}


def filter_settings(chosen: Chosen) -> dict[str, Any]:
    """The keywords of `FilterSettings`."""
    if any(len(values) > models.MAX_FILTERS for values in chosen.values()):
        raise UsageError(f"A filter may have up to {models.MAX_FILTERS} values.")
    settings: dict[str, Any] = {"only": chosen.get("only"), "differ": chosen.get("differ"), "with_": chosen.get("with")}
    for name in _NUMBERS.keys() & chosen:
        try:
            settings[name] = _NUMBERS[name](chosen[name][-1])
        except ValueError:
            wanted = "a year, such as 2020" if name.endswith("year") else f"a number, such as {_NOT_A_COPY}"
            raise UsageError(f"`{name}` must be {wanted}, not {chosen[name][-1][:40]!r}.") from None
    return settings


def filter_view(chosen: Chosen, searcher: Searcher) -> dict[str, Any]:
    """For the macro `filters`. Whatever an address chose has a box, so that sending the form again keeps it."""
    further = [name for name in searcher.settings.with_ or () if name not in _FIELDS]
    score = chosen.get("max_score", [_NOT_A_COPY])[-1]
    labels = {
        "differ": {name: _DIFFER.get(name, f"Another {name}") for name in (*_DIFFER, *chosen.get("differ", ()))},
        "max_score": {score: f"Not a copy (a score up to {score})"},
        "only": {one: f"Only {one.replace('=', ': ', 1)}" for one in chosen.get("only", ())},
        "with": {name: f"Show {name}" for name in (*further, *chosen.get("with", ()))},
    }
    return {
        "chosen": chosen,
        "fields": _FIELDS | {name: name for name in further},
        "boxes": [(name, value, label) for name, some in labels.items() for value, label in some.items()],
    }


def in_words(message: str) -> str:
    """With the form's words for Python's keywords. One that is for building an index becomes its flag."""

    def spelled(keyword: re.Match[str]) -> str:
        if keyword[0].startswith("`with_="):
            return with_flags(keyword[0])
        words = f"{keyword[1].replace('_', ' ').strip()} {keyword[2] or ''}".strip()
        return f"“{words}”"

    return re.sub(r'`([a-z_]+)(?:="?([^`]*?)"?)?`', spelled, message)
