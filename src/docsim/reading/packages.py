"""Zip files that are one document or workbook."""

import logging
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from docsim.errors import DocsimError, InputError
from docsim.reading.format import Head
from docsim.reading.limits import MAX_PACKAGE_BYTES
from docsim.reading.source import Source
from docsim.reading.streams import Stream

ZIP_SIGNATURE = b"PK\x03\x04"


def has_folder(folder: bytes, head: Head) -> bool:
    """Whether a file is a package with this folder. One that is named as a plain archive must also list its types."""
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


@contextmanager
def reporting_damage(source: Source) -> Iterator[None]:
    """For parsers that raise errors of any kind on a damaged file."""
    try:
        yield
    except DocsimError:
        raise
    except Exception as error:
        source.damaged(None, error)


def silence(*libraries: str) -> None:
    """These log what is reported here with its place. Without a handler, Python would print that too."""
    for logger in map(logging.getLogger, libraries):
        if not logger.handlers:
            logger.addHandler(logging.NullHandler())
