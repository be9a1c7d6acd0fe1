"""Opens a file and hands it to its reader; an archive, member by member."""

import io
import sys
import tarfile
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import IO, Any

from docsim.errors import InputError
from docsim.reading.datasets import is_table_log, with_partition
from docsim.reading.detect import is_readable, recognise, suffix_of
from docsim.reading.extract.text import PLAIN
from docsim.reading.extract.web_page import HTML
from docsim.reading.files import InputFile, Member, is_hidden, of_no_format
from docsim.reading.format import Format
from docsim.reading.remote import Place, Remote
from docsim.reading.rows import Rows
from docsim.reading.source import Source
from docsim.reading.streams import Stream, decompressed
from docsim.runtime import Workers

Parts = Iterator[tuple[Source, Iterator[Rows]]]


def open_file(file: InputFile, source: Source, default: Format, workers: Workers | None) -> Parts:
    """Each source in the file with its rows, which must be used up before the next."""
    report, before, size = source.report, source.report.bytes_read, file.size
    with open_raw(file.path) as whole, part_of(whole, file.member) as raw:
        is_file = str(file.path) != "-" and raw.seekable()

        def tracked(batches: Iterator[Rows]) -> Iterator[Rows]:
            for rows in batches:
                if is_file:
                    report.bytes_read = before + (raw.tell() if source.share_read is None else source.share_read * size)
                yield with_partition(rows, file.partition, source) if file.partition else rows
                del rows

        workers = workers if is_file else None  # Never ahead on a pipe: Ctrl-C would wait for the other program.
        stream = decompressed(raw, is_file=is_file, workers=workers)
        for part, batches in _parts(stream, source, default, bool(file.member), workers):
            yield part, tracked(batches)
    report.bytes_read = before + size


def open_bytes(content: bytes, source: Source) -> Iterator[Rows]:
    """A file that is in memory, and must stay there. So it may be neither compressed nor an archive."""
    stream = decompressed(io.BytesIO(content), is_file=True)
    if not stream.is_file or not (read := _recognised(stream, source, PLAIN).read):
        raise InputError(f"{source.name}: unpack this file first.")
    return read(stream, source)


def _recognised(stream: Stream, source: Source, default: Format) -> Format:
    format = recognise(stream, source, default)
    source.format, source.layout = format.name, format.layout
    return format


def open_raw(path: Place) -> AbstractContextManager[IO[bytes]]:
    if isinstance(path, Remote):
        return path.open()
    try:
        return nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: cannot open this file ({error.strerror}).") from None


def part_of(file: IO[bytes], member: Member | None) -> AbstractContextManager[Any]:
    if member is None:
        return nullcontext(file)
    entry = tarfile.TarInfo(member.name)
    entry.offset_data, entry.size = member.offset, member.size
    return tarfile.ExFileObject(SimpleNamespace(fileobj=file), entry)  # type: ignore[arg-type]


def _parts(stream: Stream, source: Source, default: Format, is_member: bool, workers: Workers | None = None) -> Parts:
    format = _recognised(stream, source, default)
    if format is HTML and (suffix := suffix_of(source.name)) in (".pdf", ".docx"):
        source.warn(f"{source.name} is a web page and not a {suffix} file. Its download may have failed.")
    if format.read:
        yield source, format.read(stream, source)
    if not format.unpack:
        return
    if is_member:
        raise InputError(f"{source.name}: an archive inside an archive is not read. Unpack the outer one first.")
    seen: Counter[str] = Counter()
    left_out = []
    for name, content in format.unpack(stream, source):
        name = name.encode(errors="backslashreplace").decode()
        if is_table_log(PurePosixPath(name)):
            raise InputError(
                f"{source.name} holds a Delta, Iceberg or Hudi table, whose files alone may give deleted rows. "
                "Unpack it first."
            )
        if any(is_hidden(part) for part in PurePosixPath(name).parts if part != ".."):
            continue
        if not is_readable(PurePosixPath(name).name):
            left_out.append(name)
            continue
        seen[name] += 1
        label = f"{source.label}/{name}" + (f"({seen[name]})" if seen[name] > 1 else "")
        member = Source(
            f"{source.name}/{name}", label, source.settings, source.report, source.fields, source.whole, source.side
        )
        yield from _parts(decompressed(content, workers=workers), member, default, is_member=True)
    if not seen and not source.skipped:
        raise InputError(f"{source.name}: this archive holds no file of a format that docsim reads.")
    if left_out:
        source.warn(of_no_format(source.name, left_out))
