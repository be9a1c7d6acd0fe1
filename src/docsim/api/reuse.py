"""`docsim.reuse`."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, Unpack

import pyarrow as pa

from docsim.api.job import LargeOptions, library_job
from docsim.corpus.job import Job
from docsim.html.reports import html_report
from docsim.html.reuse import reuse_view
from docsim.overlap.reused.pipeline import find_reuse
from docsim.records import Result
from docsim.settings import PathLike, ReuseSettings
from docsim.writing.guard import Output, report_file
from docsim.writing.output import table_output


def reuse(
    data: Any,
    *,
    against: Any = None,
    min_words: int = ReuseSettings.min_words,
    ignore: Any = None,
    skip_quotes: bool = False,
    skip_references: bool = False,
    stock_df: int = ReuseSettings.stock_df,
    passages: PathLike | None = None,
    html: PathLike | None = None,
    **options: Unpack[LargeOptions],
) -> pa.Table:
    """The pairs of documents that share a passage, however small a part of either it is, most `words` first.

    The columns are `id, other_id, words, longest, covered, other_covered`. `data` and `against` are as for `links`.
    `ignore` is a file or a text, or a list of them. `passages` names a file for the passages, and `html` one for a
    report. Every option is the flag of `docsim reuse` that has its name.
    """
    settings = ReuseSettings.among(locals())
    with library_job(data, against, settings, options, reuse_outputs(None, passages, html), is_large=True) as job:
        return run_reuse(job, passages, html, Result.table)


def reuse_outputs(pairs: PathLike | None, passages: PathLike | None, html: PathLike | None) -> list[Output]:
    tables = Output(pairs, ["id", "other_id", "longest"]), Output(passages, ["id", "other_id", "other_start"])
    return [*tables, report_file(html)]


def run_reuse(
    job: Job[ReuseSettings],
    passages: PathLike | None,
    html: PathLike | None,
    use: Callable[[Result], Any],
    keep: Sequence[str] = (),
) -> Any:
    """Give the pairs to `use`, and write the other files only once that has gone well."""
    with nullcontext() if passages is None else table_output(passages) as write_passages, html_report(html) as report:
        found = find_reuse(job)
        outcome = use(found.rows(keep))
        if write_passages:
            write_passages(found.passages())
        report("reuse", lambda: reuse_view(found, job))
    return outcome
