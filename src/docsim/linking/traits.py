"""A *trait* is one value of a field as a number, such that the spellings of one value match.

Its high bits are a hash of the value. For a person those hash the family name, and the low bits hold the initial and a
hash of the given name, either of which is zero if it is not known and then matches any.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.linking.language_codes import language_code
from docsim.linking.person_traits import GIVEN, INITIAL, TURNED, person_traits, whole_family
from docsim.reading.columns import FURTHER
from docsim.reading.further import SAME_TEXT, stand_in
from docsim.records import TEXT, TEXT_LIST
from docsim.runtime import Array, Ragged, as_mask, digest, helper, rewrite
from docsim.text.folding import fold_spellings
from docsim.text.markup import plain_text

LOW_BITS = 24


def traits_of(field: str, column: pa.Array) -> Ragged:
    """For each row, the traits of its value or of its items."""
    if field in ("year", SAME_TEXT):
        values = column.drop_null().to_numpy()
        traits = values.astype(np.int64) << LOW_BITS if field == "year" else _high(values)
        return Ragged.of(traits, as_mask(column.is_valid()))
    if field.startswith(FURTHER) or field == "language":
        column = _without_markup(field, column.cast(TEXT))  # First, since an entity ends in a semicolon.
        column = pc.split_pattern(pc.replace_substring(pc.replace_substring(column, "|", ";"), "\n", ";"), ";")
    is_list = pa.types.is_nested(column.type)
    sizes = pc.list_value_length(column).fill_null(0).to_numpy() if is_list else as_mask(column.is_valid())
    items = (column.cast(TEXT_LIST).flatten().fill_null("") if is_list else column.drop_null()).dictionary_encode()
    traits = value_traits(field, items.dictionary).take(items.indices.to_numpy().astype(np.int64))
    return Ragged(traits.values, traits.bounds[Ragged.of(sizes, sizes).bounds])


def value_traits(field: str, values: pa.Array) -> Ragged:
    """For each of these single texts. Letter case, accents, white space and HTML do not count."""
    if field != "authors":
        plain = _plain(stand_in(field) or field, _without_markup(field, values))
        is_value = pc.binary_length(plain).to_numpy() > 0
        return Ragged.of(_high(digest(plain))[is_value], is_value)
    rows, families, low_bits = person_traits(values)
    return Ragged.group(rows, len(values), _high(families) | low_bits)


def family_traits(names: Iterable[str]) -> Array:
    """Of everyone whose family name is one of these. Only someone who asks gives `Van Dyke` with no given name."""
    return _high(digest(pa.array(list(filter(None, map(whole_family, names))), TEXT)))


def _without_markup(field: str, texts: pa.Array) -> pa.Array:
    if (stand_in(field) or field) in ("id", "doi"):  # Some DOIs hold what looks like a tag.
        return texts
    return rewrite(texts, as_mask(pc.match_substring_regex(texts, "[<&]").fill_null(False)), plain_text)


def _plain(field: str, texts: pa.Array) -> pa.Array:
    if field == "journal":
        texts = pc.replace_substring_regex(pc.replace_substring(texts, "&", " and "), r"[{}]|\.\s*$", "")
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(fold_spellings(pc.ascii_lower(texts))))
    plain = pc.binary_join(words, pa.scalar(" ", TEXT))
    return pa.array(map(language_code, plain.to_pylist()), TEXT) if field == "language" else plain


def _high(hashes: Array) -> Array:
    return (hashes >> np.uint64(LOW_BITS + 1)).astype(np.int64) << LOW_BITS


@helper
def are_one(trait: int, other: int) -> bool:
    """For two traits with the same high bits. Two turned names say only that two people have one given name."""
    apart = trait ^ other
    if trait & INITIAL and other & INITIAL and apart & INITIAL:
        return False
    return not (trait & other & TURNED or (trait & GIVEN and other & GIVEN and apart & GIVEN))


@helper
def first_alike(traits: Array, start: int, stop: int, trait: int) -> int:
    """Where those with the high bits of `trait` begin, or would, in the ascending `traits[start:stop]`."""
    while start < stop:
        middle = (start + stop) >> 1
        start, stop = (middle + 1, stop) if traits[middle] >> LOW_BITS < trait >> LOW_BITS else (start, middle)
    return start


@helper
def have_one(traits: Ragged, row: int, others: Ragged, other_row: int) -> bool:
    """Whether two ascending lists have a trait in common."""
    start, stop = others.bounds[other_row], others.bounds[other_row + 1]
    for place in range(traits.bounds[row], traits.bounds[row + 1]):
        trait = traits.values[place]
        at = start = first_alike(others.values, start, stop, trait)
        while at < stop and others.values[at] >> LOW_BITS == trait >> LOW_BITS:
            if are_one(trait, others.values[at]):
                return True
            at += 1
    return False
