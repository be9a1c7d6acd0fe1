"""Where embeddings come from, and what is said when they cannot be used. The encoders here are made up."""

import random
import sqlite3
import sys
import threading
import warnings
from contextlib import nullcontext

import pytest
from fastapi.testclient import TestClient

import docsim
from docsim.embedding import collection
from docsim.web.app import Site, create_app
from tests.conftest import EXAMPLE, parse_csv, run_cli, run_process, write_jsonl
from tests.support import fake_spark
from tests.support.vectors import WordEncoder, word_vector


@pytest.fixture
def records(papers):
    return [{**paper, "v": word_vector(paper["abstract"]).tolist()} for paper in papers]


@pytest.mark.parametrize("fault", [None, [], [0] * 24, [float("nan")] * 24, [1] * 23 + [None], [1e39] * 24])
def test_a_record_without_a_sound_vector_is_counted_and_linked_by_its_words(fault, records, summary):
    records[0]["v"] = records[5]["v"] = fault
    with pytest.warns(docsim.DocsimWarning, match=f"column 'v' .* in 2 records, such as '{records[0]['id']}'"):
        table = docsim.links(records, vectors_column="v", summary=summary.path)
    assert records[0]["id"] in table["id"].to_pylist() and summary["counts"]["without_vector"] == 2


def test_vectors_of_mixed_length_name_both_records(records):
    records[3]["v"].pop()
    with pytest.raises(docsim.InputError, match=f"'{records[3]['id']}' has 23 numbers, .*'{records[0]['id']}' has 24"):
        docsim.links(records, vectors_column="v")


def test_a_record_with_a_vector_and_no_words_takes_part(records, summary):
    table = docsim.links([*records, {"id": "bare", "v": records[0]["v"]}], vectors_column="v", summary=summary.path)
    assert next(row["other_id"] for row in table.to_pylist() if row["id"] == "bare") == records[0]["id"]
    assert (summary["counts"]["documents"], summary["no_part"]) == (13, {})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"similarity": "meening"}, "Did you mean 'meaning'"),
        ({"similarity": "context", "model": "any"}, "`model` is for"),
        ({"similarity": "terms", "vectors_column": "v"}, "`vectors_column` is for"),
        ({"model": "any", "vectors_column": "v"}, "not both"),
        ({"similarity": "context", "refine": False}, "whole documents"),
        ({"model": 3}, "object with encode"),
        ({"model": WordEncoder}, "is the class WordEncoder"),
        ({"model": ""}, "is empty"),
        ({"model": "./no/such/folder"}, "does not exist"),
        ({"model": EXAMPLE.parent}, "none of the files"),
        ({"model": "not a name"}, "no such model"),
        ({"model": type("Ragged", (), {"encode": lambda _, texts: [[1.0]]})()}, "one vector of numbers for each text"),
    ],
)
def test_settings_that_cannot_work(options, message, records):
    with pytest.raises(docsim.UsageError, match=message):
        docsim.links(records, **options)


def test_a_column_named_vector_is_not_used_unasked(records):
    named = [{**record, "vector": record["v"][:3]} for record in records]
    assert docsim.links(named, model=WordEncoder()) == docsim.links(records, model=WordEncoder())


