"""Quality and time of each similarity and its peers on the labelled sets: `python -m benchmarks.related_quality`.

Parts: `table` (which also draws the plot), `titles`, `translations`, `stop_words` and `languages`. Embeddings are
cached in the benchmark's own folder, which `table` empties first, so that its times include the model.
"""

import argparse
import csv
import json
import math
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import permutations
from pathlib import Path
from statistics import mean
from typing import Any

import bm25s
import numpy as np
import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

import docsim
from benchmarks.data import DATA, read_records, text_of, work_file
from benchmarks.peer_links import TOP, analyser
from benchmarks.timing import THREADS, print_header, print_row
from docsim.embedding.cache import open_cache, text_key
from docsim.embedding.model import Model, text_to_embed

Ranking = dict[str, list[str]]
Records = list[dict[str, Any]]
Method = Callable[[Records], Ranking]

SETS = ["vis", "cystic_fibrosis", "cisi", "nagtegaal", "kitchenham"]
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def related_pairs(folder: Path) -> dict[str, set[str]]:
    related, groups = defaultdict(set), defaultdict(list)
    with next(folder.glob("*.csv")).open() as file:
        for row in csv.DictReader(file):
            groups[row.get("group") or str(row)] += [row["id"]] if "group" in row else list(row.values())[:2]
    for group in groups.values():
        for one, other in permutations(group, 2):
            related[one].add(other)
    return related


def ndcg(ranking: Ranking, related: dict[str, set[str]]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(TOP)]
    return mean(
        sum(gain for gain, other in zip(gains, ranking.get(one, []), strict=False) if other in others)
        / sum(gains[: len(others)])
        for one, others in related.items()
    )


def ours(**options: Any) -> Method:
    def rank(records: Records) -> Ranking:
        ranking = defaultdict(list)
        for link in docsim.links(records, threads=THREADS, **options).to_pylist():
            ranking[link["id"]].append(link["other_id"])
        return ranking

    return rank


def _by_scores(records: Records, scores: Any) -> Ranking:
    np.fill_diagonal(scores, -1)
    best = np.argsort(-scores, axis=1, kind="stable")[:, :TOP]
    return {record["id"]: [records[other]["id"] for other in row] for record, row in zip(records, best, strict=True)}


def tfidf(records: Records) -> Ranking:
    vectors = TfidfVectorizer(analyzer=analyser()).fit_transform(map(text_of, records))
    return _by_scores(records, (vectors @ vectors.T).toarray())


def bm25(records: Records) -> Ranking:
    terms, index = list(map(analyser(), map(text_of, records))), bm25s.BM25()
    index.index(terms, show_progress=False)
    return _by_scores(records, np.array([index.get_scores(query or ["-"]) for query in terms]))


def model_alone(name: str | None = None) -> Method:
    """The plain cosine of the vectors that `meaning` has just cached, so its time is the search's alone."""

    def rank(records: Records) -> Ranking:
        fields = ((one.get("title"), one.get("abstract"), "; ".join(one.get("keywords") or [])) for one in records)
        texts, model = list(map(text_to_embed, fields)), Model(name)
        with open_cache(model, print) as cache:
            known = cache.get(keys := list(map(text_key, texts)))
        units = [
            np.frombuffer(known[key].unit, "<i2") if key in known else model.encode([text]).units[0]
            for key, text in zip(keys, texts, strict=True)
        ]
        return _by_scores(records, (vectors := np.array(units, np.float32)) @ vectors.T)

    return rank


METHODS = {
    "`--no-refine`": ours(refine=False),
    "scikit-learn TF-IDF": tfidf,
    "BM25": bm25,
    "`terms`": ours(),
    "`context`": ours(similarity="context"),
    "`meaning`": ours(similarity="meaning"),
    "The model alone": model_alone(),
}


def labelled(name: str) -> tuple[Records, dict[str, set[str]]]:
    return list(read_records(DATA / "related" / name / "docs.jsonl.gz")), related_pairs(DATA / "related" / name)


