"""The pairs of texts that match, over partitions. Text `n` of partition `p` has the number `n * partitions + p`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from docsim.overlap.candidates import Sides, covering_pairs
from docsim.overlap.fingerprints import run_hashes
from docsim.overlap.matches import Matches, least_share, verified
from docsim.overlap.phrase_index import SHARED_RUN
from docsim.overlap.runs import Runs, mark_places, stock_limit
from docsim.runtime import Array, Numbering, Ragged, bounds_of
from docsim.runtime.keys import distinct, first_of, pair, second_of
from docsim.settings import DuplicateSettings
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.messages import Letters, Mail, concatenate, take
from docsim.spark.texts import Bundle

_PLACES_AT_ONCE = 1 << 22


class _Occurrences(NamedTuple):
    runs: Array  # By their hashes.
    texts: Array


class SharedRuns(NamedTuple):
    runs: Array
    sizes: Array  # The number of texts that have each,
    texts: Ragged  # and unless it is stock, which.


class Around(NamedTuple):
    """What a search needs. Texts are numbered within the partition: its own, and then those that share a run."""

    runs: Runs
    lists: Ragged
    sides: Sides
    numbers: Array  # Each text's own.

    def keys(self, pairs: Array) -> Array:
        """As `Searched` has them."""
        return distinct(pair(*np.sort(self.numbers[pairs], axis=1).T))


class Searched(NamedTuple):
    counts: Array  # By place: what travels with a text, such as `Runs.counts`.
    pairs: Array  # Each is pair(lower text, higher text).


class _Pairs(NamedTuple):
    """Pairs whose second texts are the receiver's."""

    texts: Bundle
    firsts: Array  # Positions in `texts`.
    seconds: Array


class Together(NamedTuple):
    texts: Bundle
    pairs: Array  # Two columns of positions in `texts`.
    copies: Array  # The same, for each text that is paired with itself.


class Matched(NamedTuple):
    texts: Bundle
    matches: Matches


def list_shared_runs(flow: Flow, texts: Step, stock_df: int, hash_runs: Callable[[Array], Array] = run_hashes) -> Step:
    """Mail of SharedRuns: each partition's runs that other texts have too."""

    def tell(here: Here, own: Bundle) -> Letters[_Occurrences]:
        for first, some in own.sequences.pieces(_PLACES_AT_ONCE):
            hashes = hash_runs(some.values)
            numbers = (some.owners[hashes != 0] + first) * here.partitions + here.number
            told = _without_surplus(hashes[hashes != 0], numbers, stock_df)
            yield from here.by_hash(told, told.runs)

    def answer(here: Here, mail: Mail[_Occurrences]) -> Letters[SharedRuns]:
        told = mail.all()
        numbers = Numbering(repeated := distinct(told.runs, 2)).find(told.runs)
        keys = distinct(pair(numbers[numbers >= 0], told.texts[numbers >= 0]))
        del told, numbers
        runs, having = first_of(keys), second_of(keys).astype(np.int32)
        sizes = np.bincount(runs, minlength=len(repeated)).astype(np.int32)
        lists = Ragged.of(having[sizes[runs] < stock_df], sizes * (sizes < stock_df))
        asked = distinct(pair(runs, having % here.partitions)[sizes[runs] > 1])
        for home, own in Ragged.group(second_of(asked), here.partitions, first_of(asked)).filled():
            yield home, SharedRuns(repeated[own], sizes[own], lists.take(own))
        yield here.number, take(SharedRuns(repeated, sizes, lists), asked[:0])

    return flow.exchange(answer, flow.exchange(tell, texts))


def look_around(here: Here, own: Bundle, shared: SharedRuns, hashes: Array, stock_df: int, length: int) -> Around:
    """`hashes` has the run of `length` terms at each of the partition's places."""
    sequence, spans = own.sequences.values, own.sequences.spans
    runs = mark_places(sequence, spans, Numbering(shared.runs).find(hashes), shared.sizes, stock_df, length)
    here.run.counts["mostly_stock"] = int(own.documents.sizes[2 * runs.own_terms < runs.all_terms].sum())
    others = shared.texts.values
    foreign = distinct(others[others % here.partitions != here.number])
    known = np.concatenate([np.arange(len(spans)) * here.partitions + here.number, foreign])
    sides = Sides(*(np.append(side, np.ones(len(foreign), bool)) for side in own.sides()))
    return Around(runs, shared.texts._replace(values=Numbering(known).find(others)), sides, known)


