"""Building an index, and adding to it, removing from it and compacting it. Each is one commit."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from docsim.corpus.job import Job
from docsim.embedding.centring import find_centres
from docsim.embedding.collection import Units, embed, fields_to_embed, warn_of_gaps
from docsim.embedding.model import Model, Witness, model_for
from docsim.errors import InputError, UsageError
from docsim.index import embeddings
from docsim.index.arrivals import Arrivals
from docsim.index.as_input import index_settings, plan_for
from docsim.index.lexicon import Lexicon
from docsim.index.links.upkeep import with_links
from docsim.index.phrases import write_phrases
from docsim.index.segment import Intake, take_in, write_fingerprints, write_records, write_terms
from docsim.index.sequences import terms_of
from docsim.index.snapshot import Snapshot
from docsim.index.store.commit import Commit, begin_commit
from docsim.index.store.data_file import FileWriter
from docsim.index.store.manifest import FORMAT_VERSION, FileEntry, Manifest, read_manifest
from docsim.index.store.records import further_fields
from docsim.overlap.phrase_index import SHARED_RUN, PhraseIndex, index_phrases
from docsim.overlap.texts import commonest_first, gather_texts
from docsim.reading.deletions import deleted_ids
from docsim.reading.further import check_further, field_for, further_among
from docsim.reading.inputs import read_records
from docsim.records import SCHEMA, TEXT
from docsim.runtime import Array, Run, Spillable, digest, how_many, ranges
from docsim.settings import IndexSettings, InputSettings, ModelSettings, SimilaritySettings, TextSettings
from docsim.text.analyser import Analyser
from docsim.text.languages import language_number, stemmer_version
from docsim.version import __version__

_DOCUMENTS_PER_READ = 8192


def build_index(folder: Path, job: Job[IndexSettings]) -> None:
    with begin_commit(folder, create=True) as commit:
        _build(commit, job, _next_generation(folder), model_for(job.settings, is_needed=not job.plan.indexes))


def compact_index(folder: Path, job: Job[Any]) -> None:
    """Build again from the stored records, which are the job's input, with the index's settings and vectors."""
    with begin_commit(folder) as commit:
        settings = IndexSettings.among(own := index_settings(folder))
        plan = plan_for(replace(job.plan, settings=InputSettings()), settings)
        job = Job(plan, Analyser(TextSettings.among(own)), settings, job.run)
        _build(commit, job, _next_generation(folder), None)


def add_records(folder: Path, job: Job[ModelSettings]) -> None:
    """The new records become a segment. Phrase counts, stock text and the embeddings' centres stay as they were."""
    with begin_commit(folder) as commit:
        before, run = Snapshot.open(folder), job.run
        if job.settings.names_embeddings and not before.dimensions:
            raise UsageError(f'{folder} has no embeddings to add to. Build it with `similarity="meaning"`.')
        origin = SimilaritySettings.among(vars(job.settings if job.settings.names_embeddings else before.settings))
        plan, model, keep = plan_for(job.plan, origin), model_for(origin, is_needed=False), fields_to_embed(origin)
        if before.stemmer_problem:
            run.warn(before.stemmer_problem)
        arrivals = Arrivals(before, run)
        further = further_fields(before.segments[0])
        read = read_records(plan, run, [*SCHEMA.names, *further, *keep])
        batches = map(arrivals.new_among, read)
        intake = take_in(batches, replace(job, analyser=before.analyser), keep, before.manifest["format_version"] >= 3)
        check_further(further, run, is_needed=False)
        ids = intake.corpus.catalogue.ids
        replaced = np.sort(before.find(ids))
        replaced = replaced[replaced >= 0]
        run.counts.update(added=len(ids) - len(replaced), replaced=len(replaced), unchanged=len(arrivals.unchanged))
        run.no_part["not_sampled"] = 0
        if not len(ids):
            return
        writer = commit.new_file("segment")
        if before.dimensions:
            units = _embed(intake, model, origin, run, embeddings.witness(before))
            embeddings.write(writer, units, intake.marked.languages, embeddings.centres(before), run)
        _write_records(writer, intake, further, run)
        lexicon, terms = write_terms(writer, intake, _without(before, replaced), before.settings, run)
        texts = gather_texts(terms, np.ones(len(ids), bool), run)
        write_fingerprints(writer, texts, Spillable.of(texts.terms), digest(terms.stems), before.stock, run)
        with run.stage("commit"):
            manifest = _changed(commit, before, lexicon, replaced, [writer.finish()], len(ids))
        commit.publish(with_links(commit, manifest, run))


def remove_records(
    folder: Path, ids: Iterable[str], run: Run, missing_ok: bool = False, deleted_in: Any = None
) -> None:
    """Remove all of these. If one is not there, none is removed, unless that is `missing_ok`.

    A harvest also reports the deletions of records that were never harvested, so those may always be missing.
    """
    with begin_commit(folder) as commit:
        before = Snapshot.open(folder)
        advice = "Nothing was removed. To pass over such ids, use `missing_ok=True`."
        found = before.find_all(dict.fromkeys(ids), advice, missing_ok)
        if deleted_in is not None:
            found = np.append(found, before.find_all(deleted_ids(deleted_in, run), missing_ok=True))
        documents = np.unique(found[found >= 0])
        run.counts.update(removed=len(documents), missing=how_many(found < 0))
        if len(documents):
            manifest = _changed(commit, before, _without(before, documents), documents, [], 0)
            commit.publish(with_links(commit, manifest, run))


