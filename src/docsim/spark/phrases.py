"""Compares the descriptions of matched texts, by the counts of their phrases in all partitions."""

from typing import NamedTuple

import numpy as np

from docsim.overlap.descriptions import Describer
from docsim.overlap.fingerprints import phrase_hashes
from docsim.overlap.matches import Matches, with_descriptions
from docsim.overlap.phrase_index import index_sequence
from docsim.runtime import Array, Numbering, Run, ranges
from docsim.runtime.keys import distinct, first_of, pair, second_of
from docsim.settings import DuplicateSettings
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.messages import Letters, Mail, concatenate
from docsim.spark.pairing import Matched
from docsim.spark.texts import Bundle

_PLACES_AT_ONCE = 1 << 20
_PAIRS_AT_ONCE = 2048
_MOST_FILTER_BYTES = 1 << 25


class Phrases(NamedTuple):
    hashes: Array
    counts: Array
    df: Array


def count_phrases(flow: Flow, texts: Step, matched: Step, settings: DuplicateSettings) -> Step:
    """Mail with the important Phrases of each partition's matched texts.

    A filter of a fixed greatest size spares sending the counts of most other phrases.
    """
    size = min(1 << (4 * settings.window * sum(flow.reports(matched))).bit_length(), _MOST_FILTER_BYTES)

    def phrases_of(own: Matched) -> Array:
        pieces = own.texts.sequences.pieces(_PLACES_AT_ONCE)
        return distinct(
            np.concatenate([distinct(phrase_hashes(some.values, settings.window)[0]) for _, some in pieces])
        )

    def mark(_: Here, own: Matched) -> list[Array]:
        bits, hashes = np.zeros(size, np.uint8), phrases_of(own)
        np.bitwise_or.at(bits, (hashes >> np.uint64(3)) % np.uint64(size), 1 << (hashes.astype(np.uint8) & 7))
        return [bits]

    def ask(here: Here, own: Matched) -> Letters[Array]:
        return here.by_hash(hashes := phrases_of(own), hashes)

    def tell(here: Here, own: Bundle) -> Letters[Phrases]:
        copies = own.documents.sizes
        for first, some in own.sequences.pieces(_PLACES_AT_ONCE):
            found, places = phrase_hashes(some.values, settings.window, wanted.value)
            keys = np.sort(pair(Numbering(hashes := distinct(found)).find(found), some.owners[places] + first))
            weights = copies[second_of(keys)]
            sums = (np.bincount(first_of(keys), weights * once) for once in (True, np.diff(keys, prepend=-1) > 0))
            yield from here.by_hash(Phrases(hashes, *(one.astype(np.int32) for one in sums)), hashes)

    def add_up(here: Here, questions: Mail[Array], mail: Mail[Phrases]) -> Letters[Phrases]:
        senders, asked = questions.senders(), questions.all()
        numbering, (counts, df) = Numbering(distinct(asked)), np.zeros((2, len(asked) + 1), np.int64)
        for told in mail:
            numbers = numbering.find(told.hashes)
            counts[numbers] += told.counts
            df[numbers] += told.df
        numbers = numbering.find(asked)
        homes = np.where(counts[numbers] >= settings.min_count, senders, -1)
        return here.scatter(Phrases(asked, counts[numbers].clip(max=2**31 - 1), df[numbers]), homes)

    with flow.waiting("descriptions"):
        wanted = flow.context.broadcast(flow.results(mark, matched).treeReduce(np.bitwise_or, 3))
    return flow.exchange(add_up, flow.exchange(ask, matched), flow.exchange(tell, texts))


def described(own: Matched, phrases: Phrases, documents: int, settings: DuplicateSettings, run: Run) -> Matches:
    important, counts, df = Numbering(phrases.hashes), np.append(phrases.counts, 0), np.append(phrases.df, 0)
    parts = [own.matches.take(slice(0, 0))]
    for start, stop in ranges(own.matches.size, _PAIRS_AT_ONCE):
        used, some = own.matches.take(slice(start, stop)).renumbered()
        describer = Describer(index_sequence(own.texts.sequences.take(used), documents, settings), run)
        numbers = np.where(describer.counts > 0, important.find(describer.hashes), -1)
        describer.counts[:], describer.df[:] = counts[numbers], df[numbers]
        some = with_descriptions(some, describer, settings.min_shared)
        parts.append(some._replace(ends=used[some.ends]))
    return concatenate(parts)
