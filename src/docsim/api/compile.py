"""`docsim.compile`: every kernel, ahead of its first use."""

from contextlib import closing
from pathlib import Path
from typing import TypedDict

from docsim.api.job import library_run
from docsim.errors import OutputError
from docsim.runtime import Run
from docsim.runtime.compiling.ahead import Compilers, compile_unclaimed
from docsim.runtime.compiling.folders import no_folder, shared_folder, writable_folder
from docsim.runtime.compiling.listed import Listed, all_listed
from docsim.settings import RunSettings


class Compiled(TypedDict):
    kernels: int
    compiled: int
    folder: str


def compile(*, threads: int | None = None) -> Compiled:
    """Compile all that docsim can call, for this machine's processor, so that no later run has to.

    Returns the number of `kernels`, how many of them had to be `compiled`, and the `folder` that keeps them. It uses
    up to `threads` processes, by default one for each core. Raises OutputError if the code cannot be kept.
    """
    with library_run() as run:
        return compile_all(run, RunSettings(threads=threads).threads)


def compile_all(run: Run, threads: int | None) -> Compiled:
    places = [(one, _place(one)) for one in all_listed()]
    missing, folder = [one for one, place in places if place is None], writable_folder()
    if missing and folder is None:
        raise OutputError(f"The compiled code cannot be kept. {no_folder()}")
    with run.stage("compile", len(missing)) as stage, closing(Compilers(missing, threads)) as others:
        for position in compile_unclaimed(missing):
            others.done.add(position)
            stage.done = len(others.done)
        compiled = sum(_finish(one, run) for one in missing)
    kept = len(places) - len(missing) + compiled
    is_shared = all(place == shared_folder() for _, place in places)
    return {"kernels": kept, "compiled": compiled, "folder": str(shared_folder() if is_shared else folder)}


def _place(one: Listed) -> Path | None:
    try:
        return one.kernel().cache.place(one.signature)
    except Exception:  # `_finish` tells of it.
        return None


def _finish(one: Listed, run: Run) -> bool:
    """Wait for the process that is compiling it, or do what that failed at."""
    try:
        is_kept = one.kernel().fill(one.signature)
    except Exception as error:
        if not (isinstance(error, ModuleNotFoundError) and not str(error.name).startswith("docsim")):  # An extra's.
            run.warn(f"{one.name} is left for its first use, since it failed here: {repr(error)[:200]}")
        return False
    if not is_kept:
        raise OutputError(f"The compiled code cannot be written to {writable_folder()}. Is the disk full?")
    return True
