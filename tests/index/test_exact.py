"""An index answers as the batch commands do, and after any changes, as a simple model says."""

import random

import pytest

import docsim
from docsim.index import segment
from docsim.reading import rows
from tests.conftest import DATA, needs_data, read_jsonl
from tests.linking import test_exact as test_links_exact
from tests.oracles.phrases import PlainIndex, runs
from tests.overlap import test_exact as test_phrases_exact

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")]


def by_id(table):
    grouped = {}
    for row in table.to_pylist():
        grouped.setdefault(row["id"], []).append(row)
    return grouped


def random_text(chance, count, words=5000):
    return [f"w{chance.randrange(words)}" for _ in range(count)]


@pytest.mark.parametrize("seed", range(60))
def test_related_by_id_gives_the_rows_of_links(seed, tmp_path, monkeypatch):
    chance = random.Random(seed)
    if seed % 2:
        monkeypatch.setattr(rows, "BATCH_ROWS", 7)
    records = test_links_exact.random_records(chance, chance.choice([0, 1, 2, 4, 15, 60]))
    built = {
        "language": "none",
        "top_terms": chance.choice([2, 5, 20]),
        "min_terms": chance.choice([0, 1, 2]),
        "min_df": chance.choice([1, 2, 3]),
        "max_df": chance.choice([0.3, 0.99]),
    }
    top_links = chance.choice([1, 3, 20])
    asked = {"top_links": top_links, "candidates": chance.choice([None, top_links]), "refine": seed % 3 > 0}
    asked |= {"min_score": chance.choice([0, 0.3]), "explain": True}
    index = docsim.Index.build(records, tmp_path / "index", **built)
    expected = docsim.links(records, **built, **asked)
    assert docsim.links(index, **asked) == expected
    expected = by_id(expected)
    for record in records:
        assert index.related(id=record["id"], **asked).to_pylist() == expected.get(record["id"], [])


def test_copies_are_candidates_behind_any_number_of_look_alikes(tmp_path):
    common = " ".join(f"w{number}" for number in range(8))
    records = [{"id": f"a{number:02}", "text": common + " w7" * number} for number in range(1, 40)]
    records += [{"id": f"z{number}", "text": common} for number in range(4)] + [{"id": "o", "text": "w7 other"}]
    index = docsim.Index.build(records, tmp_path / "index", top_terms=2)
    assert index.related(id="z1", top_links=2)["other_id"].to_pylist() == ["z0", "z2"]


@needs_data
def test_a_sample_of_the_real_corpus(tmp_path):
    records = read_jsonl(DATA / "acl.jsonl.gz")[::6] + read_jsonl(DATA / "taln_fr_en.jsonl.gz")[::10]
    index = docsim.Index.build(records, tmp_path / "index", stock_df=20)
    links, novelty = by_id(docsim.links(records, explain=True)), by_id(docsim.novelty(records, stock_df=20))
    for record in records[::40]:
        assert index.related(id=record["id"], explain=True).to_pylist() == links.get(record["id"], [])
        report = index.check(record, exclude=record["id"])
        assert [{name: report[name] for name in novelty[record["id"]][0]}] == novelty[record["id"]]


def test_a_new_text_scores_as_it_would_against_the_collection(tmp_path, papers):
    index = docsim.Index.build(papers[1:], tmp_path / "index")
    expected = docsim.links(papers[:1], against=papers[1:], explain=True)
    assert index.related(papers[0]) == expected.drop_columns("explanation")
    assert docsim.links(papers[:1], against=index, explain=True) == expected


