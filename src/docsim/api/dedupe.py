"""`docsim.dedupe`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import pyarrow as pa

from docsim.api.job import Options, library_job
from docsim.corpus.job import Job
from docsim.deduplication.pipeline import Choices, deduplicate
from docsim.deduplication.review import check_unmarked
from docsim.errors import UsageError
from docsim.html.reports import html_report
from docsim.html.review import review_page
from docsim.reading.fields.records import WholeRecord
from docsim.settings import PathLike, Settings
from docsim.writing.guard import Output, report_file
from docsim.writing.output import table_output
from docsim.writing.records import records_output, records_table


class DedupeFiles(NamedTuple):
    output: PathLike | None
    removed: PathLike | None
    review: PathLike | None
    decisions: PathLike | None
    html: PathLike | None

    def are_one(self, path: PathLike | None, other: PathLike | None) -> bool:
        return path is not None and other is not None and Path(path).resolve() == Path(other).resolve()

    def outputs(self) -> list[Output]:
        """The decisions count as one, since they are no records. They may come from the review file itself."""
        marked = [self.review] if self.are_one(self.review, self.decisions) else [self.review, self.decisions]
        kept, removed = Output(self.output, ["id"], holds_records=True), Output(self.removed, ["id", "duplicate_of"])
        return [
            kept,
            removed,
            *(Output(path, ["decision", "id", "other_id"]) for path in marked),
            report_file(self.html),
        ]


def spare_library(against: Sequence[object], output: PathLike | None) -> None:
    """An earlier output among the inputs is passed over and replaced, but a library must never lose a file."""
    place = Path(output or "").resolve()
    for name in (Path(name).resolve() for name in against if isinstance(name, str | os.PathLike)):
        if place.is_file() and place != name and (place.is_relative_to(name) or place.match(str(name))):
            raise UsageError(f"{output} is part of the library, which is never changed. Give the output another name.")


def dedupe(
    data: Any,
    *,
    output: PathLike | None = None,
    removed: PathLike | None = None,
    review: PathLike | None = None,
    decisions: PathLike | None = None,
    html: PathLike | None = None,
    against: Any = None,
    prefer: PathLike | Sequence[PathLike] = (),
    merge: bool = False,
    **options: Unpack[Options],
) -> pa.Table:
    """One record for each work: the fullest of its duplicates. Doubtful pairs are both kept.

    Returns the columns of `read`, and then any others that the input's tables had. `output` names a RIS, BibTeX or
    table file for these records, `removed` a table of what each removed record duplicated and why, and `review` a
    table of the doubtful pairs. `decisions` names that table once a reviewer has marked it, and `html` a report.

    With `against`, a library in any form that `data` may have, only the works that it lacks are kept. `prefer` names
    the files or databases whose record of a work is kept, best first. `merge` fills that record's empty fields from
    its duplicates, and notes where the work was found.
    """
    preferred = (prefer,) if isinstance(prefer, str | os.PathLike) else tuple(prefer or ())
    files = DedupeFiles(output, removed, review, decisions, html)
    paths = [one for one in against if isinstance(one, os.PathLike)] if isinstance(against, list | tuple) else [against]
    spare_library(paths, output)
    with library_job(data, against, Settings(), options, files.outputs()) as job:
        return records_table(run_dedupe(job, files, preferred, merge))


def run_dedupe(job: Job[Any], files: DedupeFiles, prefer: Sequence[PathLike], merge: bool) -> list[WholeRecord]:
    """Write the files that are named, each only once all are complete, and return the kept records."""
    job.run.is_output = lambda *_: False  # The records are found. What is read from here on is the review file.
    if files.decisions is not None and not Path(files.decisions).is_file():
        raise UsageError(f"`decisions` {files.decisions}: no such file.")
    if files.review is not None and not files.are_one(files.review, files.decisions):
        check_unmarked(files.review, job.run)
    with ExitStack() as stack:
        write_kept = None if files.output is None else stack.enter_context(records_output(files.output))
        tables = [None if path is None else stack.enter_context(table_output(path)) for path in files[1:3]]
        report = stack.enter_context(html_report(files.html))
        outcome = deduplicate(job, Choices(files.decisions, tuple(prefer), merge))
        for write, result in zip(tables, (outcome.removed, outcome.review), strict=True):
            if write:
                write(result)
        if write_kept:
            write_kept(outcome.kept)
        report("dedupe", lambda: review_page(outcome.review.table(), outcome.removed.table(), job.run))
    return outcome.kept
