"""Where the benchmarks find the public data, and keep what they derive from it."""

import gzip
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa

DATA = Path(os.environ.get("DOCSIM_DATA", Path(__file__).parents[2] / "shared" / "data"))
WORK = Path(os.environ.get("DOCSIM_BENCH_DIR", Path(tempfile.gettempdir()) / "docsim-bench"))
REAL = DATA / "acl.jsonl.gz"


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        yield from map(orjson.loads, lines)


def text_of(record: dict[str, Any]) -> str:
    parts = [record.get("title"), record.get("abstract"), *(record.get("keywords") or []), record.get("text")]
    return " ".join(part for part in parts if part)


def work_file(name: str) -> Path:
    WORK.mkdir(parents=True, exist_ok=True)
    return WORK / name


def arxiv() -> Path:
    """Unpacked, on first use."""
    if not (path := work_file("arxiv.jsonl")).exists():
        with pa.input_stream(DATA / "arxiv.jsonl.zst") as packed:
            (partial := work_file("arxiv.partial")).write_bytes(packed.read())
        partial.replace(path)
    return path
