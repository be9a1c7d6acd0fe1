"""Numbers the documents in the order of their ids, and settles ids that occur more than once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docsim.errors import InputError
from docsim.reading.fields.records import Records
from docsim.reading.source import Source
from docsim.records import TEXT, TEXT_FIELDS, VECTOR, as_text
from docsim.runtime import Array, Run, bounds_of, digest, number_sorted
from docsim.runtime.hashing import GOLDEN


class Entries(NamedTuple):
    """What the catalogue needs to know of a batch of records."""

    ids: pa.Array
    digests: Array  # Of each record's content,
    details: Array  # and of the fields that have no say in whether two records are one. Zeros if there is none.
    datestamps: Array
    positional: Array
    places: Array
    source: Source

    @staticmethod
    def of(records: Records, is_text_all: bool = False) -> "Entries":
        """If `is_text_all`, two records with one id and one text are one document, whatever else was read of them."""
        table, names = records.table, records.table.schema.names
        aside = [name for name in names[1:] if is_text_all and name not in TEXT_FIELDS]
        digests, details = record_digests(table.drop_columns(aside)), record_digests(table.select(["id", *aside]))
        return Entries(
            table["id"], digests, details, records.datestamps, records.positional, records.places, records.source
        )


@dataclass
class Catalogue:
    """The documents by number. Comparing two numbers compares the ids."""

    ids: pa.Array
    is_query: Array  # Results are given for it.
    is_target: Array  # It can be another document's result.
    rows: Array  # Its position among all the records read.
    numbers: list[Array]  # For each batch, each record's document, or -1 for one that repeats another.

    def __len__(self) -> int:
        return len(self.ids)


def build_catalogue(batches: list[Entries], two_sided: bool, run: Run) -> Catalogue:
    """One id on equal records is one document. On different records of one side, it is an error,
    unless datestamps tell which is the latest.

    The two sides may use one id for different records. A record that both have is one document, on both sides.
    """
    sizes = [len(batch.ids) for batch in batches]
    bounds = bounds_of(sizes)
    ids = pa.concat_arrays([pa.array([], TEXT), *(batch.ids for batch in batches)])
    digests = np.concatenate([np.empty(0, np.uint64), *(batch.digests for batch in batches)])
    details = np.concatenate([np.empty(0, np.uint64), *(batch.details for batch in batches)])
    datestamps = np.concatenate([np.empty(0, np.int64), *(batch.datestamps for batch in batches)])
    positional = np.concatenate([np.empty(0, bool), *(batch.positional for batch in batches)])
    sides = np.repeat(np.array([batch.source.side for batch in batches], np.int8), sizes)
    ranks, distinct = number_sorted(ids)
    # Of different records with one id, the lowest digest stays: the order of the input must not decide.
    rows = np.argsort(ranks) if len(distinct) == len(ids) else np.lexsort((details, digests, -datestamps, sides, ranks))

    repeats = _same_as_previous(ranks[rows]) & _same_as_previous(sides[rows])
    firsts = rows[np.maximum.accumulate(np.where(repeats, 0, np.arange(len(rows))))]
    is_outdated = (datestamps[rows] > 0) & (datestamps[rows] < datestamps[firsts])
    clashes = (digests[rows] != digests[firsts]) & ~is_outdated
    for first, clash in zip(firsts[clashes], rows[clashes], strict=True):
        _report_clash(batches, bounds, int(first), int(clash), run)
    run.no_part["repeated"] += int((repeats & ~clashes).sum())
    rows = rows[~repeats]

    on_both = _same_as_previous(ranks[rows]) & _same_as_previous(digests[rows]) & ~positional[rows]
    is_target = (sides[rows] == 1) | np.roll(on_both, -1) if two_sided else np.ones(len(rows), bool)
    run.no_part["repeated"] += int(on_both.sum())
    if on_both.any():
        run.counts["on_both_sides"] += int(on_both.sum())
    is_query = (sides[rows] == 0)[~on_both]
    # Filters ask about answers, so the other side's details hold where the two have different ones.
    rows = np.where(np.roll(on_both & ~_same_as_previous(details[rows]), -1), np.roll(rows, -1), rows)
    rows, is_target = rows[~on_both], is_target[~on_both]

    numbers = np.full(len(ids), -1, np.int32)
    numbers[rows] = np.arange(len(rows), dtype=np.int32)
    return Catalogue(ids.take(rows), is_query, is_target, rows, np.split(numbers, bounds[1:-1]))


def _same_as_previous(values: Array) -> Array:
    same = np.zeros(len(values), bool)
    same[1:] = values[1:] == values[:-1]
    return same


def _report_clash(batches: list[Entries], bounds: Array, kept_row: int, other_row: int, run: Run) -> None:
    def locate(row: int) -> tuple[Entries, int, int]:
        number = int(np.searchsorted(bounds, row, "right")) - 1
        return batches[number], int(batches[number].places[row - bounds[number]]), row - int(bounds[number])

    (kept, kept_place, _), (other, other_place, position) = locate(kept_row), locate(other_row)
    report_clash(
        other.ids[position].as_py(), kept.source.place(kept_place), other.source, other_place, run, other_row < kept_row
    )


def report_clash(id: str, kept_place: str, source: Source, place: int, run: Run, came_first: bool = False) -> None:
    """Raise InputError for a record whose id another has, or with `skip_bad`, count it as skipped."""
    if source.settings.skip_bad:
        source.records -= 1
        source.report.counts["read"] -= 1
        source.bad(place, f"the id {id[:200]!r} is also on a different record, at {kept_place}")
        source.report.move_to(run)
        return
    places = [kept_place, source.place(place)][:: -1 if came_first else 1]
    raise InputError(
        f"The id {id[:200]!r} is on two different records: {places[0]} and {places[1]}. If each file numbers its own "
        "records, use `prefix_ids=True`. Otherwise name another `id_column`, or use `skip_bad=True` to keep one "
        "of them."
    )


def record_digests(table: pa.RecordBatch) -> Array:
    """A hash of all that was read of each record, but its id and its vector."""
    digests = np.zeros(table.num_rows, np.uint64)
    for column in table.columns[1:]:
        if column.type != VECTOR:
            digests = digests * GOLDEN + digest(as_text(column))
    return digests
