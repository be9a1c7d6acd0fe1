"""Speed and memory of `docsim links`: `python -m benchmarks.links [speed] [floor] [join] [copies] [avro] [startup]`.

DOCSIM_OLD may name a Python that has an earlier release, which `speed` then runs too.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from statistics import median
from typing import Any

import fastavro
import orjson
import pyarrow.parquet as pq
from pyarrow import feather

from benchmarks import peer_links
from benchmarks.data import REAL, arxiv, read_records, work_file
from benchmarks.grow import corpus
from benchmarks.timing import THREADS, Timing, docsim, measure, module, print_header, print_row, run_once

EXAMPLE = Path(__file__).parents[1] / "examples" / "papers.jsonl"
_JOIN_STAGES = ("copies", "postings", "join on one term", "join on more terms", "candidates")
_SAMPLED_ROWS = 20_000
_OLD = os.environ.get("DOCSIM_OLD")
_FLOOR = """
import sys, pyarrow.feather, pyarrow.json, pyarrow.parquet
pyarrow.json.read_json(sys.argv[1])
links = pyarrow.feather.read_table(sys.argv[2], memory_map=True)
pyarrow.parquet.write_table(links, sys.argv[3], use_dictionary=["id", "rank"], write_statistics=["id", "rank"])
"""


def run_links(source: Path, *options: object, repeats: int = 3) -> Timing:
    return measure(docsim("links", source, "-o", work_file("links.parquet"), "--threads", THREADS, *options), repeats)


def speed(sizes: list[int]) -> None:
    """Size 0 is arXiv. The versions run in turn, before the peer and after it."""
    old = ["Old release", "Speed-up"] if _OLD else []
    print_header("Records", "docsim", "Cores busy", "Peer", "Speed-up", "Same links", *old, "`--no-refine`")
    for source in (corpus(size) if size else arxiv() for size in sizes):
        own = docsim("links", source, "-o", work_file("links.parquet"), "--threads", THREADS)
        versions = {"own": own} | ({"old": [_OLD, *own[1:]]} if _OLD else {})
        runs = {name: [run_once(command)] for name, command in versions.items()}
        peer = measure(module("peer_links", source, work_file("peer.parquet")))
        for name in (*reversed(versions), *versions):
            runs[name].append(run_once(versions[name]))
        ours, *others = (
            Timing(median(run.seconds for run in some), max(run.peak_mb for run in some)) for some in runs.values()
        )
        busy = median(run.cpu_seconds / run.seconds / THREADS for run in runs["own"])
        plain, records = run_links(source, "--no-refine", repeats=1), sum(1 for _ in read_records(source))
        cells = [peer, f"{peer.seconds / ours.seconds:.1f}×", f"{_agreement():.1%}"]
        cells += [cell for other in others for cell in (other, f"{other.seconds / ours.seconds:.2f}×")]
        print_row(f"{records:,}", ours, f"{busy:.0%}", *cells, plain)


def floor(_: list[int]) -> None:
    """PyArrow parses arXiv and writes the finished links, on the same threads: what no method could spare."""
    ours = run_links(arxiv())
    feather.write_feather(pq.read_table(work_file("links.parquet")), work_file("links.arrow"), "uncompressed")
    files = arxiv(), work_file("links.arrow"), work_file("floor.parquet")
    least = measure([sys.executable, "-c", _FLOOR, *map(str, files)], 3, OMP_NUM_THREADS=str(THREADS))
    print_header("docsim", "Parsing and writing alone", "Ratio")
    print_row(ours, least, f"{ours.seconds / least.seconds:.1f}")


def _agreement() -> float:
    """The share of the peer's links that docsim has too: a check that both did the same job. It does not refine."""
    ours, theirs = (
        pq.read_table(work_file(name), columns=["id", "other_id"]) for name in ("links.parquet", "peer.parquet")
    )
    return theirs.join(ours, ["id", "other_id"], join_type="left semi").num_rows / theirs.num_rows


