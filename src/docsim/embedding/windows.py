"""Divides a text that is longer than a model's window, which the model itself would cut without a word."""

from itertools import pairwise
from typing import NamedTuple

MOST_WINDOWS = 8
_SPARE_TOKENS = 6  # The model's own marks, and what a piece may gain when it is split into tokens again.
_CHARACTERS_PER_TOKEN = 16  # Far above any language's, so that a book need not be split whole.


class Pieces(NamedTuple):
    texts: list[str]
    is_cut: bool  # The text goes on after them.


class Windows:
    """For an encoder with a `tokenizer` and a `max_seq_length`, as sentence-transformers' have. Others get all."""

    def __init__(self, encoder: object) -> None:
        tokenizer, length = getattr(encoder, "tokenizer", None), getattr(encoder, "max_seq_length", None)
        tokenizer = getattr(tokenizer, "backend_tokenizer", tokenizer)
        self._tokenizer, self._size = None, 0
        if isinstance(length, int) and hasattr(tokenizer, "to_str"):
            self._tokenizer, self._size = type(tokenizer).from_str(tokenizer.to_str()), max(length - _SPARE_TOKENS, 1)  # type: ignore[union-attr]
            self._tokenizer.no_truncation()
            self._tokenizer.no_padding()

    def divide(self, text: str) -> Pieces:
        """Into as few pieces of one size as fit the window."""
        if self._tokenizer is None:
            return Pieces([text], False)
        most = MOST_WINDOWS * self._size
        head = text[: most * _CHARACTERS_PER_TOKEN]
        starts = [start for start, _ in self._tokenizer.encode(head, add_special_tokens=False).offsets]
        tokens = min(len(starts), most)
        count = -(-tokens // self._size)
        end = starts[most] if len(starts) > most else len(head)
        cuts = [0, *(starts[tokens * piece // count] for piece in range(1, count)), end]
        return Pieces([text[start:stop] for start, stop in pairwise(cuts)], end < len(text))
