"""Time and memory against size: `python -m benchmarks.scale [small] [links] [sample] [duplicates] [plot]`.

The grown corpora stay compressed. They take 7 GB, and are deleted at the end unless `--keep` is given.
"""

import argparse
import filecmp
import json
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.dataset as ds
from isal import igzip

from benchmarks.data import WORK, read_records, work_file
from benchmarks.grow import corpus
from benchmarks.timing import THREADS, Timing, docsim, measure, print_header, print_row
from docsim.corpus.job import Job
from docsim.reading.plan import plan_reading
from docsim.runtime.ragged import Ragged

_REAL_RECORDS = 56_866
_LARGEST = 176
_SAMPLED = 1000


def run(name: str, source: Path, memory: str | None, output: str = "scale.parquet") -> Timing:
    limit = ["--memory", memory] if memory else []
    options = ["-o", work_file(output), "--threads", THREADS, "--summary", work_file("scale.json"), *limit]
    return measure(docsim(*name.split(), source, *options))


def record(name: str, disciplines: int, memory: str | None, output: str = "scale.parquet") -> Timing:
    timing, summary = run(name, corpus(disciplines), memory, output), json.loads(work_file("scale.json").read_text())
    spilled = f"{summary['memory']['spilled'] / 2**30:.1f} GB"
    print_row(f"`{name}`", f"{disciplines * _REAL_RECORDS:,}", memory or "default", timing, spilled)
    with work_file("scale.jsonl").open("a") as runs:
        print(json.dumps([name, memory, disciplines * _REAL_RECORDS, *timing, summary["seconds"]]), file=runs)
    return timing


def small() -> None:
    source = work_file("quarter.jsonl.gz")
    with igzip.open(source, "wb") as file:
        file.writelines(orjson.dumps(one) + b"\n" for one in islice(read_records(corpus(18)), 250_000))
    print_header("250,000 records", "Peak under `--memory 600MB`")
    for name in ("links", "duplicates", "novelty", "index build"):
        output = "scale.index" if name == "index build" else "scale.parquet"
        print_row(f"`{name}`", f"{run(name, source, '600MB', output).peak_mb:.0f} MB")


def links() -> None:
    print_header("Command", "Records", "`--memory`", "Time and peak", "Spilled")
    record("links", 4, "8GB")
    before, bounded = record("links", 18, "8GB", "free.parquet"), record("links", 18, "1GB")
    assert filecmp.cmp(work_file("free.parquet"), work_file("scale.parquet"), shallow=False)
    largest = record("links", _LARGEST, "8GB", "largest.parquet")
    # Both ratios rest on this time, so it is taken on either side of the long run.
    unbounded = median([before.seconds, *(record("links", 18, "8GB").seconds for _ in range(2))])
    print(f"\n1 GB / unbounded: {bounded.seconds / unbounded:.2f}, and the same bytes.")
    print(f"Ten million / one million: {largest.seconds / unbounded:.1f}")


def duplicates() -> None:
    print_header("Command", "Records", "`--memory`", "Time and peak", "Spilled")
    for disciplines in (4, 18, 88):
        record("duplicates", disciplines, "8GB")


def sample() -> None:
    """Some documents of the largest run again, from docsim's vectors but by adding up whole posting lists."""
    from scipy import sparse

    from docsim.corpus.scanning import read_corpus
    from docsim.corpus.terms import find_terms
    from docsim.linking.weighting import weigh
    from docsim.runtime.run import Run
    from docsim.settings import InputSettings, LinkSettings, TextSettings
    from docsim.text.analyser import Analyser

    work, settings = Run(THREADS), LinkSettings()
    plan = plan_reading({"data": corpus(_LARGEST)}, InputSettings(), work)
    read = read_corpus(read_records(plan, work), Job(plan, Analyser(TextSettings()), settings, work))
    ids, weighted = (
        read.catalogue.ids,
        weigh(find_terms(read, Analyser(TextSettings()), work), len(read.catalogue), settings, work),
    )
    entries, bounds = Ragged.gather(weighted.cut.entries, *weighted.cut.spans.T)
    cut = sparse.csr_array((entries & 0xFFFFFFFF, (entries >> 32).astype(np.int32), bounds))
    del entries
    postings, whole = cut.T.tocsr(), weighted.whole

    def weights(document: int) -> dict[int, int]:
        return {entry >> 32: entry & 0xFFFFFFFF for entry in whole.entries.load(*whole.spans[document]).tolist()}

    def links_of(document: int) -> list[tuple[str, float]]:
        sums = cut[[document]] @ postings
        others, scores = sums.indices[sums.indices != document], (sums.data[sums.indices != document] + 2**39) >> 40
        copies = np.flatnonzero(whole.hashes == whole.hashes[document])
        own, scored = weights(document), []
        for other in {*others[np.lexsort((others, -scores))[: settings.candidates]].tolist(), *copies.tolist()} - {
            document
        }:
            product = sum(weight * own.get(term, 0) for term, weight in weights(other).items())
            scored.append((-((product + 2**39) >> 40), other))
        return [(ids[other].as_py(), -score / 10**6) for score, other in sorted(scored)[: settings.top_links] if score]

    chosen = np.random.default_rng(0).choice(len(ids), _SAMPLED, replace=False)
    wanted = ds.field("id").isin(ids.take(chosen).cast(pa.string()))
    found: dict[str, list[tuple[str, float]]] = {}
    for row in ds.dataset(work_file("largest.parquet")).to_table(filter=wanted).to_pylist():
        found.setdefault(row["id"], []).append((row["other_id"], row["score"]))
    equal = sum(found.get(ids[document].as_py(), []) == links_of(document) for document in chosen.tolist())
    rows = sum(map(len, found.values()))
    print(f"\n{equal:,} of {_SAMPLED:,} sampled documents, with {rows:,} links, agree with the plain accumulator.")


def plot() -> None:
    from matplotlib.figure import Figure

    runs = {(*run[:3],): run[3:5] for run in map(json.loads, work_file("scale.jsonl").read_text().splitlines())}
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    times, peaks = figure.subplots(1, 2)
    for name, memory in dict.fromkeys(key[:2] for key in runs):
        points = sorted(
            (key[2] / 1e6, seconds, mb / 1024) for key, (seconds, mb) in runs.items() if key[:2] == (name, memory)
        )
        sizes, seconds, gigabytes = zip(*points, strict=True)
        times.loglog(sizes, seconds, "o-", label=f"{name} --memory {memory}")
        peaks.semilogx(sizes, gigabytes, "o-")
    peaks.axhline(8, color="grey", linestyle=":")
    times.set(xlabel="million records", ylabel="seconds")
    peaks.set(xlabel="million records", ylabel="peak resident memory, GB", ylim=(0, 9.5))
    for axes in (times, peaks):
        axes.set_xticks([0.25, 1, 2.5, 10], ["0.25", "1", "2.5", "10"])
        axes.grid(alpha=0.3)
    times.legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "scale.png", dpi=100)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, links, sample, duplicates, plot)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--keep", action="store_true")
    arguments = parser.parse_args()
    for command in ("links", "duplicates", "novelty", "index build"):  # So that no measured run compiles.
        run(command, Path(__file__).parents[1] / "examples" / "papers.jsonl", "400MB", f"warm-{command[0]}.csv")
    try:
        for part in arguments.parts:
            parts[part]()
    finally:
        for path in [] if arguments.keep else [*WORK.glob("grown-*"), *WORK.glob("*.parquet")]:
            path.unlink()
