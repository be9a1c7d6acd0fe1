"""Keeps a batch's tokens in two bytes each, where they fit. They are most of what a run holds or spills."""

from dataclasses import dataclass

import numpy as np

from docsim.runtime import Array, Spillable
from docsim.runtime.memory import Memory
from docsim.runtime.slabs import Slabs

_MOST_NARROW = 1 << 16


@dataclass
class SpillableTokens:
    content: Spillable  # Bytes.
    width: int

    def __len__(self) -> int:
        return len(self.content) // self.width

    def load(self) -> Array:
        """A copy, of the one type that the kernels are compiled for."""
        return self.content.load().view(f"u{self.width}").astype(np.uint32)


def hold_tokens(tokens: Array, kinds: int, memory: Memory, slabs: Slabs | None = None) -> SpillableTokens:
    """A copy of tokens that are all below `kinds`."""
    width = 2 if kinds <= _MOST_NARROW else 4
    return SpillableTokens(memory.hold(tokens.astype(f"u{width}").view(np.uint8), slabs), width)
