"""`context` and `meaning` against their definition, and the same in the batch, the index and on Spark."""

import random

import numpy as np
import pytest

import docsim
from docsim.corpus.catalogue import Catalogue
from docsim.embedding.centring import quantise
from docsim.linking import cells, supply
from docsim.linking.by_embedding import nearest_by_embedding
from docsim.runtime import Run
from docsim.settings import LinkSettings
from docsim.spark import embeddings, linking
from tests.index.test_exact import by_id
from tests.linking.test_exact import random_records
from tests.oracles.context import plain_scores
from tests.runtime.test_memory import with_the_least_room
from tests.spark.test_exact import in_small_pieces, partitioned, two_sides
from tests.support.vectors import with_vectors

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")]
CONTEXT, MEANING = {"similarity": "context"}, {"vectors_column": "v"}


def topical_records(chance, count, longest=90):
    """Long enough for the cut at 150 terms, and varied enough to have no ties."""
    topics = [[f"w{chance.randrange(900)}" for _ in range(150)] for _ in range(6)]
    texts = (" ".join(chance.choices(chance.choice(topics), k=chance.randint(12, longest))) for _ in range(count))
    return [{"id": f"d{number * 37 % count}", "text": text} for number, text in enumerate(texts)]


def random_case(seed, sizes=(1, 4, 60, 130)):
    chance = random.Random(seed)
    count = chance.choice(sizes)
    records = topical_records(chance, count) if seed % 5 == 0 else random_records(chance, count)
    records = [*with_vectors(records, chance), {"id": "last", "text": "w1 w2", "v": [1.0] * 24}]
    options = {"top_links": chance.choice([1, 3, 20, 30]), "min_score": chance.choice([0, 0, 0.4])}
    return chance, records, options | (MEANING if seed % 2 else CONTEXT)


@pytest.mark.parametrize("seed", range(8))
def test_scores_are_those_of_the_definition(seed):
    chance, has_meaning = random.Random(seed), bool(seed % 2)
    records = with_vectors([*topical_records(chance, 130), {"id": "no terms", "text": "alone"}], chance)
    records, against = (records[:40], records[40:]) if seed % 3 == 0 else (records, None)
    found = by_id(docsim.links(records, against=against, language="none", **MEANING if has_meaning else CONTEXT))
    # Rounding, of embeddings above all, can swap a tenth neighbour, and so change a few scores by more.
    tolerance, errors = 0.004 if has_meaning else 0.0005, []
    for id, scores in plain_scores(records, against, has_meaning).items():
        rows, wanted = found.get(id, []), sorted(filter(None, scores.values()), reverse=True)[:20]
        assert len(rows) == len(wanted) or has_meaning
        errors += [abs(row["score"] - scores.get(row["other_id"], 0)) for row in rows]
        errors += [abs(row["score"] - score) for row, score in zip(rows, wanted, strict=False)]
    assert len(errors) > 1000
    assert np.quantile(errors, 0.9 if has_meaning else 0.99) < tolerance


@pytest.mark.parametrize("seed", range(30))
def test_an_index_gives_the_rows_of_links(seed, tmp_path):
    _, records, options = random_case(seed, (1, 4, 50))
    built = {name: options.pop(name) for name in ("similarity", "vectors_column") if name in options}
    index = docsim.Index.build(records, tmp_path / "index", language="none", **built)
    expected = docsim.links(records, language="none", explain=True, **built, **options)
    assert docsim.links(index, explain=True, **options) == expected
    expected = by_id(expected)
    for record in records[-12:]:
        assert index.related(id=record["id"], explain=True, **options).to_pylist() == expected.get(record["id"], [])


@pytest.mark.parametrize("seed", range(40))
def test_spark_gives_the_rows_of_links(seed, monkeypatch, summary):
    chance, records, options = random_case(seed)
    if seed % 4 > 1:
        in_small_pieces(monkeypatch)
        monkeypatch.setattr(embeddings, "_QUERIES_AT_ONCE", 7)
        monkeypatch.setattr(cells, "EXACT_PAIRS", 900)
    records, against = two_sides(chance, records, seed)
    expected = docsim.links(records, against=against, language="none", summary=summary.path, **options).to_pylist()
    found, run = partitioned(linking.find_links, LinkSettings(**options), records, against, chance.choice([1, 3, 7]))
    assert found == expected
    assert run.summary()["no_part"] == summary["no_part"]
    assert all(run.counts[name] == summary["counts"].get(name, 0) for name in ("documents", "without_vector"))


@pytest.mark.parametrize("seed", range(16))
def test_neither_order_nor_threads_nor_memory_change_a_byte(seed, monkeypatch):
    chance, records, options = random_case(seed, (130,))
    monkeypatch.setattr(cells, "EXACT_PAIRS", 900 if seed % 4 == 1 else 10**9)
    options |= {"explain": seed % 3 > 0, "against": records[80:] if seed % 3 == 0 else None}
    expected = docsim.links(records[:90], threads=1, **options)
    with_the_least_room(monkeypatch)
    monkeypatch.setattr(supply, "_BLENDED_PER_TASK", 1000)
    assert docsim.links(chance.sample(records[:90], 90), threads=3, **options).to_pylist() == expected.to_pylist()


