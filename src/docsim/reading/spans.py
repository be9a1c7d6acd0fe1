"""A large file in spans, which other machines can read side by side: of JSON Lines by lines, of Parquet by row groups.

A span must know how many lines and records come before it. So all spans are surveyed first, which parses little.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.errors import InputError
from docsim.reading.columns import chosen_columns, fields_to_read
from docsim.reading.datasets import with_partition
from docsim.reading.detect import recognise
from docsim.reading.encoding import SAMPLE_BYTES
from docsim.reading.fields.records import Records
from docsim.reading.files import InputFile, Member
from docsim.reading.formats.delimited import CSV
from docsim.reading.formats.jsonl import JSONL
from docsim.reading.formats.parquet import PARQUET
from docsim.reading.inputs import as_records, check_named_columns, end_table
from docsim.reading.limits import MAX_RECORD_BYTES
from docsim.reading.lines import is_old_mac, line_blocks
from docsim.reading.opening import open_raw, part_of
from docsim.reading.source import ReadReport, Source, Span
from docsim.reading.streams import DAMAGE, HEAD_BYTES, Stream
from docsim.settings import InputSettings

_OPENS_AS_UTF8 = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{[^\0]{7}")
_PAST_ASCII = re.compile(rb"[\x80-\xff]")
_UNREADABLE: tuple[type[Exception], ...] = (InputError, pa.ArrowException, *DAMAGE)


class Survey(NamedTuple):
    """What one span holds."""

    format: str
    start: int
    stop: int
    places: int  # Lines or rows.
    records: int
    is_utf8: bool | None = None  # By its first text past ASCII, if it has any.


class SpanRead(NamedTuple):
    """How the reading of one span went."""

    source: Source
    error: InputError | None
    stands_alone: bool  # Or its records depend on what came before, and the file must be read whole after all.


def survey(file: InputFile, number: int, count: int, settings: InputSettings) -> Survey | None:
    """Of the file's span `number` of `count`. None if it must be read whole, which reports whatever is wrong."""
    quiet = replace(settings, skip_bad=True)
    try:
        with open_raw(file.path) as raw:
            format = recognise(stream := Stream(raw, is_file=True), Source(file.name, None, quiet), CSV)
            is_utf8 = codecs.lookup(settings.encoding or "utf-8").name == "utf-8" and _OPENS_AS_UTF8.match(stream.head)
            if format is PARQUET:
                found: Survey | None = _survey_groups(raw, number, count)
            elif format is JSONL and is_utf8:
                found = _survey_lines(raw, file.size * number // count, file.size * (number + 1) // count, quiet)
            else:
                return None
        return found if found and (number or _stands_alone(file, found, quiet)) else None
    except _UNREADABLE:
        return None


def spans_of(surveys: Sequence[Survey | None]) -> list[Span]:
    """From the surveys of all spans of a file. There are none if it must be read whole."""
    sound = [one for one in surveys if one]
    if len(sound) < len(surveys) or not next((one.is_utf8 for one in sound if one.is_utf8 is not None), True):
        return []
    places = accumulate((one.places for one in sound), initial=1)
    ordinals = accumulate((one.records for one in sound), initial=1)
    numbered = zip(sound, places, ordinals, strict=False)
    return [Span(one.format, one.start, one.stop, place, ordinal) for one, place, ordinal in numbered if one.places]


def read_span(
    file: InputFile, side: int, span: Span, settings: InputSettings, fields: Sequence[str], done: list[SpanRead]
) -> Iterator[Records]:
    """Its account is added to `done`. So is an error, since an earlier span may have an earlier one."""
    source, error = _source(file, side, span, settings, fields), None
    if settings.prefix_ids and span.first_ordinal > 1:
        source.columns["id"] = []  # As `_stands_alone` found.
    try:
        yield from _records(file, source)
    except InputError as raised:
        error = raised
    done.append(SpanRead(replace(source, keys=set()), error, not (source.keys or source.is_damaged)))


def report_of(reads: Sequence[SpanRead]) -> ReadReport:
    """That of the whole file, from those of its spans in their order. Raises the first error."""
    if error := next((one.error for one in reads if one.error), None):
        raise error
    whole = reads[0].source
    for later in reads[1:]:
        whole.add(later.source)
    end_table(whole)
    whole.report.files.append(whole.describe())
    check_named_columns(chosen_columns(whole.settings), whole.report)
    return whole.report


def _source(file: InputFile, side: int, span: Span, settings: InputSettings, fields: Sequence[str]) -> Source:
    settings = replace(settings, encoding="utf-8")  # A later span must not judge it anew.
    return Source(file.name, file.label, settings, fields=fields_to_read(settings, fields), side=side, span=span)


def _records(file: InputFile, source: Source) -> Iterator[Records]:
    span = source.span
    assert span
    format = JSONL if span.format == JSONL.name else PARQUET
    source.format, source.layout = format.name, format.layout
    lines = Member("", span.start, span.stop - span.start) if format is JSONL else None
    with open_raw(file.path) as whole, part_of(whole, lines) as raw:
        assert format.read
        batches = format.read(Stream(raw, is_file=True), source)
        yield from as_records(
            (with_partition(rows, file.partition, source) if file.partition else rows for rows in batches), source
        )


def _stands_alone(file: InputFile, first: Survey, settings: InputSettings) -> bool:
    """Whether, by the first batch, no id depends on earlier records. A key does: a repeated one gets its row added."""
    source = _source(file, 0, Span(first.format, first.start, first.stop, 1, 1), settings, ())
    next(_records(file, source), None)
    return not source.keys and ("id" in source.columns or not settings.prefix_ids)


def _survey_groups(raw: IO[bytes], number: int, count: int) -> Survey:
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(raw)
    start, stop = (-(-metadata.num_row_groups * at // count) for at in (number, number + 1))
    rows = sum(metadata.row_group(group).num_rows for group in range(start, stop))
    return Survey(PARQUET.name, start, stop, rows, rows)


def _survey_lines(raw: IO[bytes], start: int, stop: int, settings: InputSettings) -> Survey | None:
    start, stop = start and _next_object(raw, start), _next_object(raw, stop)
    lines, blanks, source = 0, 0, Source("", None, replace(settings, encoding="utf-8"))
    with part_of(raw, Member("", start, stop - start)) as part:
        if is_old_mac((stream := Stream(part)).head):
            return None
        is_ascii = True
        for _, count, block in line_blocks(stream, source):
            lines, blanks, is_ascii = lines + count, blanks + _count_blank(block), is_ascii and block.isascii()
    if source.is_damaged:
        return None
    is_utf8 = None if settings.encoding or (is_ascii and not source.skipped) else _goes_on_as_utf8(raw, start, stop)
    return Survey(JSONL.name, start, stop, lines, lines - blanks, is_utf8)


def _next_object(raw: IO[bytes], offset: int) -> int:
    """Where the first line from `offset` on begins that opens with a brace, or else where the file ends."""
    for at in range(offset, offset + 2 * MAX_RECORD_BYTES, HEAD_BYTES):
        raw.seek(at)
        if (found := (content := raw.read(HEAD_BYTES + 1)).find(b"\n{")) >= 0 or len(content) <= HEAD_BYTES:
            return at + (found + 1 or len(content))
    raise InputError("no line begins a record here")


def _count_blank(block: bytes) -> int:
    """Blank lines have a line's number, but not a record's."""
    ends = np.flatnonzero((codes := np.frombuffer(block, np.uint8)) == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    is_odd = codes[starts] != ord("{")
    return sum(not block[start:end].strip() for start, end in zip(starts[is_odd], ends[is_odd], strict=True))


def _goes_on_as_utf8(raw: IO[bytes], start: int, stop: int) -> bool | None:
    """A file's encoding is told from its first text past ASCII."""
    raw.seek(start)
    for at in range(start, stop, HEAD_BYTES):
        content = raw.read(min(HEAD_BYTES, stop - at))
        if not content.isascii() and (found := _PAST_ASCII.search(content)):
            raw.seek(at + found.start())
            try:
                codecs.utf_8_decode(raw.read(SAMPLE_BYTES), "strict", False)
            except UnicodeDecodeError:
                return False
            return True
    return None
