"""Reads a collection once, and keeps its words as numbers rather than its texts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Catalogue, Entries, build_catalogue
from docsim.corpus.fields import FieldStore
from docsim.corpus.job import Job
from docsim.corpus.long_batches import LongBatches
from docsim.corpus.tokens import SpillableTokens, hold_tokens
from docsim.corpus.wording import MARKS, marks_of
from docsim.reading.fields.records import Records
from docsim.records import FIELDS, TEXT_FIELDS, as_text
from docsim.runtime import Array, Needs, Ragged, Run, Spillable, bounds_of, digest, from_buffers, how_many, text_buffers
from docsim.runtime.slabs import Slabs
from docsim.runtime.spill import table_bytes
from docsim.text.markup import strip_markup
from docsim.text.words import split_words

_TELLING_SHARE = 0.05  # Of the input, from which the size of the whole is estimated.

# Gives a batch with other text in its text fields, and counts for the summary.
Clean = Callable[[pa.RecordBatch], tuple[pa.RecordBatch, dict[str, int]]]


class ScannedWords(NamedTuple):
    """As `Words`. A record is FIELDS consecutive strings, of which the title is the first."""

    tokens: SpillableTokens
    bounds: Array
    spellings: pa.Array


@dataclass
class Corpus:
    catalogue: Catalogue
    words: list[ScannedWords]
    fields: FieldStore
    without_text: int


def read_corpus(
    batches: Iterable[Records],
    job: Job[Any],
    keep: Sequence[str] = (),
    needs: Needs | None = None,
    sample: float = 1,
    clean: Clean | None = None,
    is_text_all: bool = False,
) -> Corpus:
    """Split records into words. With `sample`, only that share of the ids is used.

    With `needs`, it stops as soon as it is clear that the memory limit cannot be met.
    With `clean`, the words are those of the cleaned text, and the fields to keep stay as they were read.
    `is_text_all` is as for `Entries.of`.
    """
    run, slabs = job.run, Slabs()
    counts: list[dict[str, int]] = []  # Added up afterwards, since threads would race on the run's.

    def scan(records: Records) -> tuple[Entries, ScannedWords, Spillable]:
        records = in_sample(records, sample)
        cleaned, found = clean(records.table) if clean else (records.table, {})
        counts.append(found)
        return Entries.of(records, is_text_all), *scan_records(cleaned, records.table.select(list(keep)), run, slabs)

    scanned, records, words, long_batches = [], 0, 0, LongBatches(run)
    for batch in run.workers.map(scan, long_batches.without(batches)):
        scanned.append(batch)
        records, words = records + len(batch[0].ids), words + len(batch[1].tokens)
        if needs:
            stage = run.current
            share = stage.done / stage.total if stage and stage.total and stage.is_even else 1
            scale = 1 / share if _TELLING_SHARE <= share < 1 else 1
            run.memory.forecast(needs, records * scale, words * scale)
    for position, long in long_batches.one_at_a_time():
        scanned.insert(position, scan(long))
        records += len(scanned[position][0].ids)
        del long
    for found in counts:
        run.counts.update(found)
    with run.stage("ids"):
        entries = [batch[0] for batch in scanned]
        run.memory.require(sum(2 * batch.ids.nbytes + 50 * len(batch.ids) for batch in entries), "the ids")
        run.no_part["not_sampled"] += run.counts["read"] - records
        return as_corpus(build_catalogue(entries, job.plan.two_sided, run), [batch[1:] for batch in scanned], run)


def in_sample(records: Records, sample: float) -> Records:
    return records.where(digest(records.table["id"]) < int(sample * 2**64)) if sample < 1 else records


def scan_records(table: pa.RecordBatch, keep: pa.RecordBatch, run: Run, slabs: Slabs) -> tuple[ScannedWords, Spillable]:
    """A batch's words, and the fields to keep."""
    words = split_words(
        strip_markup(_interleave([as_text(table[name]) for name in TEXT_FIELDS])),
        make_room=lambda size: run.memory.require(size, "the words of a very long record"),
    )
    if MARKS in keep.schema.names:
        keep = keep.set_column(keep.schema.get_field_index(MARKS), MARKS, marks_of(words))
    kept = run.memory.hold(table_bytes(keep)) if keep.num_columns else Spillable.of(np.empty(0, np.uint8))
    tokens = hold_tokens(words.tokens, len(words.spellings), run.memory, slabs)
    return ScannedWords(tokens, words.bounds, words.spellings), kept


def as_corpus(catalogue: Catalogue, scanned: list[tuple[ScannedWords, Spillable]], run: Run) -> Corpus:
    without_text = sum(
        how_many((np.diff(words.bounds[::FIELDS]) == 0) & (documents >= 0))
        for (words, _), documents in zip(scanned, catalogue.numbers, strict=False)
    )
    run.no_part["no_text"] += without_text
    kept = FieldStore([fields for _, fields in scanned], bounds_of(list(map(len, catalogue.numbers))), catalogue.rows)
    return Corpus(catalogue, [words for words, _ in scanned], kept, without_text)


def _interleave(columns: list[pa.Array]) -> pa.Array:
    """The first string of each, then the second, and so on. Null becomes empty."""
    count, columns = len(columns) * len(columns[0]), [one.fill_null("") if one.null_count else one for one in columns]
    parts = [(np.arange(at, count, len(columns)), Ragged(*text_buffers(one))) for at, one in enumerate(columns)]
    return from_buffers(*Ragged.merge(parts, count, np.uint8))