@pytest.mark.parametrize("seed", range(60))
def test_check_gives_the_rows_of_novelty_and_every_source(seed, tmp_path, monkeypatch):
    chance, records, settings = test_phrases_exact.random_case(seed, monkeypatch)
    monkeypatch.setattr(segment, "_TEXTS_PER_TASK", 4)
    settings["stock_df"] = chance.choice([0, 3, 5, 100])
    index, plain = docsim.Index.build(records, tmp_path / "index", **settings), PlainIndex(records, **settings)
    novelty = by_id(docsim.novelty(index))
    for record in records:
        id = record["id"]
        report = index.check(record, exclude=id, top_sources=100)
        assert [{name: report[name] for name in novelty[id][0]}] == novelty[id]
        assert report["novelty"] == pytest.approx(plain.novelty(id, plain.fields), abs=1e-6)
        telling = {run for run, places in runs(plain.fields[id], 8) if places & plain.own_places(id)}
        sources = {source["id"]: source for source in report["sources"]}
        for other in plain.fields.keys() - {id}:
            covered, own = plain.covered(id, other)
            if covered and telling & {run for run, _ in runs(plain.fields[other], 8)}:
                assert other in sources
            if other in sources:
                assert sources[other]["covered"] == pytest.approx(covered / max(own, 1), abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_every_shared_run_of_eight_terms_is_found(seed, tmp_path):
    chance = random.Random(seed)
    texts = [random_text(chance, chance.randint(8, 200)) for _ in range(40)]
    records = [{"id": str(number), "text": " ".join(text)} for number, text in enumerate(texts)]
    index = docsim.Index.build(records[:25], tmp_path / "index", language="none")
    index.add(records[25:])
    for number, text in enumerate(texts):
        start = chance.choice([0, len(text) - 8, chance.randint(0, len(text) - 8)])
        before, after = ([f"new{word}" for word in random_text(chance, chance.choice([0, 3, 900]))] for _ in range(2))
        copied = " ".join(text[start : start + 8])
        report = index.check(" ".join([*before, copied, *after]))
        [source] = report["sources"]
        assert (source["id"], [(p["text"], p["other_text"]) for p in source["passages"]]) == (
            str(number),
            [(copied,) * 2],
        )
        assert report["novelty"] == pytest.approx(1 - 8 / (len(before) + 8 + len(after)), abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_random_changes_against_a_model(seed, tmp_path):
    chance = random.Random(seed)
    versions = iter(range(10**6))

    def new_record():
        own = f"only{next(versions)}"
        words = [*random_text(chance, 6, 25), *(f"{own}x{part}" for part in range(9))]
        return {"id": f"d{chance.randrange(25)}", "title": " ".join(words[:2]), "text": " ".join(words[2:])}

    def new_records():
        return {record["id"]: record for record in (new_record() for _ in range(chance.randint(0, 6)))}

    model, gone = new_records(), []
    index = docsim.Index.build(list(model.values()), tmp_path / "index", language="none")
    for _ in range(10):
        action = chance.choice(["add", "add", "remove", "compact"])
        if action == "add":
            records = new_records()
            replaced = [model[id] for id in records if id in model]
            counts = index.add(list(records.values()))
            assert (counts["added"], counts["replaced"]) == (len(records) - len(replaced), len(replaced))
            model, gone = model | records, gone + replaced
        elif action == "remove":
            ids = chance.sample(sorted(model), min(len(model), 3))
            assert index.remove(ids) == len(ids)
            gone += map(model.pop, ids)
        else:
            index.compact()

        assert len(index) == len(model)
        stored = docsim.read(index).select(["id", "title", "text"]).to_pylist()
        assert sorted(stored, key=lambda record: record["id"]) == [model[id] for id in sorted(model)]
        links = by_id(docsim.links(list(model.values()), language="none", top_links=30))
        for id, record in model.items():
            # With room for every candidate, the scores are those of a fresh build, whatever has changed.
            scores = {row["other_id"]: row["score"] for row in index.related(id=id, top_links=30).to_pylist()}
            assert scores.keys() <= model.keys() - {id}
            assert all(scores.get(row["other_id"], row["score"]) == row["score"] for row in links.get(id, []))
            if action == "compact":
                assert index.related(id=id, top_links=30).to_pylist() == links.get(id, [])
            assert index.related(" ".join(record["text"].split()[-9:]))["other_id"].to_pylist() == [id]
            assert [source["id"] for source in index.check(record["text"])["sources"]][:1] == [id]
        for record in gone:
            assert not index.related(" ".join(record["text"].split()[-9:]))
            assert index.check(record["text"])["novelty"] == 1
            assert (record["id"] in index) == (record["id"] in model)
    index.verify()
