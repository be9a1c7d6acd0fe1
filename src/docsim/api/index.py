"""`docsim.Index`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, Unpack

import pyarrow as pa

from docsim.api.check import run_check
from docsim.api.job import LargeOptions, library_job, library_run
from docsim.errors import UsageError
from docsim.html.reports import html_report
from docsim.index import writer
from docsim.index.check import Report
from docsim.index.current import Current
from docsim.index.recommend.items import items_of_ids, read_list
from docsim.index.searcher import Info, Searcher
from docsim.linking.conditions import query_fields
from docsim.reading.queries import one_query, read_queries, text_query
from docsim.records import Query
from docsim.settings import (
    CheckSettings,
    CommonSettings,
    IndexSettings,
    InputSettings,
    ModelSettings,
    PathLike,
    RecommendSettings,
    RelatedSettings,
    Settings,
)
from docsim.writing.guard import Output, report_file

Document = PathLike | Mapping[str, Any]


class Index:
    """A stored index. Each call answers from the latest commit, whoever made it, and any threads may share one.

    A damaged index, or one of a newer format, raises InputError. A write that fails raises OutputError, and leaves
    the index as it was; so does a write while another is under way.
    """

    def __init__(self, path: PathLike) -> None:
        """Open the index in this folder, which need not be writable."""
        self.path = Path(path)
        self._current = Current(self.path.absolute())
        self._model: Any = None  # The object that `build` was given as its model, which the folder cannot hold.

    @classmethod
    def build(
        cls,
        data: Any,
        output: PathLike,
        *,
        similarity: str = IndexSettings.similarity,
        model: Any = None,
        vectors_column: str | None = None,
        top_terms: int = IndexSettings.top_terms,
        min_terms: int = IndexSettings.min_terms,
        min_df: int = IndexSettings.min_df,
        max_df: float = IndexSettings.max_df,
        stock_df: int = IndexSettings.stock_df,
        window: int = IndexSettings.window,
        min_count: int = IndexSettings.min_count,
        top_phrases: int = IndexSettings.top_phrases,
        rank_by: str = IndexSettings.rank_by,
        links: bool = IndexSettings.links,
        top_links: int = IndexSettings.top_links,
        with_: str | Iterable[str] | None = None,
        **options: Unpack[LargeOptions],
    ) -> Self:
        """Index `data`, which is as for `links`, in the folder `output`: a new or empty one, or an index to replace.

        `similarity` is that of `related`, unless it names another. Only an index built for "meaning" has embeddings.
        With `links`, each record's `top_links` are stored too, and every change keeps them current.
        """
        settings = IndexSettings.among(locals())
        with library_job(data, None, settings, options, [Output(output)], is_large=True) as job:
            writer.build_index(Path(output), job)
        index = cls(output)
        index._model = None if isinstance(settings.model, str) else settings.model
        return index

    def add(
        self, data: Any, *, model: Any = None, vectors_column: str | None = None, **options: Unpack[LargeOptions]
    ) -> dict[str, int]:
        """Add records. One whose id the data gave replaces the record with that id.

        Returns the counts `added`, `replaced`, `unchanged`, and `renamed` for made-up ids that were taken.
        Embeddings come from the index's own model or column, unless one is named.
        """
        _refuse_text_options(options)
        settings = ModelSettings(
            model=self._model if model is None and not vectors_column else model, vectors_column=vectors_column
        )
        with library_job(data, None, settings, options, is_large=True, may_be_empty=True) as job:
            writer.add_records(self._current.folder, job)
        return {name: job.run.counts[name] for name in ("added", "replaced", "unchanged", "renamed")}

    def remove(
        self,
        ids: str | Iterable[str] = (),
        *,
        deleted_in: PathLike | Iterable[Path] | None = None,
        missing_ok: bool = False,
        threads: int | None = None,
        summary: PathLike | None = None,
        memory: str | int | None = None,
        work_dir: PathLike | None = None,
    ) -> int:
        """Remove the records with these ids, and count them. If one is not there, none is, unless `missing_ok`.

        `deleted_in` names an OAI-PMH harvest, whose deleted records go too.
        """
        with library_run(common=CommonSettings.among(locals(), is_large=True)) as run:
            writer.remove_records(self._current.folder, _as_ids(ids), run, missing_ok, deleted_in)
        return run.counts["removed"]

    def links(
        self, *, since: int | None = None, threads: int | None = None, summary: PathLike | None = None
    ) -> pa.Table:
        """The stored links of an index that was built with `links=True`, with the columns of `docsim.links`.

        With `since`, the whole new list of each record whose list changed after that generation; a record that was
        removed, or left without links, is one row with a null `other_id`. The next `since` is
        `int(table.schema.metadata[b"generation"])`. Where a full export is needed, this raises UsageError.
        """
        with library_run(common=CommonSettings.among(locals(), is_large=False)) as run:
            return self._current.get().links(since, run).table()

    def compact(self, **options: Unpack[LargeOptions]) -> None:
        """Make the index what a fresh build of its records would be. It takes options such as `threads`."""
        _refuse_text_options(options)
        with library_job(self._current.folder, None, Settings(), options, is_large=True) as job:
            writer.compact_index(self._current.folder, job)

    def verify(self) -> None:
        """Check every byte on disk. Raises InputError at the first damage."""
        Searcher(self._current.folder).verify()

    def info(self) -> Info:
        """The counts, the size, the settings, and whether it is time to compact."""
        return self._current.get().info()

    def document(self, id: str) -> dict[str, Any]:
        """The stored record, with the fields of `read`. Any markup is still in it."""
        return self._current.get().record(id)

    def related(
        self,
        document: Document | None = None,
        *,
        id: str | None = None,
        text: str | None = None,
        similarity: str | None = None,
        model: Any = None,
        vectors_column: str | None = None,
        top_links: int = RelatedSettings.top_links,
        min_score: float = RelatedSettings.min_score,
        explain: bool = RelatedSettings.explain,
        refine: bool = RelatedSettings.refine,
        candidates: int | None = None,
        from_year: int | None = None,
        to_year: int | None = None,
        only: str | Iterable[str] | Mapping[str, Any] | None = None,
        differ: str | Iterable[str] | None = None,
        max_score: float = RelatedSettings.max_score,
        with_: str | Iterable[str] | None = None,
        encoding: str | None = None,
    ) -> pa.Table:
        """The links of one indexed record, by its `id`, or of a new document, with the columns of `links`.

        As `document`, a `str` is a text, a `Path` is a file, and a dict is a record. `similarity` is the index's
        own by default. A `model` that gives other vectors than the index's raises UsageError.
        """
        if model is None and vectors_column is None and similarity in (None, "meaning") and id is None:
            model = self._model
        settings = RelatedSettings.among(locals())
        if sum(given is not None for given in (document, id, text)) != 1:
            raise UsageError("Give one of a document, id= and text=.")
        searcher, document = self._current.get(), text if document is None else document
        with library_run() as run:
            asked: str | Iterable[Query]
            if isinstance(document, os.PathLike | Mapping):
                reading = searcher.reading_for(InputSettings(encoding=encoding), settings)
                asked = read_queries([document], reading, run, query_fields(settings))
            else:
                asked = [text_query("document", document, run)] if id is None else str(id)
            return searcher.related(asked, settings, run).table()

    def recommend(
        self,
        data: Any = None,
        *,
        id: str | Iterable[str] | None = None,
        not_: Any = None,
        top: int = RecommendSettings.top,
        from_year: int | None = None,
        to_year: int | None = None,
        only: str | Iterable[str] | Mapping[str, Any] | None = None,
        differ: str | Iterable[str] | None = None,
        max_score: float = RecommendSettings.max_score,
        with_: str | Iterable[str] | None = None,
        id_column: str | None = None,
        title_column: str | None = None,
        abstract_column: str | None = None,
        keywords_column: str | None = None,
        text_column: str | Sequence[str] | None = None,
        prefix_ids: bool = False,
        encoding: str | None = None,
        skip_bad: bool = False,
    ) -> pa.Table:
        """What to read next: `id`, `score`, `rank`, and in `because` the nearest items of the reading list.

        The list is `data`, and the indexed records in `id`. `data` is as for `links`, but an id, a DOI or a title is
        enough for a record, or for a text in a list. `not_` has rejected papers in the same forms.
        """
        settings, reading = RecommendSettings.among(locals()), InputSettings.among(locals())
        reading = (searcher := self._current.get()).reading_for(reading, RelatedSettings())
        with library_run() as run:
            items = [] if data is None else read_list("data", data, reading, run, query_fields(settings))
            rejected = [] if not_ is None else read_list("not_", not_, reading, run)
            items += items_of_ids(() if id is None else _as_ids(id))
            return searcher.recommend(items, settings, run, rejected, model=self._model).table()

    def check(
        self,
        document: Document,
        *,
        exclude: str | Iterable[str] = (),
        ignore: PathLike | Iterable[PathLike] | None = None,
        skip_quotes: bool = CheckSettings.skip_quotes,
        skip_references: bool = CheckSettings.skip_references,
        top_sources: int = CheckSettings.top_sources,
        encoding: str | None = None,
        html: PathLike | None = None,
    ) -> Report:
        """A dict with the document's `novelty`, `reworded`, `collection_similarity`, `percentile` and `sources`.

        `document` is as for `related`. Each source has `id`, `title`, `covered`, `other_covered`, `reworded`,
        `sections` and `passages`, which are those of `compare` with their `text` and `other_text`. The ids in
        `exclude` are no sources, and `same_as` has those that are the document itself. `ignore`, `skip_quotes`,
        `skip_references`, `left_out` and `disguised` are as for `compare`. `html` names a file for a report.
        """
        settings, searcher = CheckSettings.among(locals()), self._current.get()
        with library_run(report_file(html)) as run, html_report(html) as report:
            reading = InputSettings(encoding=encoding)
            query = one_query(document, reading, run, "Check each record as a dict.")
            return run_check(searcher, [query], list(_as_ids(exclude)), settings, reading, report, run)[0]

    def __len__(self) -> int:
        return self._current.get().size

    def __contains__(self, id: object) -> bool:
        return self._current.get().has(str(id))

    def __fspath__(self) -> str:
        """So an index can be the `data` of any function, or its `against`."""
        return str(self._current.folder)

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        """A pickle holds just the folder, which another process opens for itself."""
        return type(self), (self._current.folder,)

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    def close(self) -> None:
        """Let go of the files. A later call opens them again."""
        self._current.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _as_ids(ids: str | Iterable[str]) -> Iterable[str]:
    return ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]


def _refuse_text_options(options: Mapping[str, Any]) -> None:
    for name in options.keys() & {"language", "stop_words"}:
        raise UsageError(f"{name} is fixed when an index is built. To change it, build the index again.")
