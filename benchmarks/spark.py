"""docsim on Spark and its peers: `python -m benchmarks.spark [links] [duplicates] [shuffle] [peer]`.

With `DOCSIM_OLD_PYTHON`, a Python that has another version of docsim, `links` measures that too.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.data import work_file
from benchmarks.grow import corpus
from benchmarks.timing import THREADS, docsim, measure, module, print_header, print_row
from docsim.corpus.job import Job
from docsim.reading.inputs import read_records
from docsim.reading.plan import plan_reading
from docsim.runtime.ragged import Ragged

_MASTER = f"local-cluster[{THREADS},1,4096]"
_EXAMPLE = Path(__file__).parents[1] / "examples" / "papers.jsonl"


def on_spark(name: str, path: Path, *options: object, python: str = sys.executable) -> tuple[float, dict]:
    summary, spark = work_file("spark.json"), ["--engine", "spark", "--master", _MASTER]
    command = docsim(name, path, "-o", work_file("parts"), "--summary", summary, *spark, *options)
    return measure([python, *command[1:]]).seconds, json.loads(summary.read_text())


def unpacked(path: Path) -> Path:
    if not (plain := path.with_suffix("")).exists():
        with pa.input_stream(path) as packed, (unfinished := path.with_suffix(".partial")).open("wb") as file:
            shutil.copyfileobj(packed, file)
        unfinished.replace(plain)
    return plain


def per_record(summary: dict) -> str:
    return f"{summary['counts']['shuffled_bytes'] / summary['counts']['read']:,.0f}"


def speed(name: str) -> None:
    print_header("1,023,588 records", "One machine", "Spark", "Ratio", "Same rows", "Shuffled bytes a record")
    compare(f"`{name}`, gzip", name, corpus(18), sys.executable)
    if name == "links":
        compare("`links`, plain", name, unpacked(corpus(18)), sys.executable)
        if old := os.environ.get("DOCSIM_OLD_PYTHON"):
            on_spark(name, _EXAMPLE, python=old)
            compare("`links`, gzip, the other version", name, corpus(18), old)


def compare(label: str, name: str, path: Path, python: str) -> None:
    one_machine = [python, *docsim(name, path, "-o", work_file("alone.parquet"), "--threads", THREADS)[1:]]
    before = measure(one_machine).seconds
    seconds, summary = on_spark(name, path, python=python)
    alone = median([before, measure(one_machine).seconds, measure(one_machine).seconds])
    order = [("id", "ascending"), ("other_id", "ascending")]
    one, other = (pq.read_table(work_file(written)) for written in ("alone.parquet", "parts"))
    same = one == other or one.sort_by(order) == other.sort_by(order)
    print_row(label, f"{alone:.1f} s", f"{seconds:.1f} s", f"{seconds / alone:.1f}", same, per_record(summary))
    print(summary["seconds"], file=sys.stderr)


def shuffle() -> None:
    """With as many partitions as a vector has terms, each vector is copied about as often as on a large cluster."""
    print_header("Records", "Partitions", "Shuffled bytes a record")
    for disciplines in (1, 2, 4):
        summary = on_spark("links", corpus(disciplines), "--partitions", 20)[1]
        print_row(f"{summary['counts']['read']:,}", 20, per_record(summary))


def peer(disciplines: int) -> None:
    from docsim.corpus.scanning import read_corpus
    from docsim.corpus.terms import find_terms
    from docsim.linking.vectors import UNIT
    from docsim.linking.weighting import weigh
    from docsim.runtime.run import Run
    from docsim.settings import InputSettings, LinkSettings, TextSettings
    from docsim.text.analyser import Analyser

    run = Run(1)
    plan = plan_reading({"data": corpus(disciplines)}, InputSettings(), run)
    read = read_corpus(read_records(plan, run), Job(plan, Analyser(TextSettings()), LinkSettings(), run))
    cut = weigh(
        find_terms(read, Analyser(TextSettings()), run), len(read.catalogue), LinkSettings(refine=False), run
    ).cut
    entries, bounds = Ragged.gather(cut.entries, *cut.spans.T)
    documents = np.arange(len(cut.spans), dtype=np.int32).repeat(np.diff(bounds))
    columns = {"document": documents, "term": (entries >> 32).astype(np.int32), "weight": (entries & 0xFFFFFFFF) / UNIT}
    pq.write_table(pa.table(columns), work_file("weights.parquet"), row_group_size=1 << 16)
    ours = on_spark("links", corpus(disciplines), "--no-refine")[0]
    command = module("peer_spark", _MASTER, work_file("weights.parquet"), work_file("peer-parts"))
    started, over = time.perf_counter(), ""
    try:
        subprocess.run(
            command, capture_output=True, check=True, timeout=float(os.environ.get("DOCSIM_PEER_SECONDS", 3600))
        )
    except subprocess.TimeoutExpired:
        over = "over "
    theirs = time.perf_counter() - started
    print_header("Records", "Spark SQL self-join", "docsim on Spark, `--no-refine`", "Speed-up")
    print_row(f"{len(cut.spans):,}", f"{over}{theirs:.1f} s", f"{ours:.1f} s", f"{over}{theirs / ours:.1f}×")


if __name__ == "__main__":
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    for warm in {"links", *{"duplicates"} & set(sys.argv[1:] or ["duplicates"])}:  # So that no measured run compiles.
        measure(docsim(warm, corpus(1), "-o", work_file("parts"), "--engine", "spark"))
    parts = {name: partial(speed, name) for name in ("links", "duplicates")} | {"shuffle": shuffle}
    parts["peer"] = partial(peer, int(os.environ.get("DOCSIM_PEER_DISCIPLINES", 4)))
    for part in sys.argv[1:] or parts:
        parts[part]()
