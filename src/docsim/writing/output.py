"""Result tables to files, in the format that the extension names."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from docsim.errors import UsageError
from docsim.reading.formats.avro_encoder import write_avro
from docsim.reading.formats.text_rows import write_delimited, write_jsonl
from docsim.reading.remote import locate
from docsim.settings import PathLike
from docsim.writing.atomic import atomic_file


@dataclass
class Result:
    """A table that is computed as it is consumed, so it can be written only once."""

    schema: pa.Schema
    batches: Iterable[pa.RecordBatch]

    @staticmethod
    def of(table: pa.Table) -> "Result":
        return Result(table.schema, table.to_batches(1 << 16))

    def table(self) -> pa.Table:
        return pa.Table.from_batches(self.batches, self.schema)


def _write_parquet(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    import pyarrow.parquet as pq

    # A dictionary and statistics pay only where values repeat, or come in order.
    repeating = [name for name in schema.names if name in ("id", "rank", "verdict")]
    options: dict[str, Any] = {"use_dictionary": repeating, "write_statistics": repeating, "compression": "snappy"}
    with pq.ParquetWriter(file, schema, **options) as writer:
        for batch in batches:
            if batch.num_rows:
                writer.write_batch(batch)


Writer = Callable[[IO[bytes], pa.Schema, Iterable[pa.RecordBatch]], None]
WRITERS: dict[str, Writer] = {
    ".csv": partial(write_delimited, separator=","),
    ".tsv": partial(write_delimited, separator="\t"),
    ".jsonl": write_jsonl,
    ".parquet": _write_parquet,
    ".avro": write_avro,
}


def check_suffix(path: PathLike, known: Collection[str]) -> str:
    """The extension of `path` in lower case, if it is a known one."""
    suffix = Path(locate(path).name).suffix.lower()
    if suffix not in known:
        raise UsageError(f"Cannot tell a format from the name {locate(path)}. End it with one of: {' '.join(known)}.")
    return suffix


@contextmanager
def table_output(path: PathLike) -> Iterator[Callable[[Result], None]]:
    """Yield a function that writes a result to `path`, whole or not at all. A bad path fails before any work."""
    writer = WRITERS[check_suffix(path, WRITERS)]
    with atomic_file(path) as file:
        yield lambda result: writer(file, result.schema, result.batches)
