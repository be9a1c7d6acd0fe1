"""The partitioned steps give the rows of one machine, for any number of partitions. No JVM runs here."""

import random

import pytest

import docsim
from docsim.overlap import copies
from docsim.reading.inputs import read_records
from docsim.reading.plan import InMemory, ReadPlan
from docsim.runtime.run import Run
from docsim.settings import DuplicateSettings, InputSettings, LinkSettings, TextSettings, VectorInputSettings
from docsim.spark import (
    candidates,
    flow,
    frames,
    join,
    linking,
    narrowing,
    overlap,
    pairing,
    phrases,
    pieces,
    ranking,
    texts,
)
from docsim.spark.documents import Reading
from docsim.text.analyser import Analyser
from tests.linking import test_exact as test_links_exact
from tests.overlap import test_exact as test_phrases_exact
from tests.support import fake_spark

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")]


def partitioned(plan, settings, records, against, partitions, language="none", task_vectors=10**6):
    def read(items, keep, run):
        reading = VectorInputSettings.of(InputSettings(), getattr(settings, "vectors_column", None))
        return read_records(ReadPlan([(side, InMemory("data", some)) for side, some in items], reading), run, keep)

    items = fake_spark.Rdd([[(0, records[::2])], [(0, records[1::2]), (1, against or [])]])
    reading, run = Reading(items, read, against is not None, partitions), Run(1)
    steps = flow.Flow(fake_spark.Context({"spark.docsim.taskVectors": task_vectors}), run)
    with steps.waiting("all"):
        batches = plan(steps, reading, Analyser(TextSettings(language=language)), settings, lambda _, rows: rows)
    return [row for batch in batches.collect() for row in batch.to_pylist()], run


def in_small_pieces(monkeypatch):
    monkeypatch.setattr(frames, "_FRAME_BYTES", 500)
    monkeypatch.setattr(join, "_KEYS_AT_ONCE", 1000)
    monkeypatch.setattr(narrowing, "_LEAST_BYTES", 8)
    for module, name in [
        (join, "_VECTORS_AT_ONCE"),
        (join, "_OFFERS_AT_ONCE"),
        (pieces, "_BATCH_TOKENS"),
        (candidates, "_QUERIES_AT_ONCE"),
        (ranking, "_ROWS_AT_ONCE"),
        (texts, "_TEXTS_AT_ONCE"),
        (phrases, "_PAIRS_AT_ONCE"),
    ]:
        monkeypatch.setattr(module, name, 6)
    for module in (pairing, phrases):
        monkeypatch.setattr(module, "_PLACES_AT_ONCE", 150)


def two_sides(chance, records, seed):
    """Some records are on both."""
    split = chance.randint(0, len(records))
    return (records[:split], records[max(split - 2, 0) :]) if seed % 3 == 0 else (records, None)


@pytest.mark.parametrize("seed", range(90))
def test_links(seed, monkeypatch, summary):
    chance = random.Random(seed)
    if seed % 2:
        in_small_pieces(monkeypatch)
    records, against = two_sides(
        chance, test_links_exact.random_records(chance, chance.choice([0, 1, 4, 60, 120])), seed
    )
    top_links = chance.choice([1, 3, 20])
    options = {
        "top_links": top_links,
        "candidates": chance.choice([None, top_links]),
        "top_terms": chance.choice([2, 5, 20]),
        "min_df": chance.choice([1, 2, 3]),
        "refine": chance.random() < 0.6,
        "min_score": chance.choice([0, 0, 0.4]),
        "preset": chance.choice([None, None, "openaire"]),
        "sample": chance.choice([1, 1, 0.7]),
    }
    expected = docsim.links(records, against=against, language="none", summary=summary.path, **options).to_pylist()
    sizes = chance.choice([None, 1, 3, 7]), "none", chance.choice([30, 10**6])
    found, run = partitioned(linking.find_links, LinkSettings(**options), records, against, *sizes)
    assert found == expected
    assert run.summary()["no_part"] == summary["no_part"]
    assert all(run.counts[name] == summary["counts"].get(name, 0) for name in ("read", "documents", "links"))


def test_a_long_list_is_split_and_the_main_language_is_the_collections():
    records = [{"id": f"a{number:02}", "title": f"chevaux {'journaux ' * (number % 7)}"} for number in range(40)]
    records += [{"id": "z", "title": "Le cheval et le journal sont dans la ferme avec nous"}]
    records += [{"id": f"z{number}", "title": "Il est sur la table et elle ne dort pas"} for number in range(5)]
    found, run = partitioned(linking.find_links, LinkSettings(min_terms=1), records, None, 4, "auto", 10)
    assert found == docsim.links(records, min_terms=1).to_pylist()
    assert any(row["id"] == "z" and row["other_id"].startswith("a") for row in found)
    assert run.details["split_terms"] == 2


@pytest.mark.parametrize("seed", range(90))
def test_duplicates(seed, monkeypatch):
    chance, records, options = test_phrases_exact.random_case(seed, monkeypatch)
    if seed % 2:
        in_small_pieces(monkeypatch)
        monkeypatch.setattr(copies, "MOST_COPIES", 2)
    records = [{**record, "year": chance.choice([None, 1990, 2020])} for record in records]
    records, against = two_sides(chance, records, seed)
    options |= {"stock_df": chance.choice([0, 3, 5, 100]), "min_score": chance.choice([0.1, 0.55])}
    options |= {"min_shared": chance.choice([1, 1, 3])}
    expected, language = docsim.duplicates(records, against=against, **options).to_pylist(), options.pop("language")
    found, _ = partitioned(
        overlap.find_duplicates, DuplicateSettings(**options), records, against, chance.choice([1, 2, 5]), language
    )
    assert sorted(found, key=lambda row: (row["id"], row["other_id"])) == expected


def test_duplicates_see_through_disguise():
    text = "Gulls nested on the breakwater, where volunteers counted eggs every morning before seven."
    records = [{"id": "a", "text": text}, {"id": "b", "text": text.replace("e", "е")}]
    rows, run = partitioned(overlap.find_duplicates, DuplicateSettings(), records, None, 2)
    assert ([row["score"] for row in rows], run.counts["disguised_records"]) == ([1], 1)
    assert "1 record had look-alike" in run.warnings[0]
