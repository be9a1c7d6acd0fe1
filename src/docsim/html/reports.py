"""`--html`: a result as one file that needs nothing else."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from docsim.corpus.job import Job
from docsim.html.views import comparison_view
from docsim.overlap.passages import compare_texts
from docsim.records import Query
from docsim.settings import PathLike
from docsim.writing.atomic import atomic_file
from docsim.writing.output import check_suffix

MOST_PAIRS = 500
_LONGEST_TEXT = 20_000  # Of a pair's texts in a report on many, in characters.

WriteReport = Callable[[str, Callable[[], Mapping[str, Any]]], None]


@contextmanager
def html_report(path: PathLike | None) -> Iterator[WriteReport]:
    """Yield a function of a report's kind and of what makes its values. Without a path, it does nothing."""
    if path is None:
        yield lambda *_: None
        return
    from docsim.html.rendering import render

    check_suffix(path, (".html", ".htm"))
    with atomic_file(path) as file:

        def write(kind: str, values: Callable[[], Mapping[str, Any]]) -> None:
            file.write(render(f"report_{kind}.html", **values()))

        yield write


def pairs_view(pairs: list[tuple[dict[str, Any], Query, Query]], job: Job[Any]) -> dict[str, Any]:
    """`pairs` has each row of `duplicates` with its two documents."""

    def show(pair: tuple[dict[str, Any], Query, Query]) -> dict[str, Any]:
        row, one, other = pair
        texts = one.text[:_LONGEST_TEXT], other.text[:_LONGEST_TEXT]
        is_cut = max(len(one.text), len(other.text)) > _LONGEST_TEXT
        return (
            comparison_view(compare_texts(*texts, job.analyser), (one.id, other.id), texts) | row | {"is_cut": is_cut}
        )

    files = [Path(file["file"]).name for file in job.run.details["files"]]  # Names alone: a report is sent to others.
    shown = job.run.each("report", show, pairs)
    return {"pairs": shown, "longest": _LONGEST_TEXT, "counts": job.run.counts, "files": files}
