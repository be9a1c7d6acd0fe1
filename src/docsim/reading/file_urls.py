"""`file:` URLs as local paths, by RFC 8089 and as Hadoop writes them."""

import os
import re
from urllib.parse import unquote

_FILE_URL = re.compile(r"file:(?=[/\\]|[a-z][:|][/\\])(?://(?:localhost(?=/))?)?(.*)", re.IGNORECASE | re.DOTALL)
_DRIVE = re.compile(r"/?([A-Za-z])[:|](?=[/\\]|$)")


def path_of_url(url: str, *, on_windows: bool = os.name == "nt") -> str | None:
    """None for anything but a `file:` URL."""
    if not (found := _FILE_URL.fullmatch(url)):
        return None
    path = found[1]
    if on_windows and (drive := _DRIVE.match(path)):
        path = f"{drive[1]}:{path[drive.end() :]}"
    elif on_windows and not path.startswith(("/", "\\")):
        path = f"//{path}"  # file://server/share
    elif on_windows:
        path = re.sub("^///", "//", path)
    # Hadoop does not encode a percent sign, so a name that exists is taken as it stands.
    return path if os.path.lexists(path) else unquote(path, errors="surrogateescape")
