"""`docsim.spark.links`, `duplicates` and `reuse`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial
from typing import Any

import pyarrow as pa

from docsim.api.job import library_run, named_sides, refuse_unknown
from docsim.embedding.collection import fields_to_embed
from docsim.errors import InputError, UsageError, needs_extra
from docsim.linking.pipeline import fields_to_keep
from docsim.overlap.verdicts import JUDGED_FIELDS
from docsim.reading.columns import fields_to_read, find_columns
from docsim.reading.fields.records import Records
from docsim.reading.further import further_among, name_of, stand_in, unknown_field
from docsim.reading.inputs import read_records
from docsim.reading.plan import InMemory, ReadPlan
from docsim.reading.source import Source
from docsim.runtime import Run
from docsim.runtime.spill import table_bytes, table_from
from docsim.settings import (
    DuplicateSettings,
    EngineSettings,
    InputSettings,
    LinkSettings,
    ReuseSettings,
    TextSettings,
    VectorInputSettings,
)
from docsim.spark.context import refuse_connect, spark_version
from docsim.spark.documents import Reading
from docsim.spark.flow import Flow
from docsim.spark.jobs import columns_for, pipeline_for
from docsim.text.analyser import Analyser

_PACKED = "side int, content binary"
_ROWS_PER_CELL = 1 << 12


def links(data: Any, *, against: Any = None, partitions: int | None = None, **options: Any) -> Any:
    """As `docsim.links`, from a Spark DataFrame with an id column to one of `id, other_id, score, rank`.

    `options` are those of the method, the text and the columns, but for `explain`. The statistics are computed now, and
    the join when the result is first used.
    """
    return _run(LinkSettings, data, against, partitions, options)


def duplicates(data: Any, *, against: Any = None, partitions: int | None = None, **options: Any) -> Any:
    """As `docsim.duplicates`, from a Spark DataFrame with an id column to one of pairs, in no order.

    `options` are those of the method, the text and the columns, but for `verify`.
    """
    return _run(DuplicateSettings, data, against, partitions, options)


def reuse(data: Any, *, against: Any = None, partitions: int | None = None, **options: Any) -> Any:
    """As `docsim.reuse`, from a Spark DataFrame with an id column to one of pairs, in no order.

    `options` are those of the method, the text and the columns. Files in `ignore` are read on the driver.
    """
    return _run(ReuseSettings, data, against, partitions, options)


def checked_frames(data: Any, against: Any) -> dict[str, Any]:
    """By the names of their arguments."""
    for frame in (data, against):
        refuse_connect(frame)
    spark_version("docsim.spark")
    with needs_extra("spark", "docsim.spark"):
        from pyspark.sql import DataFrame
    frames = named_sides(data, against)
    if not all(isinstance(frame, DataFrame) for frame in frames.values()):
        raise UsageError("docsim.spark takes Spark DataFrames. For anything else, use the functions of docsim itself.")
    return frames


def _run(kind: type[Any], data: Any, against: Any, partitions: int | None, options: Mapping[str, Any]) -> Any:
    refuse_unknown(options, [field.name for group in (kind, InputSettings, TextSettings) for field in fields(group)])
    frames = checked_frames(data, against)
    with needs_extra("spark", "docsim.spark"):
        from pyspark.sql.pandas.types import from_arrow_schema
    settings, reading = kind.among(options), InputSettings.among(options)
    analyser = Analyser(TextSettings.among(options))
    partitions, session = EngineSettings(engine="spark", partitions=partitions).partitions, data.sparkSession
    keep: Sequence[str] = () if isinstance(settings, ReuseSettings) else JUDGED_FIELDS
    if isinstance(settings, LinkSettings):
        keep = [*fields_to_keep(settings), *fields_to_embed(settings)]
        _check_further(keep, [name for frame in frames.values() for name in frame.columns])
        reading = VectorInputSettings.of(reading, settings.vectors_column)
    with library_run(depth=1) as run:
        pipeline = pipeline_for(settings, analyser, reading, run)
        sides = [packed(name, side, frame, reading, keep) for side, (name, frame) in enumerate(frames.items())]
        items = Reading(session.sparkContext.union(sides), partial(_unpacked, reading), against is not None, partitions)
        cells = session.createDataFrame(
            pipeline(Flow(session.sparkContext, run), items, analyser, settings, _as_cells), _PACKED, verifySchema=False
        )
    return cells.mapInArrow(_from_cells, from_arrow_schema(columns_for(settings)))


def _check_further(wanted: Sequence[str], columns: list[str]) -> None:
    for field in further_among(wanted):
        if not (stand_in(field) or find_columns(columns, InputSettings(), [field])):
            raise unknown_field(name_of(field), columns, "the input")


def packed(name: str, side: int, frame: Any, settings: InputSettings, keep: Sequence[str]) -> Any:
    """An RDD with a row for each Arrow batch of the columns in use."""
    used = Source(name, None, settings, fields=fields_to_read(settings, keep)).check_header(frame.columns)

    def pack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield pa.record_batch({"side": pa.array([side], pa.int32()), "content": [table_bytes(batch).tobytes()]})

    return frame.select(*(f"`{column.replace('`', '``')}`" for column in used)).mapInArrow(pack, _PACKED).rdd


def _unpacked(settings: InputSettings, rows: Iterator[Any], keep: Sequence[str], run: Run) -> Iterator[Records]:
    for side, content in rows:
        name = ("data", "against")[side]
        for records in read_records(ReadPlan([(side, InMemory(name, table_from(content)))], settings), run, keep):
            if records.positional.any():
                raise InputError(f"{name}: a row has no id. On Spark each needs one; id_column= names their column.")
            yield records
        run.details["files"].clear()


def _as_cells(_: object, batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, bytes]]:
    for batch in batches:
        for start in range(0, batch.num_rows, _ROWS_PER_CELL):
            yield 0, table_bytes(batch.slice(start, _ROWS_PER_CELL)).tobytes()


def _from_cells(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for content in batch["content"].to_pylist():
            yield from table_from(content).to_batches()
