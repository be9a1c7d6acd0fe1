"""The `docsim` program: its commands, and how errors become exit codes."""

import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any, NoReturn

import typer

from docsim.cli import (
    compile,
    evaluate,
    index,
    links,
    openaire,
    queries,
    recommend,
    records,
    reuse,
    serve,
    shared_text,
    unique,
)
from docsim.cli.messages import say
from docsim.cli.options import Command, Group, with_settings
from docsim.errors import DocsimError, InputError, UsageError
from docsim.process import load_compiler, load_libraries, quick_exit, tune_process
from docsim.version import __version__

_COMMANDS: Sequence[Callable[..., None]] = (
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
    compile.compile,
)
_INDEX_COMMANDS: Sequence[Callable[..., None]] = (
    index.build,
    index.add,
    index.remove,
    index.links,
    index.compact,
    index.verify,
    index.info,
)


def make_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """With only the command that `arguments` name, if they name one, since making a command's flags takes time."""
    app = typer.Typer(
        cls=Group,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_docsim)
    index_app = typer.Typer(
        cls=Group, no_args_is_help=True, rich_markup_mode=None, help="Build a stored index, and keep it current."
    )
    app.add_typer(index_app, name="index")
    commands = [(app, [one.__name__], one) for one in _COMMANDS]
    commands += [(index_app, ["index", one.__name__], one) for one in _INDEX_COMMANDS]
    named = [(group, words, one) for group, words, one in commands if words == list(arguments[: len(words)])]
    for group, _, command in named or commands:
        group.command(cls=Command)(with_settings(command))
    return app


def __getattr__(name: str) -> typer.Typer:
    if name == "app":
        return make_app()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"docsim {__version__}")
        raise typer.Exit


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
    with quick_exit():
        try:
            make_app(sys.argv[1:])(prog_name="docsim", obj=_prepared)
        except (UsageError, InputError) as error:
            _fail(str(error), 2)
        except (DocsimError, OSError) as error:
            _fail(str(error), 1)
        except MemoryError:
            _fail("Out of memory. Give the process more, or work on fewer records at a time.", 1)


def _prepared(command: str, given: Mapping[str, Any]) -> AbstractContextManager[None]:
    load_libraries()
    if command == "compile":
        load_compiler()
        return nullcontext()
    from docsim.cli.first_run import FirstRun

    return FirstRun(command, given).watching()


def _fail(message: str, code: int) -> NoReturn:
    say(f"Error: {message}")
    sys.exit(code)
