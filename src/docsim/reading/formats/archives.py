"""The files inside a tar or zip archive, as streams. Nothing is unpacked to disk under its own name."""

import tarfile
import zipfile
from typing import Any

from docsim.reading.format import ArchiveMembers, Format, Source, Stream
from docsim.reading.packages import ZIP_SIGNATURE, reporting_damage


class _Forward:
    """A stream as a file that can seek ahead, which is all that tarfile needs to read members in order.

    tarfile's own mode for streams reads 10 KB at a time. A thread that decompresses would wait for the GIL after each.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.read = stream.read

    def tell(self) -> int:
        return self._stream.position

    def seek(self, position: int) -> None:
        if position < self.tell():
            raise tarfile.StreamError("a member's size is negative")
        while position > self.tell() and self.read(min(position - self.tell(), 1 << 20)):
            pass


def _tar_members(stream: Stream, source: Source) -> ArchiveMembers:
    forward: Any = _Forward(stream)
    with reporting_damage(source), tarfile.open(fileobj=forward, mode="r:") as archive:
        while member := archive.next():
            if member.isfile() and not member.issparse() and (file := archive.extractfile(member)):
                yield member.name.removeprefix("./"), file
            archive.members.clear()  # type: ignore[attr-defined]
        while stream.read(1 << 20):
            pass
        if stream.tail.strip(b"\0") or stream.position < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError("the archive does not end as it should")  # tarfile takes a cut header for the end.


def _zip_members(stream: Stream, source: Source) -> ArchiveMembers:
    with reporting_damage(source), stream.as_file() as file, zipfile.ZipFile(file) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if not member.is_dir():
                with archive.open(member) as content:
                    yield member.filename, content


TAR = Format("tar", ".tar .tgz", unpack=_tar_members, recognise=lambda head: head.content[257:262] == b"ustar")
ZIP = Format("zip", ".zip", unpack=_zip_members, signature=ZIP_SIGNATURE)
