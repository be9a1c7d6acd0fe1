"""Undoes invisible characters, which either cut a word in pieces or stand in for the spaces between words."""

import re
from collections import Counter
from itertools import pairwise

from docsim.text.confusables import INVISIBLE_PATTERN, JOINABLE, character_kinds, found_near
from docsim.text.languages import built_in_stop_words
from docsim.text.words import UNSPACED_PATTERN

_JOINER = "\u2060"  # The scanner keeps it within a word, and folding drops it.
_LETTERS = r"(?:[^\W_\u3164\uffa0]|[\u00ad\u0300-\u034e])++"
_GAP = re.compile(f"{INVISIBLE_PATTERN}++")
_RUN = re.compile(f"{_LETTERS}(?:{_GAP.pattern}{_LETTERS})*+")
_OPERATORS = re.compile("[\u2061-\u2064]")  # MathML has them between the letters of a formula.
_UNSPACED = re.compile(UNSPACED_PATTERN)
_REACH = 3000  # The words that are known to be words are those of about a page around.
_MOST_MARKS = 2
_LONGEST_WORD, _SHORTEST_MEAN = 20, 3  # In letters: of a word, and of the words of a sentence.


def undo_invisible(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The text with a joiner or a space for each, and the words that had one. Thai, Persian and emoji need theirs."""
    kinds, runs, known = character_kinds(), [], set(built_in_stop_words("english"))
    for run in found_near(_RUN, text, INVISIBLE_PATTERN, _REACH):
        gaps = [
            gap
            for gap in _GAP.finditer(text, *run.span())
            if kinds[ord(text[gap.start() - 1])] & kinds[ord(text[gap.end()])] & JOINABLE
        ]
        if gaps:
            runs.append((run, gaps))
        elif len(run[0]) > 1:
            known.add(run[0].lower())
    # Invisible operators are honest, unless they are in a fair amount of what looks like prose.
    with_operators = {_GAP.sub("", run[0]) for run, _ in runs if _OPERATORS.search(run[0])}
    if sum(len(word) for word in with_operators if len(word) > 4 and word.isalpha()) < 2 * _LONGEST_WORD:
        runs = [(run, gaps) for run, gaps in runs if not _OPERATORS.search(run[0])]
    verdicts = [_verdicts(run[0], {gap[0] for gap in gaps}, known) for run, gaps in runs]
    votes: Counter[tuple[str, bool | None]] = Counter()
    for (_, gaps), verdict in zip(runs, verdicts, strict=True):
        votes.update((gap[0], verdict[gap[0]]) for gap in gaps)
    characters = list(text)
    words: list[tuple[int, int]] = []
    for (run, gaps), verdict in zip(runs, verdicts, strict=True):
        edges = [run.start()]
        for gap in gaps:
            if (is_space := verdict[gap[0]]) is None:
                is_space = votes[gap[0], True] > votes[gap[0], False] + votes[gap[0], None]
            characters[gap.start() : gap.end()] = (" " if is_space else _JOINER) * len(gap[0])
            edges += [gap.end()] * is_space
        words += pairwise([*edges, run.end()])
    # A filler is a letter to the scanner, even beside a space.
    return re.sub("[\u3164\uffa0]", " ", "".join(characters)) if words else text, words


def _verdicts(run: str, marks: set[str], known: set[str]) -> dict[str, bool | None]:
    """Whether each mark stands for spaces in this run, and None if one cannot tell.

    One may cut words while another parts them. Then it is the one that gives the most known words.
    """
    whole = _GAP.sub("", run).lower()
    if whole in known or _UNSPACED.search(whole):
        return dict.fromkeys(marks, False)
    if len(marks) > _MOST_MARKS:  # Drawn at random, so they all do one job.
        return dict.fromkeys(marks, _parts_words(_GAP.split(run.lower()), known))
    pieces = {mark: [_GAP.sub("", piece) for piece in run.lower().split(mark)] for mark in sorted(marks)}
    best = max(pieces, key=lambda mark: sum(len(piece) for piece in pieces[mark] if piece in known))
    return dict.fromkeys(marks, False if len(whole) > _LONGEST_WORD else None) | {
        best: _parts_words(pieces[best], known)
    }


def _parts_words(pieces: list[str], known: set[str]) -> bool | None:
    letters = sum(map(len, pieces))
    if letters > _LONGEST_WORD:
        return letters >= _SHORTEST_MEAN * len(pieces)
    return True if letters > 8 and all(piece in known and len(piece) > 1 for piece in pieces) else None
