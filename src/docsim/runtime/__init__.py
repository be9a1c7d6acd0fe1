"""What every stage runs on: compiled kernels, arrays, threads and memory. These are the names in everyday use."""

from docsim.runtime.arrays import (
    as_mask,
    bounds_of,
    from_buffers,
    how_many,
    joined,
    number_sorted,
    rewrite,
    shares,
    text_buffers,
)
from docsim.runtime.hashing import digest
from docsim.runtime.jit import Array, helper, kernel, signed, unsigned
from docsim.runtime.memory import Needs
from docsim.runtime.numbering import Numbering, number_alike
from docsim.runtime.ragged import Ragged
from docsim.runtime.run import Run
from docsim.runtime.spill import Spillable
from docsim.runtime.workers import Workers, per_thread, ranges
