"""`docsim.phrases`."""

from typing import Any, Unpack

import pyarrow as pa

from docsim.api.job import Options, library_job
from docsim.overlap.listing import list_phrases
from docsim.settings import PhraseSettings


def phrases(
    data: Any,
    *,
    id: str | None = None,
    window: int = PhraseSettings.window,
    min_count: int = PhraseSettings.min_count,
    top_phrases: int = PhraseSettings.top_phrases,
    rank_by: str = PhraseSettings.rank_by,
    **options: Unpack[Options],
) -> pa.Table:
    """The collection's important phrases, best first: `phrase, count, documents, weight`.

    With `id`, only the `top_phrases` that describe that document, weighted by their counts in it. Every option is the
    flag of `docsim phrases` that has its name.
    """
    settings = PhraseSettings.among(locals())
    with library_job(data, None, settings, options) as job:
        return list_phrases(job.plan, job.analyser, job.settings, None if id is None else str(id), job.run).table()
