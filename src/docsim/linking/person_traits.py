"""The traits of an author's name. The usual spellings are read by Arrow, many times faster than the rest."""

import re
import zlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.citations.people import NOT_NAMES, person
from docsim.reading.fields.metadata import split_authors
from docsim.reading.references.names import GROUP_WORDS, parse_name
from docsim.records import TEXT
from docsim.runtime import Array, as_mask, digest
from docsim.text.markup import plain_text

# The low bits of a trait. A name without a comma is also taken as *turned*, since it may be Wang Xiaoming.
TURNED, INITIAL, GIVEN = 1 << 23, 0x7F << 16, 0xFFFF
_GIVEN_LETTERS = 3  # So Jeff is Jeffrey, and Jane is not John.
_NICKNAMES = dict(
    one.split(":")
    for one in """andy:andrew bill:william bob:robert dick:richard ed:edward jim:james joe:joseph kate:catherine
    liz:elizabeth mike:michael ted:edward tom:thomas tony:anthony""".split()
)
_SEVERAL = re.compile(r"\w\w [A-Z. ]+\.[A-Z][a-z]+ [A-Z]\.")  # Some exports give `Smith J.Lee K.` as one name.
_PARTICLE_FIRST = re.compile(r"(?:van|l[ae]|[Vv]an [Dd]e[nr]?) [A-Z][^\s,]+")  # Else these may be given names.
_WORD, _MORE = "[A-Z][a-z]+", r"(?: ?[A-Z]\.)*"
_FIRST_AND_LAST = rf"^(?P<given>{_WORD}) (?P<family>{_WORD})$"
_USUAL = [
    _FIRST_AND_LAST,
    rf"^(?P<family>{_WORD}), (?P<given>{_WORD}|[A-Z])(?:\.{_MORE}| [A-Z]\.{_MORE}| [A-Z])?$",
    rf"^(?P<given>{_WORD} |[A-Z]\. ?)(?:[A-Z]\. ?)*(?P<family>{_WORD})$",
    rf"^(?P<family>{_WORD}),? (?P<given>[A-Z])(?:[A-Z]?|\.{_MORE})$",
]
_GROUP_WORDS = re.sub(r"(?<!\\)\s", "", GROUP_WORDS)
_UNUSUAL = rf"(?i)\b(?:{_GROUP_WORDS}|{'|'.join([*NOT_NAMES, *_NICKNAMES])}|[js]n?r)\b|[aou]e[aou]e|\.[a-z][a-z]"

Found = tuple[Array, Array, Array]  # For each trait: the name's row, the hash of the family name, and the low bits.


def person_traits(names: pa.Array) -> Found:
    left, parts = np.arange(len(names)), []
    is_open = ~as_mask(pc.match_substring_regex(names, _UNUSUAL)) if len(names) > 100 else np.zeros(len(names), bool)
    for form in _USUAL if is_open.any() else ():
        found = pc.extract_regex(names.take(left), form)
        is_read = as_mask(found.is_valid()) & is_open[left]
        family, given = (_plain(pc.struct_field(found, part).filter(is_read)) for part in ("family", "given"))
        parts.append((left[is_read], digest(family), _all_given_bits(given)))
        if form is _FIRST_AND_LAST:
            parts.append((left[is_read], digest(given), _all_given_bits(family) | TURNED))
        left = left[~is_read]
    spellings = [
        (row, *one) for row, name in zip(left, names.take(left).to_pylist(), strict=True) for one in _read(name)
    ]
    rows, families, bits = zip(*spellings, strict=True) if spellings else ((), (), ())
    parts.append((np.array(rows, np.int64), digest(pa.array(families, TEXT)), np.array(bits, np.int64)))
    owners, hashes, low_bits = map(np.concatenate, zip(*parts, strict=True))
    return owners, hashes, low_bits


def _plain(words: pa.Array) -> pa.Array:
    """As `person` has them."""
    return pc.replace_substring_regex(pc.ascii_rtrim(pc.ascii_lower(words), ". "), "([aou])e(.)", r"\1\2").cast(TEXT)


def _all_given_bits(words: pa.Array) -> Array:
    beginnings = pc.utf8_slice_codeunits(words, 0, _GIVEN_LETTERS).dictionary_encode()
    return np.array(list(map(_given_bits, beginnings.dictionary.to_pylist())), np.int64)[beginnings.indices.to_numpy()]


def _read(written: str) -> Iterator[tuple[str, int]]:
    """Each family name under which this person may be listed, with the low bits of its trait."""
    for one in split_authors(written) if _SEVERAL.search(written) else [written]:
        yield from _read_one(one)


def _read_one(written: str) -> Iterator[tuple[str, int]]:
    family, given, is_group = person(written)
    if is_group or not given or (_PARTICLE_FIRST.fullmatch(written) and not written.split()[-1].rstrip(".").isupper()):
        yield from [("".join(family), 0)] * bool(family)
        return
    # J. Robert Smith is also Robert Smith, and García López also García.
    called = dict.fromkeys([given[0], next((word for word in given if len(word) > 1), given[0])])
    called |= dict.fromkeys(_NICKNAMES[word] for word in list(called) if word in _NICKNAMES)
    names = ["".join(family), *(word for word in family if len(word) > 2)]
    if written.count(" ") > 1 or family[1:]:
        names.append(whole_family(parse_name(plain_text(written[:300])).family))
    for name in dict.fromkeys(filter(None, names)) if family else ():
        yield from ((name, _given_bits(word)) for word in called)
    if "," not in written and len(family) == len(given) == 1 and len(given[0]) > 1:
        yield given[0], _given_bits(family[0]) | TURNED


def whole_family(written: str) -> str:
    """A family name of several words, with its particles, which `person` drops. Empty for one word."""
    words = [word for part in written.split() for word in person(part).family or [part.lower()]]
    return " ".join(words) if words[1:] else ""


def _given_bits(word: str) -> int:
    given = zlib.crc32(word[:_GIVEN_LETTERS].encode()) % GIVEN + 1 if len(word) > 1 else 0
    return (ord(word[0]) % 0x7F + 1) << 16 | given
