"""The phrase method the slow and obvious way: tuples, sets, and every pair."""

import math
from collections import Counter
from functools import reduce
from itertools import combinations, groupby

import pyarrow as pa

from docsim.runtime.hashing import digest
from tests.oracles.text import field_words, stems


def mixed(state):
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ state >> shift) * factor % 2**64
    return state


def run_hash(term_hashes):
    return reduce(lambda state, term: mixed((state * 3 + term) % 2**64), term_hashes, 0)


def phrase_hash(phrase):
    return run_hash(digest(pa.array(phrase, pa.large_string())).tolist())


def plain_fingerprints(field, stock, window):
    """Of one field's term hashes. `stock` has the hashes of the runs of three that are stock text."""
    fours = [run for run, _ in runs([field], 4)]
    hashes = [2**64 if {run_hash(run[:3]), run_hash(run[1:])} <= stock else run_hash(run) for run in fours]
    lowest = [min(hashes[start : start + window], default=2**64) for start in range(max(len(hashes) - window + 1, 1))]
    return [mixed(value) for value, _ in groupby(lowest) if value < 2**64]


def runs(fields, length):
    """Each run of `length` terms, with the places that it covers."""
    return [
        (tuple(field[start : start + length]), {(number, start + step) for step in range(length)})
        for number, field in enumerate(fields)
        for start in range(len(field) - length + 1)
    ]


class PlainIndex:
    def __init__(
        self, records, language="none", window=6, min_count=2, top_phrases=100, rank_by="weight", stock_df=100
    ):
        self.fields = {}
        for record in records:
            fields = [
                stems([word for word in field if len(word) > 1 or word.isdigit()], language)
                for field in field_words(record, language)
            ]
            self.fields[record["id"]] = tuple(tuple(field) for field in fields if field)
        self.tf = {
            id: Counter(run for length in range(2, window + 1) for run, _ in runs(fields, length))
            for id, fields in self.fields.items()
        }
        counts = Counter(phrase for tf in self.tf.values() for phrase in tf.elements())
        self.count = {phrase: count for phrase, count in counts.items() if count >= min_count}
        self.df = Counter(phrase for tf in self.tf.values() for phrase in tf)
        self.documents = sum(map(bool, self.fields.values()))
        texts = Counter(
            run
            for fields in set(self.fields.values())
            for run in {run for length in range(2, max(window, 3) + 1) for run, _ in runs(fields, length)}
        )
        self.stock = {run for run, count in texts.items() if stock_df and count >= stock_df}
        hashes = {phrase: phrase_hash(phrase) for phrase in self.count}
        self.descriptions = {}
        for id, tf in self.tf.items():
            values = {p: self.count[p] if rank_by == "count" else self.weight(p, tf[p]) for p in tf if p in self.count}
            self.descriptions[id] = sorted(values, key=lambda phrase: (-values[phrase], hashes[phrase]))[:top_phrases]

    def weight(self, phrase, tf):
        return (0.1 + math.log(tf)) * math.log(0.1 + self.documents / self.df[phrase])

    def own_places(self, id):
        stock = set().union(*(places for run, places in runs(self.fields[id], 3) if run in self.stock))
        return set().union(*(places for _, places in runs(self.fields[id], 1))) - stock

    def covered(self, id, other):
        theirs, own, stretches = {run for run, _ in runs(self.fields[other], 3)}, self.own_places(id), []
        for run, places in runs(self.fields[id], 3):
            if run in theirs and stretches and stretches[-1] & places:
                stretches[-1] |= places
            elif run in theirs:
                stretches.append(places)
        return sum(len(stretch & own) for stretch in stretches if len(stretch & own) >= 3), len(own)

    def duplicates(self, min_score, verify, min_shared):
        """(id, other_id) to (score, covered, other_covered, jaccard, shared_phrases)."""
        found = {}
        for id, other in combinations(sorted(id for id in self.fields if self.fields[id]), 2):
            one, two = set(self.descriptions[id]), set(self.descriptions[other])
            jaccard, are_copies = len(one & two) / max(len(one | two), 1), self.fields[id] == self.fields[other]
            if verify:
                sides = [(20, 20)] * 2 if are_copies else [self.covered(id, other), self.covered(other, id)]
                shares = [part / max(whole, 1) for part, whole in sides]
                score = (sides[0][0] + sides[1][0]) / max(sides[0][1] + sides[1][1], 1)
                contained = any(part >= 20 and part >= 0.8 * whole for part, whole in sides)
                is_match = (score > 0 and round(score, 6) >= min_score) or contained
            else:
                score, shares = jaccard, [None, None]
                is_match = round(jaccard, 6) >= min_score and (one & two) - (set() if are_copies else self.stock)
            if is_match and (min_shared == 1 or len(one & two) >= min_shared):
                found[id, other] = (score, *shares, jaccard, len(one & two))
        return found

    def novelty(self, id, sources):
        known = {run for other in sources if other != id for run, _ in runs(self.fields[other], 8)}
        own = self.own_places(id)
        new = own.difference(*(places for run, places in runs(self.fields[id], 8) if run in known))
        return len(new) / max(len(own), 1) if self.fields[id] else 1

    def similarity(self, id):
        return sum(self.count[phrase] for phrase in self.descriptions[id]) / max(sum(self.count.values()), 1)
