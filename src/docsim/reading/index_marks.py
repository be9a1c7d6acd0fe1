"""How an index is told from a folder of inputs. Reading one is left to the floor that writes it."""

import os
import re
from pathlib import Path

MANIFEST = "manifest.json"
DATA_NAME = re.compile(r"[a-z]+-[0-9a-f]{16}\.docsim")
INDEX_FORMAT = "docsim-index"


def is_index(folder: Path) -> bool:
    """Whether a folder holds our manifest, or else our data files, which make it a damaged index."""
    try:
        with (folder / MANIFEST).open("rb") as manifest:
            if INDEX_FORMAT.encode() in manifest.read(256):
                return True
    except OSError:
        pass
    try:
        return any(map(DATA_NAME.fullmatch, os.listdir(folder)))
    except OSError:
        return False
