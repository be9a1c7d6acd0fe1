"""The one way to ask an index: the library, the command and the server all call a Searcher."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from typing_extensions import TypedDict

from docsim.errors import InputError, UsageError
from docsim.index.asking import Columns, ask_related, titles_of
from docsim.index.check import Report, check_document
from docsim.index.itself import warn_of_themselves
from docsim.index.links.export import export_links
from docsim.index.query_vectors import QueryVectors
from docsim.index.recommend.items import Item
from docsim.index.recommend.pipeline import recommend
from docsim.index.search import search
from docsim.index.snapshot import Snapshot
from docsim.index.store.manifest import files_of
from docsim.overlap.leaving_out import Cleaner
from docsim.reading.further import further_among, name_of
from docsim.records import RECORD, TEXT, Query, Result, as_queries
from docsim.runtime import Array, Run
from docsim.settings import (
    CheckSettings,
    IndexSettings,
    InputSettings,
    RecommendSettings,
    RelatedSettings,
    VectorInputSettings,
)
from docsim.text.analyser import Analyser

_MOST_DRIFT = 0.1
_MOST_SEGMENTS = 20


class Info(TypedDict):
    """`generation` is the number of the commit that answers, and `compact` why it is time to compact, if it is."""

    format_version: int
    generation: int
    documents: int
    terms: int
    phrases: int
    segments: int
    removed: int
    drift: float
    bytes: int
    compact: str | None
    settings: dict[str, Any]


class Searcher:
    """Answers from one commit, which stays whole even when a writer deletes its files. Any threads may share one.

    An id that the index lacks raises UnknownIdError, and damage DamagedIndexError.
    """

    def __init__(self, folder: Path, earlier: "Searcher | None" = None) -> None:
        """What an `earlier` searcher has opened and checked is shared with it."""
        self._snapshot: Snapshot = Snapshot.open(folder, earlier._snapshot if earlier else None)
        self.folder, self.stemmer_problem = folder, self._snapshot.stemmer_problem
        self.commit = self._snapshot.state.path.stem  # No other commit of any index has this name.
        self.size: int = self._snapshot.manifest["documents"]
        self.settings: IndexSettings = self._snapshot.settings
        self._vectors: QueryVectors = QueryVectors(self._snapshot, earlier._vectors if earlier else None)

    @property
    def analyser(self) -> Analyser:
        return self._snapshot.analyser

    @property
    def stock(self) -> Array:
        """The table of stock text, as `overlap.fingerprints` takes it."""
        return self._snapshot.stock

    def has(self, id: str) -> bool:
        return bool(self._snapshot.find(pa.array([id.encode(errors="replace")], TEXT))[0] >= 0)

    def record(self, id: str) -> dict[str, Any]:
        """With the fields of `read`."""
        return self.records([id])[0]

    def records(self, ids: Iterable[str]) -> list[dict[str, Any]]:
        return self._records(self._snapshot.find_all(ids).tolist())

    def further(self, id: str) -> dict[str, str | None]:
        """A record's further columns, by the names that the index was built with."""
        [record] = self._snapshot.records(self._snapshot.find_all([id])).to_pylist()
        return {name_of(field): record[field] for field in further_among(record)}

    def texts(self, ids: Iterable[str]) -> dict[str, str]:
        documents = np.unique(self._snapshot.find_all(ids))
        return {record.id: record.text for record in as_queries(self._snapshot.records(documents))}

    def titles(self, ids: list[str]) -> list[str | None]:
        """None where there is no title, or no such record."""
        return titles_of(self._snapshot, self._snapshot.find(pa.array(ids, TEXT)))

    def search(self, words: str, limit: int, start: int = 0) -> list[dict[str, Any]]:
        """Up to `limit` of the records that `search` finds, passing over the first `start`."""
        return self._records(search(self._snapshot, words, start + limit)[start:])

    def sample(self, count: int) -> list[dict[str, Any]]:
        """Up to `count` records from all over the index."""
        last = self._snapshot.firsts[-1]
        spread = np.unique(np.linspace(0, last, count, endpoint=False).astype(np.int64))
        return self._records(spread[self._snapshot.is_live(spread) & (spread < last)].tolist())

    def related(
        self, asked: str | Iterable[Query], settings: RelatedSettings, run: Run, titles: bool = False
    ) -> Result:
        """The links of the record with an id, or of new documents in turn. `titles` adds those of both ends."""
        return self.related_columns(asked, settings, run, titles).as_result()

    def related_columns(
        self, asked: str | Iterable[Query], settings: RelatedSettings, run: Run, titles: bool = False
    ) -> Columns:
        """The same before it becomes a table, which takes half as long again."""
        return ask_related(self._snapshot, self._vectors, asked, settings, run, titles)

    def links(self, since: int | None, run: Run, titles: bool = False) -> Result:
        """The stored links, or the lists that changed after a generation."""
        return export_links(self._snapshot, since, run, titles)

    def recommend(
        self,
        items: Sequence[Item],
        settings: RecommendSettings,
        run: Run,
        not_: Sequence[Item] = (),
        titles: bool = False,
        model: object = None,
    ) -> Result:
        """What to read after `items`, for one who has rejected `not_`. `titles` adds `title` and `because_titles`."""
        return recommend(self._snapshot, self._vectors, (items, not_), settings, run, titles, model)

    def reading_for(self, reading: InputSettings, settings: RelatedSettings) -> InputSettings:
        """How to read the records that are asked about: with their vectors, if those are what the index has."""
        is_own = settings.similarity is None or (settings.similarity == "meaning" and settings.model is None)
        return VectorInputSettings.of(
            reading, settings.vectors_column or (self.settings.vectors_column if is_own else None)
        )

    def check(
        self,
        queries: list[Query],
        exclude: Iterable[str],
        settings: CheckSettings,
        run: Run,
        ignored: Sequence[Query] = (),
    ) -> list[Report]:
        """`ignored` has the texts of `settings.ignore`, which is not read here."""
        snapshot, excluded = self._snapshot, self._snapshot.find_all(exclude)
        cleaner = Cleaner(self.analyser, ignored, settings.skip_quotes, settings.skip_references)
        reports = run.each(
            "check", lambda one: check_document(snapshot, one, excluded, settings, cleaner, run.warn), queries
        )
        themselves = [
            (query, id) for query, report in zip(queries, reports, strict=True) for id in report["same_as"][:1]
        ]
        warn_of_themselves(themselves, "its own source", "exclude", run.warn)
        return reports

    def warm_up(self) -> str | None:
        """Load or compile the kernels now, so that no question waits for them. Gives what a new text would fail on."""
        problem = None
        self.search("warm up", 1)  # An index of an earlier format gets its table of words now.
        for record in self.search(" ".join(self._snapshot.lexicon.words[:1].to_pylist()), 1):
            query = Query(tuple((record[name] or "")[:500] for name in ("title", "abstract", "id", "text")))
            for asked in (record["id"], [query]):
                # Without the index's model, its records still have their links, and a new text gets the error.
                try:
                    self.related(asked, RelatedSettings(explain=True), Run(1), titles=True).table()
                except (UsageError, InputError) as error:
                    problem = str(error)
            self.check([query], [], CheckSettings(), Run(1))
        return problem

    def verify(self) -> None:
        """Check every byte. Ask a new searcher, since a file may have been cut short under an old one's map."""
        for file in self._snapshot.files:
            file.verify()

    def info(self) -> Info:
        snapshot = self._snapshot
        manifest, text = snapshot.manifest, snapshot.manifest["text"]
        drift = manifest["changes"] / max(int(snapshot.firsts[1]), 1)
        reason = None
        if drift > _MOST_DRIFT:
            reason = f"the records added and removed come to {drift:.0%} of those that it was built with"
        elif len(snapshot.segments) > _MOST_SEGMENTS:
            reason = f"it has {len(snapshot.segments)} segments, and each slows a query"
        elif len(snapshot.links) > 2 * _MOST_SEGMENTS:
            reason = f"its links lie in {len(snapshot.links)} layers, and each slows a change"
        elif snapshot.stemmer_problem:
            reason = "another version of the stemmer is installed"
        return Info(
            format_version=manifest["format_version"],
            generation=manifest["generation"],
            documents=manifest["documents"],
            terms=snapshot.state.length("df"),
            phrases=snapshot.phrases.length("phrases"),
            segments=len(snapshot.segments),
            removed=snapshot.state.length("removed"),
            drift=round(drift, 6),
            bytes=sum(entry["size"] for entry in files_of(manifest)),
            compact=reason,
            settings={**manifest["settings"], "language": text["language"], "stop_words": text["stop_words"]},
        )

    def _records(self, documents: list[int]) -> list[dict[str, Any]]:
        ascending, positions = np.unique(np.array(documents, np.int64), return_inverse=True)
        return self._snapshot.records(ascending).select(RECORD.names).take(positions).to_pylist()
