"""`docsim.duplicates`."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, Unpack

import pyarrow as pa

from docsim.api.job import LargeOptions, library_job
from docsim.corpus.job import Job
from docsim.html.reports import html_report
from docsim.overlap.duplicates import find_duplicates
from docsim.records import Result
from docsim.settings import DuplicateSettings, PathLike
from docsim.writing.guard import Output, report_file
from docsim.writing.output import table_output


def duplicates(
    data: Any,
    *,
    against: Any = None,
    min_score: float = DuplicateSettings.min_score,
    min_shared: int = DuplicateSettings.min_shared,
    verify: bool = DuplicateSettings.verify,
    stock_df: int = DuplicateSettings.stock_df,
    window: int = DuplicateSettings.window,
    min_count: int = DuplicateSettings.min_count,
    top_phrases: int = DuplicateSettings.top_phrases,
    rank_by: str = DuplicateSettings.rank_by,
    groups: PathLike | None = None,
    html: PathLike | None = None,
    **options: Unpack[LargeOptions],
) -> pa.Table:
    """The pairs of documents that share their text, each pair once, ordered by their ids.

    The columns are `id, other_id, score, covered, other_covered, jaccard, shared_phrases, verdict, reason`. `data` and
    `against` are as for `links`. `groups` names a file for the groups of duplicates, and `html` one for a report.
    Every option is the flag of `docsim duplicates` that has its name; `verify=False` is `--no-verify`.
    """
    settings = DuplicateSettings.among(locals())
    with library_job(data, against, settings, options, duplicate_outputs(None, groups, html), is_large=True) as job:
        return run_duplicates(job, groups, html, Result.table)


def duplicate_outputs(pairs: PathLike | None, groups: PathLike | None, html: PathLike | None) -> list[Output]:
    return [Output(pairs, ["id", "other_id", "verdict"]), Output(groups, ["id", "group", "score"]), report_file(html)]


def run_duplicates(
    job: Job[DuplicateSettings],
    groups: PathLike | None,
    html: PathLike | None,
    use: Callable[[Result], Any],
    keep: Sequence[str] = (),
) -> Any:
    """Give the pairs to `use`, and write the other files only once that has gone well."""
    with nullcontext() if groups is None else table_output(groups) as write_groups, html_report(html) as report:
        found = find_duplicates(job, keep, html is not None)
        outcome = use(found.pairs)
        if write_groups:
            write_groups(found.groups())
        if html is not None:
            from docsim.html.pairs import pairs_view  # Slow to import, and few runs need it.

            report("duplicates", lambda: pairs_view(found, job))
    return outcome
