"""`related`, from an id or from documents to rows."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from docsim.index.related import Question, find_related, new_question, stored_question
from docsim.index.snapshot import Snapshot
from docsim.index.writer import find_all
from docsim.linking.pipeline import link_schema
from docsim.reading.queries import Query
from docsim.runtime.run import Run
from docsim.settings import IndexSettings, LinkSettings, RelatedSettings
from docsim.writing.output import Result
from docsim.writing.records import RECORD

_TITLES = [pa.field("title", pa.string()), pa.field("other_title", pa.string())]


def stored_record(snapshot: Snapshot, id: str) -> dict[str, Any]:
    """The record with this id, with the fields of `read`."""
    return snapshot.records(find_all(snapshot, [id])).select(RECORD.names).to_pylist()[0]


def answer_id(snapshot: Snapshot, id: str, settings: RelatedSettings, run: Run, titles: bool = False) -> Result:
    """With `titles`, the columns `title` and `other_title` are added."""
    documents = find_all(snapshot, [id])
    title = snapshot.titles(documents)[0].as_py() if titles else ""
    return _answer(snapshot, [(stored_question(snapshot, id, int(documents[0])), title)], settings, run, titles)


def answer_queries(
    snapshot: Snapshot, queries: Iterable[Query], settings: RelatedSettings, run: Run, titles: bool = False
) -> Result:
    """Each document's links, in the order given."""
    if snapshot.stemmer_problem:
        run.warn(snapshot.stemmer_problem)
    questions = ((new_question(snapshot, query), query.fields[0]) for query in queries)
    return _answer(snapshot, questions, settings, run, titles)


def _answer(
    snapshot: Snapshot, questions: Iterable[tuple[Question, str]], asked: RelatedSettings, run: Run, titles: bool
) -> Result:
    settings = _link_settings(snapshot.settings, asked)
    schema = pa.schema([*link_schema(asked.explain), *_TITLES]) if titles else link_schema(asked.explain)

    def batches() -> Iterator[pa.RecordBatch]:
        for question, title in questions:
            links, documents = find_related(snapshot, question, settings)
            run.counts.update(links=links.num_rows, linked_documents=links.num_rows > 0)
            if titles:
                ascending = np.sort(documents)
                title_of = dict(zip(ascending.tolist(), snapshot.titles(ascending).to_pylist(), strict=True))
                others = [title_of[document] or None for document in documents.tolist()]
                columns = [pa.array(values, pa.string()) for values in ([title or None] * len(others), others)]
                links = pa.record_batch([*links.columns, *columns], schema=schema)
            yield links
        if not run.counts["links"]:
            cause = f"none reaches --min-score {asked.min_score}" if asked.min_score else None
            run.warn(f"No links: {cause or 'too few of its words are in other records of the index'}.")

    return Result(schema, batches())


@lru_cache(64)
def _link_settings(built: IndexSettings, asked: RelatedSettings) -> LinkSettings:
    return built.for_links(**vars(asked))
