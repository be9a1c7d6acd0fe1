"""`context` and `meaning` as docs/links.md has them: floats, dicts, and every pair."""

import math
from collections import Counter

import numpy as np

from tests.oracles.links import best, cosine, plain_vectors, unit


def centred(records):
    """For records of one language."""
    units = {one["id"]: np.array(one["v"]) / np.linalg.norm(one["v"]) for one in records if one.get("v")}
    total = sum(units.values())
    centre = (total + 10 * total / (len(units) + 10)) / (len(units) + 10)
    return {id: (vector - centre) / np.linalg.norm(vector - centre) for id, vector in units.items()}


def blended(own, neighbours, whole):
    weights = {other: score**3 * (1 - score) for other, score in neighbours}
    sums = Counter(own)
    for other, score in neighbours:
        share = min(weights[other] / sum(weights.values()), score)
        sums.update({term: share * weight for term, weight in whole[other].items()})
    cut = [*sorted(sums.values(), reverse=True), 0][min(max(150, len(own)), len(sums))]
    return unit({term: weight**0.75 for term, weight in sums.items() if weight > cut + 1e-9})


def plain_scores(records, against=None, has_meaning=False):
    """For each query, the score of each of its candidates."""
    everything = records + (against or [])
    cut, whole = plain_vectors(everything)
    embeddings = centred(everything) if has_meaning else {}
    targets = {record["id"] for record in (records if against is None else against)}

    def score(vectors, one, other):
        value, length = cosine(vectors.get(one, {}), vectors.get(other, {})), len(whole.get(other, ()))
        factor = math.sqrt(length / (length + 5))
        value *= factor + (1 - factor) * value**4
        if one in embeddings and other in embeddings:
            share = (0.3 if other in whole else 0.5) if one in whole else 1
            value = (1 - share) * value + share * max(embeddings[one] @ embeddings[other], 0)
        return round(value, 6)

    nearest, neighbours = {}, {}
    for id in cut:
        joined = best({other: cosine(cut[id], cut[other]) for other in targets & cut.keys() - {id}}, 80, 0)
        nearest[id] = best({other: score(whole, id, other) for other, _ in joined}, 20, 0)
        neighbours[id] = [link for link in nearest[id] if link[1] < 1][:10]
    with_context = {id: blended(whole[id], neighbours[id], whole) for id in cut}

    scores = {}
    for id in (record["id"] for record in records):
        chosen = {other for other, _ in nearest.get(id, ())}
        chosen |= {further for other, _ in neighbours.get(id, ()) for further, _ in neighbours[other]}
        if id in embeddings:
            chosen |= set(
                sorted(targets & embeddings.keys(), key=lambda other: -embeddings[id] @ embeddings[other])[:21]
            )
        scores[id] = {other: score(with_context, id, other) for other in chosen - {id}}
    return scores
