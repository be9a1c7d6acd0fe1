"""The members of a tar archive as files of their own, so that the parts of a dump can be read side by side."""

import tarfile
from dataclasses import replace
from pathlib import Path, PurePosixPath

from docsim.reading.datasets import is_table_log
from docsim.reading.detect import is_readable
from docsim.reading.files import InputFile, Member, is_hidden

_LEAST_BYTES = 64 << 10  # Of an average member. Many smaller ones take longer to list than is gained.


def tar_parts(file: InputFile) -> list[InputFile]:
    """The file itself, unless it is a sound, uncompressed archive in which there is nothing to warn of."""
    if not isinstance(file.path, Path) or file.path.suffix != ".tar":
        return [file]
    members: dict[str, Member] = {}
    try:
        with tarfile.open(file.path, "r:") as archive:
            for number, member in enumerate(archive):
                if number > member.offset // _LEAST_BYTES + 16:
                    return [file]
                path = PurePosixPath(name := member.name.removeprefix("./"))
                if is_table_log(path):
                    return [file]
                if not member.isfile() or any(is_hidden(step) for step in path.parts if step != ".."):
                    continue
                if name in members or not name.isprintable() or member.issparse() or not is_readable(path.name):
                    return [file]
                members[name] = Member(name, member.offset_data, member.size)
            archive.fileobj.seek(archive.offset)
            end = archive.fileobj.read(1 << 20)
    except (OSError, tarfile.TarError):
        return [file]
    if not members or len(end) < tarfile.BLOCKSIZE or end.strip(b"\0"):
        return [file]
    return [replace(file, label=f"{file.label}/{name}", member=member) for name, member in members.items()]
