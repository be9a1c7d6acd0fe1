"""What filter settings ask of an answer's fields, and which columns they add. Every engine reads them from here."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.errors import UsageError
from docsim.linking.trait_column import TraitColumn
from docsim.linking.traits import family_traits, traits_of
from docsim.reading.fields.metadata import dois
from docsim.reading.further import SAME_TEXT, field_for, name_of, type_of
from docsim.records import RECORD, TEXT
from docsim.runtime import Array
from docsim.settings import FilterSettings

_TAKEN_NAMES = ("other_id", "score", "rank", "explanation")


class Condition(NamedTuple):
    """That an answer has one of some values of a field, or that it has none."""

    field: str
    traits: Array | None  # None for a span of years.
    years: tuple[int, int] = (0, 0)
    is_wanted: bool = True

    def codes(self, column: TraitColumn) -> Array:
        return column.between(*self.years) if self.traits is None else column.matching(self.traits)


def conditions_of(settings: FilterSettings, stored_as: Callable[[str], str] = str) -> list[Condition]:
    """Those that are the same for every query. `stored_as` gives the field that serves for one, as which it is read."""
    values: dict[str, tuple[str, list[str]]] = {}
    for name, _, value in (one.partition("=") for one in settings.only or ()):
        values.setdefault(field_for(name).casefold(), (field_for(name), []))[1].append(value)
    conditions = [Condition(stored_as(field), _wanted(stored_as(field), tuple(own))) for field, own in values.values()]
    if settings.from_year is None and settings.to_year is None:
        return conditions
    years = settings.from_year or 0, 9999 if settings.to_year is None else settings.to_year
    return [*conditions, Condition("year", None, years)]


def differing_fields(settings: FilterSettings) -> list[str]:
    """Those in which an answer shares nothing with its query.

    A copy scores 1, unless it brings a vector of its own. Leaving copies out here spares scoring each of thousands.
    """
    leaves_copies = settings.max_score < 1 and getattr(settings, "vectors_column", None) is None
    return list(dict.fromkeys(map(field_for, settings.differ or ()))) + [SAME_TEXT] * leaves_copies


def filtered_fields(settings: FilterSettings) -> list[str]:
    return list(dict.fromkeys([*(one.field for one in conditions_of(settings)), *differing_fields(settings)]))


def shown_fields(settings: FilterSettings, more: Iterable[str] = ()) -> dict[str, str]:
    """The columns that `with_` and `more` add, each with its field. The id is there already."""
    shown = {name: field_for(name) for name in [*(settings.with_ or ()), *more] if field_for(name) != "id"}
    for name in shown:
        if name in _TAKEN_NAMES or (name.startswith("other_") and name.removeprefix("other_") in shown):
            raise UsageError(f"`with_` {name!r}: the result has a column of that name already. Rename it in the input.")
    return shown


def query_fields(settings: FilterSettings) -> list[str]:
    """Those to read of a record that an index is asked about."""
    return list(dict.fromkeys(map(field_for, [*(settings.differ or ()), *(settings.with_ or ())])))


def shown_schema(shown: dict[str, str], sides: Iterable[str] = ("", "other_")) -> list[pa.Field]:
    """Fields have the types that `read` gives them, and further columns are text."""

    def kind(field: str) -> pa.DataType:
        return RECORD.field(field).type if field in RECORD.names else pa.string()

    return [pa.field(side + name, kind(field)) for side in sides for name, field in shown.items()]


def name_filters(settings: FilterSettings) -> str:
    """The filters in use, for a message. Empty if there is none."""
    numbers = {"from_year": settings.from_year, "to_year": settings.to_year}
    numbers["max_score"] = settings.max_score if settings.max_score < 1 else None  # type: ignore[assignment]
    named = [f"`{name}={value}`" for name, value in numbers.items() if value is not None]
    return ", ".join(
        named + [f'`{name}="{one}"`' for name in ("only", "differ") for one in getattr(settings, name) or ()]
    )


def nobody_has(field: str) -> str:
    """A warning, since such a filter passes everything or nothing."""
    return f"No record has a value for {name_of(field)!r}, which a filter asks about."


@lru_cache(256)
def _wanted(field: str, values: tuple[str, ...]) -> Array:
    texts = pa.array(values, TEXT)
    if field == "year":
        for value in (value for value in values if not re.fullmatch(r"[0-9]{1,4}", value)):
            raise UsageError(f"`only` year={value}: that is not a year. For a span, use `from_year` and `to_year`.")
        return traits_of(field, texts.cast(type_of(field))).values
    if field == "doi":
        texts = pa.concat_arrays([texts, dois(texts).drop_null()])
    if field == "authors":
        return np.append(traits_of(field, texts).values, family_traits(values))
    return traits_of(field, texts).values
