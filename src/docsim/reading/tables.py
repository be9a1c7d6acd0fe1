"""Tables that hold no documents: results, labels and a reviewer's decisions."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from docsim.errors import InputError
from docsim.reading.fields.values import empty_as_null, text_column
from docsim.reading.formats.delimited import CSV
from docsim.reading.inputs import read_rows, within_run
from docsim.reading.plan import plan_reading
from docsim.reading.rows import Rows
from docsim.reading.source import ReadReport, Source
from docsim.records import TEXT
from docsim.runtime import Run, as_mask
from docsim.settings import InputSettings


class PlainTable:
    """Columns by name, in any letter case. An error in a cell names its place."""

    def __init__(self, parts: list[tuple[Source, Rows]], name: str) -> None:
        self._parts = parts
        self.name = parts[0][0].name if parts else name
        self.names = list(dict.fromkeys(name for _, rows in parts for name in rows.names))

    def __len__(self) -> int:
        return sum(len(rows.places) for _, rows in self._parts)

    def __contains__(self, name: str) -> bool:
        return name in map(str.lower, self.names)

    def place(self, row: int) -> str:
        for source, rows in self._parts:
            if row < len(rows.places):
                return source.place(rows.places[row])
            row -= len(rows.places)
        raise IndexError(row)

    def text(self, name: str) -> pa.Array:
        """A column as trimmed strings, with null for an empty cell."""
        pieces = [pa.array([], TEXT)]
        for source, rows in self._parts:

            def fail(row: int, cause: str, source: Source = source, rows: Rows = rows) -> None:
                raise InputError(f"{source.place(rows.places[row])}: column {name!r}: {cause}.")

            own = [own for own in rows.names if own.lower() == name]
            pieces.append(text_column(rows.column(own[0]), fail) if own else pa.nulls(len(rows.places), TEXT))
        return empty_as_null(pc.utf8_trim_whitespace(pa.concat_arrays(pieces)))

    def required(self, name: str) -> pa.Array:
        cells = self.text(name)
        self._check(as_mask(cells.is_valid()), name, "is empty")
        return cells

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column of numbers. A decimal comma, as a spreadsheet may save it, is a point."""
        cells = pc.replace_substring(self.required(name), ",", ".")
        self._check(
            as_mask(pc.match_substring_regex(cells, r"^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")), name, "is not a number"
        )
        return cells.cast(pa.float64()).to_numpy()

    def _check(self, is_good: NDArray[np.bool_], name: str, problem: str) -> None:
        if not is_good.all():
            raise InputError(f"{self.place(int(np.argmin(is_good)))}: the cell in column {name!r} {problem}.")


def read_plain_table(name: str, data: Any, run: Run) -> PlainTable:
    plan, report = plan_reading({name: data}, InputSettings(), run), ReadReport()
    parts = (
        (source, rows) for source, batches in read_rows(replace(plan, whole=True), report, (), CSV) for rows in batches
    )
    return PlainTable(list(within_run(parts, plan, report, run)), name)
