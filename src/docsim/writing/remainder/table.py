"""A table that is read twice: once to find the rows that go, and once to write the others."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO, Any, cast

import numpy as np
import pyarrow as pa

from docsim.errors import InputError
from docsim.reading.fields.records import Records
from docsim.reading.files import InputFile
from docsim.reading.format import Format
from docsim.reading.formats.avro import AVRO
from docsim.reading.formats.delimited import CSV, TSV
from docsim.reading.formats.jsonl import JSONL
from docsim.reading.formats.parquet import PARQUET
from docsim.reading.inputs import read_plan
from docsim.reading.opening import open_raw
from docsim.reading.plan import ReadPlan
from docsim.reading.rows import Rows
from docsim.reading.source import ReadReport
from docsim.records import TEXT, Result
from docsim.runtime import Array, Run
from docsim.runtime.spill import reporting_work
from docsim.writing.output import write_table
from docsim.writing.records import as_json
from docsim.writing.remainder.columns import as_one_table
from docsim.writing.remainder.lines import LineFile

_OF_LINES = {format.name: format for format in (JSONL, CSV, TSV)}
_SIMPLE = (pa.string(), TEXT, pa.bool_(), pa.int32(), pa.int64(), pa.float32(), pa.float64())


@dataclass(frozen=True)
class _Copy(InputFile):
    shown: str = ""

    @property
    def name(self) -> str:
        return self.shown


def readable_twice(plan: ReadPlan, run: Run) -> ReadPlan:
    """What comes through a pipe is first copied to the run's work folder."""

    def lasting(file: Any) -> Any:
        if not isinstance(file, InputFile) or file.stamp or not (workspace := run.memory.workspace):
            return file
        path = workspace.new_path()
        with open_raw(file.path) as pipe, reporting_work(workspace.parent), path.open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        return _Copy(path, file.label, shown=file.name)

    return replace(plan, parts=[(side, part if side else lasting(part)) for side, part in plan.parts])


class Table:
    """Tell it each batch of the first reading with `note`, and then the rows that go with `remove`."""

    def __init__(self, plan: ReadPlan, report: ReadReport, run: Run) -> None:
        self.plan, self.rows = replace(plan, parts=[part for part in plan.parts if not part[0]]), 0
        self._report, self._run, self._stamps = report, run, [file.stamp for file in self.plan.files]
        self._places: dict[str | None, list[Array]] = defaultdict(list)
        self._formats: dict[str | None, str] = {}
        self._is_kept, self._written = np.ones(0, bool), 0

    def note(self, records: Records) -> None:
        self._places[records.source.label].append(records.places)
        self._formats[records.source.label] = records.source.format
        self.rows += len(records.places)

    def remove(self, rows: Array) -> None:
        self._is_kept = np.ones(self.rows, bool)
        self._is_kept[rows] = False

    def kept_positions(self) -> Array:
        """Of data in memory."""
        return np.concatenate([np.empty(0, np.int64), *self._places[None]])[self._is_kept]

    def own_format(self, files: list[InputFile], default: Format) -> Format:
        """That of these files, if they have one and it can be written."""
        names = {self._format_name(file) for file in files}
        return (_OF_LINES | {PARQUET.name: PARQUET}).get(names.pop(), default) if len(names) == 1 else default

    def write(self, files: list[InputFile], format: Format, output: IO[bytes]) -> None:
        """The kept rows of the plan's next files."""
        if (copied := self._as_lines(files, format)) and len({one.header().strip() for one in copied}) == 1:
            output.write(copied[0].header())
            for one in copied:
                one.copy_rows(self._next(len(one.places)), output, self._run.workers)
        elif format is JSONL:
            for rows, positions in self._pieces(files):
                dicts = rows.as_dicts()
                output.writelines(as_json(dict(dicts[position])) + b"\n" for position in positions.tolist())
        elif format in (CSV, TSV):
            result = as_one_table(self._pieces(files), self._run, lambda kind: kind in _SIMPLE)
            cast(Any, format.write)(output, result.schema, result.batches, spares_numbers=True)
        else:
            can_hold = (lambda kind: kind in _SIMPLE) if format is AVRO else (lambda _: True)
            write_table(output, format, as_one_table(self._pieces(files), self._run, can_hold))
        self._check_unchanged(files)

    def result(self) -> Result:
        self._written = 0
        result = as_one_table(self._pieces(self.plan.files), self._run)
        self._check_unchanged(self.plan.files)
        return result

    def _next(self, count: int) -> Array:
        self._written += count
        if self._written > self.rows:
            raise InputError("The input has more rows than when it was first read. Run again when it is complete.")
        return self._is_kept[self._written - count : self._written]

    def _check_unchanged(self, files: list[InputFile]) -> None:
        stamps = dict(zip(self.plan.files, self._stamps, strict=True))
        for file in (file for file in files if replace(file).stamp != stamps[file]):
            raise InputError(f"{file.name} changed while it was read. Run again when it is complete.")

    def _format_name(self, file: InputFile) -> str:
        if file.label not in self._formats:  # It has no rows, or is an archive.
            described = (one["format"] for one in self._run.details["files"] if one["file"] == file.name)
            self._formats[file.label] = next(described, "")
        return self._formats[file.label]

    def _as_lines(self, files: list[InputFile], format: Format) -> list[LineFile]:
        """Empty, unless the lines of all can be copied."""
        if format.name not in _OF_LINES or any(one.partition or self._format_name(one) != format.name for one in files):
            return []

        def lines(file: InputFile) -> LineFile:
            skipped = [place for label, place in self._report.skipped_at if label == file.label]
            places = np.concatenate([np.empty(0, np.int64), *self._places[file.label]])
            return LineFile(file, self.plan.settings, format is not JSONL, places, np.array(sorted(skipped), np.int64))

        return list(map(lines, files))

    def _pieces(self, files: list[InputFile]) -> Iterator[tuple[Rows, Array]]:
        plan = replace(self.plan, parts=[(0, file) for file in files], whole=True)
        for records in read_plan(plan, ReadReport(), is_checked=False):
            yield records.originals, records.original_rows[self._next(len(records.places))]
