"""`convert`: the records as docsim understood them, in the order read."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from docsim.corpus.catalogue import record_digests, report_clash
from docsim.corpus.job import Job
from docsim.reading.fields.records import Records
from docsim.reading.inputs import read_records
from docsim.reading.source import Source
from docsim.records import SCHEMA
from docsim.text.markup import strip_markup


def understood_records(job: Job[Any], *, whole: bool = False) -> Iterator[Records]:
    """Titles and abstracts lose their markup. A record that repeats another under one id is counted and left out."""
    run = job.run
    seen: dict[str, tuple[int, Source, int]] = {}
    for records in read_records(replace(job.plan, whole=whole), run, SCHEMA.names):
        is_new, source = np.ones(len(records.places), bool), records.source
        ids, digests = records.table["id"].to_pylist(), record_digests(records.table).tolist()
        for row, (id, digest, place) in enumerate(zip(ids, digests, records.places.tolist(), strict=True)):
            entry = digest, source, place
            if (first := seen.setdefault(id, entry)) is not entry:
                is_new[row] = False
                if first[0] == digest:
                    run.no_part["repeated"] += 1
                else:
                    report_clash(id, first[1].place(first[2]), source, place, run)
        run.counts["rows"] += int(is_new.sum())
        yield without_markup(records if is_new.all() else records.where(is_new))


def without_markup(records: Records) -> Records:
    table = records.table
    for name in ("title", "abstract"):
        table = table.set_column(
            table.schema.get_field_index(name), name, pc.utf8_trim_whitespace(strip_markup(table[name]))
        )
    return replace(records, table=table)
