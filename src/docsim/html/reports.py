"""`--html`: a result as one file that needs nothing else."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from docsim.settings import PathLike
from docsim.writing.atomic import atomic_file
from docsim.writing.output import check_suffix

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
