"""`reuse` equals the plain reference: on one machine, with the least memory, and over partitions."""

import random
from collections import defaultdict
from functools import partial

import pyarrow.parquet as pq
import pytest

import docsim
from docsim.overlap import copies
from docsim.overlap.leaving_out import Cleaner
from docsim.overlap.reused import listing, measures
from docsim.records import Query
from docsim.settings import ReuseSettings, TextSettings
from docsim.spark.reusing import find_reuse
from docsim.text.analyser import Analyser
from tests.oracles.reuse import plain_reuse
from tests.runtime.test_memory import with_the_least_room
from tests.spark.test_exact import in_small_pieces, partitioned, two_sides

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")]


def random_case(seed):
    """Texts pieced together from fresh words, from common stretches, and from each other with edits."""
    chance = random.Random(seed)
    words = [f"ré{number}d{ending}" for number in range(chance.choice([1, 3, 200])) for ending in ("og", "ogs")]
    words += ["the", "of", "x"] * (len(words) // 6 + 1)
    stretches, records = [chance.choices(words, k=chance.randint(10, 30)) for _ in range(2)], []
    for id in chance.sample(range(1000), chance.choice([0, 1, 6, 12, 12, 12])):
        text = []
        for _ in range(chance.randint(0, 4)):
            earlier = chance.choice(records)["text"].split()[chance.randint(0, 9) :][:50] if records else []
            for _ in range(chance.randint(0, 3)):
                at = chance.randint(0, len(earlier))
                earlier[at : at + chance.randint(0, 6)] = chance.choices(words, k=chance.randint(0, 6))
            text += chance.choice([chance.choices(words, k=chance.randint(1, 40)), chance.choice(stretches), earlier])
        record = {"title": " ".join(chance.choice([[], [], stretches[0][:6]])), "text": " ".join(text)}
        if records and chance.random() < 0.2:
            record = chance.choice(records)
            record = record | {"text": record["text"].replace(" the ", " of ", chance.randint(0, 1))}
        records.append(record | {"id": str(id)})
    options = {"stock_df": chance.choice([0, 3, 5, 100]), "min_words": chance.choice([1, 1, 20])}
    return chance, *two_sides(chance, records, seed), options


def in_small_batches(monkeypatch):
    for module, name, value in [
        (measures, "_TERMS_AT_ONCE", 60),
        (measures, "_WORDS_AT_ONCE", 200),
        (measures, "_FETCHED_AT_ONCE", 2),
        (listing, "_WORDS_PER_BATCH", 500),
    ]:
        monkeypatch.setattr(module, name, value)


@pytest.mark.parametrize("seed", range(60))
def test_rows_and_passages(seed, monkeypatch, tmp_path):
    _, records, against, options = random_case(seed)
    if seed % 2:
        in_small_batches(monkeypatch)
    if seed % 4 == 1:
        with_the_least_room(monkeypatch)
    path = tmp_path / "passages.parquet"
    rows = docsim.reuse(records, against=against, language="english", passages=path, **options).to_pylist()
    expected = plain_reuse(records, against, "english", **options)
    assert [tuple(row.values()) for row in rows] == [pytest.approx(row, abs=1e-6) for row in expected]

    texts = {one["id"]: Query((one["title"], "", "", one["text"])).text for one in records + (against or [])}
    listed = defaultdict(list)
    for passage in pq.read_table(path).to_pylist():
        listed[passage["id"], passage["other_id"]].append(passage)
        for side in ("", "other_"):
            assert (
                texts[passage[side + "id"]][passage[side + "start"] : passage[side + "end"]] == passage[side + "text"]
            )
        own, others = passage["text"].split(), passage["other_text"].split()
        assert (own[0], own[-1]) == (others[0], others[-1])
    sizes = {ends: [passage["words"] for passage in own] for ends, own in listed.items()}
    assert [(*ends, sum(own), max(own)) for ends, own in sizes.items()] == [row[:4] for row in expected]


@pytest.mark.parametrize("seed", range(32))
def test_partitions(seed, monkeypatch, summary, tmp_path):
    chance, records, against, options = random_case(seed)
    if seed % 2:
        in_small_pieces(monkeypatch)
        in_small_batches(monkeypatch)
        monkeypatch.setattr(copies, "MOST_COPIES", 1)
    ignored = [" ".join(record["text"].split()[5:20]) + " ." for record in records[: seed % 5 // 3]]
    language, passages = chance.choice(["auto", "english", "none"]), []
    files = {"summary": summary.path, "passages": tmp_path / "passages.parquet"}
    expected = docsim.reuse(records, against=against, language=language, ignore=ignored, **files, **options)
    cleaner = Cleaner(Analyser(TextSettings(language=language)), list(map(Query.of, ignored)))
    plan = partial(find_reuse, cleaner=cleaner, write_passages=lambda _, batches: passages.extend(batches))
    found, run = partitioned(plan, ReuseSettings(**options), records, against, chance.choice([1, 2, 5]), language)
    assert sorted(found, key=lambda row: (-row["words"], row["id"], row["other_id"])) == expected.to_pylist()
    listed = [row for batch in passages for row in batch.to_pylist()]
    assert sorted(listed, key=str) == sorted(pq.read_table(files["passages"]).to_pylist(), key=str)
    for name in ("pairs", "under_min_words", "with_stock", "ignored_characters"):
        assert run.counts[name] == summary["counts"].get(name, 0)
