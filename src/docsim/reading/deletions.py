"""The records that a harvest reports as deleted."""

from typing import Any

from docsim.errors import InputError
from docsim.reading.formats.delimited import CSV
from docsim.reading.formats.xml_records.oai_pmh import OAI_PMH
from docsim.reading.inputs import read_rows, within_run
from docsim.reading.plan import plan_reading
from docsim.reading.source import ReadReport
from docsim.runtime import Run
from docsim.settings import InputSettings


def deleted_ids(harvest: Any, run: Run) -> list[str]:
    """From OAI-PMH responses. A record that a later file has again is not deleted."""
    plan, report = plan_reading({"deleted_in": harvest}, InputSettings(), run), ReadReport()
    deleted: dict[str, None] = {}
    for source, batches in within_run(read_rows(plan, report, (), CSV), plan, report, run):
        if source.format != OAI_PMH.name:
            raise InputError(
                f"{source.name} is no OAI-PMH response, so `deleted_in` cannot tell what was deleted. "
                "Give the ids themselves."
            )
        for rows in batches:
            for row in rows.as_dicts():
                deleted.pop(row["id"], None)
        deleted |= dict.fromkeys(source.deleted)
    return list(deleted)
