"""`docsim.read`."""

from typing import Any, Unpack

import pyarrow as pa

from docsim.api.job import Job, Options, library_job
from docsim.corpus.conversion import understood_records
from docsim.records import RECORD, Result
from docsim.settings import Settings


def read(data: Any, **options: Unpack[Options]) -> pa.Table:
    """The records as docsim understood them, in the order read. `data` is as for `links`.

    The columns are `id, title, abstract, keywords, text, authors, year, doi, journal, volume, pages, language`, with
    null for whatever is missing. This is `docsim convert`.
    """
    with library_job(data, None, Settings(), options) as job:
        return records_result(job).table()


def records_result(job: Job[Any]) -> Result:
    batches = understood_records(job.plan, job.run)
    return Result(RECORD, (records.table.select(RECORD.names).cast(RECORD) for records in batches))