def test_without_the_extra_only_a_model_is_refused(monkeypatch, records):
    for name in ("onnxruntime", "tokenizers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(docsim.UsageError, match=r'pip install ".\[meaning\]"'):
        docsim.links(records, similarity="meaning")
    assert docsim.links(records, similarity="context") and docsim.links(records, vectors_column="v")


def test_a_hub_that_cannot_be_reached(monkeypatch, papers):
    def refuse(*_):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.model_info", refuse)
    with pytest.raises(docsim.InputError, match=r"could not be downloaded \(no route\)"):
        docsim.links(papers, model="someone/something")


def test_a_model_without_onnx_names_what_it_needs(tmp_path, papers, monkeypatch):
    (tmp_path / "model.safetensors").touch()
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(docsim.UsageError, match="pip install sentence-transformers"):
        docsim.links(papers, model=tmp_path)


def test_only_new_texts_are_embedded(papers):
    model = WordEncoder()
    first = docsim.links(papers[:8], model=model)
    assert docsim.links(papers[:8], model=model) == first and len(model.seen) == 8
    docsim.links([*papers, {**papers[11], "id": "copy"}], model=model)
    assert len(model.seen) == 12
    docsim.links(papers, model=(other := WordEncoder(seed=1)))
    assert len(other.seen) == 12


def test_an_interrupted_run_resumes_from_the_cache(papers, monkeypatch):
    class Interrupted(WordEncoder):
        limit = 6

        def encode(self, texts):
            if len(self.seen) >= self.limit:
                raise KeyboardInterrupt
            return super().encode(texts)

    monkeypatch.setitem(collection._TEXTS_PER_TASK, True, 3)
    with pytest.raises(KeyboardInterrupt):
        docsim.links(papers, model=Interrupted(name="mine"), threads=1)
    assert docsim.links(papers, model=(again := Interrupted(name="mine"))) == docsim.links(papers, model=WordEncoder())
    assert len(again.seen) == 6


def test_a_damaged_cache_costs_only_time(papers, own_cache):
    expected = docsim.links(papers, model=WordEncoder(name="mine"))
    next(own_cache.iterdir()).write_bytes(random.Random(0).randbytes(9000))
    with pytest.warns(docsim.DocsimWarning, match="Cannot use the cache .* delete it"):
        assert docsim.links(papers, model=WordEncoder(name="mine")) == expected


def test_an_index_embeds_only_what_is_new(papers, tmp_path):
    docsim.Index.build(papers[:10], tmp_path / "index", model=WordEncoder())
    index, model = docsim.Index(tmp_path / "index"), WordEncoder()
    assert index.add(papers, model=model)["added"] == 2
    assert len(model.seen) == 3  # And one, to see that the model is the same.
    index.compact()
    expected = docsim.links(papers, model=model)
    assert docsim.links(index) == expected
    assert index.related(id="battery-cold") == expected[: len(index.related(id="battery-cold"))]
    with pytest.warns(docsim.DocsimWarning, match="itself in the index"):
        assert index.related(papers[0], model=model)["score"][0].as_py() == 1


def test_an_index_refuses_another_model(papers, tmp_path):
    index = docsim.Index.build(papers[1:], tmp_path / "index", model=WordEncoder())
    assert index.related("coral bleaching")
    for call in (
        lambda: index.related("coral", model=WordEncoder(seed=1)),
        lambda: index.related(id=papers[1]["id"], model=WordEncoder(seed=1)),
        lambda: index.add(papers, model=WordEncoder(seed=1)),
    ):
        with pytest.raises(docsim.UsageError, match="built with the model <WordEncoder>, .* gives other vectors"):
            call()
    with pytest.raises(docsim.UsageError, match="Python object"):
        docsim.Index(index.path).related("coral")
    assert len(index) == 11


def test_an_index_without_embeddings_says_so_and_stays_in_format_1(papers, tmp_path):
    index = docsim.Index.build(papers, tmp_path / "index")
    assert index.info()["format_version"] == 3 and index.related(id="coral-heat", similarity="context")
    with pytest.raises(docsim.UsageError, match="has no embeddings"):
        index.related(id="coral-heat", similarity="meaning")
    with pytest.raises(docsim.UsageError, match="has no embeddings"):
        index.add(papers, vectors_column="v")


def test_an_index_of_a_column(records, tmp_path):
    index, new = docsim.Index.build(records[1:], tmp_path / "index", vectors_column="v"), records[0]
    assert index.info()["format_version"] == 3
    assert "(model)" in str(index.related(new, explain=True)["explanation"].to_pylist())
    with pytest.warns(docsim.DocsimWarning, match="Only words can link"):
        assert index.related(new["abstract"])["other_id"][0] == index.related(new)["other_id"][0]
    for call in (index.related, lambda record: index.add([record])):
        with pytest.raises(docsim.InputError, match="has 2 numbers, and the index's has 24"):
            call({**new, "v": [1, 2]})
    changed = [*records[:2], {**records[2], "v": records[5]["v"]}]
    assert index.add(changed) == {"added": 1, "replaced": 1, "unchanged": 1, "renamed": 0}
    index.remove(records[1]["id"])
    assert records[1]["id"] not in index.related(id=new["id"])["other_id"].to_pylist()
    index.compact()
    index.verify()
    assert docsim.links(index) == docsim.links([new, changed[2], *records[3:]], vectors_column="v")
    assert docsim.links(index, similarity="terms") == docsim.links([new, *records[2:]])


def test_a_killed_run_resumes_with_its_embeddings(records, tmp_path, monkeypatch, summary):
    source, options = (
        write_jsonl(tmp_path / "in.jsonl", records),
        {"vectors_column": "v", "work_dir": tmp_path / "work"},
    )
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("docsim.linking.collection.with_context", lambda *_: 1 / 0)
        docsim.links(source, **options)
    with warnings.catch_warnings(action="error"):
        assert docsim.links(source, summary=summary.path, **options) == docsim.links(records, vectors_column="v")
    assert summary["resumed"][-2:] == ["neighbours", "embeddings"]


@pytest.mark.parametrize(
    ("built", "message"), [({"vectors_column": "v"}, "has 2 numbers, and the index's has 24"), ({}, "no embeddings")]
)
def test_the_api_tells_a_client_its_mistake_and_no_path(built, message, records, tmp_path):
    index = docsim.Index.build(records, tmp_path / "index", **built)
    client = TestClient(create_app(Site(str(index.path), str(tmp_path))), "http://localhost:8000")
    answer = client.post("/api/related", json={"text": "coral", "vector": [1, 2], "similarity": "meaning"})
    assert answer.status_code == 400 and message in answer.text and str(tmp_path) not in answer.text


def test_the_commands(records, tmp_path):
    source, index = write_jsonl(tmp_path / "in.jsonl", records), tmp_path / "index"
    links = parse_csv(run_cli("links", source, "--similarity", "meaning", "--vectors-column", "v").stdout)
    run_cli("index", "build", source, "-o", index, "--vectors-column", "v")
    assert parse_csv(run_cli("related", index, "--id", "coral-heat").stdout) == [
        row for row in links if row["id"] == "coral-heat"
    ]
    assert {row["score"] for row in parse_csv(run_cli("related", index, source, "--top-links", 1).stdout)} == {"1"}
    done = run_process("links", source, "--vectors-column", "w")
    assert done.returncode == 2 and "--vectors-column 'w' is not among its columns" in done.stderr


def test_a_cache_that_takes_no_more_still_gives_what_it_has(papers, monkeypatch):
    expected, connect = docsim.links(papers, model=WordEncoder()), sqlite3.connect
    docsim.links(papers[:8], model=WordEncoder(name="mine"))
    monkeypatch.setitem(collection._TEXTS_PER_TASK, True, 3)
    monkeypatch.setattr(  # A file's mode would not stop root.
        sqlite3,
        "connect",
        lambda path, *more, **named: connect(path and f"file:{path}?mode=ro", *more, uri=True, **named),
    )
    with pytest.warns(docsim.DocsimWarning, match="readonly .* not saved") as caught:
        assert docsim.links(papers, model=(model := WordEncoder(name="mine"))) == expected
    assert (len(caught), len(model.seen)) == (1, 4)


def test_an_object_is_called_on_the_callers_thread_where_ctrl_c_stops_it(papers):
    class Watched(WordEncoder):
        def encode(self, texts):
            threads.add(threading.current_thread())
            return super().encode(texts)

    threads = set()
    docsim.links(papers, model=Watched(), threads=4)
    assert threads == {threading.current_thread()}


def test_two_indexes_of_two_objects_are_not_compared(papers, tmp_path):
    one = docsim.Index.build(papers[:6], tmp_path / "one", model=WordEncoder())
    other = docsim.Index.build(papers[6:], tmp_path / "other", model=WordEncoder(seed=1))
    with pytest.raises(docsim.UsageError, match="Python object"):
        docsim.links(one, against=other)
    expected = docsim.links(papers[:6], against=papers[6:], model=WordEncoder())
    assert docsim.links(one, against=other, model=WordEncoder()) == expected


def test_an_index_keeps_its_vectors_beside_a_column_of_another_name(records, tmp_path):
    index = docsim.Index.build(records[6:], tmp_path / "index", vectors_column="v")
    renamed = [{**record, "v": None, "w": record["v"]} for record in records[:6]]
    expected = docsim.links(records[:6], against=records[6:], vectors_column="v")
    assert docsim.links(renamed, against=index, vectors_column="w") == expected


def test_a_text_that_the_model_fails_on_is_told_and_does_not_stop_a_compaction(papers, tmp_path):
    class Failing(WordEncoder):
        def encode(self, texts):
            return [word_vector(text) * (float("nan") if "zebra" in text else 1) for text in texts]

    records = [*papers, {"id": "nan", "text": "zebra coral reef"}, {"id": "no text", "text": ""}]
    with pytest.warns(docsim.DocsimWarning, match="NaN or zero for 1 text"):
        index = docsim.Index.build(records, tmp_path / "index", model=Failing())
    with pytest.warns(docsim.DocsimWarning, match="has NaN in 1 record"):
        assert index.related("zebra coral reef")["other_id"][0].as_py() == "nan"
    before = index.related(id="nan")
    index.compact()
    assert index.related(id="nan") == before


def test_an_emptied_index_says_why_it_is_not_compacted(papers, tmp_path):
    index = docsim.Index.build(papers[:2], tmp_path / "index", model=WordEncoder())
    index.remove([paper["id"] for paper in papers[:2]])
    with pytest.raises(docsim.InputError, match="Add records that have text first"):
        index.compact()
    index.add(papers)
    index.compact()
    assert docsim.links(index) == docsim.links(papers, model=WordEncoder())


def test_an_index_under_a_relative_name_brings_its_vectors_to_spark(records, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    context = fake_spark.Context({})
    context.parallelize = lambda files, _: fake_spark.Rdd([files])
    monkeypatch.setattr("docsim.spark.jobs.spark_context", lambda *_: nullcontext(context))
    docsim.Index.build(records, "index", vectors_column="v")
    run_cli("links", "index", "--engine", "spark", "--partitions", 1, "-o", "links.csv")
    [part] = (tmp_path / "links.csv").glob("part-*")
    assert parse_csv(part.read_text()) == parse_csv(run_cli("links", "index").stdout)
