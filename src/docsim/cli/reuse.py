"""`docsim reuse`."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from docsim.cli.messages import say
from docsim.cli.options import Against, Html, InputNames, Output, file_option
from docsim.cli.queries import with_files_to_ignore
from docsim.errors import UsageError, counted
from docsim.settings import EngineSettings, LargeSettings, ReuseSettings

_CROWDED = 3  # Pairs a document.
_LEFT_OUT = {"ignored": "of ignored text", "quoted": "of quotations", "references": "of reference lists"}


def reuse(
    inputs: InputNames,
    *,
    output: Output = None,
    against: Against = None,
    passages: Annotated[str | None, file_option("Write each passage, with its offsets and its text.")] = None,
    html: Html = None,
    method: ReuseSettings,
    common: LargeSettings,
    engine: EngineSettings,
) -> None:
    """List the pairs of documents that share a passage, however small a part of either.

    \b
    Example: docsim reuse essays/ --ignore assignment.docx --html report.html
    """
    from docsim.api.reuse import reuse_outputs, run_reuse
    from docsim.cli.session import Destination, command_job, on_engine, say_summary

    to, method = Destination(output), with_files_to_ignore(method)
    if engine.engine == "spark" and html:
        raise UsageError(
            "--html is not available on Spark. For a report, run on one machine with the paired documents."
        )
    with command_job(
        inputs, against, method, on_engine(common, engine), *reuse_outputs(to.path, passages, html)
    ) as job:
        if engine.engine == "spark":
            from docsim.spark.jobs import write_table_parts

            write_table_parts(job, engine, to.path, passages)
        else:
            with to.open() as write:
                run_reuse(job, passages, html, write, to.keep)
    to.show("reuse")
    counts = job.run.counts
    if left_out := ", ".join(_left_out(counts, method)):
        say(f"Left out: {left_out}.")
    if counts["pairs"] > _CROWDED * counts["documents"]:
        unused = ["--skip-quotes"] * (not method.skip_quotes) + ["--skip-references"] * (not method.skip_references)
        say(f"Many pairs. If all were given some text, {' or '.join(['--ignore', *unused])} leaves it out.")
    fewer = f" (and {counts['under_min_words']:,} under --min-words {method.min_words})"
    say_summary(job.run, counted(counts["pairs"], "pair") + fewer * bool(counts["under_min_words"]), to.path)


def _left_out(counts: Mapping[str, int], method: ReuseSettings) -> Iterator[str]:
    """What was asked for is named even where none was found."""
    asked = method.ignore, method.skip_quotes, method.skip_references
    for is_asked, (reason, name) in zip(asked, _LEFT_OUT.items(), strict=True):
        if is_asked:
            yield f"{counted(counts[f'{reason}_characters'], 'character')} {name}"
    if counts["with_stock"]:
        yield f"stock text in {counted(counts['with_stock'], 'document')} (--stock-df {method.stock_df})"
