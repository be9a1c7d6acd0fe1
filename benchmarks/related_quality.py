"""nDCG@20 on the labelled sets, and language detection: `python -m benchmarks.related_quality`."""

import csv
import json
import math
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
from benchmarks.timing import print_header, print_row

Ranking = dict[str, list[str]]
Records = list[dict[str, Any]]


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


def ours(**options: Any) -> Callable[[Records], Ranking]:
    def rank(records: Records) -> Ranking:
        ranking = defaultdict(list)
        for link in docsim.links(records, **options).to_pylist():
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


def main() -> None:
    folders = sorted((DATA / "related").iterdir())
    methods = {
        "docsim, default": ours(),
        "docsim, `--no-refine`": ours(refine=False),
        "scikit-learn TF-IDF, cosine": tfidf,
        "BM25 (bm25s), document as query": bm25,
        "default, with scikit-learn's stop words": ours(stop_words=ENGLISH_STOP_WORDS),
        "default, with stopwords-iso's English list": ours(stop_words=stopwordsiso.stopwords("en")),
        "default, with no stop words": ours(stop_words=[]),
    }
    print_header("nDCG@20", *(folder.name for folder in folders), "Mean")
    for name, method in methods.items():
        scores = [ndcg(method(list(read_records(f / "docs.jsonl.gz"))), related_pairs(f)) for f in folders]
        print_row(name, *(f"{score:.3f}" for score in [*scores, mean(scores)]))

    print_header("TALN records labelled", "Detected")
    records = list(read_records(DATA / "taln_fr_en.jsonl.gz"))
    for label in sorted({record["language"] for record in records}):
        docsim.links([record for record in records if record["language"] == label], summary=work_file("summary.json"))
        print_row(label, json.loads(work_file("summary.json").read_text())["languages"])


if __name__ == "__main__":
    main()
