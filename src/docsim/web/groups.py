"""The index's groups of duplicates, found once for each commit that someone looks at."""

import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from docsim.errors import DocsimError
from docsim.index.searcher import Searcher
from docsim.runtime import as_mask

GROUPS_PER_PAGE = 25
_SHOWN_MEMBERS = 10


class DuplicateGroups:
    """`docsim duplicates` runs as a process of its own, so the server stays small. Workers share the result."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._process: subprocess.Popen[str] | None = None

    def page(self, searcher: Searcher, number: int) -> dict[str, Any] | None:
        """The groups on this page, the largest first; or None while they are being found."""
        path = self._scratch / f"{searcher.commit}.parquet"
        with suppress(FileNotFoundError):
            problem = path.with_suffix(".error").read_text()
            path.with_suffix(".error").unlink()  # So that the next visit tries again.
            raise DocsimError(f"The duplicates could not be found. {problem}")
        try:
            members = pq.read_table(path, use_threads=False)
        except FileNotFoundError:
            threading.Thread(target=self._find, args=(searcher.folder, path), daemon=True).start()
            return None
        starts = np.flatnonzero(as_mask(pc.equal(members["id"], members["group"]).combine_chunks()))
        sizes = np.diff(starts, append=len(members))
        chosen = np.argsort(-sizes, kind="stable")[(number - 1) * GROUPS_PER_PAGE :][:GROUPS_PER_PAGE]
        shown = [(sizes[group], members[starts[group] :][: min(sizes[group], _SHOWN_MEMBERS)]) for group in chosen]
        groups = [{"size": int(size), "members": _titled(searcher, some)} for size, some in shown]
        pages = -(-len(starts) // GROUPS_PER_PAGE)
        return {"groups": groups, "total": len(starts), "records": len(members), "pages": pages}

    def close(self) -> None:
        if self._process:
            self._process.terminate()

    def _find(self, folder: Path, path: Path) -> None:
        with suppress(filelock.Timeout, OSError), filelock.FileLock(self._scratch / "lock", blocking=False):
            if path.exists():
                return
            for old in self._scratch.glob("*.parquet"):
                old.unlink()
            outputs = ["-o", str(self._scratch / "pairs.parquet"), "--groups", str(path), "--threads", "1"]
            command = [sys.executable, "-m", "docsim", "duplicates", str(folder), *outputs]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
            said = self._process.communicate()[1]
            if self._process.returncode:
                print(said, file=sys.stderr)
                path.with_suffix(".error").write_text("The server's log has the cause.")


def _titled(searcher: Searcher, members: pa.Table) -> list[dict[str, Any]]:
    titles = searcher.titles(members["id"].to_pylist())
    return [row | {"title": title} for row, title in zip(members.to_pylist(), titles, strict=True)]
