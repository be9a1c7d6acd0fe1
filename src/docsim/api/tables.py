"""`docsim.read`, `links`, `novelty` and `phrases`: from a collection to a table."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import pyarrow as pa

from docsim.api.job import LargeOptions, Options, library_job
from docsim.corpus.conversion import understood_records
from docsim.corpus.job import Job
from docsim.linking.pipeline import find_links
from docsim.overlap.listing import list_phrases
from docsim.overlap.novelty import find_novelty
from docsim.records import RECORD, Result
from docsim.settings import LinkSettings, NoveltySettings, PhraseSettings, Settings


def links(
    data: Any,
    *,
    against: Any = None,
    similarity: str = LinkSettings.similarity,
    model: Any = None,
    vectors_column: str | None = None,
    top_links: int = LinkSettings.top_links,
    min_score: float = LinkSettings.min_score,
    explain: bool = LinkSettings.explain,
    refine: bool | None = None,
    candidates: int | None = None,
    from_year: int | None = None,
    to_year: int | None = None,
    only: str | Iterable[str] | Mapping[str, Any] | None = None,
    differ: str | Iterable[str] | None = None,
    max_score: float = LinkSettings.max_score,
    with_: str | Iterable[str] | None = None,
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

    `similarity` is "terms", "context" or "meaning". For the last, `model` is a name on Hugging Face, a folder or any
    object with `encode(texts)`; or `vectors_column` names a column of embeddings.

    `from_year`, `to_year`, `only`, `differ` and `max_score` say which documents may be answers, such as
    `only={"journal": ["Nature", "Science"]}, differ="authors"`. `with_` adds fields or columns for both ends.

    Raises InputError for input that cannot be read, and UsageError for a setting out of range. An empty result comes
    with a DocsimWarning that says why.
    """
    settings = LinkSettings.among(locals())
    with library_job(data, against, settings, options, is_large=True) as job:
        return find_links(job).table()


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
        return find_novelty(job).table()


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
        return list_phrases(job, None if id is None else str(id)).table()


def read(data: Any, **options: Unpack[Options]) -> pa.Table:
    """The records as docsim understood them, in the order read. `data` is as for `links`.

    The columns are `id, title, abstract, keywords, text, authors, year, doi, journal, volume, pages, language`, with
    null for whatever is missing. This is `docsim convert`.
    """
    with library_job(data, None, Settings(), options) as job:
        return records_result(job).table()


def records_result(job: Job[Any]) -> Result:
    batches = understood_records(job)
    return Result(RECORD, (records.table.select(RECORD.names).cast(RECORD) for records in batches))
