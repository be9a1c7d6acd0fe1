"""Explanations as JSON. An answer has hundreds of words, and a dict for each would take as long as finding the links."""

from itertools import pairwise

import numpy as np
import orjson

from docsim.linking.explain import Explanations
from docsim.runtime import Array, bounds_of, kernel, unsigned

_COMMA, _OPEN, _CLOSE, _END = b",[]}"


def as_json(explanations: Explanations) -> list[orjson.Fragment]:
    """For each link, what orjson makes of a list of `word` and `contribution`. It writes each name and number here too."""
    names, (parts, bounds), contributions = explanations
    heads = [b'{"word":%b,"contribution":' % orjson.dumps(name) for name in names]
    head_bounds = bounds_of(sizes := np.fromiter(map(len, heads), np.int64, len(heads)))
    numbers = orjson.dumps(contributions, option=orjson.OPT_SERIALIZE_NUMPY)
    text = np.empty(np.add.reduce(sizes[parts]) + len(numbers) + len(parts) + 2 * len(bounds), np.uint8)
    ends = np.zeros(len(bounds), np.int64)
    _write(
        np.frombuffer(b"".join(heads), np.uint8),
        head_bounds,
        np.frombuffer(numbers, np.uint8),
        parts,
        bounds,
        text,
        ends,
    )
    written = text.tobytes()
    return [orjson.Fragment(written[start:stop]) for start, stop in pairwise(ends.tolist())]


@kernel
def _write(
    heads: Array, head_bounds: Array, numbers: Array, parts: Array, bounds: Array, text: Array, ends: Array
) -> None:
    """`numbers` is a JSON list, with one for each part."""
    at, read = unsigned(0), unsigned(1)
    one = unsigned(1)
    for link in range(len(bounds) - 1):
        text[at] = _OPEN
        at += one
        for name in parts[bounds[link] : bounds[link + 1]]:
            for place in range(unsigned(head_bounds[name]), unsigned(head_bounds[name + 1])):
                text[at] = heads[place]
                at += one
            while numbers[read] != _COMMA and numbers[read] != _CLOSE:
                text[at] = numbers[read]
                at, read = at + one, read + one
            text[at], text[at + one] = _END, _COMMA
            at, read = at + unsigned(2), read + one
        at -= unsigned(bounds[link] < bounds[link + 1])  # The last comma.
        text[at] = _CLOSE
        ends[link + 1] = at = at + one
