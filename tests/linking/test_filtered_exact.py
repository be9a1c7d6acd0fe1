"""Filtered lists are those of a plain reference, in a batch, with the least memory, on Spark and in an index."""

import random

import pytest

import docsim
from docsim.linking import split_join
from docsim.settings import LinkSettings
from docsim.spark.linking import find_links
from tests.linking.test_exact import random_records
from tests.oracles.filters import passes, plain_filtered_links
from tests.runtime.test_memory import with_the_least_room
from tests.spark.test_exact import partitioned

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")]

SPELLINGS = [
    ["John Smith", "Smith, J.", "Smith JA"],
    ["Müller, Anna", "A. Mueller"],
    ["Xiaoming Wang", "WANG Xiaoming", "Wang, X."],
    ["María García López", "Garcia-Lopez, M."],
    ["Piet van der Berg", "van der Berg, P."],
]
FILTERS = {
    "from_year": [2002, 2004],
    "to_year": [2004],
    "only": [{"journal": [" CELL"]}, {"topic": ["a", "B"]}, {"topic": ["c"], "year": [2001, 2004]}],
    "differ": [["authors"], ["journal"], ["topic", "authors"], ["year", "journal"]],
    "max_score": [0.99, 0.8, 0.5],
}


def random_case(chance):
    records = random_records(chance, chance.choice([3, 40, 70]))
    for record in records:
        people = chance.sample(range(len(SPELLINGS)), chance.randint(0, 2))
        record |= {
            "people": people,
            "authors": [chance.choice(SPELLINGS[one]) for one in people],
            "year": chance.choice([None, *range(2000, 2005)]),
            "journal": chance.choice([None, "Cell", "cell ", "The Lancet"]),
            "topic": chance.sample("abcd", chance.randint(0, 2)),
            "vector": [chance.gauss(0, 1) for _ in range(4)],
        }
    return records, {name: chance.choice(FILTERS[name]) for name in chance.sample(list(FILTERS), chance.randint(1, 2))}


def in_every_engine(records, options, folder, monkeypatch, **built):
    """The batch's rows, once the other engines have given the same."""
    found = docsim.links(records, language="none", **options).to_pylist()
    assert partitioned(find_links, LinkSettings(**options), records, None, 3)[0] == found
    index = docsim.Index.build(records, folder, language="none", with_="topic", **built)
    ids = sorted(record["id"] for record in records)[:10]
    asked = [link for id in ids for link in index.related(id=id, **options).to_pylist()]
    assert asked == [link for link in found if link["id"] in ids]
    with_the_least_room(monkeypatch)
    assert docsim.links(records, language="none", **options).to_pylist() == found
    return found


@pytest.mark.parametrize("seed", range(10))
def test_by_terms(seed, tmp_path, monkeypatch):
    chance = random.Random(seed)
    records, filters = random_case(chance)
    options = {"top_links": 3, "candidates": chance.choice([3, 9]), "refine": seed % 4 > 0}
    options["min_score"] = chance.choice([0, 0.3])
    monkeypatch.setattr(split_join, "_LONG_LIST", 5 if seed % 2 else 400)
    expected = plain_filtered_links(records, filters, language="none", **options)
    assert in_every_engine(records, options | filters, tmp_path / "index", monkeypatch) == expected


@pytest.mark.parametrize("seed", [0, 1, 22, 33])
def test_with_context_and_meaning(seed, tmp_path, monkeypatch):
    records, filters = random_case(random.Random(100 + seed))
    method = {"vectors_column": "vector"} if seed % 2 else {"similarity": "context"}
    options = {"top_links": 3, "candidates": 6, **method}
    plain = docsim.links(records, language="none", **options).to_pylist()
    found = in_every_engine(
        records, options | filters | {"with_": ["topic", "year"]}, tmp_path / "index", monkeypatch, **method
    )

    by_id, scores = {one["id"]: one for one in records}, {(one["id"], one["other_id"]): one["score"] for one in plain}
    most = filters.pop("max_score", 1)
    for link in found:
        assert passes(by_id[link["id"]], other := by_id[link["other_id"]], **filters)
        assert link["score"] == scores.get((link["id"], link["other_id"]), link["score"]) <= most
        assert (link["other_year"], link["other_topic"]) == (other["year"], "; ".join(other["topic"]) or None)


@pytest.mark.parametrize("seed", range(6))
def test_against(seed):
    records, filters = random_case(random.Random(200 + seed))
    own, others = records[:20], records[15:] or records
    options = {"top_links": 3, "candidates": 6, "refine": True, "min_score": 0}
    expected = plain_filtered_links(records, filters, language="none", **options | {"candidates": 500})
    found = docsim.links(own, against=others, language="none", **options | filters).to_pylist()
    assert partitioned(find_links, LinkSettings(**options | filters), own, others, 2)[0] == found
    scores = {(link["id"], link["other_id"]): link["score"] for link in expected}
    by_id = {record["id"]: record for record in others}
    for link in found:
        assert passes(next(one for one in own if one["id"] == link["id"]), by_id[link["other_id"]], **filters)
        assert link["score"] == scores.get((link["id"], link["other_id"]), link["score"])
