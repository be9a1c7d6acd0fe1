"""`docsim.compare`."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from docsim.api.job import library_run
from docsim.html.reports import html_report
from docsim.html.views import comparison_view
from docsim.overlap.passages import Comparison, compare_texts
from docsim.reading.queries import read_document, text_query
from docsim.runtime import Run
from docsim.settings import InputSettings, PathLike, TextSettings
from docsim.text.analyser import Analyser
from docsim.writing.guard import report_file

_NAMES = "First text", "Second text"


def compare(
    a: PathLike,
    b: PathLike,
    *,
    language: str = TextSettings.language,
    stop_words: PathLike | Collection[str] | None = None,
    encoding: str | None = None,
    html: PathLike | None = None,
) -> Comparison:
    """The passages that two documents share. A `str` is a text, and a `Path` is a file.

    Returns a dict with `score`, `covered`, `other_covered` and `passages`. Each passage has `start`, `end`,
    `other_start` and `other_end`: `a[start:end]` matches `b[other_start:other_end]`. `html` names a file for a report.
    """
    analyser = Analyser(TextSettings(language=language, stop_words=stop_words))
    with library_run(report_file(html), also_read=[stop_words]) as run:
        settings = InputSettings(encoding=encoding)
        texts = _text("a", a, settings, run), _text("b", b, settings, run)
        return run_compare((a, b), texts, analyser, html)


def run_compare(
    given: tuple[object, object], texts: tuple[str, str], analyser: Analyser, html: PathLike | None
) -> Comparison:
    def values() -> dict[str, Any]:
        one, other = (
            Path(one).name if isinstance(one, os.PathLike) else name for one, name in zip(given, _NAMES, strict=True)
        )
        return {"comparison": comparison_view(comparison, (one, other), texts)}

    with html_report(html) as report:
        comparison = compare_texts(*texts, analyser)
        report("compare", values)
    return comparison


def _text(name: str, document: object, settings: InputSettings, run: Run) -> str:
    if isinstance(document, os.PathLike):
        return read_document(document, settings, run)
    return text_query(name, document, run).text
