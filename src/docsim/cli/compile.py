"""`docsim compile`."""

from typing import Annotated

import typer

from docsim.cli.messages import say, warn
from docsim.errors import counted
from docsim.settings import RunSettings


def compile(
    threads: Annotated[int | None, typer.Option(metavar="N", help="Processes. Default: one for each core.")] = None,
) -> None:
    """Compile everything ahead, for an image or a shared install, so that no later run has to.

    \b
    Example: docsim compile
    """
    from docsim.api.compile import compile_all
    from docsim.cli.progress import show_progress
    from docsim.runtime import Run
    from docsim.runtime.compiling.folders import shared_folder

    threads, run = RunSettings(threads=threads).threads, Run(1, warn)
    with show_progress(run):
        report = compile_all(run, threads)
    seconds, folder = run.summary()["seconds"]["total"], report["folder"]
    kernels = counted(report["kernels"], "kernel")
    say(f"Compiled {report['compiled']:,} of {kernels} in {seconds:.0f} s. All are now in {folder}.")
    if folder != str(shared_folder()):
        say(f"They serve only you, since you cannot write to {shared_folder()}. Its owner can compile for everyone.")
