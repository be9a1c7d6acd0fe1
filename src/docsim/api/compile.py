"""`docsim.compile`: every kernel, ahead of its first use."""

from contextlib import closing
from typing import TypedDict

from docsim.errors import OutputError
from docsim.runtime import Run
from docsim.runtime.compiling.ahead import Compilers, compile_unclaimed
from docsim.runtime.compiling.cache import cache_of
from docsim.runtime.compiling.folders import no_folder, shared_folder, writable_folder
from docsim.runtime.compiling.listed import Listed, all_listed
from docsim.runtime.compiling.signatures import restored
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
    return compile_all(Run(1), RunSettings(threads=threads).threads)


def compile_all(run: Run, threads: int | None) -> Compiled:
    listed = list(filter(_is_installed, all_listed()))
    missing, folder = [one for one in listed if not _is_cached(one)], writable_folder()
    if missing and folder is None:
        raise OutputError(f"The compiled code cannot be kept. {no_folder()}")
    with run.stage("compile", len(missing)) as stage, closing(Compilers(missing, threads)) as others:
        for position in compile_unclaimed(missing):
            others.done.add(position)
            stage.done = len(others.done)
        for one in missing:  # This waits for the helpers' last, and does what they failed at.
            if not (cache := cache_of(one.kernel())):
                one.kernel().compile(restored(one.types))
            elif not cache.fill(restored(one.types)):
                raise OutputError(f"The compiled code cannot be written to {folder}. Is the disk full?")
    return {"kernels": len(listed), "compiled": len(missing), "folder": str(folder if missing else _holder(listed))}


def _holder(listed: list[Listed]) -> object:
    """With nothing to compile, a read-only installation may have it all."""
    caches = ((cache_of(one.kernel()), restored(one.types)) for one in listed)
    is_shared = all(cache and (shared_folder() / cache.file_name(types)).exists() for cache, types in caches)
    return shared_folder() if is_shared else writable_folder()


def _is_installed(one: Listed) -> bool:
    """False for a kernel of an extra that is absent."""
    try:
        one.kernel(), restored(one.types)
    except ModuleNotFoundError as error:
        if str(error.name).startswith("docsim"):
            raise
        return False
    return True


def _is_cached(one: Listed) -> bool:
    cache = cache_of(one.kernel())
    return cache is not None and cache.has(restored(one.types))
