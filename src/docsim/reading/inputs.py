"""The one way in: whatever the user gave, as a stream of record batches."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from docsim.errors import InputError, UsageError
from docsim.reading.columns import TEXT_FIELDS, chosen_columns, list_names
from docsim.reading.detect import is_readable, suffix_of
from docsim.reading.fields.records import Records, to_records
from docsim.reading.files import STDIN, InputFile, find_files, label_files
from docsim.reading.opening import Parts, open_file
from docsim.reading.python_data import is_table, read_items, read_table
from docsim.reading.remote import Place, is_remote, resolved
from docsim.reading.rows import Rows, Source
from docsim.reading.tables import PlainTable
from docsim.runtime.run import Run, Stage
from docsim.settings import InputSettings, flag

_PEEKED_ITEMS = 1000


@dataclass
class _InMemory:
    name: str
    data: Any


class Inputs:
    """The input of a run, and the other side's when there is one. Making it finds the files, but reads none."""

    def __init__(
        self,
        data: Any,
        against: Any,
        settings: InputSettings,
        run: Run,
        outputs: Collection[Place] = (),
        name: str = "data",
    ) -> None:
        self.settings, self._run = settings, run
        self._missing_columns: dict[str, list[str]] = {}
        self._tables = 0
        given = {name: data} if against is None else {name: data, "against": against}
        sides = [_interpret(name, value) for name, value in given.items()]
        paths = [find_files(side, is_readable, outputs, run.warn) if isinstance(side, list) else [] for side in sides]
        if sum(side.count(STDIN) for side in paths) > 1:
            raise UsageError("Standard input (-) can be read only once.")
        self.two_sided = against is not None
        self._parts: list[tuple[int, InputFile | _InMemory]] = [
            (number, part)
            for number, (side, files) in enumerate(zip(sides, label_files(paths), strict=True))
            for part in (files if isinstance(side, list) else [side])
        ]

    @staticmethod
    def of_files(files: list[tuple[int, InputFile]], settings: InputSettings, run: Run) -> "Inputs":
        """Some of what `files` gave in another process."""
        inputs = Inputs([], None, settings, run)
        inputs._parts = [*files]
        return inputs

    def files(self) -> list[tuple[int, InputFile]]:
        """Each file with its side, named so that other processes find it."""
        files = [(side, part) for side, part in self._parts if isinstance(part, InputFile) and part.stamp]
        if len(files) < len(self._parts):
            raise UsageError("Spark's executors read the input themselves, so it must be files and not a pipe.")
        return [(side, InputFile(resolved(file.path), file.label)) for side, file in files]

    def batches(self, fields: Sequence[str] = (), *, whole: bool = False) -> Iterator[tuple[int, Records]]:
        """Yield (side, records), where side 0 is the input and 1 the other side.

        Records have the id, the text fields and `fields`. With `whole`, their originals have every column.
        """
        fields = list(dict.fromkeys(["id", *TEXT_FIELDS, *fields]))
        with self._reading() as stage:
            for side, part in self._parts:
                if isinstance(part, InputFile) and part.is_index:
                    yield from ((side, records) for records in self._index_records(part, fields))
                    continue
                for source, batches in self._open(part, fields, whole, stage):
                    yield from ((side, records) for records in self._records(batches, source))
        for problems in self._missing_columns.values():
            if len(problems) == self._tables:
                raise InputError(problems[0])
            self._run.warn(problems[0] + (f" {len(problems) - 1:,} more inputs lack it." if problems[1:] else ""))

    def sources(
        self, fields: Sequence[str], whole: bool, default: str = "delimited"
    ) -> Iterator[tuple[int, Source, Iterator[Rows]]]:
        """Yield (side, source, its rows). `default` is the format of text that shows no sign of another."""
        with self._reading() as stage:
            for side, part in self._parts:
                for source, batches in self._open(part, fields, whole, stage, default):
                    yield side, source, batches

    @property
    def indexes(self) -> list[Path]:
        return [Path(part.path) for _, part in self._parts if isinstance(part, InputFile) and part.is_index]

    def stamps(self) -> list[object] | None:
        """What changes when an input does. None if one cannot be read a second time."""
        stamps = [(side, part.label, part.stamp) if isinstance(part, InputFile) else () for side, part in self._parts]
        return [*stamps, self.two_sided] if all(stamp and stamp[2] for stamp in stamps) else None

    def _reading(self) -> AbstractContextManager[Stage]:
        total = sum(part.size for _, part in self._parts if isinstance(part, InputFile))
        kinds = {suffix_of(part.path.name) if isinstance(part, InputFile) else None for _, part in self._parts}
        return self._run.stage("read", None if self.indexes else total or None, is_even=len(kinds) == 1)

    def _open(
        self, part: InputFile | _InMemory, fields: Sequence[str], whole: bool, stage: Stage, default: str = "delimited"
    ) -> Parts:
        if isinstance(part, _InMemory):
            source = Source(part.name, None, self.settings, self._run, fields, whole)
            return iter([(source, (read_table if is_table(part.data) else read_items)(part.data, source))])
        if part.is_index:
            raise UsageError(f"{part.path} is an index, and a file is needed here.")
        name = "stdin" if part.path == STDIN else str(part.path)
        return open_file(
            part.path, part.size, Source(name, part.label, self.settings, self._run, fields, whole), stage, default
        )

    def _index_records(self, part: InputFile, fields: Sequence[str]) -> Iterator[Records]:
        from docsim.index.store.records import read_index

        source = Source(str(part.path), part.label, self.settings, self._run, fields)
        yield from read_index(Path(part.path), source)
        self._run.details["files"].append(source.describe())

    def _records(self, batches: Iterable[Rows], source: Source) -> Iterator[Records]:
        names, is_collection = source.header, False
        for rows in batches:
            names.update(dict.fromkeys(rows.names))
            records = to_records(rows, source)
            source.count(records.table)
            is_collection = source.records == 1 and not source.dialect and _may_be_collection(rows)
            yield records
        if source.records and not source.is_document:
            if not source.columns.keys() & TEXT_FIELDS:
                source.check_header(list(names))
            self._note_missing_columns(source, list(names))
        if is_collection and source.label:
            self._run.warn(
                f"{source.name} is read as one record, but holds a list that may be of several. "
                "If so, save it as an array of records, or one record a line."
            )
        self._run.details["files"].append(source.describe())

    def _note_missing_columns(self, source: Source, names: list[str]) -> None:
        """A named column must be in some input. The inputs that lack it fall back on the known names."""
        self._tables += 1
        for field, chosen in chosen_columns(self.settings).items():
            if chosen.casefold() not in map(str.casefold, names):
                problem = f"{source.name}: {flag(field + '_column')} {chosen!r} is not among {list_names(names)}."
                self._missing_columns.setdefault(field, []).append(problem)


