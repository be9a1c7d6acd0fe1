"""The pairs of texts that match, over partitions. Text `n` of partition `p` has the number `n * partitions + p`."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from docsim.overlap.candidates import Sides, covering_pairs
from docsim.overlap.fingerprints import run_hashes
from docsim.overlap.matches import Matches, least_share, verified
from docsim.overlap.runs import Runs, mark_places, stock_limit
from docsim.overlap.sets import Ragged
from docsim.runtime.arrays import bounds_of
from docsim.runtime.jit import Array
from docsim.runtime.numbering import Numbering
from docsim.runtime.ragged import gather
from docsim.settings import DuplicateSettings
from docsim.spark.flow import Flow, Here, Mail, Step, by_partition, partition_of
from docsim.spark.texts import Bundle, join_bundles

_PLACES_AT_ONCE = 1 << 22
_LOW_HALF = 0xFFFFFFFF


class Matched(NamedTuple):
    texts: Bundle
    matches: Matches


def match_partitions(flow: Flow, texts: Step, count: int, settings: DuplicateSettings) -> Step:
    """Each partition's Matched. A pair is in just one, and its descriptions are still to be compared."""
    stock_df = stock_limit(settings.stock_df)

    def tell_runs(here: Here, own: Bundle) -> Mail:
        for first, sequence, bounds in own.pieces(_PLACES_AT_ONCE):
            hashes = run_hashes(sequence)
            owners = np.arange(first, first + len(bounds) - 1, dtype=np.int32).repeat(np.diff(bounds))[hashes != 0]
            hashes, owners = _without_surplus(hashes[hashes != 0], owners * count + here.number, stock_df)
            yield from (
                (home, (hashes[rows], owners[rows])) for home, rows in by_partition(partition_of(hashes, count))
            )

    def list_runs(_: Here, mail: list[tuple[int, tuple[Array, Array]]]) -> Mail:
        """Tell each partition of its runs that other texts have: how many, and unless they are stock, which."""
        repeated = _occurring(np.concatenate([np.empty(0, np.uint64), *(told[0] for _, told in mail)]), 2)
        numbering, parts = Numbering(repeated), [np.empty(0, np.int64)]
        askers: dict[int, list[Array]] = {}
        while mail:
            source, (hashes, owners) = mail.pop()
            numbers = numbering.find(hashes)
            parts.append(numbers[numbers >= 0].astype(np.int64) << 32 | owners[numbers >= 0])
            askers.setdefault(source, []).append(numbers[numbers >= 0])
        keys = _distinct(np.concatenate(parts))
        bounds, owners = bounds_of(np.bincount(keys >> 32, minlength=len(repeated))), keys.astype(np.int32)
        sizes = np.diff(bounds)
        for source, asked in askers.items():
            numbers = _distinct(np.concatenate(asked))
            numbers = numbers[sizes[numbers] > 1]
            lists = gather(owners, bounds[numbers], bounds[numbers] + sizes[numbers] * (sizes[numbers] < stock_df))[0]
            yield source, (repeated[numbers], sizes[numbers].astype(np.int32), lists)

    def search(here: Here, own: Bundle, mail: list[tuple[int, tuple[Array, ...]]]) -> tuple[Array, Array]:
        hashes, sizes, others = (
            np.concatenate([np.empty(0, kind), *(told[at] for _, told in mail)])
            for at, kind in enumerate((np.uint64, np.int32, np.int32))
        )
        runs = mark_places(own.sequence, own.spans, Numbering(hashes).find(run_hashes(own.sequence)), sizes, stock_df)
        here.run.counts["mostly_stock"] = int(np.diff(own.member_bounds)[2 * runs.own_terms < runs.all_terms].sum())
        own_numbers, foreign = (
            np.arange(own.size) * count + here.number,
            _distinct(others[others % count != here.number]),
        )
        known = np.concatenate([own_numbers, foreign])
        lists = Ragged(bounds_of(sizes * (sizes < stock_df)), Numbering(known).find(others))
        sides = Sides(*(np.append(side, np.ones(len(foreign), bool)) for side in own.sides()))
        pairs = np.sort(known[covering_pairs(own.spans, runs, sides, least_share(settings), here.run, lists)], axis=1)
        return runs.counts, _distinct(pairs[:, 0] << 32 | pairs[:, 1])

    def tell_pairs(_: Here, searched: tuple[Array, Array]) -> Mail:
        return ((home, searched[1][rows]) for home, rows in by_partition((searched[1] >> 32) % count))

    def send_firsts(_: Here, own: Bundle, searched: tuple[Array, Array], mail: list[tuple[int, Array]]) -> Mail:
        """Each pair goes once, with its first text, to the partition of its second."""
        own, keys = (
            own._replace(counts=searched[0]),
            _distinct(np.concatenate([searched[1][:0], *(k for _, k in mail)])),
        )
        for home, rows in by_partition((keys & _LOW_HALF) % count):
            firsts, positions = np.unique((keys[rows] >> 32) // count, return_inverse=True)
            yield home, (own.take(firsts), positions, (keys[rows] & _LOW_HALF) // count)

    def verify(here: Here, own: Bundle, searched: tuple[Array, Array], mail: list[tuple[int, Any]]) -> Matched:
        has_query, has_target = own.sides()
        copied = np.flatnonzero((np.diff(own.member_bounds) > 1) & has_query & has_target)
        seconds, positions = np.unique(np.concatenate([copied, *(sent[2] for _, sent in mail)]), return_inverse=True)
        bundles = [own._replace(counts=searched[0]).take(seconds), *(sent[0] for _, sent in mail)]
        starts = bounds_of([bundle.size for bundle in bundles])[1:]
        firsts = np.concatenate(
            [copied[:0], *(sent[1] + start for (_, sent), start in zip(mail, starts, strict=False))]
        )
        pairs, copies = np.column_stack([firsts, positions[len(copied) :]]), positions[: len(copied)]
        both = join_bundles(bundles)
        has_query, has_target = both.sides()
        pairs = pairs[(has_query[pairs] & has_target[pairs[:, ::-1]]).any(axis=1)]
        matches = verified(both.spans, _runs_of(both), pairs, copies.repeat(2).reshape(-1, 2), settings, here.run)
        used, positions = np.unique(matches.ends, return_inverse=True)
        here.report = int(np.diff(both.bounds)[used].sum())
        return Matched(both.take(used), replace(matches, ends=positions.reshape(-1, 2)))

    searched = flow.keep("candidates", search, texts, flow.send(list_runs, flow.send(tell_runs, texts)))
    return flow.keep(
        "verify", verify, texts, searched, flow.send(send_firsts, texts, searched, flow.send(tell_pairs, searched))
    )


def _distinct(values: Array) -> Array:
    return _occurring(values, 1)


def _occurring(values: Array, times: int) -> Array:
    """The values that occur at least so often, ascending."""
    values = np.sort(values)
    is_first = np.append(True, values[1:] != values[:-1])[: len(values)]
    last = max(len(values) - times + 1, 0)
    return values[:last][is_first[:last] & (values[:last] == values[times - 1 :])]


def _without_surplus(hashes: Array, owners: Array, stock_df: int) -> tuple[Array, Array]:
    """Keep no more texts of a run than it takes to be stock, so that a licence line floods no partition."""
    common = _occurring(hashes, min(stock_df, len(hashes)) + 1)
    numbers = Numbering(common).find(hashes)
    keys = _distinct(numbers[numbers >= 0].astype(np.int64) << 32 | owners[numbers >= 0])
    keys = keys[np.arange(len(keys)) - np.searchsorted(keys, keys >> 32 << 32) < stock_df]
    return np.append(hashes[numbers < 0], common[keys >> 32]), np.append(owners[numbers < 0], keys.astype(np.int32))


def _runs_of(texts: Bundle) -> Runs:
    hashes = run_hashes(texts.sequence)
    repeated = _occurring(hashes[hashes != 0], 2)
    own_terms, all_terms = (np.diff(bounds_of(marks)[texts.bounds]) for marks in (texts.counts, texts.sequence != 0))
    return Runs(Numbering(repeated).find(hashes), np.empty(0, np.int32), texts.counts, own_terms, all_terms, 0)
