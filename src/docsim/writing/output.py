"""Result tables to files, in the format that the extension names."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from docsim.errors import UsageError
from docsim.reading.format import Format
from docsim.reading.formats import FORMATS
from docsim.reading.remote import locate
from docsim.records import Result
from docsim.settings import PathLike
from docsim.writing.atomic import atomic_file


def writable_formats(*, of_records: bool = False) -> dict[str, Format]:
    """By extension. Records can go to more formats than other tables can."""
    formats = (format for format in FORMATS if format.write or (of_records and format.write_records))
    return dict(sorted((format.extensions.split()[0], format) for format in formats))


def output_format(path: PathLike, *, of_records: bool = False) -> Format:
    formats = writable_formats(of_records=of_records)
    return formats[check_suffix(path, formats)]


def write_table(file: IO[bytes], format: Format, result: Result) -> None:
    assert format.write
    format.write(file, result.schema, result.batches)


def check_suffix(path: PathLike, known: Collection[str]) -> str:
    """The extension of `path` in lower case, if it is a known one."""
    suffix = Path(locate(path).name).suffix.lower()
    if suffix not in known:
        raise UsageError(f"Cannot tell a format from the name {locate(path)}. End it with one of: {' '.join(known)}.")
    return suffix


@contextmanager
def table_output(path: PathLike) -> Iterator[Callable[[Result], None]]:
    """Yield a function that writes a result to `path`, whole or not at all. A bad path fails before any work."""
    format = output_format(path)
    with atomic_file(path) as file:
        yield partial(write_table, file, format)
