"""The one way in: a ReadPlan becomes batches of records and a ReadReport."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from docsim.errors import InputError, UsageError
from docsim.reading.bundles import Bundle
from docsim.reading.columns import chosen_columns, fields_to_read, list_names
from docsim.reading.detect import suffix_of
from docsim.reading.fields.records import Records, to_records
from docsim.reading.files import InputFile
from docsim.reading.format import Format
from docsim.reading.formats.delimited import CSV
from docsim.reading.opening import Parts, open_file
from docsim.reading.plan import InMemory, Part, ReadPlan
from docsim.reading.processes import read_shared
from docsim.reading.python_data import is_table, read_items, read_table
from docsim.reading.rows import Rows
from docsim.reading.source import Lacking, ReadReport, Source
from docsim.records import TEXT_FIELDS
from docsim.runtime import Run, Workers

Item = TypeVar("Item")


def read_records(plan: ReadPlan, run: Run, fields: Sequence[str] = ()) -> Iterator[Records]:
    """As `read_plan`, as a stage of a run, which gets the report as it grows."""
    report = ReadReport()
    return within_run(read_plan(plan, report, fields, run), plan, report, run)


def read_plan(
    plan: ReadPlan, report: ReadReport, fields: Sequence[str] = (), run: Run | None = None, is_checked: bool = True
) -> Iterator[Records]:
    """Records have the id, the text fields, `fields`, and a vector if the settings name one. A run lends its cores.

    Unless it `is_checked`, a column that the user named may be in none of these inputs.
    """
    yield from read_shared(_read_parts, plan, report, fields_to_read(plan.settings, fields), run or Run(1))
    check_named_columns(chosen_columns(plan.settings) if is_checked else (), report)


def check_named_columns(fields: Collection[str], report: ReadReport, option: str = "") -> None:
    """A named column must be in some input. The inputs that lack it fall back on the known names.

    `option` is the one that named the columns, if not their field's own.
    """
    for column in dict.fromkeys(column for missing in report.lacking for column in missing if column[0] in fields):
        inputs = [missing[column] for missing in report.lacking if column in missing]
        (field, name), (first, its_columns) = column, inputs[0]
        named_by = option or ("vectors_column" if field == "vector" else f"{field}_column")
        problem = f"{first}: `{named_by}` {name!r} is not among {its_columns}."
        if len(inputs) == len(report.lacking):
            raise InputError(problem)
        report.warnings.append(problem + f" {len(inputs) - 1:,} more inputs lack it." * (len(inputs) > 1))


def _read_parts(
    plan: ReadPlan, parts: Iterable[Part], report: ReadReport, fields: Sequence[str], workers: Workers | None
) -> Iterator[Records]:
    bundle = Bundle()
    for side, part in parts:
        if plan.read_index and isinstance(part, InputFile) and part.is_index:
            yield from bundle.flush()
            source = Source(str(part.path), part.label, plan.settings, report, fields, side=side)
            yield from plan.read_index(Path(part.path), source)
            report.files.append(source.describe())
            continue
        for source, batches in read_rows(replace(plan, parts=[(side, part)]), report, fields, CSV, workers):
            first = list(islice(batches, 1))
            if first and source.is_document and not plan.whole:
                for rows in [*first, *batches]:
                    yield from bundle.add(source, rows.as_dicts()[0])
                continue
            yield from bundle.flush()
            may_be_collection = bool(first) and _holds_collection(first[0])
            yield from as_records(chain((first.pop() for _ in range(len(first))), batches), source)
            if may_be_collection and source.records == 1 and source.label and not source.dialect:
                source.warn(
                    f"{source.name} is read as one record, but holds a list that may be of several. "
                    "If so, save it as an array of records, or one record a line."
                )
            report.files.append(source.describe())
    yield from bundle.flush()


def read_rows(
    plan: ReadPlan, report: ReadReport, fields: Sequence[str], default: Format, workers: Workers | None = None
) -> Parts:
    """Each source with its rows. `default` is the format of text that shows no sign of another."""
    for side, part in plan.parts:
        if isinstance(part, InMemory):
            source = Source(part.name, None, plan.settings, report, fields, plan.whole, side)
            yield source, (read_table if is_table(part.data) else read_items)(part.data, source)
        elif part.is_index:
            raise UsageError(f"{part.path} is an index, and a file is needed here.")
        else:
            source = Source(part.name, part.label, plan.settings, report, fields, plan.whole, side)
            yield from open_file(part, source, default, workers)


def as_records(batches: Iterable[Rows], source: Source) -> Iterator[Records]:
    """Rows are let go of before the next are read, here and in the readers, since one row may take 100 MB."""
    for rows in batches:
        source.header.update(dict.fromkeys(rows.names))
        source.count((records := to_records(rows, source)).table)
        if not source.whole:
            records.originals = Rows([], list, [], [])
        del rows
        yield records
        del records
    if not source.span:
        end_table(source)


def end_table(source: Source) -> None:
    """What can be said only once all of it is read."""
    if source.records and not source.is_document and not source.columns.keys() & TEXT_FIELDS:
        source.check_header(list(source.header))
    if source.records and not source.is_document:
        source.report.lacking.append(_missing_columns(source))


def within_run(items: Iterator[Item], plan: ReadPlan, report: ReadReport, run: Run) -> Iterator[Item]:
    """Yield what is being read, and move the report on to the run, also when reading fails."""
    kinds = {suffix_of(part.path.name) if isinstance(part, InputFile) else None for _, part in plan.parts}
    total = None if plan.indexes else sum(file.size for file in plan.files) or None
    with run.stage("read", total, is_even=len(kinds) == 1) as stage:
        try:
            for item in items:
                stage.done = report.bytes_read
                report.move_to(run)
                yield item
                del item
        finally:
            report.move_to(run)


def _missing_columns(source: Source) -> Lacking:
    names = list(dict.fromkeys([*source.offered, *source.header]))
    # A dialect may have taken the vector out of an object that wraps the record.
    found = {name.casefold() for name in [*names, *source.columns.get("vector", ())]}
    return {
        (field, name): (source.name, list_names(names))
        for field, chosen in chosen_columns(source.settings).items()
        for name in chosen
        if name.casefold() not in found
    }


def _holds_collection(rows: Rows) -> bool:
    """Whether the first row has several titles or texts, or a list of objects that have them."""

    def names_text(name: object) -> bool:
        return str(name).lower() in ("title", "abstract", "text")

    return any(
        isinstance(value, list)
        and len(value) > 1
        and (names_text(name) or (isinstance(value[0], dict) and any(map(names_text, value[0]))))
        for row in (rows.dicts or ())[:1]
        for name, value in row.items()
    )
