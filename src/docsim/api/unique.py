"""`docsim.unique`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePath
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from docsim.api.job import LargeOptions, library_job
from docsim.corpus.job import Job
from docsim.errors import InputError, UsageError
from docsim.reading.arrow_types import take_rows
from docsim.reading.columns import TEXT_OPTIONS, chosen_columns
from docsim.reading.fields.records import Records
from docsim.reading.files import InputFile
from docsim.reading.inputs import check_named_columns, read_plan, within_run
from docsim.reading.plan import InMemory, ReadPlan
from docsim.reading.python_data import as_it_is_now, is_data_set, is_table
from docsim.reading.source import ReadReport
from docsim.runtime import Array, Run
from docsim.settings import InputSettings, LiteralInputSettings, PathLike, TextSettings, UniqueSettings
from docsim.sifting.containment import TestRows, index_tests
from docsim.sifting.outcome import removed_rows, report
from docsim.sifting.pipeline import as_rows, find_contaminated, find_repeats
from docsim.writing.guard import Output
from docsim.writing.output import table_output
from docsim.writing.remainder.places import remainder_output
from docsim.writing.remainder.table import Table, readable_twice

_NOTES = {stem + suffix for stem in ("readme", "license", "licence", "changelog") for suffix in (".md", ".txt")}
_TABLES = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".tab", ".parquet", ".pq", ".avro"}
_TABLES |= {".arrow", ".arrows", ".ipc", ".feather"}


def unique(
    data: Any,
    *,
    against: Any = None,
    min_score: float = UniqueSettings.min_score,
    keep: str = UniqueSettings.keep,
    against_column: str | Sequence[str] | None = None,
    output: PathLike | None = None,
    removed: PathLike | None = None,
    **options: Unpack[LargeOptions],
) -> Any:
    """`data` less the rows that nearly duplicate a kept one, with its own columns, types and order.

    A pandas, Polars, Arrow or Hugging Face table comes back as one of its kind, files as an Arrow table, and any other
    iterable as a list. With `against`, only the rows that duplicate or contain one of its rows are removed. `removed`
    names a table for `id, duplicate_of, score, reason`, and `output` a file or folder for the kept rows of files.
    """
    settings, data = UniqueSettings.among(locals()), _settled(data)
    for name in options.keys() & TextSettings.__dataclass_fields__:
        raise TypeError(f"unique has no option {name!r}: it drops no stop words, and stems nothing.")
    with library_job(data, against, settings, options, unique_outputs(output, removed), is_large=True) as job:
        is_in_memory = any(isinstance(part, InMemory) for side, part in job.plan.parts if not side)
        if is_in_memory and output is not None:
            raise UsageError("`output` is for input from files. Save the table that is returned in its own way.")
        table = run_unique(job, output, removed)
        return _rows_of(data, table.kept_positions()) if is_in_memory else table.result().table()


def unique_outputs(output: PathLike | None, removed: PathLike | None) -> list[Output]:
    return [Output(output, mark=b"", holds_records=True), Output(removed, ["id", "duplicate_of"])]


def literal_plan(job: Job[UniqueSettings]) -> ReadPlan:
    if job.plan.indexes:
        raise UsageError(f"{job.plan.indexes[0]} is an index, and a table is needed here.")
    check_sides(job.settings, job.plan.two_sided)
    return replace(_without_notes(job.plan, job.run), settings=LiteralInputSettings(**job.plan.settings.values()))


def check_sides(settings: UniqueSettings, two_sided: bool) -> None:
    if two_sided and settings.keep != UniqueSettings.keep:
        raise UsageError("`keep` chooses among the rows of one table, and would not be used with `against`.")
    if settings.against_column and not two_sided:
        raise UsageError("`against_column` names a column of `against`, which is not given.")


def _without_notes(plan: ReadPlan, run: Run) -> ReadPlan:
    """The README beside a data set's shards is none of its rows. Among other documents, it is one."""
    files = [(side, part) for side, part in plan.parts if isinstance(part, InputFile)]
    sides_with_tables = {side for side, file in files if _TABLES & {*PurePath(file.path.name.lower()).suffixes}}
    parts = []
    for side, part in plan.parts:
        if side in sides_with_tables and isinstance(part, InputFile) and part.path.name.lower() in _NOTES:
            run.warn(f"{part.name} describes the table, and is not read as a row.")
        else:
            parts.append((side, part))
    return replace(plan, parts=parts)


