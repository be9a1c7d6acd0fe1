"""`unique`'s tokens and score, slowly. The texts are plain: ASCII words, digits and a few symbols."""

import re
from collections import Counter

from docsim.text.marks import NEGATIONS, NUMBER_WORDS

ONE = 1_000_000


def tokens(text):
    text = re.sub(r"(?<=[a-z])'(?=[a-z])", "", text.lower())
    return re.findall(r"[a-z0-9]+|[-+*/=<>()_]", re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text))


def marks(row):
    return [one for one in row if re.search(r"[-\d+*/=<>]", one) or one in NEGATIONS or one in NUMBER_WORDS]


def paired(one, other):
    runs = [tuple(one[at : at + 4]) for at in range(len(one) - 3)]
    once = {run: runs.index(run) for run, count in Counter(runs).items() if count == 1}
    used, taken, at = set(), set(), 0
    while at < len(other):
        place = once.get(tuple(other[at : at + 4]))
        if place is None or used & {*range(place, place + 4)}:
            at += 1
            continue
        while at and place and place - 1 not in used and at - 1 not in taken and one[place - 1] == other[at - 1]:
            at, place = at - 1, place - 1
        while at < len(other) and place < len(one) and place not in used and one[place] == other[at]:
            used.add(place)
            taken.add(at)
            at, place = at + 1, place + 1
    return len(used)


def score(kept, row):
    one, other = tokens(kept), tokens(row)
    if one == other:
        return 1.0
    words, total, ends = min(sum(map(str.isalnum, side)) for side in (one, other)), len(one) + len(other), 0
    if words < 15 or (words < 30 and marks(one) != marks(other)):
        return 0
    for end in (0, -1):
        while one and other and one[end] == other[end]:
            del one[end], other[end]
            ends += 1
    return min(2 * (ends + paired(one, other)) * ONE // total, ONE - 1) / ONE
