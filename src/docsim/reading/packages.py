"""Zip files that are one document or workbook."""

import logging
import re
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
    names = list(_member_names(head.content)) if head.content.startswith(ZIP_SIGNATURE) else []
    has_part = any(name.startswith(folder) and name.endswith((b".xml", b".rels")) for name in names)
    return has_part and (head.named.unpack is None or b"[Content_Types].xml" in names)


def _member_names(content: bytes) -> Iterator[bytes]:
    """Those at the beginning of a zip file, up to a member that is a zip file too, whose own would show through.

    A member's header need not give its size, so one cannot step from each to the next.
    """
    for header in re.finditer(re.escape(ZIP_SIGNATURE) + rb".{22}(..)..", content, re.DOTALL):
        name = content[header.end() : header.end() + int.from_bytes(header[1], "little")]
        if re.search(rb"(?i)\.(?:do[ct][xm]|xl[st][xmb]|ppt[xm]|zip)$", name):
            return
        yield name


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


def xml_part(package: zipfile.ZipFile, name: str) -> Any:
    """The root element of a member. lxml refuses nesting deep enough to stop a recursive walk."""
    from lxml import etree

    with package.open(name) as part:
        tree = etree.parse(part, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))
    if tree.docinfo.internalDTD is not None and tree.docinfo.internalDTD.entities():
        raise ValueError(f"{name} declares XML entities")
    return tree.getroot()


def reporting_damage(source: Source) -> AbstractContextManager[None]:
    """For parsers that raise errors of any kind on a damaged file."""
    return reporting(Exception, partial(source.damaged, None))


def silence(*libraries: str) -> None:
    """These log what is reported here with its place. Without a handler, Python would print that too."""
    for logger in map(logging.getLogger, libraries):
        if not logger.handlers:
            logger.addHandler(logging.NullHandler())
