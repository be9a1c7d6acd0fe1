"""`docsim.spark.links` and `docsim.spark.duplicates`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

import pyarrow as pa

from docsim.api.job import library_run, settings_from
from docsim.citations.citation import CITED_FIELDS
from docsim.errors import InputError, UsageError, nearest, needs_extra
from docsim.linking.pipeline import link_schema
from docsim.overlap.duplicates import COLUMNS
from docsim.reading.columns import TEXT_FIELDS
from docsim.reading.inputs import Inputs
from docsim.reading.rows import Source
from docsim.runtime.run import Run
from docsim.runtime.spill import table_bytes, table_from
from docsim.settings import DuplicateSettings, EngineSettings, InputSettings, LinkSettings, TextSettings
from docsim.spark.documents import Piece, Reading
from docsim.spark.flow import Flow
from docsim.spark.jobs import check_supported, plan_duplicates, plan_links
from docsim.text.analyser import Analyser

_PACKED = "side int, content binary"
_ROWS_PER_CELL = 1 << 12


def links(data: Any, *, against: Any = None, partitions: int | None = None, **options: Any) -> Any:
    """As `docsim.links`, from a Spark DataFrame with an id column to one of `id, other_id, score, rank`.

    `options` are those of the method, the text and the columns, but for `explain`. The statistics are computed now, and
    the join when the result is first used.
    """
    return _run(plan_links, LinkSettings, link_schema(False), (), data, against, partitions, options)


def duplicates(data: Any, *, against: Any = None, partitions: int | None = None, **options: Any) -> Any:
    """As `docsim.duplicates`, from a Spark DataFrame with an id column to one of pairs, in no order.

    `options` are those of the method, the text and the columns, but for `verify`.
    """
    return _run(
        plan_duplicates, DuplicateSettings, pa.schema(COLUMNS), CITED_FIELDS, data, against, partitions, options
    )


def _run(
    plan: Callable[..., Any],
    kind: type[LinkSettings | DuplicateSettings],
    schema: pa.Schema,
    keep: Sequence[str],
    data: Any,
    against: Any,
    partitions: int | None,
    options: Mapping[str, Any],
) -> Any:
    with needs_extra("spark", "docsim.spark"):
        from pyspark.sql import DataFrame
        from pyspark.sql.pandas.types import from_arrow_schema
    known = [field.name for group in (kind, InputSettings, TextSettings) for field in fields(group)]
    for name in options.keys() - known:
        raise TypeError(f"Unknown option {name!r}. Did you mean {nearest(name, known)!r}?")
    frames = {"data": data} if against is None else {"data": data, "against": against}
    if not all(isinstance(frame, DataFrame) for frame in frames.values()):
        raise UsageError("docsim.spark takes Spark DataFrames. For anything else, use the functions of docsim itself.")
    settings, reading = settings_from(kind, options), settings_from(InputSettings, options)
    check_supported(settings)
    engine, analyser = (
        EngineSettings(engine="spark", partitions=partitions),
        Analyser(settings_from(TextSettings, options)),
    )
    session = data.sparkSession
    with library_run(depth=1) as run:
        packed = [_packed(name, side, frame, reading, keep, run) for side, (name, frame) in enumerate(frames.items())]
        items = Reading(session.sparkContext.union(packed), _Unpacking(reading), reading, against is not None)
        cells = plan(Flow(session.sparkContext, run), items, analyser, settings, engine.partitions, _as_cells)
    return session.createDataFrame(cells, _PACKED, verifySchema=False).mapInArrow(
        _from_cells, from_arrow_schema(schema)
    )


def _packed(name: str, side: int, frame: Any, settings: InputSettings, keep: Sequence[str], run: Run) -> Any:
    """An RDD with a row for each Arrow batch of the columns in use."""
    used = Source(name, None, settings, run, ["id", *TEXT_FIELDS, *keep]).check_header(frame.columns)

    def pack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield pa.record_batch({"side": pa.array([side], pa.int32()), "content": [table_bytes(batch).tobytes()]})

    return frame.select(*(f"`{column.replace('`', '``')}`" for column in used)).mapInArrow(pack, _PACKED).rdd


class _Unpacking:
    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings

    def __call__(self, rows: Iterator[Any], keep: Sequence[str], run: Run) -> Iterator[Piece]:
        for side, content in rows:
            name = ("data", "against")[side]
            for _, records in Inputs(table_from(content), None, self._settings, run, name=name).batches(keep):
                if records.positional.any():
                    raise InputError(
                        f"{name}: a row has no id. On Spark each needs one; id_column= names their column."
                    )
                yield Piece.of(side, records)
            run.details["files"].clear()


def _as_cells(_: object, batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, bytes]]:
    for batch in batches:
        for start in range(0, batch.num_rows, _ROWS_PER_CELL):
            yield 0, table_bytes(batch.slice(start, _ROWS_PER_CELL)).tobytes()


def _from_cells(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for content in batch["content"].to_pylist():
            yield from table_from(content).to_batches()
