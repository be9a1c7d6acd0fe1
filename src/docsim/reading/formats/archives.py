"""The files inside a tar or zip archive, as streams. Nothing is unpacked to disk under its own name."""

import io
import tarfile
import zipfile

from docsim.reading.format import ArchiveMembers, Format, Source, Stream
from docsim.reading.packages import ZIP_SIGNATURE, reporting_damage


def _tar_members(stream: Stream, source: Source) -> ArchiveMembers:
    with reporting_damage(source), tarfile.open(fileobj=io.BufferedReader(stream), mode="r|") as archive:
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
