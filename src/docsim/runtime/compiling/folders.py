"""Where compiled kernels are kept."""

import os
import tempfile
from functools import cache
from pathlib import Path

from docsim.runtime.compiling.fingerprint import short_digest
from docsim.runtime.user_cache import cache_folder

PACKAGE = Path(__file__).parents[2]


def shared_folder() -> Path:
    """That of everyone who uses this installation."""
    own = os.environ.get("NUMBA_CACHE_DIR")
    return Path(own, "docsim") if own else PACKAGE / "__pycache__" / "kernels"


def own_folder() -> Path:
    """The user's, with a place for each installation, since a new version of a kernel replaces the old."""
    return cache_folder() / "kernels" / short_digest(str(PACKAGE))


def writable_folder() -> Path | None:
    return next(filter(_is_writable, (shared_folder(), own_folder())), None)


def no_folder() -> str:
    return (
        f"Neither {shared_folder()} nor {cache_folder()} can be written. Set DOCSIM_CACHE_DIR to a folder that can, "
        "or have the owner of the installation run `docsim compile`."
    )


def folders_to_read() -> list[Path]:
    """Whoever can write to the shared folder uses no other, so that what they run ends up there."""
    return [shared_folder()] if _is_writable(shared_folder()) else [shared_folder(), own_folder()]


@cache
def _is_writable(folder: Path) -> bool:
    try:
        if not folder.is_absolute() and folder.parts[0] == "~":  # A user without a home.
            return False
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