def _next_generation(folder: Path) -> int:
    try:
        return read_manifest(folder)["generation"] + 1
    except InputError:
        return 1


def _build(commit: Commit, job: Job[IndexSettings], generation: int, model: Model | None) -> None:
    def count_phrases() -> tuple[PhraseIndex, Spillable]:
        texts = gather_texts(terms, np.ones(count, bool), run)
        return index_phrases(texts, terms, settings, run, SHARED_RUN, with_lists=False), run.memory.hold(texts.terms)

    analyser, settings, run = job.analyser, job.settings, job.run
    segment, phrases = commit.new_file("segment"), commit.new_file("phrases")
    run.steps.begin("index")
    keep = fields_to_embed(settings)
    further = further_among({name.casefold(): field_for(name) for name in settings.with_ or ()}.values())
    fields = [*SCHEMA.names, *further, *keep]
    intake = run.steps.once("terms", lambda: take_in(read_records(job.plan, run, fields), job, keep))
    check_further(further, run)
    count = len(intake.corpus.catalogue)
    dimensions = _build_embeddings(segment, intake, model, settings, run) if keep else 0
    _write_records(segment, intake, further, run)
    lexicon, terms = write_terms(segment, intake, Lexicon.empty(), settings, run)
    del intake
    terms = commonest_first(terms)
    with segment.syncing():
        index, text_terms = run.steps.once("phrases", count_phrases)
        stock, occurrences = write_phrases(phrases, index, settings.stock_df, run)
    texts, term_hashes = index.texts, index.term_hashes
    del index
    with phrases.syncing():
        write_fingerprints(segment, texts, text_terms, term_hashes, stock, run)
    run.counts["documents"] = count
    analyser.main_language = language_number(run.details.get("main_language", "auto"))
    with run.stage("commit"):
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            generation=generation,
            written_by=__version__,
            settings=settings.stored(),
            stemmer=stemmer_version(),
            documents=count,
            documents_with_terms=lexicon.documents,
            changes=0,
            phrase_documents=terms.documents,
            phrase_occurrences=occurrences,
            state=_write_state(commit, lexicon, np.empty(0, np.int64)),
            phrases=phrases.finish(),
            segments=[segment.finish()],
            text=analyser.describe(),
        )
        if dimensions:
            manifest["dimensions"] = dimensions
    del texts, text_terms
    commit.publish(with_links(commit, manifest, run))


def _write_records(segment: FileWriter, intake: Intake, further: list[str], run: Run) -> None:
    write_records(segment, intake, run)
    if further:
        segment.add_strings("further", [pa.array(further, TEXT)])


def _build_embeddings(
    segment: FileWriter, intake: Intake, model: Model | None, settings: IndexSettings, run: Run
) -> int:
    units, languages = _embed(intake, model, settings, run), intake.marked.languages
    if not (totals := units.totals(languages, run)).any():
        raise InputError(
            'No record has a vector, and an index for `similarity="meaning"` needs one. '
            f"Add records that have {'text' if settings.vectors_column is None else 'vectors'} first."
        )
    segment.add("centres", (centres := find_centres(totals)).ravel())
    embeddings.write(segment, units, languages, centres, run)
    return units.dimensions


def _embed(
    intake: Intake, model: Model | None, settings: ModelSettings, run: Run, witness: Witness | None = None
) -> Units:
    units = embed(intake.corpus, model, run, witness)
    if model is None and settings.vectors_column is None:  # A compaction: these are the records without text.
        del run.counts["without_vector"]
        run.details.pop("first_without_vector", None)
    warn_of_gaps(run, settings)
    intake.corpus.fields = intake.corpus.fields.only(["title"], run.memory)
    return units


def _changed(
    commit: Commit, before: Snapshot, lexicon: Lexicon, removed: Array, segments: list[FileEntry], added: int
) -> Manifest:
    manifest = before.manifest.copy()
    manifest["generation"] += 1
    manifest["written_by"] = __version__
    manifest["documents"] += added - len(removed)
    manifest["documents_with_terms"] = lexicon.documents
    manifest["changes"] += added + len(removed)
    manifest["state"] = _write_state(commit, lexicon, np.sort(np.concatenate([before.removed, removed])))
    manifest["segments"] = manifest["segments"] + segments
    return manifest


def _write_state(commit: Commit, lexicon: Lexicon, removed: Array) -> FileEntry:
    state = commit.new_file("state")
    lexicon.write(state)
    state.add("removed", removed, np.int64)
    return state.finish()


def _without(snapshot: Snapshot, documents: Array) -> Lexicon:
    lexicon = snapshot.lexicon
    for start, stop in ranges(len(documents), _DOCUMENTS_PER_READ):
        tokens = snapshot.sequences(documents[start:stop])
        tokens = tokens.where(tokens.values != 0)
        lexicon = lexicon.without(terms_of(tokens.values), tokens.owners)
    return lexicon
