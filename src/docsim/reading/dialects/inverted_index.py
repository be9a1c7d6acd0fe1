"""Abstracts that are given as the positions of each word."""

from typing import Any

import numpy as np
import orjson

from docsim.runtime import Array, kernel, unsigned

_QUOTE, _BACKSLASH, _SPACE, _COMMA, _COLON, _ZERO, _NINE = b'"\\ ,:09'
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_LIST, _CLOSE_LIST = b"{}[]"
_DECLINED = -1


def abstract_of(index: Any) -> str | None:
    """The index is an object in JSON, and in Parquet a string of JSON or a map."""
    if not index or isinstance(index, float):
        return None
    try:
        index = dict((orjson.loads(index) or {}) if isinstance(index, str) else index)
        if isinstance(index.get("InvertedIndex"), dict):  # The form of OpenAlex's oldest snapshots.
            index = index["InvertedIndex"]
        words = {position: word for word, positions in index.items() if positions for position in positions}
        return " ".join([words[position] for position in sorted(words)])
    except (ValueError, TypeError):
        raise ValueError("abstract_inverted_index does not map words to lists of positions") from None


def parse_index(json: memoryview) -> Any:
    """From valid JSON, an index that gives the same abstract: as a rule, one that has the whole text for its one word.

    A Python list for each word would take longer than all the rest of a record.
    """
    if json[0] == _OPEN_OBJECT:
        starts, ends, seen = np.zeros((3, len(json) // 2), np.int32)
        text = np.empty(2 * len(json), np.uint8)
        if (size := _spell_out(np.frombuffer(json, np.uint8), starts, ends, seen, text)) != _DECLINED:
            return {orjson.loads(text.data[:size]): [0]}
    return orjson.loads(json)


@kernel
def _spell_out(json: Array, starts: Array, ends: Array, seen: Array, text: Array) -> int:
    """Write the words in order as one JSON string, escapes and all, and return its size.

    Declines unless the words are distinct, their positions are plain small numbers, and the text fits. `starts` and
    `ends` get the word at each position, and `seen` is a hash table of the words. All three come as zeros. The JSON is
    a valid object, so every scan meets its end mark.
    """
    at, start, end, last, in_list = 1, 0, 0, -1, False
    while json[unsigned(at)] != _CLOSE_OBJECT:
        byte = json[unsigned(at)]
        if byte == _QUOTE and not in_list:
            start = end = at + 1
            code = 0
            while json[unsigned(end)] != _QUOTE:
                code = code * 131 + json[unsigned(end)]
                end += 2 if json[unsigned(end)] == _BACKSLASH else 1
            code = (code * 0x1E3779B97F4A7C15 >> 32) & 0x3FFFFFFF
            slot = code * len(seen) >> 30
            while seen[unsigned(slot)]:
                if seen[unsigned(slot)] == code + 1:
                    return _DECLINED
                slot = slot + 1 if slot + 1 < len(seen) else 0
            seen[unsigned(slot)], at = code + 1, end + 1
        elif _ZERO <= byte <= _NINE and in_list:
            position = 0
            while _ZERO <= json[unsigned(at)] <= _NINE:
                position, at = 10 * position + json[unsigned(at)] - _ZERO, at + 1
                if position >= len(starts):
                    return _DECLINED
            starts[unsigned(position)], ends[unsigned(position)], last = start, end, max(last, position)
        elif byte == _COLON:
            at += 1
            while json[unsigned(at)] <= _SPACE:
                at += 1
            if json[unsigned(at)] != _OPEN_LIST:
                return _DECLINED
            in_list, at = True, at + 1
        elif byte == _CLOSE_LIST:
            in_list, at = False, at + 1
        elif byte == _COMMA or byte <= _SPACE:
            at += 1
        else:
            return _DECLINED
    text[0], size = _QUOTE, 1
    for position in range(last + 1):
        if starts[unsigned(position)]:
            if size + ends[unsigned(position)] - starts[unsigned(position)] + 1 > len(text):
                return _DECLINED
            for at in range(starts[unsigned(position)], ends[unsigned(position)]):
                text[unsigned(size)] = json[unsigned(at)]
                size += 1
            text[unsigned(size)] = _SPACE
            size += 1
    size = max(size, 2)
    text[size - 1] = _QUOTE
    return size
