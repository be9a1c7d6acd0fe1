"""The `docsim` program: its commands, and how errors become exit codes."""

import gc
import signal
import sys
from typing import Annotated, NoReturn

import typer

from docsim.cli import evaluate, index, links, openaire, queries, recommend, records, reuse, serve, shared_text, unique
from docsim.cli.messages import say
from docsim.cli.options import Command, with_settings
from docsim.errors import DocsimError, InputError, UsageError
from docsim.process import load_libraries, tune_process
from docsim.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    links.links,
    shared_text.duplicates,
    records.dedupe,
    unique.unique,
    reuse.reuse,
    shared_text.compare,
    shared_text.novelty,
    shared_text.phrases,
    queries.related,
    recommend.recommend,
    queries.check,
    serve.serve,
    records.convert,
    evaluate.evaluate,
    openaire.openaire,
):
    app.command(cls=Command)(with_settings(command))
index_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Build a stored index, and keep it current.")
for index_command in (index.build, index.add, index.remove, index.links, index.compact, index.verify, index.info):
    index_app.command(cls=Command)(with_settings(index_command))
app.add_typer(index_app, name="index")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"docsim {__version__}")
        raise typer.Exit


@app.callback()
def _docsim(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Which documents are related, which share text, and what is new.

    Example: docsim links papers.jsonl -o links.parquet
    """


def main() -> None:
    """Run a command. Exits 0 on success, 2 for bad usage or input, 1 for other failures and 130 on Ctrl-C."""
    tune_process()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # Unwind, so that no temporary file is left.
    try:
        app(prog_name="docsim", obj=load_libraries)
    except (UsageError, InputError) as error:
        _fail(str(error), 2)
    except (DocsimError, OSError) as error:
        _fail(str(error), 1)
    except MemoryError:
        _fail("Out of memory. Give the process more, or work on fewer records at a time.", 1)
    finally:
        gc.freeze()  # Spares the exiting interpreter a walk over Numba's objects.


def _fail(message: str, code: int) -> NoReturn:
    say(f"Error: {message}")
    sys.exit(code)
