"""`docsim serve`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from docsim.cli.messages import say, warn
from docsim.errors import UsageError, counted, needs_extra
from docsim.settings import CommonSettings, IndexSettings, InputSettings, MemorySettings, TextSettings

_MOST_WORKERS = 4
_DOCUMENTS_PER_WORKER = 50_000


def serve(
    inputs: Annotated[
        list[str], typer.Argument(metavar="DIR", help="An index, or files to build a temporary one from.")
    ],
    *,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The port; 0 takes any free one.")] = 8000,
    token: Annotated[
        str | None, typer.Option(metavar="SECRET", envvar="DOCSIM_TOKEN", help="Ask every client for this token.")
    ] = None,
    cors: Annotated[
        list[str] | None, typer.Option(metavar="ORIGIN", help="Let this site's scripts call the API. May be repeated.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=256, help="Processes. Default: up to 4, by cores and size.")
    ] = None,
    reading: InputSettings,
    text: TextSettings,
) -> None:
    """Serve a page and an HTTP API for an index.

    \b
    Example: docsim serve papers.index --port 8080
    """
    with needs_extra("web", "docsim serve"):
        from docsim.web import server
        from docsim.web.app import Site
        from docsim.web.guards import is_loopback
    from docsim.cli.session import command_job, command_run
    from docsim.index.searcher import Searcher
    from docsim.index.writer import build_index
    from docsim.reading.index_marks import is_index
    from docsim.runtime.leftovers import scratch_folder
    from docsim.runtime.workers import available_cores

    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise UsageError("--token must not be empty, and must have only ASCII letters, digits and punctuation.")
    origins = tuple(map(_origin, cors or []))
    with server.bind(host, port) as listener, scratch_folder() as scratch:
        address, port = listener.getsockname()[:2]
        folder = Path(inputs[0]).absolute()
        if len(inputs) > 1 or not is_index(folder):
            folder = Path(scratch, "index")
            with command_job(
                inputs, None, IndexSettings(), CommonSettings(reading, text, memory=MemorySettings())
            ) as job:
                build_index(folder, job)
            say("Built a temporary index. To keep one, run: docsim index build INPUT... -o DIR")
        elif (reading, text) != (InputSettings(), TextSettings()):
            raise UsageError(f"{inputs[0]} is an index, so the options for reading files do not apply.")
        with command_run() as run:
            if problem := (searcher := Searcher(folder)).warm_up():
                run.warn(f"Only the index's own records can be linked by meaning, and no new text. {problem}")
        documents = searcher.size
        del searcher
        if not (is_loopback(address) or token):
            warn(f"anyone who can reach {host} can read every record. To prevent that, set --token or DOCSIM_TOKEN.")
        shown = f"[{address}]" if ":" in address else address
        say(f"Serving {counted(documents, 'document')} at http://{shown}:{port}/ (Ctrl-C stops it).")
        name = ", ".join(Path(one).absolute().name for one in inputs[:10]) + ", ..." * (len(inputs) > 10)
        site = Site(
            str(folder), str(scratch), host.lower() if is_loopback(address) else None, token, origins, collection=name
        )
        server.serve(
            site, listener, workers or min(available_cores(), _MOST_WORKERS, 1 + documents // _DOCUMENTS_PER_WORKER)
        )
    raise typer.Exit(130)  # It ends only when it is interrupted.


def _origin(origin: str) -> str:
    if not re.fullmatch(r"\*|https?://[^/\s?#]+/?", origin, re.IGNORECASE):
        raise UsageError(f"--cors {origin!r} is not an origin. Give one such as https://repository.example.org.")
    return origin.rstrip("/").lower()
