"""Quality and speed of shared text: `python -m benchmarks.duplicates [quality] [reuse] [speed]`."""

import argparse
import csv
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

import docsim
from benchmarks import timing
from benchmarks.data import DATA, arxiv, read_records, text_of, work_file
from benchmarks.grow import corpus
from benchmarks.peer_duplicates import minhash_pairs
from benchmarks.peer_links import analyser
from benchmarks.timing import THREADS, measure, module, print_header, print_row

Records = list[dict[str, Any]]
PLANTED = ("planted_acl", "planted_reuters")


def tfidf_vectors(records: Records) -> Any:
    return TfidfVectorizer(analyzer=analyser()).fit_transform(map(text_of, records))


def tfidf_pairs(records: Records, vectors: Any) -> pa.Table:
    """Each record's 20 best neighbours by cosine, from 0.3 up."""
    best = sp_matmul_topn(vectors, vectors.T.tocsr(), top_n=21, threshold=0.3, n_threads=THREADS).tocoo()
    ids = pa.array([record["id"] for record in records])
    return pa.table({"id": ids.take(best.row), "other_id": ids.take(best.col), "score": best.data})


def quality(_: list[int]) -> None:
    methods = {
        "docsim, default": (docsim.duplicates, False),
        "docsim, at its best threshold": (lambda records: docsim.duplicates(records, min_score=0.2), True),
        "docsim `--no-verify`, at its best": (
            lambda records: docsim.duplicates(records, min_score=0.1, verify=False),
            True,
        ),
        "word TF-IDF cosine, at its best": (lambda records: tfidf_pairs(records, tfidf_vectors(records)), True),
        "datasketch, at its best": (lambda records: minhash_pairs("datasketch", records), True),
        "rensa, at its best": (lambda records: minhash_pairs("rensa", records), True),
    }
    print_header("Pair F1", *PLANTED)
    for name, (method, at_best) in methods.items():
        scores = []
        for folder in (DATA / "duplicates" / planted for planted in PLANTED):
            report: Any = docsim.evaluate(method(list(read_records(folder / "docs.jsonl.gz"))), folder / "groups.csv")
            scores.append((report["best"] if at_best else report)["f_measure"])
        print_row(name, *(f"{score:.3f}" for score in scores))


def reuse(_: list[int]) -> None:
    texts = {record["id"]: record["text"] for record in read_records(DATA / "reuse" / "clough" / "docs.jsonl.gz")}
    with (DATA / "reuse" / "clough" / "pairs.csv").open() as file:
        pairs = list(csv.DictReader(file))
    covered = np.array([docsim.compare(texts[pair["a"]], texts[pair["b"]])["covered"] for pair in pairs])
    is_reused = np.array([pair["category"] != "non" for pair in pairs])
    accuracy, threshold = max((np.mean((covered >= threshold) == is_reused), threshold) for threshold in covered)
    print_header("Answers", "Accuracy of `covered`", "At the threshold")
    print_row(len(pairs), f"{accuracy:.3f}", f"{threshold:.3f}")


def speed(sizes: list[int]) -> None:
    output = work_file("pairs.parquet")
    measure(timing.docsim("duplicates", corpus(1), "-o", output))  # Compile, if that is still to do.
    print_header("Records", "docsim", "datasketch", "Speed-up", "rensa", "Speed-up")
    for size in sizes:
        source, repeats = corpus(size) if size else arxiv(), 3 if size <= 1 else 1
        ours = measure(timing.docsim("duplicates", source, "-o", output, "--threads", THREADS), repeats)
        cells = []
        for peer in ("datasketch", "rensa"):
            command = module("peer_duplicates", peer, source, output)
            theirs = measure(command, repeats if size else 1, RAYON_NUM_THREADS=str(THREADS))
            cells += [str(theirs), f"{theirs.seconds / ours.seconds:.1f}×"]
        print_row(f"{sum(1 for _ in read_records(source)):,}", ours, *cells)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, reuse, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--sizes", type=int, nargs="+", default=[0, 1, 18], help="multiples of ACL; 0 is arXiv")
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.sizes)
