"""Where the kept rows go: one file, compressed or not, or a folder with a part for each input file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import PurePath
from typing import IO, Any

from isal import igzip

from docsim.reading.format import Format
from docsim.reading.formats.jsonl import JSONL
from docsim.reading.remote import Place, locate
from docsim.reading.streams import zstd
from docsim.settings import PathLike
from docsim.writing.atomic import atomic_file
from docsim.writing.folders import own_parts_folder, part_name
from docsim.writing.output import output_format, writable_formats
from docsim.writing.remainder.table import Table

_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: igzip.IGzipFile("", "wb", fileobj=file, mtime=0),  # type: ignore[no-untyped-call]
    ".zst": lambda file: zstd.ZstdFile(file, "wb"),
}


def is_folder(path: PathLike) -> bool:
    return os.fspath(path).endswith(("/", os.sep)) or not PurePath(locate(path).name).suffix


@contextmanager
def remainder_output(path: PathLike) -> Iterator[Callable[[Table], None]]:
    """Yield a function that writes to `path`, whole or not at all. A bad path fails before any work."""
    if is_folder(path):
        with own_parts_folder(locate(path)) as staging:
            yield lambda table: write_parts(table, 0, staging, format_of_parts(path))
        return
    name = PurePath(locate(path).name)
    compress = _COMPRESSORS.get(name.suffix.lower())
    format = output_format(name.stem if compress else path)
    with atomic_file(path) as file, compress(file) if compress else nullcontext(file) as output:
        yield lambda table: table.write(table.plan.files, format, output)


def format_of_parts(folder: PathLike) -> Format | None:
    return writable_formats().get(PurePath(locate(folder).name).suffix.lower())


def write_parts(table: Table, first: int, folder: Place, format: Format | None) -> None:
    """Without a format, each part has its input's."""
    for number, file in enumerate(table.plan.files, first):
        own = format or table.own_format([file], JSONL)
        with atomic_file(folder / part_name(number, own.extensions.split()[0])) as output:
            table.write([file], own, output)
