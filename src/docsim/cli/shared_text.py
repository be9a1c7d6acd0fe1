"""`docsim duplicates`, `novelty`, `phrases` and `compare`."""

from pathlib import Path
from typing import Annotated

import typer

from docsim.cli.messages import print_json
from docsim.cli.options import Against, AsJson, Html, InputNames, Output, file_option
from docsim.cli.queries import with_files_to_ignore
from docsim.errors import UsageError, counted
from docsim.settings import (
    CommonSettings,
    DuplicateSettings,
    EngineSettings,
    InputSettings,
    LargeSettings,
    LeaveOutSettings,
    NoveltySettings,
    PhraseSettings,
    TextSettings,
)


def duplicates(
    inputs: InputNames,
    *,
    output: Output = None,
    against: Against = None,
    groups: Annotated[str | None, file_option("Write the groups of duplicates, each around a representative.")] = None,
    html: Html = None,
    method: DuplicateSettings,
    common: LargeSettings,
    engine: EngineSettings,
) -> None:
    """List the pairs of documents that share their text.

    \b
    Example: docsim duplicates papers.jsonl.gz -o pairs.csv --groups groups.csv
    """
    from docsim.api.duplicates import duplicate_outputs, run_duplicates
    from docsim.cli.session import Destination, command_job, on_engine, say_summary

    to = Destination(output)
    if engine.engine == "spark" and (groups or html):
        raise UsageError("--groups and --html are not available on Spark, since they take all pairs in one place.")
    with command_job(
        inputs, against, method, on_engine(common, engine), *duplicate_outputs(to.path, groups, html)
    ) as job:
        if engine.engine == "spark":
            from docsim.spark.jobs import write_table_parts

            write_table_parts(job, engine, to.path)
        else:
            with to.open() as write:
                run_duplicates(job, groups, html, write, to.keep)
    to.show("duplicates")
    counts = job.run.counts
    verdicts = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in ("duplicate", "contained", "possible"))
    say_summary(job.run, f"{counted(counts['pairs'], 'pair')} ({verdicts})", to.path)


def novelty(
    inputs: InputNames,
    *,
    output: Output = None,
    against: Against = None,
    method: NoveltySettings,
    common: LargeSettings,
) -> None:
    """Tell how much of each document is new, and how well trodden its ground is.

    \b
    Example: docsim novelty submissions.csv --against archive/ -o novelty.csv
    """
    from docsim.cli.session import Destination, command_job, say_summary
    from docsim.overlap.novelty import find_novelty

    to = Destination(output)
    with command_job(inputs, against, method, common, to.output(["id", "novelty"])) as job, to.open() as write:
        write(find_novelty(job, to.keep))
    to.show("novelty")
    say_summary(job.run, f"Novelty of {counted(job.run.counts['rows'], 'document')}", to.path)


def phrases(
    inputs: InputNames,
    *,
    output: Output = None,
    id: Annotated[str | None, typer.Option("--id", metavar="ID", help="List this document's description.")] = None,
    method: PhraseSettings,
    common: CommonSettings,
) -> None:
    """List a collection's important phrases, or those that describe one document.

    \b
    Example: docsim phrases papers.jsonl.gz --rank-by count
    """
    from docsim.cli.session import Destination, command_job, say_summary
    from docsim.overlap.listing import list_phrases

    to = Destination(output)
    with command_job(inputs, None, method, common, to.output(["phrase", "count", "weight"])) as job, to.open() as write:
        write(list_phrases(job, id))
    to.show("phrases")
    say_summary(job.run, counted(job.run.counts["rows"], "phrase"), to.path)


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="A file with one document; - is standard input.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The file to compare it with.")],
    *,
    as_json: AsJson = False,
    html: Html = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="The encoding of text files.")] = None,
    leaving_out: LeaveOutSettings,
    text: TextSettings,
) -> None:
    """Show the passages that two documents share.

    \b
    Example: docsim compare manuscript.txt source.txt
    """
    from docsim.api.compare import run_compare
    from docsim.cli.passages import draw_comparison
    from docsim.cli.session import command_run
    from docsim.overlap.leaving_out import Cleaner
    from docsim.reading.queries import read_document
    from docsim.reading.remote import locate
    from docsim.text.analyser import Analyser
    from docsim.writing.guard import report_file

    with command_run(report_file(html), also_read=[text.stop_words]) as run:
        reading = InputSettings(encoding=encoding)
        one, other = (read_document(locate(path), reading, run) for path in (a, b))
        cleaner = Cleaner.of(with_files_to_ignore(leaving_out), Analyser(text), reading, run)
        comparison = run_compare((Path(a), Path(b)), (one, other), cleaner, html, run)
    if as_json:
        print_json(comparison)
    else:
        draw_comparison(comparison, (str(a), str(b)), (one, other))
