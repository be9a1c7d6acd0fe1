"""`docsim.compare`."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from docsim.api.job import library_run
from docsim.html.reports import html_report
from docsim.html.scope import Scope
from docsim.html.views import comparison_view
from docsim.overlap.leaving_out import Cleaner
from docsim.overlap.passages import Comparison, compare_texts
from docsim.reading.queries import read_document, text_query
from docsim.runtime import Run
from docsim.settings import InputSettings, LeaveOutSettings, PathLike, TextSettings
from docsim.text.analyser import Analyser
from docsim.writing.guard import report_file

_NAMES = "First text", "Second text"


def compare(
    a: PathLike,
    b: PathLike,
    *,
    ignore: PathLike | Iterable[PathLike] | None = None,
    skip_quotes: bool = LeaveOutSettings.skip_quotes,
    skip_references: bool = LeaveOutSettings.skip_references,
    language: str = TextSettings.language,
    stop_words: PathLike | Collection[str] | None = None,
    encoding: str | None = None,
    html: PathLike | None = None,
) -> Comparison:
    """The passages that two documents share. A `str` is a text, and a `Path` is a file.

    Returns a dict with `score`, `covered`, `other_covered`, `passages` and `sections`. Each passage has `start`, `end`,
    `other_start` and `other_end`: `a[start:end]` matches `b[other_start:other_end]`. A section has those and its
    `kind`: "copied", "edited" or "reworded". `html` names a file for a report.

    What is also in the files or texts of `ignore` does not count; nor do quotations with `skip_quotes`, or the
    reference list with `skip_references`. `left_out` and `other_left_out` say where those are, and `disguised` and
    `other_disguised` which words had look-alike letters or invisible characters.
    """
    settings, reading = LeaveOutSettings.among(locals()), InputSettings(encoding=encoding)
    analyser = Analyser(TextSettings(language=language, stop_words=stop_words))
    with library_run(report_file(html), also_read=[stop_words]) as run:
        texts = _text("a", a, reading, run), _text("b", b, reading, run)
        return run_compare((a, b), texts, Cleaner.of(settings, analyser, reading, run), html, run)


def run_compare(
    given: tuple[object, object], texts: tuple[str, str], cleaner: Cleaner, html: PathLike | None, run: Run
) -> Comparison:
    def values() -> dict[str, Any]:
        one, other = (
            Path(one).name if isinstance(one, os.PathLike) else name for one, name in zip(given, _NAMES, strict=True)
        )
        scope = Scope.of(cleaner, cleaner.ignored, run)
        return {"comparison": comparison_view(comparison, (one, other), texts), "scope": scope}

    with html_report(html) as report:
        comparison = compare_texts(*texts, cleaner.analyser, cleaner, run.warn)
        report("compare", values)
    return comparison


def _text(name: str, document: object, settings: InputSettings, run: Run) -> str:
    if isinstance(document, os.PathLike):
        return read_document(document, settings, run)
    return text_query(name, document, run).text
