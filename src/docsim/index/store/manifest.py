"""The manifest: the one file that says what an index consists of."""

import json
import re
import zlib
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from docsim.errors import DamagedIndexError, InputError, NewerFormatError
from docsim.reading.index_marks import DATA_NAME, INDEX_FORMAT, MANIFEST, is_index

FORMAT_VERSION = 3
LOCK = "write.lock"
_SEAL = re.compile(rb',\n "checksum": "([0-9a-f]{8})"\n\}\n\Z')


class FileEntry(TypedDict):
    """What the manifest holds of a data file."""

    name: str
    size: int
    checksum: str  # Of the table of page checksums.
    data_size: int  # Where that table begins.
    arrays: dict[str, tuple[str, int, int]]  # Type, offset in bytes, and length in items.


class LinksEntry(TypedDict):
    """What the manifest holds of the stored links."""

    since: int  # The generation of the first.
    changes: int  # The manifest's own, when all were last computed.
    lists: list[FileEntry]
    pools: list[FileEntry]


class Manifest(TypedDict):
    """docs/index-format.md explains each entry."""

    format_version: int
    generation: int
    written_by: str
    settings: dict[str, Any]
    stemmer: str
    text: dict[str, Any]
    documents: int
    documents_with_terms: int
    changes: int
    phrase_documents: int
    phrase_occurrences: int
    state: FileEntry
    phrases: FileEntry
    segments: list[FileEntry]
    dimensions: NotRequired[int]
    links: NotRequired[LinksEntry]


def files_of(manifest: Manifest) -> list[FileEntry]:
    links = manifest["links"]["lists"] + manifest["links"]["pools"] if "links" in manifest else []
    return [manifest["state"], manifest["phrases"], *manifest["segments"], *links]


def damaged(path: Path, cause: str) -> InputError:
    return DamagedIndexError(f"{path}: the index is damaged ({cause}). Restore it from a copy, or build it again.")


def encode_manifest(manifest: Manifest) -> bytes:
    """JSON whose last entry is the CRC-32 of all the bytes before it."""
    whole = {"format": INDEX_FORMAT, **manifest}
    body = ("{\n" + ",\n".join(f' "{name}": {json.dumps(value)}' for name, value in whole.items())).encode()
    return body + b',\n "checksum": "%08x"\n}\n' % zlib.crc32(body)


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not is_index(folder):
        cause = "this is not an index" if folder.exists() else "no such folder"
        raise InputError(f"{folder}: {cause}. To make an index, run: docsim index build INPUT... -o DIR")
    try:
        content = path.read_bytes()
        manifest = json.loads(content)
        version = manifest["format_version"]
    except FileNotFoundError:
        raise damaged(path, "this file is missing; a first build may not have finished") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read this file ({error.strerror}).") from None
    except (ValueError, TypeError, KeyError, RecursionError):
        raise damaged(path, "this file is cut off or is not a manifest") from None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{folder}: this index has format version {version}, and this docsim reads up to {FORMAT_VERSION}. "
            "Install a newer docsim."
        )
    seal = _SEAL.search(content)
    if not seal or int(seal[1], 16) != zlib.crc32(content[: seal.start()]):
        raise damaged(path, "this file's checksum is wrong")
    if not manifest.keys() >= Manifest.__required_keys__ or not all(
        DATA_NAME.fullmatch(entry["name"]) for entry in files_of(manifest)
    ):
        raise damaged(path, "it does not name the index's files")
    return manifest
