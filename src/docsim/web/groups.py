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

from docsim.errors import DocsimError, UnknownIdError
from docsim.index.searcher import Searcher
from docsim.runtime import as_mask

GROUPS_PER_PAGE = 25
MEMBERS_PER_PAGE = 100
_SHOWN_MEMBERS = 10  # Of each group, in the list of all.


class DuplicateGroups:
    """`docsim duplicates` runs as a process of its own, so the server stays small. Workers share the result."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._process: subprocess.Popen[str] | None = None

    def page(self, searcher: Searcher, number: int, group: str | None = None) -> dict[str, Any] | None:
        """A page of the groups, the largest first, or of the members of one; or None while they are being found."""
        members = self._members(searcher)
        if members is None:
            return None
        if group is not None:
            return _page_of_members(searcher, members, group, number)
        starts = np.flatnonzero(as_mask(pc.equal(members["id"], members["group"]).combine_chunks()))
        sizes = np.diff(starts, append=len(members))
        chosen = np.argsort(-sizes, kind="stable")[(number - 1) * GROUPS_PER_PAGE :][:GROUPS_PER_PAGE]
        shown = [(sizes[one], members[starts[one] :][: min(sizes[one], _SHOWN_MEMBERS)]) for one in chosen]
        groups = [{"size": int(size), "members": _with_records(searcher, some)} for size, some in shown]
        pages = -(-len(starts) // GROUPS_PER_PAGE)
        return {"groups": groups, "total": len(starts), "records": len(members), "pages": pages}

    def shares(self, searcher: Searcher, id: str, other_id: str) -> dict[str, float]:
        """The figures of a pair that was found, as `duplicates` gives them. They do not count stock text."""
        either_way = [[("id", "=", one), ("other_id", "=", other)] for one, other in ((id, other_id), (other_id, id))]
        with suppress(FileNotFoundError):
            path = self._scratch / f"{searcher.commit}.pairs.parquet"
            for pair in pq.read_table(path, filters=either_way, use_threads=False).to_pylist():
                own, other = ("covered", "other_covered")[:: 1 if pair["id"] == id else -1]
                return {"score": pair["score"], "covered": pair[own], "other_covered": pair[other]}
        return {}

    def _members(self, searcher: Searcher) -> pa.Table | None:
        path = self._scratch / f"{searcher.commit}.parquet"
        with suppress(FileNotFoundError):
            problem = path.with_suffix(".error").read_text()
            path.with_suffix(".error").unlink()  # So that the next visit tries again.
            raise DocsimError(f"The duplicates could not be found. {problem}")
        try:
            return pq.read_table(path, use_threads=False)
        except FileNotFoundError:
            threading.Thread(target=self._find, args=(searcher.folder, path), daemon=True).start()
            return None

    def close(self) -> None:
        if self._process:
            self._process.terminate()

    def _find(self, folder: Path, path: Path) -> None:
        with suppress(filelock.Timeout, OSError), filelock.FileLock(self._scratch / "lock", blocking=False):
            if path.exists():
                return
            for old in self._scratch.glob("*.parquet"):
                old.unlink()
            outputs = ["-o", str(path.with_suffix(".pairs.parquet")), "--groups", str(path), "--threads", "1"]
            command = [sys.executable, "-m", "docsim", "duplicates", str(folder), *outputs]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
            said = self._process.communicate()[1]
            if self._process.returncode:
                print(said, file=sys.stderr)
                path.with_suffix(".error").write_text("The server's log has the cause.")


def _page_of_members(searcher: Searcher, members: pa.Table, id: str, number: int) -> dict[str, Any]:
    """Of the group that has this record. Its first heads every page, since the others are compared with it."""
    group = members.filter(pc.equal(members["id"], id))["group"].to_pylist()
    if not group:
        raise UnknownIdError(f"No group of duplicates has a record with the id {id[:200]!r}.")
    members = members.filter(pc.equal(members["group"], group[0]))
    some = members[1:][(number - 1) * MEMBERS_PER_PAGE :][:MEMBERS_PER_PAGE]
    shown = {"size": len(members), "members": _with_records(searcher, pa.concat_tables([members[:1], some]))}
    pages = -(-(len(members) - 1) // MEMBERS_PER_PAGE)
    return {"groups": [shown] if len(some) else [], "total": 1, "records": len(members), "pages": pages}


def _with_records(searcher: Searcher, members: pa.Table) -> list[dict[str, Any]]:
    records = searcher.records(members["id"].to_pylist())
    return [row | {"record": record} for row, record in zip(members.to_pylist(), records, strict=True)]
