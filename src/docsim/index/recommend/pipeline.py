"""`recommend`: from a reading list and its settings to rows."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from docsim.errors import UsageError
from docsim.index.filtering import Shown, Sieve
from docsim.index.query_vectors import QueryVectors
from docsim.index.recommend import account
from docsim.index.recommend.choosing import Choice, Chooser
from docsim.index.recommend.finding import Found, find_items
from docsim.index.recommend.interests import find_interests
from docsim.index.recommend.items import Item, limited
from docsim.index.recommend.places import Claims
from docsim.index.recommend.profiles import FEEDBACK, candidates_for, profile_of
from docsim.index.recommend.scoring import Pool, score_pool
from docsim.index.recommend.space import Space, joined
from docsim.index.snapshot import Snapshot
from docsim.reading.further import stand_in
from docsim.records import Query, Result, required
from docsim.runtime import Run
from docsim.settings import RecommendSettings

COLUMNS = pa.schema(required(id=pa.string(), score=pa.float64(), rank=pa.int32(), because=pa.list_(pa.string())))
_TITLES = pa.schema({"title": pa.string(), "because_titles": pa.list_(pa.string())})
_FIRST_DEPTH, _DEPTH = 200, 400  # An interest's candidates before and after feedback, beyond its own records.
_MOST_PLACES, _MOST_CANDIDATES = 10_000, 50_000


def recommend(
    snapshot: Snapshot,
    vectors: QueryVectors,
    lists: tuple[Sequence[Item], Sequence[Item]],
    settings: RecommendSettings,
    run: Run,
    titles: bool,
    model: object,
) -> Result:
    """`lists` has the reading list, and the rejected items."""
    if min(settings.top, snapshot.manifest["documents"]) > _MOST_PLACES:
        raise UsageError(f"`top` may be up to {_MOST_PLACES:,}, not {settings.top:,}.")
    space, sieve, shown = Space(snapshot), Sieve(snapshot, settings), Shown(snapshot, settings)
    if "because" in (settings.with_ or ()):
        raise UsageError("`with_` 'because': the result has a column of that name already. Rename it in the input.")
    with run.stage("find"):
        liked, rejected = (
            find_items(space, limited(items), lambda query: vectors.unit(query, model, run)) for items in lists
        )
    account.of_items(snapshot, liked, rejected, run)
    with run.stage("recommend"):
        chosen = _best_records(space, liked, rejected, _apart_from(sieve, liked), settings, run)
    account.of_result(len(chosen), sieve, settings, run)
    return Result.of(_as_table(chosen, shown, titles))


def _best_records(
    space: Space, liked: Found, rejected: Found, sieve: Sieve, settings: RecommendSettings, run: Run
) -> list[Choice]:
    """The profiles and the claims are made without the filters, which only say what may be an answer."""
    had = np.union1d(liked.documents, rejected.documents)
    interests = find_interests(space, liked.ends, had)
    own, depths = [liked.ends.take(one.rows) for one in interests], np.array([len(one.rows) for one in interests])
    run.counts["interests"] = max(sum(one.is_clear for one in interests), 1)

    chooser, profiles = Chooser(space, liked, rejected), joined([profile_of(space, items) for items in own])
    first = np.setdiff1d(candidates_for(space, profiles, depths + _FIRST_DEPTH)[0], had)
    pool = score_pool(space, first, profiles, rejected.ends)
    feedback = [_feedback(chooser, pool, number) for number in range(len(own))]
    profiles = joined([profile_of(space, *both) for both in zip(own, feedback, strict=True)])
    best = np.unique(np.concatenate([one.documents for one in feedback]))
    claims = Claims.of(np.array([one.weight for one in interests]), score_pool(space, best, profiles))

    depths += _DEPTH + 2 * min(settings.top, _MOST_PLACES) // len(own)
    while True:
        documents, may_be_more = candidates_for(space, profiles, depths, sieve)
        pool = score_pool(space, np.setdiff1d(documents, had), profiles, rejected.ends)
        chosen = list(islice(chooser.choices(pool, claims, settings.max_score), settings.top))
        if len(chosen) == settings.top or not may_be_more:
            return chosen
        if len(documents) > _MOST_CANDIDATES:
            run.warn(f"The search stopped after the best {len(documents):,} records.")
            return chosen
        depths *= 4


def _feedback(chooser: Chooser, pool: Pool, interest: int) -> Pool:
    """What an interest would be given if it were alone. A copy tells nothing new."""
    alone = pool._replace(scores=pool.scores[[interest]])
    rows = np.array([one.row for one in islice(chooser.choices(alone, Claims.alone()), FEEDBACK)], np.int64)
    return Pool(pool.documents[rows], pool.ends.take(rows), alone.scores[:, rows])


def _apart_from(sieve: Sieve, liked: Found) -> Sieve:
    """`differ` holds against every item."""
    asked: list[int | Query] = liked.documents.tolist()
    for work in liked.works:
        if work.document is None:
            values = ((one, work.fields.get(one) or work.fields.get(stand_in(one) or "")) for one in sieve.differing)
            asked.append(work.query._replace(further=tuple(values)))
    return sieve.apart_from(asked)


def _as_table(chosen: list[Choice], shown: Shown, titles: bool) -> pa.Table:
    rows = [
        {
            "id": one.work.query.id,
            "score": one.score,
            "rank": rank,
            "because": [item.query.id for item in one.because],
            "title": one.work.fields["title"],
            "because_titles": [item.fields["title"] for item in one.because],
        }
        for rank, one in enumerate(chosen, 1)
    ]
    table = pa.Table.from_pylist(rows, pa.schema([*COLUMNS, *_TITLES]) if titles else COLUMNS)
    for field, column in zip(shown.schema(""), shown.of(np.array([one.work.document for one in chosen])), strict=True):
        table = table if field.name in table.schema.names else table.append_column(field, column)
    return table
