"""What `Index.check` and `docsim check` share."""

from collections.abc import Iterable
from typing import Any

from docsim.html.reports import WriteReport
from docsim.html.views import check_view
from docsim.index.check import Report, check_document
from docsim.index.snapshot import Snapshot
from docsim.index.writer import find_all
from docsim.reading.queries import Query
from docsim.runtime.run import Run
from docsim.settings import CheckSettings


def run_check(
    snapshot: Snapshot,
    queries: list[Query],
    exclude: Iterable[str],
    settings: CheckSettings,
    report: WriteReport,
    run: Run,
) -> list[Report]:
    def values() -> dict[str, Any]:
        return {
            "reports": [check_view(one, query.text, snapshot) for one, query in zip(reports, queries, strict=True)],
            "documents": snapshot.manifest["documents"],
            "excluded": ids,
            "skip_references": settings.skip_references,
            "warnings": [warning for warning in run.warnings if warning != snapshot.stemmer_problem],
        }

    if snapshot.stemmer_problem:
        run.warn(snapshot.stemmer_problem)
    excluded = find_all(snapshot, ids := list(exclude))
    reports = run.each("check", lambda query: check_document(snapshot, query, excluded, settings, run.warn), queries)
    report("check", values)
    return reports