def _may_be_collection(rows: Rows) -> bool:
    """Whether the first row has several titles or texts, or a list of objects that have them."""

    def names_text(name: object) -> bool:
        return str(name).lower() in ("title", "abstract", "text")

    return any(
        isinstance(value, list)
        and len(value) > 1
        and (names_text(name) or (isinstance(value[0], dict) and any(map(names_text, value[0]))))
        for row in (rows.dicts or ())[:1]
        for name, value in row.items()
    )


def read_plain_table(name: str, data: Any, run: Run) -> PlainTable:
    """A file or table that holds something other than documents."""
    sources = Inputs(data, None, InputSettings(), run, name=name).sources((), True)
    return PlainTable([(source, rows) for _, source, batches in sources for rows in batches], name)


def _interpret(name: str, data: Any) -> list[Any] | _InMemory:
    """A list of paths, or data in memory."""
    if isinstance(data, str | os.PathLike):
        return [data]
    if is_table(data):
        return _InMemory(name, data)
    if isinstance(data, pa.Array | pa.ChunkedArray):
        data = data.to_pylist()
    if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise UsageError(
            f"{name} must be a path, a table, or an iterable of Paths, texts or dicts, not {type(data).__name__}."
        )
    rest = iter(data)
    first = list(islice(rest, _PEEKED_ITEMS))
    if first and isinstance(first[0], os.PathLike):
        paths = [*first, *rest]
        if not all(isinstance(path, os.PathLike) for path in paths):
            raise UsageError(f"{name} mixes Paths with other items. Give files alone, or texts and dicts alone.")
        return paths
    if first and all(isinstance(item, str) and (os.path.isfile(item) or is_remote(item)) for item in first):
        raise UsageError(
            f"{name} is a list of strings, which are taken as texts, but each names a file. "
            "To read the files, pass pathlib.Path objects: [Path(name) for name in names]."
        )
    return _InMemory(name, chain(first, rest))