@pytest.mark.parametrize("seed", range(10))
def test_contributions_add_up_to_a_score_from_0_to_1(seed):
    _, records, options = random_case(seed, (60,))
    rows = docsim.links(records, explain=True, **options | {"min_score": 0}).to_pylist()
    for row in rows:
        parts = [round(part["contribution"] * 1e6) for part in row["explanation"]]
        assert 0 < row["score"] <= 1
        assert sum(parts) == round(row["score"] * 1e6)
        assert parts == sorted(parts, reverse=True) and parts[-1] >= 0
    names = {part["word"] for row in rows for part in row["explanation"]}
    assert "(neighbours)" in names and ("(model)" in names) == bool(seed % 2)


@pytest.mark.parametrize("options", [CONTEXT, MEANING])
@pytest.mark.parametrize("is_against", [False, True])
def test_only_a_copy_scores_1(options, is_against, papers):
    pair = [{"id": "x", "title": "quartz feldspar granite"}, {"id": "y", "title": "quartz feldspar basalt lava flows"}]
    records = with_vectors([*papers, *pair], random.Random(3))
    copies = [{**records[0], "id": "copy"}, {**records[-2], "id": "copy of a title"}]
    table = (
        docsim.links(copies, against=records, **options) if is_against else docsim.links(copies + records, **options)
    )
    high = {(row["other_id"], row["score"]) for row in table.to_pylist() if row["score"] > 0.97}
    assert {link for link in high if "copy" not in link[0]} == {(records[0]["id"], 1), ("x", 1)}


def test_context_links_what_shares_no_word():
    texts = {"a": "reef coral polyp", "b": "reef coral polyp algae symbiont zooxanthellae", "c": "algae symbiont"}
    records = [{"id": id, "text": text} for id, text in {**texts, "d": "steel beam", "e": "steel beam load"}.items()]
    for similarity, others in (("terms", ["b"]), ("context", ["b", "c"])):
        assert [row["other_id"] for row in by_id(docsim.links(records, similarity=similarity))["a"]] == others


def test_a_new_text_has_the_context_that_it_would_have_against_the_index(tmp_path, papers):
    index = docsim.Index.build(papers[1:], tmp_path / "index")
    assert index.related(papers[0], **CONTEXT) == docsim.links(papers[:1], against=papers[1:], **CONTEXT)


def test_context_in_an_index_follows_its_changes(tmp_path):
    records = topical_records(random.Random(0), 60)
    index = docsim.Index.build(records[:40], tmp_path / "index", top_terms=99, min_df=1, **CONTEXT)
    index.add(records[40:])
    index.remove([record["id"] for record in records[:5]])
    expected = by_id(docsim.links(records[5:], top_terms=99, min_df=1, **CONTEXT))
    for record in records[5::11]:
        assert index.related(id=record["id"]).to_pylist() == expected[record["id"]]


@pytest.mark.parametrize("is_exact", [True, False])
def test_the_search_by_embedding_has_the_recall_that_it_reports(is_exact, monkeypatch):
    monkeypatch.setattr(cells, "EXACT_PAIRS", 10**9 if is_exact else 10**6)
    chance, everyone = np.random.default_rng(0), np.ones(5000, bool)
    vectors = chance.normal(size=(50, 32))[chance.integers(50, size=5000)] + 0.7 * chance.normal(size=(5000, 32))
    points, run = quantise(vectors.astype(np.float32), np.zeros(5000, np.uint8)), Run(1)
    found = nearest_by_embedding(points, Catalogue(np.arange(5000), everyone, everyone, None, []), 11, run)
    units = points.values / np.sqrt(points.squares)[:, None]
    exact = np.argsort(-units[:500] @ units.T, axis=1)[:, 1:11]
    recall, report = (found[:500, :, None] == exact[:, None]).any(axis=1).mean(), run.details["embedding_search"]
    assert recall == pytest.approx(report["recall"], abs=0.03) and recall > (0.999 if is_exact else 0.87)
    assert (report["probes"] == report["cells"]) == is_exact


def test_thousands_of_equal_vectors_link_to_the_first_of_them():
    records = [{"id": f"{number:04}", "text": f"w{number}", "v": [1, 2, number == 0]} for number in range(2500)]
    last = by_id(docsim.links(records, top_links=3, **MEANING))["2499"]
    assert [row["other_id"] for row in last] == ["0001", "0002", "0003"]


@pytest.mark.parametrize("seed", range(6))
def test_an_index_agrees_where_copies_are_not_among_the_candidates(seed, tmp_path):
    """Two top terms make many records tie in the join, so that a record's copies are found only as such."""
    chance = random.Random(seed)
    texts = [" ".join([*chance.choice(["aaabbb", "cccddd"]), *chance.sample("efghijk", 3)]) for _ in range(12)]
    count, top_links, candidates = (120, 3, 24) if seed % 2 else (50, 4, 6)
    records = [{"id": f"{number:03}", "text": chance.choice(texts)} for number in range(count)]
    built = {"similarity": "context", "language": "none", "top_terms": 2}
    index = docsim.Index.build(records, tmp_path / "index", **built)
    options = {"top_links": top_links, "candidates": candidates}
    for id, rows in list(by_id(docsim.links(records, **built, **options)).items())[-30:]:
        assert index.related(id=id, **options).to_pylist() == rows
