"""`docsim related` and `docsim check`: asking an index about single documents."""

from dataclasses import replace
from typing import Annotated, TypeVar

import typer

from docsim.cli.messages import print_json, say
from docsim.cli.options import AsJson, Html, IndexFolder, Output
from docsim.errors import InputError, UsageError
from docsim.settings import CheckSettings, InputSettings, LeaveOutSettings, RelatedSettings

_BELOW_THRESHOLD = 3
Kind = TypeVar("Kind", bound=LeaveOutSettings)


def with_files_to_ignore(settings: Kind) -> Kind:
    """On the command line each is a file, so a mistyped name is an error, and never a text to ignore."""
    from docsim.reading.remote import locate

    return replace(settings, ignore=list(map(locate, settings.ignore or ())))


def related(
    folder: IndexFolder,
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="A document, or a file of records; - is standard input.")
    ] = None,
    *,
    id: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="A record of the index. May be repeated.")
    ] = None,
    text: Annotated[
        str | None, typer.Option("--text", metavar="TEXT", help="A title, an abstract or some words.")
    ] = None,
    output: Output = None,
    method: RelatedSettings,
    reading: InputSettings,
) -> None:
    """List the indexed documents that are most related to one record, text or file.

    \b
    Example: docsim related papers.index --text "coral bleaching in heatwaves" --explain
    """
    from docsim.cli.session import Destination, command_run
    from docsim.index.searcher import Searcher
    from docsim.linking.conditions import query_fields
    from docsim.linking.graph import link_schema
    from docsim.reading.queries import read_queries
    from docsim.records import Query, Result

    if sum(given is not None for given in (file, id or None, text)) != 1:
        raise UsageError("Give one of --id ID, --text TEXT and FILE.")
    to = Destination(output)
    with command_run(to.output(link_schema(False).names)) as run, to.open() as write:
        reading = (searcher := Searcher(folder)).reading_for(reading, method)
        queries = read_queries(file, reading, run, query_fields(method)) if text is None else [Query.of(text)]
        asked = dict.fromkeys(id) if id else [queries]
        results = [searcher.related(one, method, run, to.is_terminal) for one in asked]
        write(Result(results[0].schema, (batch for result in results for batch in result.batches)))
    to.show("links")


def check(
    folder: IndexFolder,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Documents, or files of records; - is standard input.")
    ],
    *,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="A record that is no source, such as the author's preprint. May be repeated."),
    ] = None,
    fail_below: Annotated[
        float | None, typer.Option(metavar="X", min=0, max=1, help="Exit with 3 if a novelty, from 0 to 1, is lower.")
    ] = None,
    as_json: AsJson = False,
    html: Html = None,
    method: CheckSettings,
    reading: InputSettings,
) -> None:
    """Tell how much of a manuscript is new, and show the passages that it shares with indexed documents.

    \b
    Example: docsim check papers.index manuscript.pdf --skip-references --exclude arxiv:2101.00001
    """
    from docsim.api.check import run_check
    from docsim.cli.passages import draw_report
    from docsim.cli.session import command_run
    from docsim.html.reports import html_report
    from docsim.index.searcher import Searcher
    from docsim.reading.queries import read_queries
    from docsim.reading.remote import locate
    from docsim.writing.guard import report_file

    with command_run(report_file(html)) as run, html_report(html) as write_report:
        searcher, queries = Searcher(folder), list(read_queries(list(map(locate, files)), reading, run))
        empty = [query.id for query in queries if not query.text.strip()]
        if len(empty) == len(queries) or (empty and fail_below is not None):  # It would pass as new.
            raise InputError(f"{empty[0] if empty else files[0]}: there is no text in it to check.")
        reports = run_check(searcher, queries, exclude or [], with_files_to_ignore(method), reading, write_report, run)
    if as_json:
        print_json(reports)
    else:
        for query, report in zip(queries, reports, strict=True):
            draw_report(report, query.text, searcher)
    if fail_below is not None and (low := [report for report in reports if report["novelty"] < fail_below]):
        named = ", ".join(report["id"] for report in low[:10]) + ", ..." * (len(low) > 10)
        say(f"Novelty is below {fail_below} in {named}.")
        raise typer.Exit(_BELOW_THRESHOLD)