def search_pairs(flow: Flow, texts: Step, shared_runs: Step, settings: DuplicateSettings) -> Step:
    """Each partition's Searched: the pairs in which shared runs may cover enough of one of its texts."""
    stock_df = stock_limit(settings.stock_df)

    def search(here: Here, own: Bundle, mail: Mail[SharedRuns]) -> Searched:
        around = look_around(here, own, mail.all(), run_hashes(own.sequences.values), stock_df, SHARED_RUN)
        spans, share = own.sequences.spans, least_share(settings)
        pairs = covering_pairs(spans, around.runs, around.sides, share, here.run, around.lists)
        return Searched(around.runs.counts, around.keys(pairs))

    return flow.keep("candidates", search, texts, shared_runs)


def bring_together(flow: Flow, name: str, texts: Step, searched: Step, task: Callable[[Here, Together], Any]) -> Step:
    """Keep what `task` makes of each partition's pairs, with both their texts. A pair is in just one."""

    def tell(here: Here, own: Searched) -> Letters[Array]:
        return here.scatter(own.pairs, first_of(own.pairs) % here.partitions)

    def send_firsts(here: Here, own: Bundle, found: Searched, mail: Mail[Array]) -> Letters[_Pairs]:
        own, keys = own._replace(counts=Ragged(found.counts, own.sequences.bounds)), distinct(mail.all())
        for home, some in Ragged.group(second_of(keys) % here.partitions, values=keys).filled():
            firsts, positions = np.unique(first_of(some) // here.partitions, return_inverse=True)
            yield home, _Pairs(take(own, firsts), positions, second_of(some) // here.partitions)

    def meet(here: Here, own: Bundle, found: Searched, mail: Mail[_Pairs]) -> Any:
        own, sent = own._replace(counts=Ragged(found.counts, own.sequences.bounds)), list(mail)
        copied = np.flatnonzero((own.documents.sizes > 1) & np.logical_and(*own.sides()))
        seconds, positions = np.unique(np.concatenate([copied, *(one.seconds for one in sent)]), return_inverse=True)
        starts = bounds_of([one.texts.sequences.rows for one in sent]) + len(seconds)
        firsts = np.concatenate([copied[:0], *(one.firsts + start for one, start in zip(sent, starts, strict=False))])
        pairs, copies = np.column_stack([firsts, positions[len(copied) :]]), positions[: len(copied)]
        both = concatenate([take(own, seconds), *(one.texts for one in sent)])
        has_query, has_target = both.sides()
        pairs = pairs[(has_query[pairs] & has_target[pairs[:, ::-1]]).any(axis=1)]
        return task(here, Together(both, pairs, copies.repeat(2).reshape(-1, 2)))

    pairs = flow.exchange(send_firsts, texts, searched, flow.exchange(tell, searched))
    return flow.keep(name, meet, texts, searched, pairs)


def verify_pairs(flow: Flow, texts: Step, searched: Step, settings: DuplicateSettings) -> Step:
    """Each partition's Matched. The descriptions of its pairs are still to be compared."""

    def verify(here: Here, together: Together) -> Matched:
        both, pairs, copies = together
        assert both.counts is not None
        runs = _runs_of(both.sequences, both.counts.values)
        used, matches = verified(both.sequences.spans, runs, pairs, copies, settings, here.run).renumbered()
        here.report = int(both.sequences.sizes[used].sum())
        return Matched(take(both, used), matches)

    return bring_together(flow, "verify", texts, searched, verify)


def _without_surplus(hashes: Array, texts: Array, stock_df: int) -> _Occurrences:
    """Keep no more texts of a run than it takes to be stock, so that a licence line floods no partition."""
    numbers = Numbering(common := distinct(hashes, min(stock_df, len(hashes)) + 1)).find(hashes)
    keys = distinct(pair(numbers[numbers >= 0], texts[numbers >= 0]))
    keys = keys[np.arange(len(keys)) - np.searchsorted(keys, pair(first_of(keys), 0)) < stock_df]
    kept = _Occurrences(common[first_of(keys)], second_of(keys).astype(np.int32))
    return concatenate([_Occurrences(hashes[numbers < 0], texts[numbers < 0]), kept])


def _runs_of(sequences: Ragged, counts: Array) -> Runs:
    hashes = run_hashes(sequences.values)
    numbers = Numbering(distinct(hashes[hashes != 0], 2)).find(hashes)
    return Runs(
        numbers, np.empty(0, np.int32), counts, sequences.sums(counts), sequences.sums(sequences.values != 0), 0
    )
