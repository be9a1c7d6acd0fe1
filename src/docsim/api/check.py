"""What `Index.check` and `docsim check` share."""

from typing import Any

from docsim.html.reports import WriteReport
from docsim.html.scope import Scope
from docsim.html.views import check_view
from docsim.index.check import Report
from docsim.index.searcher import Searcher
from docsim.overlap.leaving_out import read_ignored
from docsim.records import Query
from docsim.runtime import Run
from docsim.settings import CheckSettings, InputSettings


def run_check(
    searcher: Searcher,
    queries: list[Query],
    ids: list[str],
    settings: CheckSettings,
    reading: InputSettings,
    report: WriteReport,
    run: Run,
) -> list[Report]:
    def values() -> dict[str, Any]:
        return {
            "reports": [check_view(one, query.text, searcher) for one, query in zip(reports, queries, strict=True)],
            "scope": Scope.of(settings, ignored, run).against(searcher, ids),
        }

    if searcher.stemmer_problem:
        run.warn(searcher.stemmer_problem)
    ignored = read_ignored(settings, reading, run)
    reports = searcher.check(queries, ids, settings, run, ignored)
    report("check", values)
    return reports
