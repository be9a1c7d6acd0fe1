"""The files inside a tar or zip archive, as streams. Nothing is unpacked to disk under its own name."""

import io
import tarfile
import zipfile
from collections.abc import Iterator
from typing import IO

from docsim.reading.packages import reporting_damage
from docsim.reading.rows import Source
from docsim.reading.streams import Stream

Members = Iterator[tuple[str, IO[bytes]]]


def tar_members(stream: Stream, source: Source) -> Members:
    with reporting_damage(source), tarfile.open(fileobj=io.BufferedReader(stream), mode="r|") as archive:
        while member := archive.next():
            if member.isfile() and not member.issparse() and (file := archive.extractfile(member)):
                yield member.name.removeprefix("./"), file
            archive.members.clear()  # type: ignore[attr-defined]
        while stream.read(1 << 20):
            pass
        if stream.tail.strip(b"\0") or stream.position < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError("the archive does not end as it should")  # tarfile takes a cut header for the end.


def zip_members(stream: Stream, source: Source) -> Members:
    with reporting_damage(source), stream.as_file() as file, zipfile.ZipFile(file) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if not member.is_dir():
                with archive.open(member) as content:
                    yield member.filename, content
