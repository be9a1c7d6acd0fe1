"""`docsim unique`."""

import sys
from typing import Annotated, Any

import typer

from docsim.cli.messages import say
from docsim.cli.options import InputNames, file_option
from docsim.errors import counted
from docsim.settings import CommonSettings, EngineSettings, InputSettings, MemorySettings, RunSettings, UniqueSettings

_OUTPUT = (
    "A .jsonl, .csv, .tsv, .parquet or .avro file, also with .gz or .zst; or a folder, for a part per input file. "
    "Default: only the summary on a terminal, and the rows in a pipe."
)
_AGAINST = "Remove only the rows that duplicate or contain a row of this table. May be given more than once."
_KINDS = {
    "identical": "with the same text",
    "same_tokens": "the same but for case, spacing or punctuation",
    "near_duplicates": "nearly the same",
    "containing": "with a test row inside",
}


def unique(
    inputs: InputNames,
    *,
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT)] = None,
    removed: Annotated[str | None, file_option("Write what each removed row duplicated, and why.")] = None,
    against: Annotated[list[str] | None, typer.Option(metavar="INPUT", help=_AGAINST)] = None,
    method: UniqueSettings,
    reading: InputSettings,
    running: RunSettings,
    memory: MemorySettings,
    engine: EngineSettings,
) -> None:
    """Give a table back without its near-duplicate rows, or without the rows of a test set.

    \b
    Example: docsim unique train.jsonl -o clean.jsonl --removed removed.csv
    """
    from docsim.api.unique import run_unique, unique_outputs
    from docsim.cli.session import Destination, command_job, on_engine, say_summary
    from docsim.reading.formats.delimited import CSV
    from docsim.reading.formats.parquet import PARQUET

    to, common = Destination(output), on_engine(CommonSettings(reading, run=running, memory=memory), engine)
    with command_job(inputs, against, method, common, *unique_outputs(to.path, removed)) as job:
        if engine.engine == "spark":
            from docsim.spark.remainder import write_unique

            write_unique(job, engine, to.path, removed)
        else:
            table = run_unique(job, to.path, removed)
            if to.path is None and not to.is_terminal:
                format = table.own_format(table.plan.files, CSV)
                table.write(table.plan.files, CSV if format is PARQUET else format, sys.stdout.buffer)
                sys.stdout.buffer.flush()
    counts = job.run.counts
    _say_examples(job.run.details, method.min_score)
    if counts["without_text"]:
        say(f"Kept {counted(counts['without_text'], 'row')} without text.")
    if counts["crowded"]:
        say(f"{counted(counts['crowded'], 'kept row')} share so much with many others that near-copies may remain.")
    kinds = ", ".join(f"{counts[kind]:,} {words}" for kind, words in _KINDS.items() if counts[kind])
    outcome = f"Removed {counted(counts['removed'], 'row')}{f' ({kinds})' if kinds else ''} and kept {counts['kept']:,}"
    say_summary(job.run, outcome, to.path)
    if to.is_terminal:
        say("Nothing was saved. To save the kept rows, use -o FILE.")


def _say_examples(details: dict[str, Any], min_score: float) -> None:
    if details["families"]:
        say("The largest families:")
    for family in details["families"]:
        say(f"  {family['removed']:,} removed for {family['id']}: {family['text']}")
    for name, heading in (
        ("just_removed", "Removed, with the lowest scores:"),
        ("just_kept", "Kept, with the highest:"),
    ):
        if details[name]:
            say(heading)
        for pair in details[name]:
            width = max(len(pair["id"]), len(pair["other_id"]))
            say(f"  {int(pair['score'] * 1000) / 1000:.3f}  {pair['id']:<{width}}  {pair['text']}")
            say(f"         {pair['other_id']:<{width}}  {pair['other_text']}")
    higher = [(score, count) for score, count in details["removed_from_score"].items() if float(score) > min_score]
    if details["just_removed"] and higher:
        say(f"Of the removed rows, {', '.join(f'{count:,} reach {score}' for score, count in higher[::-1])}.")
