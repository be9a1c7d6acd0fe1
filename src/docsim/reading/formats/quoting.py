"""Lines of CSV or TSV as rows of cells, in such a way that a stray quotation mark takes no other row with it."""

import csv
import re
from collections.abc import Iterator
from typing import Any

from docsim.reading.columns import find_columns
from docsim.reading.format import Source
from docsim.reading.formats.grid import WIDE_TABLE, NumberedRow
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE

_ID = re.compile(r"[!-~]*\d[!-~]*|\w", re.ASCII)
_THOUSANDS = re.compile(r"\d{1,3},\d{3}\b")
_FEW_SEPARATORS = 3


class RowSplitter:
    """Splits the lines below a header.

    Two stray marks make a valid quoted cell of all that stands between them. What gives them away is that each line
    of that cell would be a whole row.
    """

    def __init__(self, source: Source, separator: str, names: list[str], *, is_spaced: bool) -> None:
        self._source, self._separator, self._width = source, separator, len(names)
        # A wide export may leave out its last cells.
        self._fewest_cells = len(names) * 2 // 3 + 1 if len(names) >= WIDE_TABLE else len(names)
        # In one column any line is a row, but a title seldom has several lines.
        self._is_titles = len(names) == 1 and "title" in find_columns(names, source.settings)
        self._is_spaced = is_spaced  # The header has a space after its separators, as prose has after a comma.
        self._has_warned = False

    def rows(self, lines: Iterator[str], line: int, *, is_quoted: bool) -> Iterator[NumberedRow]:
        """Each row with the line that it begins on, counted from `line`. None for a row that was skipped."""
        held: list[str] = []  # The lines of the row in hand.
        again: list[str] = []

        def feed() -> Iterator[str]:
            while text := again.pop() if again else next(lines, ""):
                held.append(text)
                yield text

        quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
        reader = self._reader(feed(), quoting)
        while True:
            try:
                cells, error = next(reader), ""
            except StopIteration:
                return
            except csv.Error as fault:
                cells, error = None, str(fault)
                reader = self._reader(feed(), quoting)  # The old one may have met the end of the file.
            if cells is not None and len(held) == 1:
                yield line, cells if len(cells) >= self._width else self._widened(cells, held[0])
            elif self._holds_rows(held[1:]) if cells is None else self.swallows_rows(cells, line):
                again.append(held.pop())  # It may open a quoted cell of its own.
                yield from self._one_by_one(held, line)
            else:
                yield line, cells or self._broken(held, line, error)
            line += len(held)
            held.clear()

    def swallows_rows(self, cells: list[str], line: int, *, is_header: bool = False) -> bool:
        """Whether a quoted cell is made of rows. Where it only may be, it stays a cell, with a warning."""
        for at, cell in enumerate(cells):
            if "\n" not in cell or not (self._separator in cell or self._is_titles):
                continue
            parts = [text.split(self._separator) for text in cell.split("\n")]
            if len(cells) == self._width and len(parts[-1]) <= at:  # Its last line lacks the columns before it.
                continue
            rows = [cells[:at] + parts[0], *parts[1:-1], parts[-1] + cells[at + 1 :]]
            if len(rows := [row for row in rows if row != [""]]) < 2:
                continue
            fits = [self._is_row(row) for row in rows]
            if all(fits) and (is_header or self._is_no_chance(rows)):
                return True
            is_likely = 2 * sum(fits[1:]) >= len(rows) and len(rows[0]) >= self._fewest_cells
            if (is_likely or self._is_titles) and not self._has_warned:
                self._has_warned = True
                self._source.warn(
                    f"{self._source.place(line)}: a quoted cell holds lines that look like rows. "
                    "If they are, remove the quotation mark that opens it."
                )
        return False

    def _is_no_chance(self, rows: list[list[str]]) -> bool:
        """In a narrow table, a few commas in the right lines of a text make rows. Such lines seldom begin with ids."""
        if self._separator == "\t":
            return True
        has_ids = all(_ID.fullmatch(row[0]) and not _THOUSANDS.match(self._separator.join(row)) for row in rows)
        is_many = (len(rows) - 1) * (self._width - 1) > _FEW_SEPARATORS
        return all(len(row) == self._width for row in rows) and (is_many or has_ids)

    def _reader(self, lines: Iterator[str], quoting: Any = csv.QUOTE_MINIMAL) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._separator, quoting=quoting, strict=True, skipinitialspace=True)

    def _is_row(self, cells: list[str]) -> bool:
        if self._width < 2 or any(cells[self._width :]) or (self._width == 2 and not any(cells[:1])):
            return False
        is_prose = self._separator != "\t" and not self._is_spaced and any(cell[:1] == " " for cell in cells[1:])
        return len(cells) >= self._fewest_cells and not is_prose

    def _holds_rows(self, lines: list[str]) -> bool:
        """Whether the lines that a broken cell ran over are rows, and not the rest of its text."""
        rows = (next(csv.reader([text], delimiter=self._separator), []) for text in lines if text.strip())
        try:
            return any(map(self._is_row, rows))
        except csv.Error:
            return False

    def _as_text(self, text: str) -> list[str] | None:
        """A line's cells with quotation marks as text, which they are in most TSV, if that makes a whole row."""
        cells = text.removesuffix("\n").split("\t")
        return cells if self._separator == "\t" and '"' in text and self._is_row(cells) else None

    def _widened(self, cells: list[str], text: str) -> list[str]:
        """Two stray marks in one line make one cell of several."""
        plain = self._as_text(text)
        return plain if plain and len(plain) > len(cells) else cells

    def _one_by_one(self, lines: list[str], first: int) -> Iterator[NumberedRow]:
        for line, text in enumerate(lines, first):
            try:
                cells: list[str] | None = next(self._reader(iter([text])))
            except csv.Error:
                if not (cells := self._as_text(text)):
                    self._source.bad(line, "a quotation mark opens a cell and is not closed in this row")
            yield line, cells

    def _broken(self, lines: list[str], line: int, error: str) -> list[str] | None:
        last = line + len(lines) - 1
        if "field limit" in error:
            cause = f"{TOO_LARGE}, or close its quotation mark"
        elif "end of data" in error:
            cause = f"a quoted cell is still open where the file ends, on line {last}; it may be cut off"
        elif "expected after" not in error:
            cause = "a line break stands in a cell that is not quoted"
        elif last == line and (cells := self._as_text(lines[0])):
            return cells
        else:
            cause = f'a quotation mark inside a quoted cell on line {last} is not doubled ("")'
        self._source.bad(line, cause)
        return None


def allow_long_cells() -> None:
    """The csv module has one limit for the whole process, of 128 KB at first. It is only ever raised here."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
