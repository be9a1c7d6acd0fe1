"""Which task reads what: some files whole, or one span of a large file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Any, NamedTuple

from docsim.reading.fields.records import Records
from docsim.reading.files import InputFile
from docsim.reading.inputs import read_records
from docsim.reading.plan import ReadPlan
from docsim.reading.source import Span
from docsim.reading.spans import read_span, report_of, spans_of, survey
from docsim.reading.streams import COMPRESSED_SUFFIXES
from docsim.runtime import Run, ranges
from docsim.settings import InputSettings
from docsim.spark.flow import Flow, Note

MOST_READ_TASKS = 1000
_LEAST_SPAN_BYTES = 16 << 20
_USUAL_SPAN_BYTES = 256 << 20  # Where there are fewer cores than that makes spans.

Files = list[tuple[int, InputFile]]  # Each with its side.


class Share(NamedTuple):
    files: Files
    span: Span | None = None  # Of the only one.


class ReadWholeError(Exception):
    """The spans of a file turned out to depend on each other."""


def whole_shares(files: Files, among: int) -> list[Share]:
    """For these of the input's `among` files."""
    return [Share(files[slice(*span)]) for span in ranges(len(files), max(-(-among // MOST_READ_TASKS), 1))]


def split_shares(flow: Flow, files: Files, settings: InputSettings) -> list[Share]:
    """In the order of the input."""
    total, cores = sum(file.size for _, file in files), flow.context.defaultParallelism
    size = max(min(-(-total // cores), _USUAL_SPAN_BYTES), _LEAST_SPAN_BYTES, total // MOST_READ_TASKS)
    counts = [1 if file.name.lower().endswith(COMPRESSED_SUFFIXES) else -(-file.size // size) for _, file in files]
    wanted = [
        (file, number, count, settings)
        for (_, file), count in zip(files, counts, strict=True)
        for number in range(count * (count > 1))
    ]
    surveys = iter(flow.map("read", survey, wanted))
    spans = [spans_of(list(islice(surveys, count * (count > 1)))) for count in counts]
    shares = []
    for is_split, some in groupby(zip(files, spans, strict=True), lambda both: len(both[1]) > 1):
        if is_split:
            shares += [Share([file], span) for file, own in some for span in own]
        else:
            shares += whole_shares([file for file, _ in some], len(files))
    return shares


def read_shares(plan: ReadPlan, shares: Iterator[Share], fields: Sequence[str], run: Run) -> Iterator[Records]:
    for files, span in shares:
        if span:
            side, file = files[0]
            yield from read_span(file, side, span, plan.settings, fields, run.details.setdefault("spans", []))
        else:
            yield from read_records(replace(plan, parts=list(files)), run, fields)


def join_spans(notes: list[Note]) -> None:
    """Give the first task that read a span of each file the account of the whole file."""
    by_file: dict[Any, list[Note]] = {}
    for note in notes:
        for read in note["details"].get("spans", ()):
            by_file.setdefault((read.source.side, read.source.label), []).append(note)
    for own in by_file.values():
        reads = [note["details"]["spans"][0] for note in own]
        if not all(read.stands_alone for read in reads):
            raise ReadWholeError
        report = report_of(reads)
        report.counts.update(own[0]["counts"])
        own[0]["counts"] = report.counts
        own[0]["details"]["files"] += report.files
        own[0]["warnings"] += report.warnings
