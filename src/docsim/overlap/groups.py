"""Groups of duplicates around a representative. Every member matches the representative itself, so nothing chains."""

import numpy as np
import pyarrow as pa

from docsim.records import Result, required
from docsim.runtime import Array, Ragged

_SCHEMA = pa.schema(required(id=pa.string(), group=pa.string(), score=pa.float64()))


def group_duplicates(ids: pa.Array, ends: Array, scores: Array) -> Result:
    """`group` is the representative's id, and `score` the member's with it. The best connected documents lead."""
    documents, others = np.concatenate([ends, ends[:, ::-1]]).T
    order, bounds = Ragged.group(documents, len(ids))
    others, scores, degrees = others[order], np.tile(scores, 2)[order], np.diff(bounds)
    leader, score = np.full(len(ids), -1), np.ones(len(ids))
    for document in np.argsort(-degrees, kind="stable")[: np.count_nonzero(degrees)].tolist():
        if leader[document] < 0:
            own = slice(bounds[document], bounds[document + 1])
            free = leader[others[own]] < 0
            if free.any():
                leader[document] = leader[others[own][free]] = document
                score[others[own][free]] = scores[own][free]
    members = np.flatnonzero(leader >= 0)
    members = members[np.lexsort((members != leader[members], leader[members]))]
    return Result(
        _SCHEMA, [pa.record_batch([ids.take(members), ids.take(leader[members]), score[members]], schema=_SCHEMA)]
    )
