"""The fields and further columns that the user names, to filter by or to show.

A further column travels as one more field of a record, as text, under its name with FURTHER in front.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa

from docsim.errors import UsageError, nearest
from docsim.reading.columns import FURTHER, field_known_as
from docsim.records import SCHEMA, TEXT, TEXT_FIELDS, VECTOR, as_text
from docsim.runtime import Array, Run, digest
from docsim.runtime.hashing import GOLDEN

SAME_TEXT = "same text"  # No input has this field. It is a hash of the text fields, by which copies are known.
_LISTED = 40
_SEVERAL = "To name several, repeat the flag for each, or in Python give a list."
_SIGN = re.compile(r"[,;!<>=~^*+|&]|^-")  # The readers pass over these in a header. Typed, they mean something.


@lru_cache(256)
def field_for(name: str) -> str:
    """The field that is read for a name. Authors are always read as people, whatever their column is called."""
    field = _known_as(name)
    return field if field and field in (name.casefold(), "authors") else FURTHER + name


def _known_as(name: str) -> str | None:
    return None if _SIGN.search(name) else field_known_as(name)


def name_of(field: str) -> str:
    return field.removeprefix(FURTHER)


def stand_in(field: str) -> str | None:
    """The field that serves where a record lacks a further column, as the journal does for `venue`."""
    return _known_as(name_of(field)) if field.startswith(FURTHER) else None


def further_among(fields: Iterable[str]) -> list[str]:
    return [field for field in fields if field.startswith(FURTHER)]


def field_among(field: str, stored: Sequence[str]) -> str | None:
    """Which of a record's fields and these further ones gives `field`."""
    if not field.startswith(FURTHER) or field in stored:
        return field
    return next((one for one in stored if one.casefold() == field.casefold()), stand_in(field))


def type_of(field: str) -> pa.DataType:
    return SCHEMA.field(field).type if field in SCHEMA.names else {"vector": VECTOR}.get(field, TEXT)


def column_of(records: pa.RecordBatch, field: str) -> pa.Array:
    """Any field of records that were read before. It is null if they have nothing for it."""
    if field == SAME_TEXT:
        return pa.array(text_digests(digest(as_text(records[name])) for name in TEXT_FIELDS))
    own = field_among(field, further_among(records.schema.names))
    if own not in records.schema.names:
        return pa.nulls(len(records), type_of(field))
    return as_text(records[own]) if field.startswith(FURTHER) else records[own]


def text_digests(parts: Iterable[Array]) -> Array:
    """SAME_TEXT, from the digests of each of the text fields."""
    digests = np.zeros(1, np.uint64)
    for part in parts:
        digests = (digests + part) * GOLDEN
    return digests


def unknown_field(name: str, columns: Iterable[str], place: str, advice: str = "") -> UsageError:
    from difflib import get_close_matches

    further = [one for one in dict.fromkeys(columns) if one.casefold() not in SCHEMA.names]
    known, parts = set(map(str.casefold, SCHEMA.names + further)), re.findall(r"[^,;\s]+", name)
    if parts[1:] and all(part.casefold() in known or _known_as(part) for part in parts):
        return UsageError(f"{name!r} is taken as one name, and is not a column of {place}. {_SEVERAL}")
    advice = f" {_SEVERAL}" * ("," in name) + advice
    listed = ", ".join(repr(one[:40]) for one in further[:_LISTED]) + ", ..." * (len(further) > _LISTED)
    meant = nearest(name, SCHEMA.names + further)
    guess = f" Did you mean {meant!r}?" if get_close_matches(name.lower(), [meant.lower()]) else ""
    return UsageError(
        f"{name!r} is not a field, or a column of {place}.{guess} "
        f"The fields are: {', '.join(SCHEMA.names)}. The further columns are: {listed or 'none'}.{advice}"
    )


def check_further(fields: Iterable[str], run: Run, is_needed: bool = True) -> None:
    """Once all is read: warn of the inputs that lack a further column, and raise if all do and it `is_needed`."""
    files = [file for file in run.details["files"] if file["records"]]
    for field in further_among(fields):
        lacking = [] if stand_in(field) else [file for file in files if field not in file["columns"]]
        if lacking and len(lacking) == len(files) and is_needed:
            offered = (name for file in files for name in file.get("offered", ()))
            has_index = any(file["format"] == "index" for file in files)
            raise unknown_field(name_of(field), offered, "the input", how_to_store(field) * has_index)
        if lacking:
            more = f", nor have {len(lacking) - 1:,} more inputs" * (len(lacking) > 1)
            run.warn(f"{lacking[0]['file']} has no column {name_of(field)!r}{more}. It is taken as missing there.")


def how_to_store(field: str) -> str:
    return f' An index has a further column only if it was built with `with_="{name_of(field)}"`.'
