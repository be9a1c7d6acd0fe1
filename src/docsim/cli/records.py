"""`docsim convert` and `docsim dedupe`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from docsim.cli.messages import say
from docsim.cli.options import Html, InputNames, RecordOutput, file_option
from docsim.errors import counted
from docsim.settings import CommonSettings, InputSettings, RunSettings, Settings

_LISTED_FILES = 40
_AGAINST = "Keep only the works that this library lacks. It is never changed. May be given more than once."
_PREFER = "Keep the record that this file, folder or database has of a work. May be given more than once, best first."
_MERGE = "Fill a kept record's empty fields from its duplicates, and note every source."


def convert(inputs: InputNames, *, output: RecordOutput = None, reading: InputSettings, running: RunSettings) -> None:
    """Show or save the records as docsim understood them.

    \b
    Example: docsim convert scopus.csv pubmed.nbib -o records.jsonl
    """
    from docsim.api.tables import records_result
    from docsim.cli.session import Destination, command_job, say_summary
    from docsim.corpus.conversion import understood_records
    from docsim.reading.fields.records import WholeRecord
    from docsim.records import RECORD
    from docsim.writing.output import output_format
    from docsim.writing.records import records_output

    to = Destination(output)
    with command_job(
        inputs,
        None,
        Settings(),
        CommonSettings(input=reading, run=running),
        to.output(RECORD.names, holds_records=True),
    ) as job:
        if to.path and output_format(to.path, of_records=True).write_records:
            batches = understood_records(job, whole=True)
            with records_output(to.path) as write_records:
                write_records(record for records in batches for record in WholeRecord.of(records))
        else:
            with to.open() as write:
                write(records_result(job))
    to.show("records")
    _say_each(job.run.details["files"], _describe_file)
    say_summary(job.run, counted(job.run.counts["rows"], "record"), to.path)


def dedupe(
    inputs: InputNames,
    *,
    output: RecordOutput = None,
    removed: Annotated[str | None, file_option("Write what each removed record duplicated, and why.")] = None,
    review: Annotated[str | None, file_option("Write the doubtful pairs side by side. Both records are kept.")] = None,
    decisions: Annotated[str | None, file_option("Apply a review file whose decision column says yes or no.")] = None,
    html: Html = None,
    against: Annotated[list[str] | None, typer.Option(metavar="INPUT", help=_AGAINST)] = None,
    prefer: Annotated[list[str] | None, typer.Option(metavar="SOURCE", help=_PREFER)] = None,
    merge: Annotated[bool, typer.Option("--merge", help=_MERGE)] = False,
    common: CommonSettings,
) -> None:
    """Keep one record for each work in a set of database exports.

    \b
    Example: docsim dedupe exports/ -o unique.ris --removed removed.csv --review review.csv
    """
    from docsim.api.dedupe import DedupeFiles, run_dedupe, spare_library
    from docsim.cli.session import Destination, command_job, say_summary
    from docsim.records import Result
    from docsim.writing.records import records_table

    to = Destination(output)
    files = DedupeFiles(to.path, removed, review, decisions, html)
    spare_library(against or (), to.path)
    with command_job(inputs, against, Settings(), common, *files.outputs()) as job:
        kept = run_dedupe(job, files, prefer or (), merge)
        if to.path is None:
            with to.open() as write:
                write(Result.of(records_table(kept)))
    to.show("records")
    counts = job.run.counts
    _say_each(job.run.details["sources"], "{source}: {read:,} read, {removed:,} removed, {kept:,} kept".format_map)
    outcome = f"Removed {counted(counts['removed'], 'duplicate')} and kept {counts['kept']:,}"
    if against:
        duplicates, library = counts["removed"] - counts["in_library"], counted(counts["library_records"], "record")
        outcome = f"Of {counts['read']:,} new, removed {counted(duplicates, 'duplicate')} and {counts['in_library']:,}"
        outcome += f" already in the library of {library}, and kept {counts['kept']:,}"
    say_summary(job.run, outcome, to.path)
    if merge:
        say(f"Filled in {counted(counts['filled_records'], 'record')} from duplicates, and noted the sources of all.")
    if counts["doubtful_pairs"]:
        marking = (
            f"Mark them yes or no in {html or review}, and run again with --decisions {'FILE' if html else review}."
        )
        advice = marking if review or html else "To see them, use --review FILE or --html FILE."
        say(f"Kept both records of {counted(counts['doubtful_pairs'], 'doubtful pair')}. {advice}")


def _say_each(files: list[dict[str, Any]], describe: Any) -> None:
    for file in files[:_LISTED_FILES]:
        say(describe(file))
    if len(files) > _LISTED_FILES:
        say(f"... and {len(files) - _LISTED_FILES:,} more, which --summary FILE lists.")


def _describe_file(file: dict[str, Any]) -> str:
    from docsim.reading.formats import FORMATS

    counts = f"{counted(file['records'], 'record')}, {file['with_title']:,} with a title"
    counts += f", {file['with_abstract']:,} with an abstract"
    renamed = [
        f"{field} from {', '.join(names) if field == 'text' else ' or '.join(names)}"
        for field, names in file["columns"].items()
        if [field] != [name.lower() for name in names]
    ]
    is_table = any(format.layout for format in FORMATS if format.name == file["format"])
    return f"{Path(file['file'])}: {file['format']}, {counts}" + (
        f"; {', '.join(renamed)}" if renamed and is_table else ""
    )