def table() -> None:
    sets, points = list(map(labelled, SETS)), {}
    for method in METHODS.values():  # So that no measured run compiles, imports or downloads.
        method(sets[0][0][:30])
    shutil.rmtree(os.environ["DOCSIM_CACHE_DIR"])

    def timed(method: Method) -> tuple[list[float], float]:
        started = time.perf_counter()
        rankings = [method(records) for records, _ in sets]
        seconds = time.perf_counter() - started
        return [ndcg(ranking, related) for ranking, (_, related) in zip(rankings, sets, strict=True)], seconds

    print_header("nDCG@20", *SETS, "Mean", "Mean of the first three", "Seconds")
    for name, method in METHODS.items():
        scores, seconds = timed(method)
        if name == "`meaning`":
            points["`meaning`, from the cache"] = timed(method)[1], mean(scores)
        elif name == "The model alone":
            seconds += points["`meaning`"][0] - points["`meaning`, from the cache"][0]
        points[name] = seconds, mean(scores)
        print_row(name, *(f"{score:.3f}" for score in [*scores, mean(scores), mean(scores[:3])]), f"{seconds:.1f}")
    print(f"\nFrom the cache, `meaning` takes {points['`meaning`, from the cache'][0]:.1f} s.")
    plot(points, sum(len(records) for records, _ in sets))


def plot(points: dict[str, tuple[float, float]], records: int) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        colour = "tab:blue" if name.startswith("`") else "tab:gray"
        axes.plot(*point, "o", color=colour)
        axes.annotate(name.replace("`", ""), point, (7, -3), textcoords="offset points", color=colour)
    axes.set(
        xscale="log", xlabel=f"seconds for {records:,} records (docsim in blue)", ylabel="mean nDCG@20 of five sets"
    )
    axes.set_xlim(right=8 * max(seconds for seconds, _ in points.values()))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    figure.savefig(Path(__file__).parents[1] / "docs" / "quality.png", dpi=100)


def titles() -> None:
    records, related = labelled("vis")
    cut = {record["id"] for record in records[1::2]}
    records = [{"id": one["id"], "title": one["title"]} if one["id"] in cut else one for one in records]
    halves = [{id: others for id, others in related.items() if (id in cut) == is_cut} for is_cut in (True, False)]
    print_header("vis, every second record cut to its title", "nDCG@20 of those", "Of the others")
    for name, method in list(METHODS.items())[1:]:
        ranking = method(records)
        print_row(name, *(f"{ndcg(ranking, half):.3f}" for half in halves))


def translations() -> None:
    records, related = labelled("scielo_fr_en")
    methods = {name: METHODS[name] for name in ("BM25", "`terms`", "`context`", "`meaning`")}
    methods |= {"`meaning`, multilingual": ours(model=MULTILINGUAL), "That model alone": model_alone(MULTILINGUAL)}
    print_header("scielo_fr_en", "Translation in the top 5", "First")
    for name, method in methods.items():
        ranking = method(records)
        found = (mean(bool(others & set(ranking[id][:top])) for id, others in related.items()) for top in (5, 1))
        print_row(name, *(f"{share:.3f}" for share in found))


def stop_words() -> None:
    lists = {"docsim's": None, "scikit-learn's": ENGLISH_STOP_WORDS, "stopwords-iso's": stopwordsiso.stopwords("en")}
    print_header("Stop words", "Mean nDCG@20 of `terms`")
    for name, words in (lists | {"none": []}).items():
        scores = [ndcg(ours(stop_words=words)(records), related) for records, related in map(labelled, SETS)]
        print_row(name, f"{mean(scores):.3f}")


def languages() -> None:
    print_header("TALN records labelled", "Detected")
    records = list(read_records(DATA / "taln_fr_en.jsonl.gz"))
    for label in sorted({record["language"] for record in records}):
        docsim.links([record for record in records if record["language"] == label], summary=work_file("summary.json"))
        print_row(label, json.loads(work_file("summary.json").read_text())["languages"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (table, titles, translations, stop_words, languages)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    os.environ["DOCSIM_CACHE_DIR"] = str(work_file("embeddings"))
    for part in parser.parse_args().parts:
        parts[part]()
