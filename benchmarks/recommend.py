"""Quality and time of `recommend` beside its peers: `python -m benchmarks.recommend [PART...]`.

Parts: `recall`, `interests`, `rejected` and `speed`. A list is drawn from a review's included papers, or from the
papers that one paper is linked with, and the rest of those are to be found.
"""

import argparse
import random
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import mean, median
from typing import Any

import bm25s
import numpy as np
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer

import docsim
from benchmarks.data import DATA, text_of, work_file
from benchmarks.peer_links import analyser
from benchmarks.related_quality import Records, labelled
from benchmarks.timing import THREADS, print_header, print_row

SETS = ["nagtegaal", "kitchenham", "vis", "cisi", "cystic_fibrosis"]
TOP, GIVEN = 100, 5
Recommender = Callable[[list[str]], list[str]]
Draw = tuple[list[str], set[str]]


def read_set(name: str) -> tuple[Records, dict[str, set[str]]]:
    """With ids that no other set has."""
    records, related = labelled(name)
    named = {f"{name}:{id}": {f"{name}:{other}" for other in others} for id, others in related.items()}
    return [{**record, "id": f"{name}:{record['id']}"} for record in records], named


def draws(related: dict[str, set[str]], size: int, count: int, seed: int = 0) -> Iterator[Draw]:
    chance, centres = random.Random(seed), sorted(id for id, others in related.items() if len(others) >= size + GIVEN)
    for centre in chance.choices(centres, k=count):
        given = chance.sample(sorted(group := related[centre] | {centre}), size)
        yield given, group - set(given)


def recall(found: list[str], wanted: set[str]) -> float:
    return len(wanted.intersection(found)) / min(len(wanted), TOP)


def build(records: Any, similarity: str) -> docsim.Index:
    return docsim.Index.build(records, work_file(f"recommend-{similarity}"), similarity=similarity, threads=THREADS)


def recommenders(records: Records, similarities: list[str]) -> dict[str, Recommender]:
    ids, terms = [record["id"] for record in records], list(map(analyser(), map(text_of, records)))
    rows, vectors, index = {id: row for row, id in enumerate(ids)}, TfidfVectorizer(analyzer=list), bm25s.BM25()
    matrix = vectors.fit_transform(terms)
    index.index(terms, show_progress=False)

    def peer(score: Callable[[list[int]], Any]) -> Recommender:
        def best(given: list[str]) -> list[str]:
            scores = np.array(score(own := [rows[id] for id in given]), float).ravel()
            scores[own] = -1
            return [ids[row] for row in np.argsort(-scores, kind="stable")[:TOP]]

        return best

    def ours(index: docsim.Index) -> Recommender:
        return lambda given: index.recommend(id=given, top=TOP)["id"].to_pylist()

    return {
        "BM25 on the joined text": peer(lambda own: index.get_scores([term for row in own for term in terms[row]])),
        "Mean of scikit-learn's TF-IDF": peer(lambda own: matrix @ matrix[own].mean(axis=0).T),
        **{f"`recommend`, `{one}`": ours(build(records, one)) for one in similarities},
    }


def recall_part(options: argparse.Namespace) -> None:
    table: dict[str, list[float]] = {}
    for records, related in map(read_set, options.sets):
        lists = list(draws(related, options.given, options.draws))
        for name, recommender in recommenders(records, options.similarity).items():
            table.setdefault(name, []).append(mean(recall(recommender(given), rest) for given, rest in lists))
    print_header(f"Recall@{TOP}, given {options.given}", *options.sets, "Mean")
    for name, scores in table.items():
        print_row(name, *(f"{score:.3f}" for score in [*scores, mean(scores)]))


def interests_part(options: argparse.Namespace) -> None:
    (records, one), (others, other) = map(read_set, SETS[:2])
    methods = recommenders(records + others, options.similarity)
    for sizes in ((5, 5), (20, 2), (2, 20)):
        pairs = list(zip(draws(one, sizes[0], options.draws), draws(other, sizes[1], options.draws, 1), strict=True))
        names = [f"Recall@{TOP}, {name}" for name in SETS[:2]]
        print_header(f"{sizes[0]} and {sizes[1]} papers", *names, "The lower", "Top 20 has 3 from each set")
        for name, recommender in methods.items():
            found = [recommender(first[0] + second[0]) for first, second in pairs]
            recalls = np.array([[recall(ids, rest) for _, rest in two] for ids, two in zip(found, pairs, strict=True)])
            both = mean(3 <= sum(id.startswith(SETS[0]) for id in ids[:20]) <= 17 for ids in found)
            print_row(name, *(f"{value:.3f}" for value in [*recalls.mean(axis=0), recalls.min(axis=1).mean(), both]))


def rejected_part(options: argparse.Namespace) -> None:
    """The reader rejects the wrong ones among the first 20. Those are passed over, or given to `--not`."""
    print_header(f"Recall@{TOP}", "Passed over", "`--not`")
    for name in options.sets:
        records, related = read_set(name)
        index, scores = build(records, options.similarity[0]), []
        for given, rest in draws(related, options.given, options.draws):
            first = index.recommend(id=given, top=TOP + 20)["id"].to_pylist()
            wrong = [id for id in first[:20] if id not in rest]
            second = index.recommend(id=given, not_=wrong, top=TOP)["id"].to_pylist()
            scores.append((recall([id for id in first if id not in wrong][:TOP], rest), recall(second, rest)))
        print_row(name, *(f"{score:.3f}" for score in np.mean(scores, axis=0)))


def speed_part(options: argparse.Namespace) -> None:
    with pa.input_stream(DATA / "arxiv.jsonl.zst") as file:
        lines = file.read().splitlines()
    random.Random(0).shuffle(lines)
    work_file("recommend.jsonl").write_bytes(b"\n".join(lines[: options.size + 2000]))
    del lines
    records = docsim.read(work_file("recommend.jsonl")).select(["id", "title", "abstract"])
    index, outside = build(records[2000:], options.similarity[0]), records[:2000].to_pylist()
    inside = records[2000:4000].to_pylist()
    index.recommend(inside[:3] + outside[:3])
    print_header(f"Items, against {len(index):,} records", "Ids", "Titles", "Records from outside")
    for size in (1, 5, 100, 2000):
        cells = []
        for items in ([one["id"] for one in inside], [one["title"] for one in inside], outside):
            seconds = []
            for start in islice(range(0, len(items), size), 9):
                started = time.process_time()
                index.recommend(items[start : start + size])
                seconds.append(time.process_time() - started)
            cells.append(f"{median(seconds):.3f} s")
        print_row(f"{size:,}", *cells)


if __name__ == "__main__":
    parts = {"recall": recall_part, "interests": interests_part, "rejected": rejected_part, "speed": speed_part}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--similarity", nargs="+", default=["terms"])
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--given", type=int, default=GIVEN, help="papers on a list")
    parser.add_argument("--size", type=int, default=180_000, help="records in the index of `speed`")
    warnings.simplefilter("ignore", docsim.DocsimWarning)
    for part in (options := parser.parse_args()).parts:
        parts[part](options)
