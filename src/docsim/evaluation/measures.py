"""Precision, recall, F-measure and nDCG."""

from typing import NamedTuple, TypedDict

import numpy as np
import pyarrow as pa

from docsim.errors import InputError, Warn
from docsim.evaluation.truth import Truth, pair_columns, pair_keys
from docsim.reading.columns import list_names
from docsim.reading.tables import PlainTable
from docsim.runtime import Array


class Best(TypedDict):
    """The measures of the pairs that score at least `threshold`."""

    threshold: float
    precision: float
    recall: float
    f_measure: float


class Evaluation(TypedDict):
    pairs: int
    true_pairs: int
    correct_pairs: int
    precision: float
    recall: float
    f_measure: float
    best: Best | None
    ndcg: float | None


class Curves(NamedTuple):
    """The measures at each distinct score, from the highest down."""

    thresholds: Array
    precision: Array
    recall: Array
    f_measure: Array


def measure(result: PlainTable, truth: Truth, top_links: int, warn: Warn) -> tuple[Evaluation, Curves]:
    """A pair counts once, with its highest score, whichever way round the result has it."""
    ones, others = _numbered(result, truth, warn)
    true_pairs = int(truth.partners.sum()) // 2
    name = next((name for name in ("score", "similarity") if name in result), None)
    scores = result.numbers(name) if name else np.ones(len(ones))

    order = np.flatnonzero(ones != others)
    order = order[np.argsort(-scores[order], kind="stable")]
    order = order[np.sort(np.unique(pair_keys(ones[order], others[order]), return_index=True)[1])]
    correct = np.cumsum(truth.holds(ones[order], others[order]))
    last = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits, found = correct[last], last + 1
    curves = Curves(scores[order][last], hits / found, hits / true_pairs, 2 * hits / (found + true_pairs))

    def at(row: int) -> Best:
        threshold, *measures = (float(curve[row]) if len(last) else 0.0 for curve in curves)
        precision, recall, f_measure = (round(value, 6) for value in measures)
        return Best(threshold=threshold, precision=precision, recall=recall, f_measure=f_measure)

    evaluation = Evaluation(
        pairs=len(order),
        true_pairs=true_pairs,
        correct_pairs=int(hits.max(initial=0)),
        precision=at(-1)["precision"],
        recall=at(-1)["recall"],
        f_measure=at(-1)["f_measure"],
        best=at(int(np.argmax(curves.f_measure))) if name and len(last) else None,
        ndcg=_ndcg(ones, others, result.numbers("rank"), truth, top_links) if "rank" in result else None,
    )
    return evaluation, curves


def _numbered(result: PlainTable, truth: Truth, warn: Warn) -> tuple[Array, Array]:
    if not len(result):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    pairs = pair_columns(result)
    if pairs is None:
        raise InputError(f"{result.name}: a result needs the columns id and other_id; {list_names(result.names)}.")
    numbers = pa.concat_arrays([truth.ids, *pairs]).dictionary_encode().indices.to_numpy()[len(truth.ids) :]
    if numbers.min() >= len(truth.ids):
        examples = f"{pairs[0][0].as_py()!r} against {truth.ids[0].as_py()!r}"
        warn(f"No id of the result is in the labels ({examples}). Check that both name the records alike.")
    return numbers[: len(result)], numbers[len(result) :]


def _ndcg(ones: Array, others: Array, ranks: Array, truth: Truth, top_links: int) -> float:
    """Binary gain, averaged over the documents that have a partner."""
    hit = truth.holds(ones, others) & (ranks >= 1) & (ranks <= top_links)
    gained = np.bincount(ones[hit], 1 / np.log2(ranks[hit] + 1), len(truth.ids))[truth.partners > 0]
    most = np.minimum(truth.partners[truth.partners > 0], top_links)
    return round(float(np.mean(gained / np.cumsum(1 / np.log2(np.arange(most.max()) + 2))[most - 1])), 6)
