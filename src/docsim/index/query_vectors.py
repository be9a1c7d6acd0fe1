"""The vector of a document from outside an index, which must be comparable with those that the index has."""

import threading
from typing import Any

import numpy as np

from docsim.embedding.centring import as_units
from docsim.embedding.collection import mixed_lengths
from docsim.embedding.model import Model, text_to_embed
from docsim.errors import InputError, UsageError
from docsim.index import embeddings
from docsim.index.snapshot import Snapshot
from docsim.records import Query
from docsim.runtime import Array, Run


class WrongVectorError(InputError, UsageError):
    """The fault is the asker's, so a server tells it to them, and does not blame its index."""


class QueryVectors:
    """Keeps the last model that passed the check. A query's text is not cached."""

    def __init__(self, snapshot: Snapshot, earlier: "QueryVectors | None" = None) -> None:
        self._snapshot, self._lock = snapshot, threading.Lock()
        self._model: Model | None = earlier._model if earlier else None
        self._is_checked = False

    def model(self, given: Any) -> Model:
        """This model, or else the index's. Raises UsageError if it does not give the index's vectors."""
        wanted = self._snapshot.settings.model if given is None else given
        with self._lock:
            model = self._model
            if model is None or not (model.given is wanted or (isinstance(wanted, str) and model.given == wanted)):
                model, self._is_checked = Model(wanted), False
            if not self._is_checked:
                model.prepare()
                model.check(embeddings.witness(self._snapshot))
                self._model, self._is_checked = model, True
            return model

    def unit(self, query: Query, given: Any, run: Run) -> Array:
        """All zero, if it has none."""
        dimensions, column = self._snapshot.dimensions, self._snapshot.settings.vectors_column
        if query.vector is not None:
            if len(query.vector) != dimensions:
                own = f"The vector of {query.id[:200]!r}"
                raise WrongVectorError(*mixed_lengths(own, len(query.vector), "the index's", dimensions).args)
            with np.errstate(over="ignore"):
                unit = as_units(np.array([query.vector], np.float32))[0]
        elif column is not None and given is None:
            unit = np.zeros(dimensions, np.int16)
        elif text := text_to_embed(query.fields):
            [unit], [is_cut] = self.model(given).encode([text])
            run.counts["cut_texts"] += bool(is_cut)
        else:
            return np.zeros(dimensions, np.int16)
        if not unit.any():
            run.details.setdefault("first_without_vector", query.id)
            run.counts["without_vector"] += 1
        return unit

    def require(self) -> None:
        if not self._snapshot.dimensions:
            raise UsageError(
                'The index has no embeddings. Build it with `similarity="meaning"`, or ask for `similarity="context"`.'
            )
