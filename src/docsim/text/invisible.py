"""Undoes invisible characters, which either cut a word in pieces or stand in for the spaces between words."""

import re
from collections import Counter
from itertools import pairwise

from docsim.text.confusables import INVISIBLE_PATTERN, JOINABLE, character_kinds
from docsim.text.languages import built_in_stop_words
from docsim.text.words import UNSPACED_PATTERN

_JOINER = "\u2060"  # The scanner keeps it within a word, and folding drops it.
_LETTERS = r"(?:[^\W_\u3164\uffa0]|[\u00ad\u0300-\u034e])++"
_GAP = re.compile(f"{INVISIBLE_PATTERN}++")
_RUN = re.compile(f"{_LETTERS}(?:{_GAP.pattern}{_LETTERS})*+")
_OPERATORS = re.compile("[\u2061-\u2064]")  # MathML has them between the letters of a formula.
_UNSPACED = re.compile(UNSPACED_PATTERN)
_LONGEST_WORD, _SHORTEST_MEAN = 20, 3  # In letters: of a word, and of the words of a sentence.


def undo_invisible(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The text with a joiner or a space for each, and the words that had one. Thai, Persian and emoji need theirs."""
    kinds, runs, known = character_kinds(), [], set(built_in_stop_words("english"))
    for run in _RUN.finditer(text):
        gaps = [
            gap
            for gap in _GAP.finditer(text, *run.span())
            if kinds[ord(text[gap.start() - 1])] & kinds[ord(text[gap.end()])] & JOINABLE
        ]
        if gaps:
            runs.append((run, gaps))
        elif len(run[0]) > 1:
            known.add(run[0].lower())
    # A formula's letters are single, and a hidden word's pieces are not all that short.
    if sum(bool(_OPERATORS.search(run[0])) and _is_prose(run[0]) for run, _ in runs) < 3:
        runs = [(run, gaps) for run, gaps in runs if not _OPERATORS.search(run[0])]
    # Each character is judged apart, since one may do the one job and another the other.
    verdicts = [{mark: _parts_words(run[0], mark, known) for mark in {gap[0] for gap in gaps}} for run, gaps in runs]
    votes: Counter[tuple[str, bool | None]] = Counter()
    for (_, gaps), verdict in zip(runs, verdicts, strict=True):
        votes.update((gap[0], verdict[gap[0]]) for gap in gaps)
    characters, words = list(text), []
    for (run, gaps), verdict in zip(runs, verdicts, strict=True):
        edges = [run.start()]
        for gap in gaps:
            if (is_space := verdict[gap[0]]) is None:
                is_space = votes[gap[0], True] > votes[gap[0], False] + votes[gap[0], None]
            characters[gap.start() : gap.end()] = (" " if is_space else _JOINER) * len(gap[0])
            edges += [gap.end()] * is_space
        words += pairwise([*edges, run.end()])
    return "".join(characters), words


def _is_prose(run: str) -> bool:
    word = _GAP.sub("", run)
    return len(word) > 5 and word.isalpha() and word[1:].islower() and word.isascii()


def _parts_words(run: str, mark: str, known: set[str]) -> bool | None:
    """Whether this mark stands for spaces in this run. None if one cannot tell."""
    pieces = [_GAP.sub("", piece).lower() for piece in run.split(mark)]
    whole = "".join(pieces)
    if whole in known or _UNSPACED.search(whole):
        return False
    if len(whole) > _LONGEST_WORD:
        return len(whole) >= _SHORTEST_MEAN * len(pieces)
    return True if all(piece in known and len(piece) > 1 for piece in pieces) and len(whole) > 8 else None
