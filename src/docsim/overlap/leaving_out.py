"""What a text is once its disguises are undone, and what does not count is blanked. Every offset holds."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from typing_extensions import TypedDict

from docsim.errors import InputError, UsageError, Warn, counted
from docsim.overlap.ignored import Ignored
from docsim.reading.formats import FORMATS
from docsim.reading.queries import read_queries, text_query
from docsim.records import FIELD_GAP, TEXT_FIELDS, TEXT_LIST, Query, as_queries, as_text
from docsim.runtime import Array, Run, as_mask
from docsim.settings import InputSettings, LeaveOutSettings
from docsim.text.analyser import Analyser
from docsim.text.disguise import Kind, may_be_disguised, undisguise

Reason = Literal["ignored", "quoted", "references", "stock"]

_WORD_CHARACTER = re.compile(r"[^\W_]")
_BARRIER_DIGITS = 15


class LeftOut(TypedDict):
    start: int
    end: int
    reason: Reason


class Disguise(TypedDict):
    """A word in which it was undone."""

    start: int
    end: int
    kind: Kind


class Cleaned(NamedTuple):
    query: Query  # Each field is as long as it was.
    left_out: list[LeftOut]  # In order, and none overlaps another. Offsets count in `Query.text`.
    disguised: list[Disguise]

    @property
    def blanks(self) -> list[tuple[int, int]]:
        return [(one["start"], one["end"]) for one in self.left_out]


class _Finder(NamedTuple):
    sign: str  # A pattern that every text has in which there is something to find.
    find: Callable[[str], list[tuple[int, int]]]


class Cleaner:
    """It can be pickled, and any threads may share one."""

    def __init__(
        self,
        analyser: Analyser,
        ignored: Sequence[Query] = (),
        skip_quotes: bool = False,
        skip_references: bool = False,
    ) -> None:
        self.analyser, self.ignored = analyser, ignored
        self.skip_quotes, self.skip_references = skip_quotes, skip_references
        texts = [undisguise(field)[0] for query in ignored for field in query.fields if field]
        self._ignored = Ignored(texts) if texts else None
        self._finders: dict[Reason, _Finder] = {}  # Loaded only on request, since their patterns are slow to compile.
        if skip_quotes:
            from docsim.text.quotations import MAY_QUOTE, find_quotations

            self._finders["quoted"] = _Finder(MAY_QUOTE, find_quotations)
        if skip_references:
            from docsim.text.bibliography import MAY_HOLD_LIST, find_bibliographies

            self._finders["references"] = _Finder(MAY_HOLD_LIST, find_bibliographies)

    @staticmethod
    def of(settings: LeaveOutSettings, analyser: Analyser, reading: InputSettings, run: Run) -> "Cleaner":
        """Reads what `settings.ignore` names, so it is never for values from the web."""
        return Cleaner(analyser, read_ignored(settings, reading, run), settings.skip_quotes, settings.skip_references)

    @property
    def fingerprint(self) -> str:
        """Changes with what is left out, so that no step is resumed after an ignored file was edited."""
        described = ascii(([query.fields for query in self.ignored], self.skip_quotes, self.skip_references))
        return hashlib.sha256(described.encode()).hexdigest()

    def clean(self, query: Query, warn: Warn | None = None) -> Cleaned:
        """`warn` is told when the reference list is not found, and when most of the text is left out."""
        fields, left_out, disguised, offset = [], [], [], 0
        for field in query.fields:
            plain, words = undisguise(field)
            spans = self._find(plain) if plain else []
            fields.append(_blanked(plain, spans, query.id) if spans else plain)
            left_out += [LeftOut(start=offset + start, end=offset + end, reason=why) for start, end, why in spans]
            disguised += [Disguise(start=offset + start, end=offset + end, kind=kind) for start, end, kind in words]
            offset += len(field) + len(FIELD_GAP) if field else 0
        if warn and (left_out or self.skip_references):
            self._warn(query, _sizes(left_out), warn)
        return Cleaned(query._replace(fields=tuple(fields)), left_out, disguised)

    def clean_table(self, table: pa.RecordBatch) -> tuple[pa.RecordBatch, dict[str, int]]:
        """As `clean`, for the text fields of many records, with counts for the summary. No count is zero."""
        suspect = np.logical_or.reduce([self._may_change(as_text(table[name])) for name in TEXT_FIELDS])
        if not suspect.any():
            return table, {}
        rows = np.flatnonzero(suspect)
        queries = as_queries(table.select(["id", *TEXT_FIELDS]).take(rows))
        cleaned = list(map(self.clean, queries))
        for number, name in enumerate(TEXT_FIELDS):
            pairs = zip(rows.tolist(), queries, cleaned, strict=True)
            new = {row: now for row, old, one in pairs if (now := one.query.fields[number]) != old.fields[number]}
            if new:
                place = table.schema.get_field_index(name)
                table = table.set_column(place, table.field(place), _replaced(table[name], new))
        sizes = _sizes(span for one in cleaned for span in one.left_out)
        counts = Counter({f"{reason}_characters": size for reason, size in sizes.items()})
        counts["disguised_records"] = sum(bool(one.disguised) for one in cleaned)
        return table, dict(+counts)

    def _may_change(self, texts: pa.Array) -> Array:
        suspect = may_be_disguised(texts)
        for finder in self._finders.values():
            suspect |= as_mask(pc.match_substring_regex(texts, finder.sign))
        return suspect | self._ignored.may_be_in(texts) if self._ignored else suspect

    def _find(self, text: str) -> list[tuple[int, int, Reason]]:
        """Where reasons overlap, the earlier here holds: a title in a reference list is no quotation."""
        found: dict[Reason, list[tuple[int, int]]] = {"references": [], "ignored": [], "quoted": []}
        found |= {reason: finder.find(text) for reason, finder in self._finders.items()}
        if self._ignored:
            found["ignored"] = self._ignored.find(text)
        if not any(found.values()):
            return []
        reasons, painted = list(found), np.full(len(text), -1, np.int8)
        for number in reversed(range(len(reasons))):
            for start, end in found[reasons[number]]:
                painted[start:end] = number
        edges = np.flatnonzero(np.diff(painted, prepend=np.int8(-2), append=np.int8(-2))).tolist()
        return [
            (start, end, reasons[painted[start]])
            for start, end in pairwise(edges)
            if painted[start] >= 0 and _WORD_CHARACTER.search(text, start, end)
        ]

    def _warn(self, query: Query, sizes: Counter[str], warn: Warn) -> None:
        whole = len(query.text)
        if self.skip_references and not sizes["references"]:
            warn(f"{query.id} has no line such as References or Bibliography, so all of it was checked.")
        if 2 * sizes["references"] > whole:
            warn(
                f"{sizes['references'] / whole:.0%} of {query.id} was taken for its bibliography, and was not checked."
            )
        elif 2 * sizes.total() > whole:
            parts = ", ".join(f"{reason}: {size / whole:.0%}" for reason, size in sizes.most_common())
            warn(f"{sizes.total() / whole:.0%} of {query.id} was left out ({parts}), and was not checked.")


def read_ignored(settings: LeaveOutSettings, reading: InputSettings, run: Run) -> list[Query]:
    """The texts of `settings.ignore`. A Path is a file, and so is a str that names one, or that looks as if it did."""
    given = settings.ignore
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    return [query for one in (given if several else [given]) for query in _read_one(one, reading, run)]


def warn_of_disguise(run: Run) -> None:
    if count := run.counts["disguised_records"]:
        run.warn(
            f"{counted(count, 'record')} had look-alike letters or invisible characters within words, which were read "
            "as the plain words. To see where, use compare or check."
        )


def _read_one(given: Any, reading: InputSettings, run: Run) -> Iterator[Query]:
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"`ignore` takes texts (str) and files (Path), not {type(given).__name__}.")
    if isinstance(given, str) and not (os.path.exists(given) or _looks_like_a_name(given)):
        queries, name = [text_query("ignore", given, run)], "A text in `ignore`"
    else:
        try:
            queries = _read_file(given, reading, run)
        except InputError:  # It need not have the columns that were named for the collection.
            if reading == (unnamed := InputSettings(encoding=reading.encoding, skip_bad=reading.skip_bad)):
                raise
            queries = _read_file(given, unnamed, run)
        name = str(given)
    if not any(_WORD_CHARACTER.search(query.text) for query in queries):
        run.warn(f"{name} has no text, so nothing is ignored for it.")
    yield from (query for query in queries if query.text)


def _read_file(path: Any, reading: InputSettings, run: Run) -> list[Query]:
    """In a run of its own, so that the summary counts the collection alone."""
    own = Run(1, run.warn)
    own.is_output = run.is_output
    return list(read_queries(path, reading, own))


def _looks_like_a_name(text: str) -> bool:
    if "\n" in text or len(text) > 1000:
        return False
    is_path = re.fullmatch(r"[!-~]+|\S*/\S*|(?:[.~]*/|[A-Za-z]:\\).*", text)
    return bool(is_path) or any(Path(text).suffix.lower() in format.suffixes for format in FORMATS)


def _sizes(left_out: Iterable[LeftOut]) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for span in left_out:
        sizes[span["reason"]] += span["end"] - span["start"]
    return sizes


def _blanked(text: str, spans: list[tuple[int, int, Reason]], id: str) -> str:
    """Spaces take their place. Between two words they hold a number that no other text has, which ends every run.

    Where there may be markup they also hold a `<`, which no tag can reach across.
    """
    salt = hashlib.sha256(f"{id}\n{text}".encode(errors="replace")).hexdigest()
    pieces, done, opening = [], 0, " < " if "<" in text else " "
    after_word = False
    for number, (start, end, _) in enumerate(spans):
        following = spans[number + 1][0] if number + 1 < len(spans) else len(text)
        after_word = after_word or bool(_WORD_CHARACTER.search(text, done, start))
        barrier = ""
        if after_word and _WORD_CHARACTER.search(text, end, following):
            barrier = str(int(hashlib.sha256(f"{salt}{start}".encode()).hexdigest(), 16))[-_BARRIER_DIGITS:]
        pieces += [text[done:start], (opening + barrier)[: end - start - 1].ljust(end - start)]
        done = end
    return "".join([*pieces, text[done:]])


def _replaced(column: pa.Array, new: dict[int, str]) -> pa.Array:
    """A list of keywords becomes one keyword, which reads as they did."""
    values = [[text] for text in new.values()] if column.type == TEXT_LIST else list(new.values())
    order = np.arange(len(column))
    order[list(new)] = len(column) + np.arange(len(new))
    return pa.concat_arrays([column, pa.array(values, column.type)]).take(order)
