"""The default model itself, which the first of these tests downloads (23 MB)."""

import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import pytest
from fastapi.testclient import TestClient

import docsim
from docsim.cli import progress
from docsim.embedding.download import find_model
from docsim.embedding.model import Model
from docsim.runtime.account import Stage
from docsim.settings import DEFAULT_MODEL
from docsim.web.app import Site, create_app
from tests.conftest import DATA, command, needs_data, run_cli, write_jsonl


@pytest.fixture(scope="module", autouse=True)
def folder():
    try:
        return find_model(DEFAULT_MODEL)[0]
    except docsim.DocsimError as error:
        pytest.skip(str(error))


def test_it_links_what_shares_no_word(papers):
    records = [*papers, {"id": "new", "text": "Dozing after lunch helps pupils remember"}]
    best = next(row for row in docsim.links(records, similarity="meaning").to_pylist() if row["id"] == "new")
    assert best["other_id"].startswith("sleep-")


@needs_data
def test_ndcg_at_20():
    data = DATA / "related" / "cisi"
    assert (
        docsim.evaluate(docsim.links(data / "docs.jsonl.gz", similarity="meaning"), data / "pairs.csv")["ndcg"] >= 0.31
    )


def test_a_folder_needs_no_hub_and_shares_the_cache(folder, papers, tmp_path, monkeypatch, summary):
    expected, own = docsim.links(papers, similarity="meaning"), shutil.copytree(folder, tmp_path / "model")
    for name in ("model_info", "hf_hub_download"):
        monkeypatch.setattr(f"huggingface_hub.{name}", None)
    for model in (own, DEFAULT_MODEL):
        assert docsim.links(papers, model=model, summary=summary.path) == expected
        assert (summary["counts"]["embedded_texts"], summary["counts"]["cached_texts"]) == (0, 12)
    (own / "onnx" / "model_quantized.onnx").write_bytes(b"cut off")
    with pytest.raises(docsim.InputError, match="is damaged"):
        docsim.links(papers, model=own)


def test_all_of_a_long_text_counts_up_to_a_limit_that_is_told(papers):
    filler, end = "The committee met on Tuesday and agreed on the budget. " * 25, papers[0]["abstract"] * 3
    plain, whole, topic = Model(None).encode([filler, filler + end, end]).units.astype(float)
    assert whole @ topic > 0.5 * topic @ topic > 3 * plain @ topic
    for _ in range(2):  # Also from the cache.
        with pytest.warns(docsim.DocsimWarning, match="only the beginning of 1 text"):
            docsim.links([*papers, {"id": "book", "text": filler * 9}], similarity="meaning")


def test_a_killed_run_embeds_only_the_rest(tmp_path, own_cache, summary):
    def saved():
        with suppress(StopIteration, sqlite3.Error), closing(sqlite3.connect(next(own_cache.glob("*.sqlite")))) as file:
            return file.execute("SELECT COUNT(*) FROM vectors").fetchone()[0]

    source = write_jsonl(tmp_path / "in.jsonl", [{"title": f"Report {n} on reef {n % 7}"} for n in range(1500)])
    arguments = "links", source, "--similarity", "meaning", "-o", tmp_path / "links.csv"
    with subprocess.Popen(command(*arguments, "--threads", 1), stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not saved():
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert 0 < (before := saved()) < 1500
    assert f"found {before:,} in the cache" in run_cli(*arguments, "--summary", summary.path).output
    assert summary["counts"]["embedded_texts"] == 1500 - before


def test_progress_gives_the_rate_and_the_time_left(monkeypatch):
    monkeypatch.setattr(time, "perf_counter", lambda: 20.0)
    stage = Stage("embed", 9000, 600, unit="texts", started=0)
    assert progress._pace(stage) == " (600 of 9,000 texts, 30 a second, 0:04:40 left)"


def test_an_index_the_api_and_the_page(papers, tmp_path):
    index, text = docsim.Index.build(papers[:11], tmp_path / "index", similarity="meaning"), "Dozing after lunch"
    assert index.info()["settings"]["model"] == DEFAULT_MODEL and index.add(papers)["added"] == 1
    assert index.related(text)["other_id"][0].as_py().startswith("sleep-")
    client = TestClient(create_app(Site(str(index.path), str(tmp_path))), "http://localhost:8000")
    answer = client.post("/api/related", json={"text": text}).json()
    assert [link["score"] for link in answer["links"]] == index.related(text)["score"].to_pylist()
    for similarity in (None, "terms", "context", "meaning"):
        asked = {"id": "coral-heat"} | ({"similarity": similarity} if similarity else {})
        links, page = client.get("/api/related", params=asked).json()["links"], client.get("/document", params=asked)
        assert [link["score"] for link in links] == index.related(**asked)["score"].to_pylist()
        assert (
            f"{links[0]['score']:.3f}" in page.text and f'aria-current="true">By {similarity or "meaning"}' in page.text
        )
    assert client.get("/api/related", params={"id": "coral-heat", "similarity": "other"}).status_code == 422
