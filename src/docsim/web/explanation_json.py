"""Explanations as JSON. An answer has hundreds of words, and a dict for each would double the time of a request."""

from itertools import pairwise

import numpy as np
import orjson

from docsim.linking.explain import Explanations
from docsim.runtime import Array, helper, kernel, unsigned

_COMMA, _OPEN, _CLOSE, _END, _QUOTE, _ESCAPE = b',[]}"\\'
_WORD, _CONTRIBUTION = (np.frombuffer(key, np.uint8) for key in (b'{"word":', b',"contribution":'))
_PART_BYTES = len(_WORD) + len(_CONTRIBUTION) + 2


def as_json(explanations: Explanations) -> list[orjson.Fragment]:
    """For each link, the list of its `word` and `contribution`. orjson spells each, and a kernel puts them in place."""
    names, (parts, bounds), contributions = explanations
    words = np.frombuffer(orjson.dumps(names), np.uint8)
    numbers = np.frombuffer(orjson.dumps(contributions, option=orjson.OPT_SERIALIZE_NUMPY), np.uint8)
    starts, ends = np.empty(len(names) + 1, np.int64), np.zeros(len(bounds), np.int64)
    text = np.empty(_find_words(words, parts, starts) + len(numbers) + 2 * len(bounds), np.uint8)
    _write(words, starts, numbers, parts, bounds, text, ends)
    written = text.tobytes()
    return [orjson.Fragment(written[start:stop]) for start, stop in pairwise(ends.tolist())]


@kernel
def _find_words(words: Array, parts: Array, starts: Array) -> int:
    """Find where each string of a JSON list starts. Returns the bytes that the parts take, less their numbers."""
    starts[0] = 1
    for name in range(len(starts) - 1):
        at = starts[name] + 1
        while words[at] != _QUOTE:
            at += 1 + (words[at] == _ESCAPE)
        starts[name + 1] = at + 2
    size = 0
    for name in parts:
        size += starts[name + 1] - starts[name] + _PART_BYTES
    return size


@helper
def _put(text: Array, at: int, source: Array, start: int, stop: int) -> int:
    for place in range(unsigned(stop - start)):
        text[unsigned(at) + place] = source[unsigned(start) + place]
    return at + stop - start


@kernel
def _write(words: Array, starts: Array, numbers: Array, parts: Array, bounds: Array, text: Array, ends: Array) -> None:
    """`numbers` is a JSON list, with one for each part."""
    at, read = 0, 1
    for link in range(len(bounds) - 1):
        text[at] = _OPEN
        at += 1
        for name in parts[bounds[link] : bounds[link + 1]]:
            at = _put(text, at, _WORD, 0, len(_WORD))
            at = _put(text, at, words, starts[name], starts[name + 1] - 1)
            at = _put(text, at, _CONTRIBUTION, 0, len(_CONTRIBUTION))
            while numbers[unsigned(read)] != _COMMA and numbers[unsigned(read)] != _CLOSE:
                text[unsigned(at)] = numbers[unsigned(read)]
                at, read = at + 1, read + 1
            text[at], text[at + 1] = _END, _COMMA
            at, read = at + 2, read + 1
        at -= bounds[link] < bounds[link + 1]  # The last comma.
        text[at] = _CLOSE
        ends[link + 1] = at = at + 1
