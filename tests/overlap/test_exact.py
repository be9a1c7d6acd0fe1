"""Counts, descriptions, pairs and novelty equal the plain reference's."""

import random
from itertools import chain

import pytest

import docsim
from docsim.overlap import candidates, trie
from docsim.reading import rows
from tests.conftest import DATA, needs_data, read_jsonl
from tests.oracles.phrases import PlainIndex

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")]


def random_records(chance, count):
    """Texts pieced together from fresh words, from a few common stretches and from each other."""
    words = [f"w{number}" for number in range(chance.choice([3, 12, 300]))] + ["x"]
    stretches = [chance.choices(words, k=chance.randint(3, 14)) for _ in range(3)]
    records = []
    for id in chance.sample(range(1000), count):
        text = []
        for _ in range(chance.randint(0, 4)):
            earlier = chance.choice(records)["text"].split() if records else []
            text += chance.choice(
                [chance.choices(words, k=chance.randint(1, 15)), chance.choice(stretches), earlier[:40]]
            )
        record = {"title": " ".join(chance.choices(words, k=chance.choice([0, 0, 4]))), "text": " ".join(text)}
        records.append({**(chance.choice(records) if records and chance.random() < 0.15 else record), "id": str(id)})
    return records


def random_case(seed, monkeypatch):
    chance = random.Random(seed)
    if seed % 2:
        monkeypatch.setattr(rows, "BATCH_ROWS", 7)
        monkeypatch.setattr(trie, "_PLACES_PER_TASK", 40)
        monkeypatch.setattr(candidates, "_TEXTS_PER_TASK", 3)
    settings = {
        "language": "none",
        "window": chance.choice([2, 3, 6, 9]),
        "min_count": chance.choice([1, 2, 2, 4]),
        "top_phrases": chance.choice([1, 5, 100]),
        "rank_by": chance.choice(["weight", "count"]),
    }
    return chance, random_records(chance, chance.choice([0, 1, 2, 10, 30])), settings


def assert_same_pairs(found, expected):
    measures = {(row["id"], row["other_id"]): tuple(row.values())[2:7] for row in found.to_pylist()}
    assert list(measures) == sorted(expected) and len(measures) == found.num_rows
    for pair, values in expected.items():
        assert measures[pair] == pytest.approx(values, abs=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_counts_and_descriptions(seed, monkeypatch):
    _, records, settings = random_case(seed, monkeypatch)
    plain = PlainIndex(records, **settings)
    found = {
        tuple(row["phrase"].split()): tuple(row.values())[1:] for row in docsim.phrases(records, **settings).to_pylist()
    }
    assert found == {p: (n, plain.df[p], pytest.approx(plain.weight(p, n), abs=1e-6)) for p, n in plain.count.items()}
    for record in records[:5]:
        description = docsim.phrases(records, id=record["id"], **settings)["phrase"].to_pylist()
        assert [tuple(phrase.split()) for phrase in description] == plain.descriptions[record["id"]]


@pytest.mark.parametrize("seed", range(120))
def test_duplicates(seed, monkeypatch):
    chance, records, settings = random_case(seed, monkeypatch)
    settings["stock_df"] = chance.choice([0, 4, 100])
    limits = {
        "min_score": chance.choice([0, 0.3, 0.55, 1]),
        "verify": seed % 3 > 0,
        "min_shared": chance.choice([1, 1, 3]),
    }
    expected = PlainIndex(records, **settings).duplicates(**limits)
    assert_same_pairs(docsim.duplicates(records, **settings, **limits), expected)

    inside = {record["id"] for record in records[::3]}
    across = {(a, b): values for (a, b), values in expected.items() if a in inside and b not in inside}
    across |= {(b, a): (v[0], v[2], v[1], *v[3:]) for (a, b), v in expected.items() if b in inside and a not in inside}
    others = [record for record in records if record["id"] not in inside]
    assert_same_pairs(docsim.duplicates(records[::3], against=others, **settings, **limits), across)


@pytest.mark.parametrize("verify", [True, False])
def test_lists_long_enough_to_be_left_out(verify):
    chance = random.Random(0)
    words = [f"w{number}" for number in range(6)]
    records = [
        {"id": f"{n:03}", "text": "aa bb cc dd " + " ".join(chance.choices(words, k=chance.randint(2, 14)))}
        for n in range(220)
    ]
    expected = PlainIndex(records, stock_df=0).duplicates(0.6, verify, 1)
    assert expected
    assert_same_pairs(docsim.duplicates(records, language="none", stock_df=0, min_score=0.6, verify=verify), expected)


@pytest.mark.parametrize("min_score", [0.3, 0.55])
def test_texts_that_match_by_common_runs_and_a_few_rare_ones(min_score):
    """Most of what a pair shares is in long lists, which the search walks only if the short ones leave a pair."""
    chance = random.Random(1)
    stretches = [[f"s{number}w{place}" for place in range(chance.randint(3, 9))] for number in range(60)]
    weights = [1 / rank for rank in range(1, 61)]
    records = [
        {"id": f"{n:02}", "text": " ".join(chain(*chance.choices(stretches, weights, k=chance.randint(3, 16))))}
        for n in range(45)
    ]
    expected = PlainIndex(records, stock_df=30).duplicates(min_score, True, 1)
    assert 10 < len(expected) < 900
    assert_same_pairs(docsim.duplicates(records, language="none", stock_df=30, min_score=min_score), expected)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_description_with_counts_past_the_tables(threads):
    chance = random.Random(2)
    words = [f"w{number}" for number in range(30)]
    records = [{"id": str(n), "text": f"aa bb cc {chance.choice(words)} {n}"} for n in range(1100)]
    records.append({"id": "long", "text": "dd ee " * 1100 + "aa bb cc w1 " + " ".join(chance.choices(words, k=300))})
    plain = PlainIndex(records, window=3, top_phrases=40)
    for top in (3, 40):
        found = docsim.phrases(records, id="long", language="none", window=3, top_phrases=top, threads=threads)
        assert [tuple(phrase.split()) for phrase in found["phrase"].to_pylist()] == plain.descriptions["long"][:top]


@pytest.mark.parametrize("seed", range(40))
def test_novelty(seed, monkeypatch):
    chance, records, settings = random_case(seed, monkeypatch)
    settings["stock_df"] = chance.choice([0, 4, 100])
    plain = PlainIndex(records, **settings)
    data, against = (records[:4], records[4:]) if seed % 3 == 0 else (records, None)
    sources = [record["id"] for record in (records if against is None else against)]
    found = docsim.novelty(data, against=against, **settings).to_pylist()
    assert [row["id"] for row in found] == sorted(record["id"] for record in data)
    for id, novelty, similarity, percentile in map(dict.values, found):
        assert novelty == pytest.approx(plain.novelty(id, sources), abs=1e-6)
        assert similarity == plain.similarity(id)
        lower = sum(plain.similarity(other) < similarity for other in sources)
        assert percentile == pytest.approx(100 * lower / max(len(sources), 1), abs=1e-4)


@needs_data
@pytest.mark.parametrize("verify", [True, False])
def test_real_news(verify):
    records = [
        {name: record.get(name) for name in ("id", "title", "text")}
        for record in read_jsonl(DATA / "reuters21578.jsonl.gz")[:120]
    ]
    expected = PlainIndex(records, language="english", stock_df=8).duplicates(0.2, verify, 1)
    assert expected
    assert_same_pairs(
        docsim.duplicates(records, language="english", stock_df=8, min_score=0.2, verify=verify), expected
    )
