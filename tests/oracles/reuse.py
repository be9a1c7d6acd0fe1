"""`reuse`, the slow and obvious way: every pair of documents, and every pair of places."""

from collections import Counter
from itertools import combinations, pairwise, product

from docsim.text.folding import fold
from docsim.text.languages import built_in_stop_words
from tests.oracles.text import plain_words, stems

SEED, LEAST = 5, 8


class Document:
    def __init__(self, record, language):
        self.id, self.words, self.terms, self.word_of, self.fields = record["id"], [], [], [], []
        for number, field in enumerate(filter(None, (record.get("title"), record.get("text")))):
            for word in map(fold, plain_words(field)):
                if word not in built_in_stop_words(language) and (len(word) > 1 or word.isdigit()):
                    self.terms += stems([word], language)
                    self.word_of.append(len(self.words))
                    self.fields.append(number)
                self.words.append(word)
        self.text = tuple(zip(self.terms, (self.fields.index(field) for field in self.fields), strict=True))
        places = range(len(self.terms) - SEED + 1)
        self.runs = {at: tuple(self.terms[at : at + SEED]) for at in places if len({*self.fields[at : at + SEED]}) == 1}

    def mark_stock(self, is_stock):
        self.stock = {at + step for at, run in self.runs.items() if is_stock(run) for step in range(SEED)}
        self.stock_words = {self.word_of[at] for at in self.stock}
        for at in self.stock:
            if at + 1 in self.stock:
                self.stock_words.update(range(self.word_of[at], self.word_of[at + 1]))
        self.seeds = {}
        for at, run in self.runs.items():
            if not self.stock & {*range(at, at + SEED)}:
                self.seeds.setdefault(run, []).append(at)


def passages(one, other):
    """Each is a list of the pairs of words that are the same."""
    are_copies, both = one.text == other.text, (one, other)
    free = [{*range(len(side.terms))} - (set() if are_copies else side.stock) for side in both]
    spare = [{*range(len(side.words))} - {*side.word_of} - (set() if are_copies else side.stock_words) for side in both]

    def equal(a, b, step):
        count = 0
        while a in free[0] and b in free[1] and one.terms[a] == other.terms[b]:
            a, b, count = a + step, b + step, count + 1
        return count

    def grow(a, b, step):
        paired = []
        while True:
            for _ in range(equal(a, b, step)):
                paired.append((a, b))
                a, b = a + step, b + step
            gaps = [
                (gap + other_gap, gap, other_gap)
                for gap, other_gap in product(range(5), repeat=2)
                if {*range(a, a + step * gap, step)} <= free[0] and {*range(b, b + step * other_gap, step)} <= free[1]
                if equal(a + step * gap, b + step * other_gap, step) >= 3
            ]
            if not gaps:
                return paired
            a, b = a + step * min(gaps)[1], b + step * min(gaps)[2]

    def edge(a, b, step):
        while a + step in spare[0] and b + step in spare[1] and one.words[a + step] == other.words[b + step]:
            a, b = a + step, b + step
            yield a, b

    def between(last, following):
        while near := [
            (a + b, a, b)
            for a, b in product(range(last[0] + 1, following[0]), range(last[1] + 1, following[1]))
            if one.words[a] == other.words[b] and a + b - sum(last) - 2 <= 8
        ]:
            yield (last := min(near)[1:])

    runs = {(-len(one.terms), 0, 0)} if are_copies else set()
    for seed in () if are_copies else one.seeds.keys() & other.seeds.keys():
        for (rank, a), (other_rank, b) in product(enumerate(one.seeds[seed]), enumerate(other.seeds[seed])):
            if abs(rank - other_rank) <= 3:
                before = equal(a - 1, b - 1, -1)
                runs.add((-before - equal(a, b, 1), a - before, b - before))
    for length, start, other_start in sorted(runs):
        for step in range(-length):
            a, b = start + step, other_start + step
            if min(equal(a, b, 1), -length - step) >= (1 if are_copies else SEED):
                terms = sorted({*grow(a, b, -1), *grow(a, b, 1)})
                in_seeds = {
                    a + step
                    for a, b in terms
                    if a in one.runs and b in other.runs and all((a + step, b + step) in terms for step in range(SEED))
                    for step in range(SEED)
                }
                if len(in_seeds) < LEAST and not are_copies:
                    continue
                fixed = [(one.word_of[a], other.word_of[b]) for a, b in terms]
                fixed = sorted([*edge(*fixed[0], -1), *fixed, *edge(*fixed[-1], 1)])
                for side in range(2):
                    free[side] -= {*range(terms[0][side], terms[-1][side] + 1)}
                    spare[side] -= {*range(fixed[0][side], fixed[-1][side] + 1)}
                same = [(a, b) for a, b in fixed if one.words[a] == other.words[b]]
                yield sorted(same + [pair for ends in pairwise(fixed) for pair in between(*ends)])


def plain_reuse(records, against, language, stock_df, min_words):
    queries, targets = (
        {record["id"] for record in side} for side in (records, records if against is None else against)
    )
    every = {record["id"]: record for record in [*records, *(against or [])]}
    documents = [Document(every[id], language) for id in sorted(every)]
    texts = Counter(run for one in {one.text: one for one in documents}.values() for run in set(one.runs.values()))
    for document in documents:
        document.mark_stock(lambda run: stock_df and texts[run] >= max(stock_df, 2))
    rows = []
    for ends in combinations([one for one in documents if one.terms], 2):
        for one, other in [both for both in (ends, ends[::-1]) if both[0].id in queries and both[1].id in targets][:1]:
            sizes = [len(same) for same in passages(one, other)]
            wholes = [len(side.words) - len(side.stock_words) * (one.text != other.text) for side in (one, other)]
            if sum(sizes) >= min_words:
                rows.append((one.id, other.id, sum(sizes), max(sizes), *(sum(sizes) / whole for whole in wholes)))
    return sorted(rows, key=lambda row: (-row[2], row[:2]))
