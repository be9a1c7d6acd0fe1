"""What partitions send each other. A *message* is a column, or a named tuple of messages with the same rows."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa

from docsim.runtime import Array, Ragged

Message = TypeVar("Message")
Letters = Iterable[tuple[int, Message]]  # Each with the partition that it goes to, or came from.


def take(message: Any, rows: Array) -> Any:
    if message is None or isinstance(message, np.ndarray):
        return None if message is None else message[rows]
    return message.take(rows) if hasattr(message, "take") else message._make(take(column, rows) for column in message)


def concatenate(messages: Sequence[Any]) -> Any:
    for kind, join in _JOINS.items():
        if isinstance(messages[0], kind):
            return join(messages)
    return messages[0]._make(map(concatenate, zip(*messages, strict=True)))


_JOINS: dict[type, Callable[[Any], Any]] = {
    type(None): lambda _: None,
    np.ndarray: np.concatenate,
    Ragged: Ragged.concatenate,
    pa.Array: pa.concat_arrays,
    pa.Table: lambda tables: pa.concat_tables(tables).combine_chunks(),
}


def _rows(message: Any) -> int:
    while isinstance(message, tuple) and not isinstance(message, Ragged):
        message = message[0]
    return message.rows if isinstance(message, Ragged) else len(message)


class Mail(Generic[Message]):
    """What a partition was sent, in the order of the senders. It can be read once, and is let go of as it is read."""

    def __init__(self, letters: Letters[Message]) -> None:
        self._letters = deque(sorted(letters, key=itemgetter(0)))

    def __bool__(self) -> bool:
        return bool(self._letters)

    def __iter__(self) -> Iterator[Message]:
        return (self._letters.popleft()[1] for _ in range(len(self._letters)))

    def senders(self) -> Array:
        """For each row of `all`, which is still to be called."""
        senders = np.array([sender for sender, _ in self._letters], np.int32)
        return senders.repeat([_rows(message) for _, message in self._letters])

    def all(self) -> Message:
        """As one message. There is one wherever each partition has used `Here.scatter`."""
        return concatenate(list(self))
