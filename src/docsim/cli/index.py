"""`docsim index ...`: making a stored index, and keeping it current."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from docsim.cli.links import links_outcome
from docsim.cli.messages import harmless, print_json, say
from docsim.cli.options import AsJson, IndexFolder, InputNames, file_option
from docsim.cli.options import Output as TableOutput
from docsim.errors import UsageError, counted
from docsim.settings import (
    CommonSettings,
    IndexSettings,
    InputSettings,
    LargeSettings,
    MemorySettings,
    ModelSettings,
    RunSettings,
    Settings,
    show_size,
)


def build(
    inputs: InputNames,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder, or an index to replace.")
    ],
    method: IndexSettings,
    common: LargeSettings,
) -> None:
    """Index a collection, to answer for single documents in milliseconds.

    \b
    Example: docsim index build papers.jsonl.gz -o papers.index
    """
    from docsim.cli.session import command_job, say_summary
    from docsim.index.writer import build_index
    from docsim.writing.guard import Output

    with command_job(inputs, None, method, common, Output(output)) as job:
        build_index(output, job)
    say_summary(job.run, f"Indexed {counted(job.run.counts['documents'], 'document')}", output)


def add(
    folder: IndexFolder,
    inputs: InputNames,
    *,
    embedding: ModelSettings,
    reading: InputSettings,
    running: RunSettings,
    memory: MemorySettings,
) -> None:
    """Add records. One whose id the data gave replaces the record with that id.

    \b
    Example: docsim index add papers.index this-week.csv
    """
    from docsim.cli.session import command_job, say_summary
    from docsim.index.writer import add_records

    common = CommonSettings(input=reading, run=running, memory=memory)
    with command_job(inputs, None, embedding, common, may_be_empty=True) as job:
        add_records(folder, job)
    counts = job.run.counts
    outcome = f"Added {counts['added']:,}, replaced {counts['replaced']:,} and left {counts['unchanged']:,} unchanged"
    say_summary(job.run, outcome, None)
    if counts["deleted"] and any(file["format"] == "oai-pmh" for file in job.run.details["files"]):
        sources = " ".join(f"--deleted-in {shlex.quote(one)}" for one in inputs)
        say(f"If the index has the deleted records, run: docsim index remove {shlex.quote(str(folder))} {sources}")
    if counts["renamed"]:
        say(
            f"The index had other records under the ids made up for {counts['renamed']:,} of these, so theirs end in "
            "(2) or the next free number. Only an id from the data replaces a record."
        )
    _advise(folder)


def remove(
    folder: IndexFolder,
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID...", help="The ids of the records.")] = None,
    *,
    ids_from: Annotated[
        Path | None, file_option("Take ids from this file too, one a line; - is standard input.")
    ] = None,
    deleted_in: Annotated[
        list[str] | None,
        typer.Option(metavar="INPUT", help="Also those that this OAI-PMH harvest marks as deleted. May be repeated."),
    ] = None,
    missing_ok: Annotated[
        bool, typer.Option("--missing-ok", help="Pass over ids that the index lacks, so that a retry is no error.")
    ] = False,
    running: RunSettings,
    memory: MemorySettings,
) -> None:
    """Remove records. If one of the ids is not in the index, none is removed.

    \b
    Example: docsim index remove papers.index 10.1000/182 10.1000/183
    """
    from docsim.cli.session import command_run
    from docsim.index.writer import remove_records
    from docsim.reading.encoding import file_lines
    from docsim.reading.remote import locate

    if not ids and ids_from is None and not deleted_in:
        raise UsageError("Name the ids to remove, a file of them with --ids-from, or a harvest with --deleted-in.")
    with command_run(also_read=[ids_from], common=CommonSettings(run=running, memory=memory)) as run:
        listed = filter(None, map(str.strip, file_lines(ids_from, "the ids") if ids_from else []))
        remove_records(
            folder, [*(ids or []), *listed], run, missing_ok, list(map(locate, deleted_in)) if deleted_in else None
        )
    missing = (
        f", and passed over {counted(count, 'id')} that the index lacks" if (count := run.counts["missing"]) else ""
    )
    say(f"Removed {counted(run.counts['removed'], 'record')}{missing}.")
    _advise(folder)


def links(
    folder: IndexFolder,
    *,
    output: TableOutput = None,
    since: Annotated[
        int | None,
        typer.Option(metavar="GENERATION", help="Only the lists that changed after the export of this generation."),
    ] = None,
    openaire: Annotated[
        bool, typer.Option("--openaire", help="Make -o a folder: OpenAIRE's datastore of DocumentSimilarity records.")
    ] = False,
    running: RunSettings,
) -> None:
    """Export the links of an index that was built with --links: id, other_id, score, rank.

    With --since, each changed record has its whole new list, or one row without an other_id if it has none left.

    \b
    Example: docsim index links papers.index --since 12 -o changes.parquet
    """
    from docsim.cli.session import Destination, command_run
    from docsim.index.searcher import Searcher
    from docsim.reading.remote import locate
    from docsim.writing.datastore import similarity_datastore, write_similarity_parts

    to = Destination(output)
    if openaire and to.path is None:
        raise UsageError("--openaire writes a folder. Name it with -o.")
    with command_run(to.output(["id", "other_id"]), also_read=[folder], common=CommonSettings(run=running)) as run:
        result = Searcher(folder).links(since, run, titles=to.is_terminal)
        if openaire and to.path:
            with similarity_datastore(locate(to.path)) as parts:
                write_similarity_parts(parts, result.batches, has_nulls=since is not None)
        else:
            with to.open() as write:
                write(result)
    to.show("links")
    outcome, generation = links_outcome(run.counts), run.details["generation"]
    if since is not None:
        emptied = counted(run.counts["emptied_documents"], "document")
        outcome = f"Changed after generation {since}: {outcome}, and {emptied} removed or left without links"
    say(f"{outcome}{f', written to {locate(to.path)}' if to.path else ''}.")
    say(f"This is generation {generation}. For the next changes, use --since {generation}.")


def compact(folder: IndexFolder, *, running: RunSettings, memory: MemorySettings) -> None:
    """Make the index what a fresh build of its records would be, and free the space of removed ones.

    \b
    Example: docsim index compact papers.index
    """
    from docsim.cli.session import command_job
    from docsim.index.as_input import index_settings
    from docsim.index.writer import compact_index

    index_settings(folder)  # So that what is no index is called that, and not read as input.
    with command_job([str(folder)], None, Settings(), CommonSettings(run=running, memory=memory)) as job:
        compact_index(folder, job)
    seconds = job.run.summary()["seconds"]["total"]
    say(f"Compacted {counted(job.run.counts['documents'], 'document')} in {seconds:.1f} s.")


def verify(folder: IndexFolder) -> None:
    """Check every byte of an index against its checksums.

    \b
    Example: docsim index verify papers.index
    """
    from docsim.cli.session import command_run
    from docsim.index.searcher import Searcher

    with command_run() as run, run.stage("verify"):
        (searcher := Searcher(folder)).verify()
    about = searcher.info()
    print(harmless(f"{folder} is sound: {counted(about['documents'], 'document')} in {show_size(about['bytes'])}."))


def info(folder: IndexFolder, *, as_json: AsJson = False) -> None:
    """Show an index's size and settings, and whether it is time to compact.

    \b
    Example: docsim index info papers.index --json
    """
    from docsim.index.searcher import Searcher

    about = Searcher(folder).info()
    if as_json:
        return print_json(about)
    settings = {**about["settings"], "stop_words": "built in" if about["settings"]["stop_words"] is None else "its own"}
    lines = {
        "Documents": f"{about['documents']:,}",
        "Terms": f"{about['terms']:,}",
        "Phrases": f"{about['phrases']:,}",
        "Size": f"{show_size(about['bytes'])} in {counted(about['segments'], 'segment')}",
        "Format": f"version {about['format_version']}, generation {about['generation']}",
        "Drift": f"{about['drift']:.1%} since it was built or compacted; {about['removed']:,} removed still take space",
        "Compact": f"now: {about['compact']}" if about["compact"] else "not needed",
        "Settings": ", ".join(
            f"{name.replace('_', '-')} {value}" for name, value in settings.items() if value is not None
        ),
    }
    return print("\n".join(f"{name:<10}{value}" for name, value in lines.items()))


def _advise(folder: Path) -> None:
    from docsim.index.searcher import Searcher

    if reason := Searcher(folder).info()["compact"]:
        say(f"It is time for docsim index compact {folder}: {reason}.")
