"""Records on their way to their partition. They travel as numbered words, which take a third of their text's bytes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Entries, build_catalogue
from docsim.corpus.scanning import Clean, Corpus, ScannedWords, as_corpus, scan_records
from docsim.corpus.tokens import hold_tokens
from docsim.reading.fields.records import Records
from docsim.reading.limits import BATCH_BYTES
from docsim.records import FIELDS, TEXT
from docsim.runtime import Array, Ragged, Run, Spillable, bounds_of, kernel
from docsim.runtime.numbering import number_strings
from docsim.runtime.slabs import Slabs
from docsim.runtime.spill import table_bytes, table_from
from docsim.spark.messages import take

_BATCH_TOKENS = BATCH_BYTES // 8


class Piece(NamedTuple):
    """Some records of one input."""

    entries: Entries
    words: ScannedWords
    kept: pa.Table | None  # The fields to keep.


def piece_of(
    records: Records, keep: Sequence[str], clean: Clean | None, is_text_all: bool, run: Run
) -> tuple[Piece, dict[str, int]]:
    """With the counts that `clean` gave."""
    cleaned, counts = clean(records.table) if clean else (records.table, {})
    words, kept = scan_records(cleaned, records.table.select(list(keep)), run, Slabs())
    entries = Entries.of(records, is_text_all)._replace(source=records.source.bare())
    return Piece(entries, words, table_from(kept.load()) if keep else None), counts


def split_piece(piece: Piece, homes: Array, run: Run) -> Iterator[tuple[int, Piece]]:
    """Each home's records, with no spellings but theirs."""
    (*columns, source), (held, bounds, spellings) = piece.entries, piece.words
    tokens, sizes = held.load(), np.diff(bounds).reshape(-1, FIELDS)
    numbers, used = np.full(len(spellings), -1, np.int32), np.empty(len(spellings) + 1, np.uint32)
    for home, rows in Ragged.group(homes).filled():
        own = Ragged(tokens, bounds[::FIELDS]).take(rows).values
        numbers[used[: (count := _renumber(own, numbers, used))]] = -1
        words = ScannedWords(
            hold_tokens(own, count, run.memory), bounds_of(sizes[rows].ravel()), spellings.take(used[:count])
        )
        entries = Entries._make([*(take(column, rows) for column in columns), source])
        yield home, Piece(entries, words, take(piece.kept, rows))


def corpus_of(pieces: list[Piece], two_sided: bool, run: Run) -> Corpus:
    """Pieces shrink as partitions grow in number, so they are joined into batches of the usual size."""
    catalogue, slabs = build_catalogue([piece.entries for piece in pieces], two_sided, run), Slabs()
    batch_of = np.cumsum([len(piece.words.tokens) for piece in pieces], dtype=np.int64) // _BATCH_TOKENS
    batches = [rows.tolist() for _, rows in Ragged.group(batch_of).filled()]
    catalogue.numbers = [np.concatenate([catalogue.numbers[row] for row in rows]) for rows in batches]
    return as_corpus(catalogue, [_joined([pieces[row] for row in rows], slabs, run) for rows in batches], run)


def _joined(pieces: list[Piece], slabs: Slabs, run: Run) -> tuple[ScannedWords, Spillable]:
    held, bounds, spellings = zip(*(piece.words for piece in pieces), strict=True)
    tables, distinct = number_strings([one.cast(TEXT) for one in spellings], run.workers)
    tokens = np.concatenate([table.take(own.load()) for table, own in zip(tables, held, strict=True)])
    words = ScannedWords(
        hold_tokens(tokens, len(distinct), run.memory, slabs),
        bounds_of(np.concatenate(list(map(np.diff, bounds)))),
        distinct,
    )
    kept = [piece.kept for piece in pieces if piece.kept is not None]
    return words, Spillable.of(table_bytes(pa.concat_tables(kept).combine_chunks()) if kept else np.empty(0, np.uint8))


@kernel
def _renumber(tokens: Array, numbers: Array, used: Array) -> int:
    """In the order in which they first occur. `used` gets their old numbers, whose count is returned."""
    count = 0
    for at in range(len(tokens)):
        used[count] = token = tokens[at]
        is_new = numbers[token] < 0
        tokens[at] = numbers[token] = count if is_new else numbers[token]
        count += is_new
    return count
