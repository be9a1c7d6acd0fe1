"""`docsim.novelty`."""

from typing import Any, Unpack

import pyarrow as pa

from docsim.api.job import LargeOptions, library_job
from docsim.overlap.novelty import find_novelty
from docsim.settings import NoveltySettings


def novelty(
    data: Any,
    *,
    against: Any = None,
    stock_df: int = NoveltySettings.stock_df,
    window: int = NoveltySettings.window,
    min_count: int = NoveltySettings.min_count,
    top_phrases: int = NoveltySettings.top_phrases,
    rank_by: str = NoveltySettings.rank_by,
    **options: Unpack[LargeOptions],
) -> pa.Table:
    """How new each document is: `id, novelty, collection_similarity, percentile`, ordered by id.

    `novelty` is 1 minus the share of a document's terms inside runs of 8 or more that other documents have too. With
    `against`, only that side's documents are sources. Every option is the flag of `docsim novelty` that has its name.
    """
    settings = NoveltySettings.among(locals())
    with library_job(data, against, settings, options, is_large=True) as job:
        return find_novelty(job.plan, job.analyser, job.settings, job.run).table()
