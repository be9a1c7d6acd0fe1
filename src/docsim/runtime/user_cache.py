"""The user's cache folder."""

import os
from pathlib import Path


def cache_folder() -> Path:
    own, common = os.environ.get("DOCSIM_CACHE_DIR"), os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(own or os.path.join(common, "docsim")))
