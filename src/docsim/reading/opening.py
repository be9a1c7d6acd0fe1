"""Opens a file and hands it to its reader; an archive, member by member."""

import io
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path, PurePosixPath
from typing import IO

from docsim.errors import InputError, counted
from docsim.reading.detect import ARCHIVES, is_readable, reader_for, recognise, suffix_of
from docsim.reading.files import STDIN, is_hidden
from docsim.reading.remote import Place, Remote
from docsim.reading.rows import Rows, Source
from docsim.reading.streams import Stream, decompressed
from docsim.runtime.run import Stage

Parts = Iterator[tuple[Source, Iterator[Rows]]]


def open_file(path: Place, size: int, source: Source, stage: Stage, default: str = "delimited") -> Parts:
    """Each source in the file with its rows, which must be used up before the next. `stage` counts the bytes."""
    before = stage.done
    with _open(path) as raw:
        is_file = path != STDIN and raw.seekable()

        def tracked(batches: Iterator[Rows]) -> Iterator[Rows]:
            for rows in batches:
                if is_file:
                    stage.done = before + (raw.tell() if source.share_read is None else source.share_read * size)
                yield rows

        for part, batches in _parts(decompressed(raw, is_file=is_file), source, default, is_member=False):
            yield part, tracked(batches)
    stage.done = before + size


def open_bytes(content: bytes, source: Source) -> Iterator[Rows]:
    """A file that is in memory, and must stay there. So it may be neither compressed nor an archive."""
    stream = decompressed(io.BytesIO(content), is_file=True)
    if stream.is_file:
        source.format = recognise(stream, source, "text")
    if not stream.is_file or source.format in ARCHIVES:
        raise InputError(f"{source.name}: unpack this file first.")
    return reader_for(source.format)(stream, source)


def _open(path: Place) -> AbstractContextManager[IO[bytes]]:
    if isinstance(path, Remote):
        return path.open()
    try:
        return nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: cannot open this file ({error.strerror}).") from None


def _parts(stream: Stream, source: Source, default: str, is_member: bool) -> Parts:
    source.format = recognise(stream, source, default)
    if source.format == "html" and (suffix := suffix_of(source.name)) in (".pdf", ".docx"):
        source.run.warn(f"{source.name} is a web page and not a {suffix} file. Its download may have failed.")
    if source.format not in ARCHIVES:
        yield source, reader_for(source.format)(stream, source)
        return
    if is_member:
        raise InputError(f"{source.name}: an archive inside an archive is not read. Unpack the outer one first.")
    from docsim.reading.formats.archives import tar_members, zip_members

    seen: Counter[str] = Counter()
    left_out = []
    for name, content in (tar_members if source.format == "tar" else zip_members)(stream, source):
        name = name.encode(errors="backslashreplace").decode()
        if any(is_hidden(part) for part in PurePosixPath(name).parts if part != ".."):
            continue
        if not is_readable(Path(name)):
            left_out.append(name)
            continue
        seen[name] += 1
        label = f"{source.label}/{name}" + (f"({seen[name]})" if seen[name] > 1 else "")
        member = Source(f"{source.name}/{name}", label, source.settings, source.run, source.fields, source.whole)
        yield from _parts(decompressed(content), member, default, is_member=True)
    if not seen and not source.skipped:
        raise InputError(f"{source.name}: this archive holds no file of a format that docsim reads.")
    if left_out:
        source.run.warn(
            f"{source.name}: left out {counted(len(left_out), 'file')} of no known format, such as {left_out[0]}."
        )
