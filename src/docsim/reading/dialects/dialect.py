"""All that docsim knows of one service's keys."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

Row = Mapping[str, Any]
Example = Callable[[str], Any]  # A column's first value that is not null. None too where only the names are known.
# The keys of an object, or of each object in a list. Each has a shape of its own, or None if all of it is read.
Shape: TypeAlias = Mapping[str, "Shape | None"]


def shape(whole: str = "", **parts: Shape) -> Shape:
    """`whole` names keys, separated by spaces."""
    return {**dict.fromkeys(whole.split()), **parts}


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    recognise: Callable[[set[str], Example], object]  # From the column names, and where they leave a doubt, the values.
    keys: Shape  # What `fields` reads. Unless it `is_open`, what `recognise` reads too: a reader may skip the rest.
    fields: Callable[[Row], dict[str, Any]]  # A row under docsim's own column names.
    details: Callable[[Row], dict[str, Any]] = lambda _: {}  # Such as `issn` and `group_authors`.
    # For a key that is slow to parse: from its JSON, any value that `fields` makes the same of.
    parsers: Mapping[str, Callable[[memoryview], Any]] = field(default_factory=dict)
    is_open: bool = False  # People add columns to such rows, so those outside `keys` are read as in any table.
    is_nested: bool = False  # Its rows are too deep to be written as further columns of a table.
    in_cells: bool = False  # Its keys mean the same in the header of a CSV file or a sheet.

    def adapt(self, row: Row) -> dict[str, Any]:
        """All that a whole row has, for a writer of references. A record is made of its `fields` alone."""
        return self.fields(row) | self.details(row)
