"""`docsim recommend`."""

from typing import Annotated

import typer

from docsim.cli.messages import say
from docsim.cli.options import IndexFolder, Output
from docsim.errors import UsageError, counted
from docsim.settings import InputSettings, RecommendSettings, RelatedSettings

_FILES = "The reading list: references, documents, or a plain file with one id, DOI or title a line."
_IN_A_FILE = "To give an id, a DOI, an address or a title, put it on a line of a file, or of standard input (-)."


def recommend(
    folder: IndexFolder,
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE...", help=_FILES)] = None,
    *,
    id: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="ID", help="A record of the index that is on the list. May be repeated."),
    ] = None,
    not_: Annotated[
        list[str] | None,
        typer.Option("--not", metavar="FILE", help="Rejected papers: what is like them ranks lower. May be repeated."),
    ] = None,
    output: Output = None,
    method: RecommendSettings,
    reading: InputSettings,
) -> None:
    """Tell what to read next, given a reading list.

    \b
    Example: docsim recommend papers.index library.bib --from-year 2020
    """
    from docsim.cli.session import Destination, command_run
    from docsim.index.recommend.items import items_of_ids, read_list
    from docsim.index.recommend.pipeline import COLUMNS
    from docsim.index.searcher import Searcher
    from docsim.linking.conditions import query_fields
    from docsim.reading.remote import locate

    if not (files or id):
        raise UsageError("Give a reading list: a FILE, or --id ID.")
    if [*(files or ()), *(not_ or ())].count("-") > 1:
        raise UsageError("Standard input (-) can be read only once.")
    for name in (name for name in [*(files or ()), *(not_ or ())] if name.startswith(("http://", "https://"))):
        raise UsageError(f"{name[:200]}: nothing is fetched from the internet. {_IN_A_FILE}")
    to = Destination(output)
    with command_run(to.output(COLUMNS.names)) as run, to.open() as write:
        reading = (searcher := Searcher(folder)).reading_for(reading, RelatedSettings())
        items, rejected = (
            read_list("FILE", list(map(locate, one or ())), reading, run, query_fields(method), advice)
            for one, advice in ((files, f"{_IN_A_FILE} An id may also follow --id."), (not_, _IN_A_FILE))
        )
        write(searcher.recommend(items + items_of_ids(id or ()), method, run, rejected, to.is_terminal))
    to.show("recommendations")
    counts = run.counts
    for name, noun in [("items", "item"), ("rejected", "rejected item")][: 1 + bool(not_)]:
        say(
            f"Read {counted(counts[name], noun)}: {counts[f'{name}_in_index']:,} found in the index, "
            f"{counts[name] - counts[f'{name}_in_index'] - counts[f'{name}_of_no_use']:,} taken by their own text, "
            f"{counts[f'{name}_of_no_use']:,} of no use."
        )
    if counts["skipped_bad"]:
        say(f"Skipped {counted(counts['skipped_bad'], 'record')} as bad.")
    outcome = counted(counts["recommendations"], "recommendation")
    say(
        f"{outcome} in {run.summary()['seconds']['total']:.1f} s{f', written to {locate(to.path)}' if to.path else ''}."
    )
