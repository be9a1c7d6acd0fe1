"""The records that a harvest reports as deleted."""

from collections import deque
from typing import Any

from docsim.errors import InputError
from docsim.reading.formats.delimited import CSV
from docsim.reading.formats.xml_records.oai_pmh import OAI_PMH
from docsim.reading.inputs import read_rows, within_run
from docsim.reading.plan import plan_reading, without_empty_folders
from docsim.reading.source import ReadReport
from docsim.runtime import Run
from docsim.settings import InputSettings


def deleted_ids(harvest: Any, run: Run) -> list[str]:
    """From OAI-PMH responses. A record's latest datestamp decides, and of equal ones, the last that is read."""
    if (harvest := without_empty_folders(harvest, run.warn)) == []:
        return []
    plan, report = plan_reading({"deleted_in": harvest}, InputSettings(), run), ReadReport()
    latest: dict[str, tuple[int, bool]] = {}
    for source, batches in within_run(read_rows(plan, report, (), CSV), plan, report, run):
        if source.format != OAI_PMH.name:
            raise InputError(
                f"{source.name} is no OAI-PMH response, so `deleted_in` cannot tell what was deleted. "
                "Give the ids themselves."
            )
        deque(batches, 0)
        for id, datestamp, is_deleted in source.headers:
            if id not in latest or datestamp >= latest[id][0]:
                latest[id] = datestamp, is_deleted
    return [id for id, (_, is_deleted) in latest.items() if is_deleted]