def join(sizes: list[int]) -> None:
    """Our side includes grouping copies and building postings; the peer's is its product alone, on sampled rows."""
    source = corpus(sizes[-1]) if sizes[-1] else arxiv()
    run_links(source, "--no-refine", "--summary", work_file("summary.json"), repeats=1)
    ours = sum(json.loads(work_file("summary.json").read_text())["seconds"][stage] for stage in _JOIN_STAGES)
    ids, vectors = peer_links.cut_vectors(source)
    rows, columns = vectors[random.Random(0).sample(range(len(ids)), _SAMPLED_ROWS)], vectors.T.tocsr()
    started = time.perf_counter()
    peer_links.top_products(rows, columns)
    peer = (time.perf_counter() - started) * len(ids) / _SAMPLED_ROWS
    print_header("Records", "sparse_dot_topn", "docsim's join", "Speed-up")
    print_row(f"{len(ids):,}", f"{peer:.0f} s", f"{ours:.2f} s", f"{peer / ours:.0f}×")


def _write_jsonl(name: str, records: Iterable[dict[str, Any]]) -> Path:
    with work_file(name).open("wb") as file:
        file.writelines(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
    return work_file(name)


def copies(_: list[int]) -> None:
    real, choose = list(read_records(REAL)), random.Random(0).choice
    model = real[len(real) // 2]
    words = sorted({word for record in real[::10] for word in record["abstract"].split() if word.isalpha()})
    form = "Occurrence download: a dataset of {} specimens collected in {}, with coordinates, taxonomy, collector, "
    form += "habitat, elevation, museum catalogue number, licence, checksum, archive format and retrieval date."
    additions: dict[str, Iterable[dict[str, Any]]] = {
        "nothing": [],
        "100,000 different records": islice(read_records(corpus(4)), 100_000),
        "100,000 copies of one record": ({**model, "id": f"copy{n}"} for n in range(100_000)),
        "20,000 of a short template, two words differing": (
            {"id": f"form{n}", "abstract": form.format(choose(words), choose(words))} for n in range(20_000)
        ),
        "20,000 of a real abstract, two words differing": (
            {**model, "id": f"form{n}", "abstract": f"{model['abstract']} {choose(words)} {choose(words)}"}
            for n in range(20_000)
        ),
    }
    print_header("Added to the real corpus", "`--no-refine`", "Default")
    for name, records in additions.items():
        path = _write_jsonl("mixed.jsonl", chain(real, records))
        print_row(name, run_links(path, "--no-refine"), run_links(path))


def avro(sizes: list[int]) -> None:
    def optional(name: str, kind: Any) -> dict[str, Any]:
        return {"name": name, "type": ["null", kind], "default": None}

    author = {
        "type": "record",
        "name": "Author",
        "fields": [optional(name, "string") for name in ("name", "surname", "fullname")],
    }
    fields = [
        optional("title", "string"),
        optional("abstract", "string"),
        optional("keywords", {"type": "array", "items": "string"}),
        optional("authors", {"type": "array", "items": author}),
    ]
    schema = {"type": "record", "name": "DocumentMetadata", "fields": [{"name": "id", "type": "string"}, *fields]}
    print_header("Records", "JSON Lines to Parquet", "Avro to Avro", "Ratio")
    for size in filter(None, sizes):
        with work_file("metadata.avro").open("wb") as file:
            records = (
                {**record, "authors": [{"fullname": name} for name in record.get("authors", [])]}
                for record in read_records(corpus(size))
            )
            fastavro.writer(file, schema, records, codec="deflate", codec_compression_level=1)
        plain = run_links(corpus(size), "--preset", "openaire")
        paths = f"input_document={work_file('metadata.avro')}", f"output_documents_similarity={work_file('similar')}"
        ours = measure(docsim("openaire", *paths, f"parallel={THREADS}"), 3)
        print_row(f"{sum(1 for _ in read_records(corpus(size))):,}", plain, ours, f"{ours.seconds / plain.seconds:.2f}")


def startup(_: list[int]) -> None:
    print_header("Command", "Time")
    print_row("`docsim --help`", measure(docsim("--help"), 9))
    print_row("`docsim links` on the example", measure(docsim("links", EXAMPLE), 9))
    with tempfile.TemporaryDirectory() as empty:
        print_row("the same, compiling first", measure(docsim("links", EXAMPLE, "--explain"), NUMBA_CACHE_DIR=empty))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, floor, join, copies, avro, startup)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--sizes", type=int, nargs="+", default=[0, 1, 4, 18], help="multiples of ACL; 0 is arXiv")
    arguments = parser.parse_args()
    run_links(EXAMPLE, repeats=1)  # Compile, if that is still to do.
    for name in arguments.parts:
        parts[name](arguments.sizes)
