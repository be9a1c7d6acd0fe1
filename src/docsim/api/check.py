"""What `Index.check` and `docsim check` share."""

from typing import Any

from docsim.html.reports import WriteReport
from docsim.html.views import check_view
from docsim.index.check import Report
from docsim.index.searcher import Searcher
from docsim.records import Query
from docsim.runtime import Run
from docsim.settings import CheckSettings


def run_check(
    searcher: Searcher, queries: list[Query], ids: list[str], settings: CheckSettings, report: WriteReport, run: Run
) -> list[Report]:
    def values() -> dict[str, Any]:
        return {
            "reports": [check_view(one, query.text, searcher) for one, query in zip(reports, queries, strict=True)],
            "documents": searcher.size,
            "excluded": ids,
            "skip_references": settings.skip_references,
            "warnings": [warning for warning in run.warnings if warning != searcher.stemmer_problem],
        }

    if searcher.stemmer_problem:
        run.warn(searcher.stemmer_problem)
    reports = searcher.check(queries, ids, settings, run)
    report("check", values)
    return reports
