"""Zip files that are one document or workbook."""

import logging
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import IO, Any

from docsim.errors import InputError, reporting
from docsim.reading.format import Format, Head, Reader, Source, Stream
from docsim.reading.limits import MAX_PACKAGE_BYTES

ZIP_SIGNATURE = b"PK\x03\x04"


def package_format(name: str, extensions: str, read: Reader, folder: bytes, **more: Any) -> Format:
    """A format whose files are zip files with this folder."""
    return Format(name, extensions, read, recognise=partial(_has, folder), signature=ZIP_SIGNATURE, **more)


def _has(folder: bytes, head: Head) -> bool:
    """A file that is named as a plain archive must also list its types."""
    is_package = head.named.unpack is None or b"[Content_Types].xml" in head.content
    return head.content.startswith(ZIP_SIGNATURE) and folder in head.content and is_package


@contextmanager
def open_package(stream: Stream, source: Source) -> Iterator[IO[bytes]]:
    """The file, once it is known to unpack within the limit. Whatever a parser raises in the block is damage."""
    with reporting_damage(source), stream.as_file() as file:
        with zipfile.ZipFile(file) as package:
            # zipfile never gives more than the size that a member declares.
            if sum(member.file_size for member in package.infolist()) > MAX_PACKAGE_BYTES:
                raise InputError(f"{source.name}: it unpacks to more than the limit of {MAX_PACKAGE_BYTES >> 30} GB.")
        file.seek(0)
        yield file


def reporting_damage(source: Source) -> AbstractContextManager[None]:
    """For parsers that raise errors of any kind on a damaged file."""
    return reporting(Exception, partial(source.damaged, None))


def silence(*libraries: str) -> None:
    """These log what is reported here with its place. Without a handler, Python would print that too."""
    for logger in map(logging.getLogger, libraries):
        if not logger.handlers:
            logger.addHandler(logging.NullHandler())