def read_side(plan: ReadPlan, side: int, reading: ReadReport, run: Run, note: Callable[[Any], None]) -> Iterator[Any]:
    """Batches with an `id` and a `text`."""
    own = replace(plan, parts=[part for part in plan.parts if part[0] == side])
    for records in within_run(read_plan(own, reading, (), run, is_checked=False), own, reading, run):
        note(records)
        yield as_rows(records)


def test_settings(reading: InputSettings, settings: UniqueSettings) -> InputSettings:
    """How `against` is read."""
    if not settings.against_column:
        return reading
    return replace(
        reading, text_column=settings.against_column, title_column=None, abstract_column=None, keywords_column=None
    )


def read_tests(plan: ReadPlan, settings: UniqueSettings, reading: ReadReport, run: Run) -> TestRows:
    plan = replace(plan, settings=test_settings(plan.settings, settings))
    named = chosen_columns(plan.settings).get("text", ())
    joined: set[str] = set()

    def note(records: Records) -> None:
        if 1 < len(used := records.source.columns.get("text", ())) < len(named):
            joined.update(used)

    own = ReadReport() if settings.against_column else reading
    try:
        tests = index_tests(read_side(plan, 1, own, run, note), run)
    except InputError as error:
        error.args = (str(error).replace(TEXT_OPTIONS, "`against_column`"),)
        raise
    if settings.against_column:
        check_named_columns(["text"], own, "against_column")
    if joined:
        run.warn(
            f"A row of `against` is {' and '.join(map(repr, sorted(joined)))} together, and is found only so. "
            "To find one column alone, name it as `against_column`."
        )
    run.counts["test_rows"] = run.counts.pop("read")
    reading.bytes_read = 0
    return tests


def check_columns(plan: ReadPlan, reading: ReadReport, run: Run) -> None:
    """Each side may have its own text columns, so that one which lacks the other's is no cause for a warning."""
    check_named_columns(chosen_columns(plan.settings), reading)
    if plan.two_sided:
        reading.warnings.clear()
    reading.move_to(run)


def run_unique(job: Job[UniqueSettings], output: PathLike | None, removed: PathLike | None) -> Table:
    """Write the files that are named, each only once all are complete."""
    run, reading = job.run, ReadReport()
    with ExitStack() as stack:
        write_kept = None if output is None else stack.enter_context(remainder_output(output))
        write_removed = None if removed is None else stack.enter_context(table_output(removed))
        plan = readable_twice(literal_plan(job), run)
        table = Table(plan, reading, run)
        rows = read_side(plan, 0, reading, run, table.note)
        if plan.two_sided:
            outcome = find_contaminated(rows, read_tests(plan, job.settings, reading, run), job.settings, run)
        else:
            outcome = find_repeats(rows, job.settings, run)
        check_columns(plan, reading, run)
        report(outcome, table.rows, run)
        table.remove(outcome.removed["row"].to_numpy())
        with run.stage("write"):
            if write_removed:
                write_removed(removed_rows(outcome, plan.two_sided, run))
            if write_kept:
                write_kept(table)
    return table


def _settled(data: Any) -> Any:
    """Data that can be read again."""
    if isinstance(data, pa.RecordBatchReader):
        return data.read_all()
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        return data.collect()
    has_rows = is_table(data) or hasattr(data, "__len__") or isinstance(data, Mapping | os.PathLike)
    return list(map(as_it_is_now, data)) if isinstance(data, Iterable) and not has_rows else data


def _rows_of(data: Any, positions: Array) -> Any:
    if hasattr(data, "iloc"):
        return data.iloc[positions]
    if is_data_set(data):
        return data.select(positions)
    if isinstance(data, pa.Table | pa.RecordBatch | pa.Array | pa.ChunkedArray):
        return take_rows(data, positions)
    if isinstance(data, np.ndarray) or hasattr(data, "to_arrow"):  # The latter is Polars.
        return data[positions]
    items = list(data)
    return [items[position] for position in positions.tolist()]
