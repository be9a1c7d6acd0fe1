"""A new ranker or filter is written once, and gives the same rows in a batch, in an index and on Spark."""

import random
from collections import defaultdict

import pytest

import docsim
from docsim.index import related
from docsim.linking import rank
from docsim.linking.rank.steps import Filter, Ranker
from docsim.settings import LinkSettings
from docsim.spark.linking import find_links
from tests.linking.test_exact import random_records
from tests.runtime.test_memory import with_the_least_room
from tests.spark.test_exact import partitioned

pytestmark = pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")


def years_apart(graph, own, others):
    own_years, other_years = (ends.fields["year"].to_numpy() for ends in (own, others))
    return other_years[graph.others] - own_years[graph.keys.owners]


def nearer_in_time(graph, own, others, settings):
    return graph.with_links(graph.others, graph.scores // (1 + abs(years_apart(graph, own, others))))


NEARER = Ranker(lambda settings: True, nearer_in_time, ("year",))
NOT_LATER = Filter(lambda settings: True, lambda graph, own, others, _: years_apart(graph, own, others) <= 0, ("year",))


def by_hand(records, options, has_ranker, has_filter):
    year = {record["id"]: record["year"] for record in records}
    scored = defaultdict(list)
    for link in docsim.links(records, **options | {"top_links": 500, "min_score": 0}).to_pylist():
        apart = year[link["other_id"]] - year[link["id"]]
        score = round(link["score"] * 10**6) // (1 + abs(apart) * has_ranker)
        if score >= max(options["min_score"] * 10**6, 1) and not (has_filter and apart > 0):
            scored[link["id"]].append((-score, link["other_id"]))
    return [
        {"id": id, "other_id": other, "score": -score / 10**6, "rank": place}
        for id, links in scored.items()
        for place, (score, other) in enumerate(sorted(links)[: options["top_links"]], 1)
    ]


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize(("has_ranker", "has_filter"), [(True, False), (False, True), (True, True)])
def test_in_every_engine(refine, has_ranker, has_filter, tmp_path, monkeypatch):
    chance = random.Random(11)
    records = [{**record, "year": chance.randint(2000, 2004)} for record in random_records(chance, 90)]
    options = {"top_links": 4, "candidates": 500, "refine": refine, "min_score": 0.05 * has_filter}
    expected = by_hand(records, options, has_ranker, has_filter)
    assert len(expected) > 100
    assert expected != docsim.links(records, **options).to_pylist()

    monkeypatch.setattr(rank, "RANKERS", rank.RANKERS + [NEARER] * has_ranker)
    monkeypatch.setattr(rank, "FILTERS", rank.FILTERS + [NOT_LATER] * has_filter)
    monkeypatch.setattr(related, "_ranking", rank.Ranking)  # Its cache takes the two lists to be fixed.
    assert docsim.links(records, **options).to_pylist() == expected
    index, ids = docsim.Index.build(records, tmp_path / "index"), sorted(record["id"] for record in records)
    assert [link for id in ids for link in index.related(id=id, **options).to_pylist()] == expected
    assert partitioned(find_links, LinkSettings(**options), records, None, 3, "auto")[0] == expected
    with_the_least_room(monkeypatch)
    assert docsim.links(records, **options).to_pylist() == expected
