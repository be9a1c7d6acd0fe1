"""Embeddings over partitions, and the search among them. Each cell has one partition that holds its members."""

from typing import NamedTuple

import numpy as np

from docsim.corpus.catalogue import Catalogue
from docsim.corpus.scanning import Corpus
from docsim.embedding.centring import find_centres
from docsim.embedding.collection import Units, embed, mixed_lengths, warn_of_gaps
from docsim.embedding.model import model_for
from docsim.linking import cells
from docsim.linking.dense import Points, unused_table
from docsim.linking.rank import Ranking
from docsim.runtime import Array, Ragged, ranges
from docsim.runtime.keys import number_of
from docsim.settings import LinkSettings
from docsim.spark.documents import Documents, home_of
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.messages import Letters, Mail, concatenate, take
from docsim.spark.vocabulary import PartitionTerms

_QUERIES_AT_ONCE = 1 << 14


class Embedded(NamedTuple):
    """One partition. Queries and targets are the rows of those that have a vector."""

    points: Points
    queries: Array
    targets: Array


class Found(NamedTuple):
    documents: Array
    best: Array  # As `cells.search` gives it.


class _Members(NamedTuple):
    homes: Array
    points: Points


class _Asking(NamedTuple):
    documents: Array
    values: Array
    probed: Ragged  # Those of their cells that the receiver holds.


def embed_documents(flow: Flow, documents: Documents, terms: Step, settings: LinkSettings) -> Step:
    """Each partition's Embedded. An executor loads the model for itself, and has its own cache."""
    firsts = documents.firsts

    def get_units(here: Here, corpus: Corpus, own: PartitionTerms) -> tuple[Units, Array, Catalogue]:
        units = embed(corpus, model_for(settings, is_needed=False), here.run)
        here.report = units.totals(own.terms.languages, here.run), here.run.details.get("first_without_vector")
        return units, own.terms.languages, own.catalogue

    def centre(here: Here, kept: tuple[Units, Array, Catalogue]) -> Embedded:
        (units, languages, catalogue), first = kept, firsts[here.number]
        points = Points(np.arange(len(catalogue)) + first, embeddings := units.centred(languages, centres, here.run))
        sides = [np.flatnonzero(side & (embeddings.squares > 0)) for side in (catalogue.is_query, catalogue.is_target)]
        here.report = list(map(len, sides))
        return Embedded(points, *sides)

    totals, lacking = zip(*flow.reports(units := flow.keep("embed", get_units, documents.corpora, terms)), strict=True)
    widths = sorted({one.shape[1] for one in totals})
    if len(lengths := [width - 1 for width in widths if width > 1]) > 1:
        raise mixed_lengths("One record's vector", lengths[0], "another's", lengths[1])
    flow.run.details["first_without_vector"] = next(filter(None, lacking), None)
    warn_of_gaps(flow.run, settings)
    flow.run.details.pop("first_without_vector", None)
    centres = find_centres(np.sum([one for one in totals if one.shape[1] == widths[-1]], axis=0))
    return flow.keep("embed", centre, units)


def nearest_by_embedding(flow: Flow, embedded: Step, firsts: Array, ranking: Ranking) -> list[Step]:
    """Mail of what was Found for each partition's queries, unless a side has no vector. The steps are the batch's."""
    (queries, targets), size = np.sum(flow.reports(embedded), axis=0).tolist(), ranking.by_embedding
    if not (queries and targets):
        return []

    def draw(here: Here, own: Embedded) -> None:
        wanted = (own.targets, cells.sample_size(targets), targets), (own.queries, cells.TESTED_QUERIES, queries)
        here.report = [
            own.points.take(rows[cells.sampled(own.points.documents[rows], count, among)])
            for rows, count, among in wanted
        ]

    def look_at(here: Here, own: Embedded) -> _Members:
        points = own.points.take(own.targets)
        homes, exact = (
            centres.nearest(points.embeddings, 1)[:, 0],
            cells.search_all(tested.embeddings.values, points, size),
        )
        here.report = exact, np.append(homes, 0)[np.searchsorted(points.documents, number_of(exact))]
        return _Members(homes, points)

    def deal(here: Here, own: _Members) -> Letters[_Members]:
        # One cell has all of a small collection, and then every partition gets it.
        if len(centres) == 1:
            return ((partition, own) for partition in range(here.partitions))
        return here.scatter(own, own.homes % here.partitions)

    def gather(_: Here, mail: Mail[_Members]) -> dict[int, Points]:
        homes, points = mail.all()
        members = {cell: points.take(rows) for cell, rows in Ragged.group(homes).filled()}
        return {cell: own.take(cells.without_surplus(own, size)) for cell, own in members.items()}

    def ask(here: Here, own: Embedded) -> Letters[_Asking]:
        for start, stop in ranges(len(own.queries), _QUERIES_AT_ONCE):
            some = own.points.take(own.queries[start:stop])
            probed = centres.nearest(some.embeddings, probes)
            holders = probed % here.partitions if len(centres) > 1 else probed + here.number
            for holder in np.unique(holders).tolist():
                lists = Ragged.of(probed[holders == holder], (holders == holder).sum(axis=1))
                yield holder, take(_Asking(some.documents, some.embeddings.values, lists), np.flatnonzero(lists.sizes))

    def search(_: Here, members: dict[int, Points], letters: Letters[_Asking]) -> Letters[Found]:
        for _sender, (documents, values, probed) in letters:
            asked = Ragged.group(probed.values, values=probed.owners).filled()
            best = cells.search(values, (one for one in asked if one[0] in members), members.__getitem__, size)
            yield int(home_of(firsts, documents[0])), Found(documents, best)

    sample, tested = map(concatenate, zip(*flow.reports(flow.keep("cells", draw, embedded)), strict=True))
    centres = cells.train(sample.embeddings, cells.cell_count(targets), flow.run.workers)
    exact, homes = map(np.hstack, zip(*flow.reports(placed := flow.keep("cells", look_at, embedded)), strict=True))
    exact, homes = (np.take_along_axis(one, np.argsort(exact)[:, -size:], 1) for one in (exact, homes))
    probes = cells.choose_probes(centres, tested, exact, homes, queries * targets, flow.run)
    held = flow.keep("cells", gather, flow.exchange(deal, placed))
    return [flow.exchange(search, held, flow.exchange(ask, embedded), is_streamed=True)]


def merge_found(mail: Mail[Found], first: int, count: int, size: int) -> Array:
    """A table of numbers, with a row for each document of a partition."""
    best = unused_table(count, size)
    for documents, more in mail:
        best[documents - first] = cells.merged(best[documents - first], more)
    return number_of(best)
