"""`unique`, from records to the rows that go."""

from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np
import pyarrow as pa

from docsim.reading.columns import chosen_columns
from docsim.reading.fields.records import Records, join_texts
from docsim.records import TEXT_FIELDS, as_text
from docsim.runtime import Run, how_many
from docsim.settings import UniqueSettings
from docsim.sifting.containment import TestRows, find_tests
from docsim.sifting.greedy import sift
from docsim.sifting.outcome import Outcome, merged, outcome_of
from docsim.sifting.scoring import ONE
from docsim.sifting.store import store_rows


def as_rows(records: Records) -> pa.RecordBatch:
    """Each record's `id` and `text`. Of a table that has text columns which the user named, only those count."""
    source = records.source
    named = {field: set(map(str.casefold, names)) for field, names in chosen_columns(source.settings).items()}
    used = {field: set(map(str.casefold, source.columns.get(field, ()))) for field in TEXT_FIELDS}
    fields = [field for field in TEXT_FIELDS if used[field] & named.get(field, set())] or TEXT_FIELDS
    columns = [as_text(column) for field in fields if (column := records.table[field]).null_count < len(column)]
    text = reduce(join_texts, columns) if columns else records.table["text"]
    return pa.record_batch({"id": records.table["id"], "text": text.fill_null("")})


def find_repeats(batches: Iterable[pa.RecordBatch], settings: UniqueSettings, run: Run) -> Outcome:
    """The rows that duplicate a kept one."""
    store, min_score = store_rows(batches, run), round(settings.min_score * ONE)
    found = sift(store, min_score, settings.keep, run)
    with run.stage("reasons"):
        outcome = outcome_of(found, min_score, (store.ids, store.texts), (store.ids, store.texts))
    return outcome._replace(without_text=how_many(store.sizes == 0))


def find_contaminated(
    batches: Iterable[pa.RecordBatch], tests: TestRows, settings: UniqueSettings, run: Run
) -> Outcome:
    """The rows that duplicate or contain a test row. Only those are held."""

    def numbered() -> Iterator[tuple[int, pa.RecordBatch]]:
        first = 0
        for batch in batches:
            yield first, batch
            first += batch.num_rows

    def find(one: tuple[int, pa.RecordBatch]) -> Outcome:
        return find_tests(one[1], tests, round(settings.min_score * ONE)).renumbered(lambda rows: np.add(rows, one[0]))

    return merged(run.workers.map(find, numbered()))
