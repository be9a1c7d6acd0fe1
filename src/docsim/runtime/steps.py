"""A run's finished steps, saved so that a killed run can go on from the last."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from isal import isal_zlib

from docsim.runtime.account import Account
from docsim.runtime.spill import Spillable, reporting_work, table_bytes, table_from, write_array
from docsim.runtime.workspace import Workspace

Value = TypeVar("Value")
_DONE = "done.json"


class Steps:
    """Without a fingerprint of the input and the settings, nothing is saved and each step just runs."""

    def __init__(self, run: Account, workspace: Workspace | None) -> None:
        self._run, self._workspace = run, workspace
        self._folder: Path | None = None
        self.fingerprint: str | None = None
        self.has_saved = False

    def begin(self, *more: object) -> None:
        """Take the run's folder. `more` is whatever else the steps' values depend on."""
        workspace = self._workspace
        if self.fingerprint and workspace:
            self._folder = workspace.claim(hashlib.sha256(repr((self.fingerprint, more)).encode()).hexdigest())
            self.has_saved = any(self._folder.glob(f"*/{_DONE}"))
            if workspace.found_other_work:
                self._run.say(f"{workspace.parent} held steps for other input or settings. They were deleted.")

    def once(self, name: str, compute: Callable[[], Value], replaces: str | None = None) -> Value:
        """What an earlier run saved for this step, or else `compute()`. The run's counts are saved with it."""
        workspace = self._workspace
        if self._folder is None or workspace is None:
            return compute()
        folder = self._folder / name
        if (folder / _DONE).exists():
            try:
                with self._run.stage("resume"):
                    return self._load(folder, workspace)
            except (OSError, ValueError, KeyError):
                self._run.say(f"The saved step '{name}' is damaged, so it is done again.")
        value = compute()
        with self._run.stage("save"), reporting_work(workspace.parent):
            self._save(folder, value)
        self.has_saved = True
        if replaces:
            shutil.rmtree(self._folder / replaces, ignore_errors=True)
        return value

    def _save(self, folder: Path, value: object) -> None:
        """Nothing is synced: after a power cut, the checksums tell what did not reach the disk."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        sums: list[int] = []

        def store(kept: Spillable) -> list[Any]:
            path = folder / str(len(sums))
            _share(kept.path, path) if kept.path else write_array(path, kept.load())
            sums.append(_checksum(path))
            return [len(sums) - 1, kept.shape, kept.dtype.str]

        content = json.dumps({"value": _encode(value, store), "sums": sums, "account": self._run.account()})
        (folder / "writing").write_text(f"{isal_zlib.crc32(content.encode())}\n{content}")
        os.replace(folder / "writing", folder / _DONE)

    def _load(self, folder: Path, workspace: Workspace) -> Any:
        checksum, content = (folder / _DONE).read_text().split("\n")
        saved = json.loads(content)
        sums = [_checksum(folder / str(number)) for number in range(len(saved["sums"]))]
        if int(checksum) != isal_zlib.crc32(content.encode()) or sums != saved["sums"]:
            raise ValueError("a checksum is wrong")

        def fetch(number: int, shape: list[int], dtype: str) -> Spillable:
            _share(folder / str(number), path := workspace.new_path())
            return Spillable(tuple(shape), dtype).own(path)

        value = _decode(saved["value"], fetch)
        self._run.say(f"Resuming: the step '{folder.name}' was finished before.")
        self._run.restore(saved["account"], folder.name)
        return value


def _share(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb", 0) as file:
        while chunk := file.read(1 << 20):
            total = isal_zlib.crc32(chunk, total)
    return total


def _encode(value: Any, store: Callable[[Spillable], list[Any]]) -> Any:
    """Arrays go to `store`, and the rest becomes JSON. Unlike a pickle, reading it back runs no foreign code."""
    if isinstance(value, Spillable):
        return {"kept": store(value)}
    if isinstance(value, np.ndarray):
        return {"array": store(Spillable.of(value))}
    if isinstance(value, pa.Array):
        return {"column": store(Spillable.of(table_bytes(pa.record_batch([value], ["values"]))))}
    if is_dataclass(value) or hasattr(value, "_fields"):
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        parts = {name: _encode(getattr(value, name), store) for name in names}
        return {"class": [type(value).__module__, type(value).__name__], "fields": parts}
    if isinstance(value, list | tuple):
        return [_encode(item, store) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, fetch: Callable[..., Spillable]) -> Any:
    match value:
        case {"kept": place}:
            return fetch(*place)
        case {"array": place}:
            return fetch(*place).load()
        case {"column": place}:
            return table_from(fetch(*place).load())["values"].combine_chunks()
        case {"class": [module, name], "fields": parts}:
            kind: Any = getattr(import_module(module), name, None) if module.startswith("docsim.") else None
            if not (is_dataclass(kind) or hasattr(kind, "_fields")):
                raise ValueError(f"{name} is not one of docsim's records")
            return kind(**{field: _decode(part, fetch) for field, part in parts.items()})
        case list():
            return [_decode(item, fetch) for item in value]
    return value
