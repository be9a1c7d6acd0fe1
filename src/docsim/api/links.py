"""`docsim.links`."""

from typing import Any, Unpack

import pyarrow as pa

from docsim.api.job import LargeOptions, library_job
from docsim.linking.pipeline import find_links
from docsim.settings import LinkSettings


def links(
    data: Any,
    *,
    against: Any = None,
    top_links: int = LinkSettings.top_links,
    min_score: float = LinkSettings.min_score,
    explain: bool = LinkSettings.explain,
    refine: bool | None = None,
    candidates: int | None = None,
    top_terms: int = LinkSettings.top_terms,
    min_terms: int = LinkSettings.min_terms,
    min_df: int | None = None,
    max_df: float = LinkSettings.max_df,
    preset: str | None = None,
    sample: float = LinkSettings.sample,
    **options: Unpack[LargeOptions],
) -> pa.Table:
    """Each document's most related documents: `id, other_id, score, rank`, ordered by id and rank.

    `data` is a path, an iterable of Paths, texts or dicts, or a pandas, Polars or Arrow table. With `against`, which
    takes the same, links go from `data` to that side only. `explain` adds the column `explanation`: each link's
    shared words, with contributions that add up to its score. Every option is the flag of `docsim links` that has
    its name; `refine=False` is `--no-refine`.

    Raises InputError for input that cannot be read, and UsageError for a setting out of range. An empty result comes
    with a DocsimWarning that says why.
    """
    settings = LinkSettings.among(locals())
    with library_job(data, against, settings, options, is_large=True) as job:
        return find_links(job.plan, job.analyser, job.settings, job.run).table()
