"""Notices that a document which is asked about is itself in the index, and so its own best match."""

import numpy as np

from docsim.errors import Warn, counted
from docsim.index.snapshot import Snapshot
from docsim.records import Query, as_queries
from docsim.runtime import Array


def same_texts(snapshot: Snapshot, query: Query, documents: Array) -> list[str]:
    """The ids of those of these documents that have the query's text, white space aside."""
    if not len(documents):
        return []
    words = query.text.split()
    return [one.id for one in as_queries(snapshot.records(np.sort(documents))) if one.text.split() == words]


def warn_of_themselves(found: list[tuple[Query, str]], role: str, option: str, warn: Warn) -> None:
    """`found` has the queries that are in the index, with their ids there. A bare text is nobody's file."""
    if found := [(query, id) for query, id in found if query.id != Query.of("").id]:
        (query, id), more = found[0], len(found) - 1
        warn(
            f"{query.id} is itself in the index, as {id!r}, and so is {role}. To leave that record out, use "
            f'`{option}="{id}"`.' + f" The same holds for {counted(more, 'other document')}." * (more > 0)
        )
