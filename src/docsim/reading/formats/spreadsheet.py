"""Keeps text from being run as a formula when a spreadsheet opens our CSV."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from docsim.runtime import as_mask, rewrite

# Text that already begins with apostrophes gets one more, so that taking one off always restores it.
_FORMULA = r"'*[=+\-@\t\r]"
_GUARDED = re.compile("'" + _FORMULA)


def guard(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before each cell that a spreadsheet would evaluate."""
    return rewrite(cells, as_mask(pc.match_substring_regex(cells, "^" + _FORMULA)), "'".__add__)


def unguard(cell: str) -> str:
    """The inverse of `guard`, for one cell."""
    return cell[1:] if cell[:1] == "'" and _GUARDED.match(cell) else cell
