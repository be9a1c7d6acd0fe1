"""Links equal the plain reference's, in neighbours and in scores."""

import random

import pytest

import docsim
from docsim.linking import collection, join, postings, sketches
from docsim.reading import rows
from tests.conftest import DATA, needs_data, read_jsonl
from tests.oracles.links import plain_links

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore:No links")]


def assert_same(records, **options):
    options = {"language": "none", **options}
    found = [tuple(row.values()) for row in docsim.links(records, **options).to_pylist()]
    expected = plain_links(records, **options)
    assert [(id, other, rank) for id, other, _, rank in found] == [(id, other, rank) for id, other, _, rank in expected]
    assert [row[2] for row in found] == pytest.approx([row[2] for row in expected], abs=1.5e-6)
    return found


def random_records(chance, count):
    """Few words and short texts, so that ties abound; with copies, near-copies and empty records."""
    words = [f"w{number}" for number in range(chance.choice([3, 8, 30, 200]))]
    weights = [1 / (rank + 1) ** chance.choice([0, 1]) for rank in range(len(words))]
    longest = chance.choice([3, 8, 40])
    records = []
    for id in chance.sample(range(10 * count), count):
        fields = {f: " ".join(chance.choices(words, weights, k=chance.randint(0, longest))) for f in ("title", "text")}
        kind = chance.random()
        if records and kind < 0.3:
            fields = dict(chance.choice(records))
            fields["text"] = (fields.get("text") or "") + chance.choice(["", f" only{id}", " w1"])
        elif kind > 0.93:
            fields = {"title": None}
        records.append({**fields, "id": chance.choice(["", "é", "Z"]) + str(id)})
    return records


@pytest.mark.parametrize("seed", range(120))
def test_random_collections(seed, monkeypatch):
    chance = random.Random(seed)
    if seed % 2:
        monkeypatch.setattr(rows, "BATCH_ROWS", 7)
        monkeypatch.setattr(join, "_POSTINGS_PER_TASK", 16384 if seed % 4 == 1 else 5)
        monkeypatch.setattr(collection, "_ROWS_PER_BATCH", 50)
        monkeypatch.setattr(postings, "_POSTINGS_PER_TASK", 40)
    records = random_records(chance, chance.choice([0, 1, 2, 4, 15, 60, 120]))
    split = chance.randint(0, len(records)) if seed % 3 == 0 else None
    top_links = chance.choice([1, 3, 20])
    assert_same(
        records[:split],
        against=None if split is None else records[split:],
        top_links=top_links,
        candidates=chance.choice([None, top_links]),
        top_terms=chance.choice([2, 5, 20]),
        min_terms=chance.choice([0, 1, 2]),
        min_df=chance.choice([1, 2, 3]),
        max_df=chance.choice([0.3, 0.99, 1]),
        min_score=chance.choice([0, 0, 0.5, 1]),
        refine=chance.random() < 0.5,
        preset=chance.choice([None, None, "openaire"]),
    )


def test_posting_lists_longer_than_a_block():
    """Templates whose remaining lengths tie, in lists that are joined in several blocks."""
    chance = random.Random(1)
    records = [
        {"id": str(number), "text": f"a b c {chance.choice('de')} x{chance.randrange(1500)} y{chance.randrange(1500)}"}
        for number in range(sketches.BLOCK + 1400)
    ]
    assert assert_same(records[:150], against=records[150:], refine=False, max_df=1)


def test_more_spellings_in_a_batch_than_two_bytes_number():
    """With so many terms, those of one vector also meet in the table that `spread` fills."""
    chance = random.Random(2)
    words = [f"w{number}" for number in range(70_000)]
    records = [
        {"id": str(number), "text": " ".join(words[700 * number :][:700] + chance.sample(words, 50))}
        for number in range(100)
    ]
    assert assert_same(records, top_links=5)


def test_scores_that_round_alike_go_by_id():
    """A term in nearly every record weighs so little that different products round to one score."""
    records = [
        {"id": f"{number:03}", "text": f"common {f'own{number} ' * (1 + number * 7 % 5)}"} for number in range(150)
    ]
    found = assert_same(records, refine=False, min_df=1, max_df=1, top_links=3)
    assert found and max(row[2] for row in found) < 1e-5


@needs_data
@pytest.mark.parametrize("options", [{}, {"refine": False}, {"preset": "openaire", "min_df": 5, "refine": False}])
def test_real_abstracts(options):
    records = read_jsonl(DATA / "acl.jsonl.gz")[20_000:20_500]
    assert len(assert_same(records, language="english", **options)) > 9000
