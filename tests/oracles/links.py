"""`links` the slow and obvious way: floats, dicts, and every pair."""

import math
from collections import Counter
from fractions import Fraction

from tests.oracles.text import field_words, stems


def unit(weights):
    length = math.sqrt(math.fsum(weight**2 for weight in weights.values()))
    return {term: weight / length for term, weight in weights.items() if weight}


def cosine(one, other):
    return round(math.fsum(one[term] * other[term] for term in one.keys() & other.keys()), 6)


def best(scores, count, min_score):
    ranked = sorted((-score, other) for other, score in scores.items() if score > 0 and score >= min_score)
    return [(other, -score) for score, other in ranked[:count]]


def plain_vectors(records, language="none", top_terms=20, min_df=2, max_df=0.99, min_terms=2, preset=None):
    """The cut and the whole vectors of those that take part."""
    words = {record["id"]: field_words(record, language) for record in records}
    count = sum(any(fields) for fields in words.values())
    limit = Fraction(str(max_df)) * count
    if preset:
        df = Counter(word for fields in words.values() for word in set().union(*fields))
        words = {
            id: [[w for w in field if min_df <= df[w] <= limit] for field in fields] for id, fields in words.items()
        }
    terms = {id: [stems(field, language) for field in fields] for id, fields in words.items()}
    df = Counter(term for fields in terms.values() for term in set().union(*fields))
    idf = {term: math.log((count + (not preset)) / df[term]) for term in df}

    cut, whole = {}, {}
    for id, fields in terms.items():
        tf = Counter(term for field in fields for term in field)
        if preset:
            kept = [term for term in tf if idf[term] > 0]
        else:
            kept = [term for term in tf if df[term] >= min_df]
            kept = [term for term in kept if df[term] <= math.ceil(limit)] or kept
        kept = sorted(kept, key=lambda term: (-round(tf[term] * idf[term], 10), term))[:top_terms]
        if kept and len(kept) >= min_terms:
            cut[id] = unit({term: tf[term] * idf[term] for term in kept})
            tf.update(fields[0])
            whole[id] = unit({term: (1 + math.log(tf[term])) * math.sqrt(idf[term]) for term in tf})

    return cut, whole


def plain_links(records, *, against=None, top_links=20, min_score=0.0, refine=True, candidates=None, **method):
    cut, whole = plain_vectors(records + (against or []), **method)
    targets = {record["id"] for record in (records if against is None else against)} & cut.keys()
    rows = []
    for id in sorted({record["id"] for record in records} & cut.keys()):
        scores = {other: cosine(cut[id], cut[other]) for other in targets - {id}}
        if refine:
            chosen = [other for other, _ in best(scores, candidates or 3 * top_links, 0)]
            chosen += [other for other in scores if are_identical(whole[id], whole[other])]
            scores = {other: cosine(whole[id], whole[other]) for other in chosen}
        rows += [(id, other, score, rank) for rank, (other, score) in enumerate(best(scores, top_links, min_score), 1)]
    return rows


def are_identical(one, other):
    return one.keys() == other.keys() and all(abs(one[term] - other[term]) < 1e-10 for term in one)
