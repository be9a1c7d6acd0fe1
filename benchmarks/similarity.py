"""Time, memory and recall of each similarity on 200,000 arXiv records: `python -m benchmarks.similarity`.

The vectors are the default model's for the titles, which take minutes to make where whole abstracts would take an hour.
"""

import json
import statistics
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import docsim
from benchmarks import timing
from benchmarks.data import DATA, work_file
from benchmarks.timing import THREADS, Timing, print_header, print_row
from docsim.embedding.model import Model
from docsim.linking import cells
from docsim.runtime import Workers, ranges

ARXIV = DATA / "arxiv.jsonl.zst"
REPEATS = 3


def with_vectors() -> Path:
    if not (path := work_file("arxiv-vectors.parquet")).exists():
        records, model = docsim.read(ARXIV).select(["id", "title", "abstract"]), Model(None)
        titles = records["title"].fill_null("untitled").to_pylist()
        parts = Workers(THREADS).map(lambda span: model.encode(titles[slice(*span)]).units, ranges(len(titles), 256))
        vectors = np.concatenate(list(parts)).astype(np.float32) / 2**15
        pq.write_table(
            records.append_column("v", pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])), path
        )
    return path


def compare(source: Path, runs: dict[str, list[str]]) -> None:
    """The runs take turns, so that the machine's drift meets them alike."""
    common = "links", source, "--threads", THREADS, "-o", work_file("links.parquet")
    commands = [timing.docsim(*common, "--summary", work_file("summary.json"), *flags) for flags in runs.values()]
    rounds = [list(map(timing.run_once, commands)) for _ in range(REPEATS + 1)][1:]
    times = [statistics.median(run.seconds for run in own) for own in zip(*rounds, strict=True)]
    print_header(source.name, "Time, peak memory", "Times the default")
    for name, seconds, own in zip(runs, times, zip(*rounds, strict=True), strict=True):
        print_row(name, Timing(seconds, max(run.peak_mb for run in own)), f"{seconds / times[0]:.2f}")


def recall(source: Path) -> None:
    def keys() -> pa.Array:
        links = docsim.links(source, vectors_column="v", threads=THREADS, summary=work_file("summary.json"))
        return pc.binary_join_element_wise(links["id"], links["other_id"], " ").combine_chunks()

    found, search = keys(), json.loads(work_file("summary.json").read_text())["embedding_search"]
    cells.EXACT_PAIRS, started = 10**18, time.perf_counter()
    exact, seconds = keys(), time.perf_counter() - started
    print(f"\nThe search by embedding: {search}. With an exact search, the run takes {seconds:.0f} s.")
    print(f"Recall@20 of the links against that run's: {pc.mean(pc.is_in(exact, found).cast(pa.int8())).as_py():.4f}")


def queries(source: Path) -> None:
    index = docsim.Index.build(source, work_file("meaning.index"), vectors_column="v", threads=THREADS)
    ids = pq.read_table(source, columns=["id"])["id"].to_pylist()[::1000]
    print_header("`related`, by id", "Median, ms", "99th percentile, ms")
    for similarity in ("terms", "context", "meaning"):
        times = []
        for id in ids:
            started = time.perf_counter()
            index.related(id=id, similarity=similarity)
            times.append(1000 * (time.perf_counter() - started))
        print_row(f"`{similarity}`", *(f"{value:.1f}" for value in np.percentile(times[1:], [50, 99])))


if __name__ == "__main__":
    context, tight, vectors = ["--similarity", "context"], ["--memory", "600MB"], with_vectors()
    compare(ARXIV, {"default": [], "`context`": context})
    compare(ARXIV, {"default, 600MB": tight, "`context`, 600MB": context + tight})
    compare(vectors, {"default": [], "`meaning`, `--vectors-column`": ["--vectors-column", "v"]})
    recall(vectors)
    queries(vectors)
