"""The two ways to `unique` on Spark: from files to a folder of parts, and from a DataFrame to one."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pyarrow as pa

from docsim.api.job import library_run, refuse_unknown
from docsim.api.unique import check_columns, check_sides, literal_plan, read_side, read_tests, test_settings
from docsim.corpus.job import Job
from docsim.errors import UsageError
from docsim.reading.files import InputFile
from docsim.reading.plan import InMemory, ReadPlan
from docsim.reading.remote import locate
from docsim.reading.source import ReadReport
from docsim.runtime import Run
from docsim.runtime.keys import first_of, pair, second_of
from docsim.runtime.spill import table_from
from docsim.settings import EngineSettings, InputSettings, LiteralInputSettings, UniqueSettings
from docsim.sifting.outcome import removed_rows, report
from docsim.spark.context import spark_context
from docsim.spark.dataframes import checked_frames, packed
from docsim.spark.flow import Flow, Here
from docsim.spark.jobs import files_for_executors
from docsim.spark.shares import MOST_READ_TASKS
from docsim.spark.sifting import contaminated_rows, repeated_rows
from docsim.writing.folders import own_parts_folder
from docsim.writing.output import table_output
from docsim.writing.remainder.places import format_of_parts, write_parts
from docsim.writing.remainder.table import Table

_ROW = "docsim_row"


def write_unique(job: Job[UniqueSettings], engine: EngineSettings, output: str | None, removed: str | None) -> None:
    """A row's number is the pair of its file's and its own within that."""
    if output is None:
        raise UsageError("--engine spark writes a folder of parts. Name it with -o, such as -o clean.")
    run, settings, whole, reading = job.run, job.settings, literal_plan(job), ReadReport()
    files = [file for side, file in files_for_executors(job.plan) if not side]
    plan, format = replace(whole, parts=[]), format_of_parts(output)

    def read(here: Here, own: Iterator[tuple[int, InputFile]]) -> Iterator[pa.RecordBatch]:
        for number, file in own:
            first, seen = 0, ReadReport()
            for rows in read_side(replace(plan, parts=[(0, file)]), 0, seen, here.run, lambda _: None):
                yield rows.append_column("row", pa.array(pair(number, np.arange(first, first := first + len(rows)))))
            here.run.details.setdefault("lacking", []).extend(seen.lacking)

    def write(here: Here, own: Iterator[tuple[int, InputFile]]) -> list[None]:
        for number, file in own:
            alone, seen, quiet = replace(plan, parts=[(0, file)]), ReadReport(), Run(1)
            for _ in read_side(alone, 0, seen, quiet, (table := Table(alone, seen, quiet)).note):
                pass
            table.remove(second_of(gone.value[first_of(gone.value) == number]))
            write_parts(table, number, staging, format)
        return []

    with ExitStack() as stack:
        staging = stack.enter_context(own_parts_folder(locate(output)))
        write_removed = None if removed is None else stack.enter_context(table_output(removed))
        tests = read_tests(whole, settings, reading, run) if whole.two_sided else None
        flow = Flow(context := stack.enter_context(spark_context(engine, None, run)), run)
        items = context.parallelize(list(enumerate(files)), max(1, min(len(files), MOST_READ_TASKS)))
        if tests:
            outcome = contaminated_rows(flow, items, read, tests, settings)
        else:
            outcome = repeated_rows(flow, items, read, settings, engine.partitions)
        reading.lacking += run.details.pop("lacking", [])
        check_columns(whole, reading, run)
        report(outcome, run.counts["read"], run)
        gone = context.broadcast(outcome.removed["row"].to_numpy())
        flow.start("write", items, write)
        if write_removed:
            write_removed(removed_rows(outcome, whole.two_sided, run))


def unique(data: Any, *, against: Any = None, partitions: int | None = None, **options: Any) -> Any:
    """As `docsim.unique`, from a Spark DataFrame to one with the same columns. It needs no id, and is computed now.

    "First" goes by the frame's order, which the result keeps. `against` is a DataFrame too, and must fit the driver.
    """
    checked_frames(data, against)
    from pyspark.sql import functions

    refuse_unknown(options, [field.name for group in (UniqueSettings, InputSettings) for field in fields(group)])
    settings, session = UniqueSettings.among(options), data.sparkSession
    check_sides(settings, against is not None)
    reading = LiteralInputSettings.among(options | {"id_column": _ROW, "prefix_ids": False})
    partitions = EngineSettings(engine="spark", partitions=partitions).partitions
    numbered = data.withColumn(_ROW, functions.monotonically_increasing_id()).localCheckpoint()

    def read(here: Here, cells: Iterator[Any]) -> Iterator[pa.RecordBatch]:
        for _, content in cells:
            plan = ReadPlan([(0, InMemory("data", table_from(content)))], reading)
            for rows in read_side(plan, 0, ReadReport(), here.run, lambda _: None):
                yield rows.append_column("row", rows["id"].cast(pa.int64()))
            here.run.details["files"].clear()

    with library_run() as run:
        flow, items = Flow(session.sparkContext, run), packed("data", 0, numbered, reading, ())
        if against is None:
            outcome = repeated_rows(flow, items, read, settings, partitions)
        else:
            cells = packed("against", 1, against, test_settings(reading, settings), ()).collect()
            plan = ReadPlan([(1, InMemory("against", table_from(content))) for _, content in cells], reading)
            outcome = contaminated_rows(flow, items, read, read_tests(plan, settings, ReadReport(), run), settings)
    gone = session.createDataFrame(list(zip(outcome.removed["row"].to_pylist())), f"{_ROW} long")
    return numbered.join(gone, _ROW, "left_anti").orderBy(_ROW).drop(_ROW)
