"""What the server does to be quick changes no answer."""

import random
from concurrent.futures import ThreadPoolExecutor

import anyio.to_process
import httpx
import numpy as np
import orjson
import psutil
import pytest
from fastapi.testclient import TestClient

import docsim
from docsim.linking.explain import Explanations
from docsim.runtime import Ragged
from docsim.web.app import Site, create_app
from docsim.web.explanation_json import as_json
from tests.conftest import serving


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(20))
def test_explanations_are_the_json_of_their_rows(seed):
    chance = random.Random(seed)
    names = ["".join(chance.choices('aé語"\\,]\n', k=chance.choice([0, 1, 5, 90]))) for _ in range(8)]
    sizes = np.array(chance.choices([0, 1, 9], k=seed % 5), np.int64)
    amounts = np.array([chance.randint(0, 10 ** chance.randint(0, 6)) for _ in range(sizes.sum())]) / 1e6
    parts = Ragged.of(np.array(chance.choices(range(8), k=sizes.sum()), np.int64), sizes)
    explained = Explanations(names, parts, amounts)
    assert orjson.dumps(as_json(explained)) == orjson.dumps(explained.as_array().to_pylist())


@pytest.fixture
def index(tmp_path, papers):
    return docsim.Index.build(papers, tmp_path / "index")


@pytest.fixture
def long_text(papers):
    return " ".join(paper["abstract"] for paper in papers * 20)[:17_000]


def test_a_long_check_runs_in_a_process_of_its_own(index, long_text):
    expected = {**index.check(long_text), "warnings": []}
    with (
        serving(index.path, "--token", "s3cret") as process,
        httpx.Client(base_url=process.url, timeout=120, trust_env=False) as web,
    ):
        server = psutil.Process(process.pid)
        assert web.post("/api/check", json={"text": long_text}).status_code == 401
        web.post("/sign-in", data={"token": "s3cret"})
        assert web.post("/api/check", json={"text": "short"}).status_code == 200
        before = set(server.children())
        answer = web.post("/api/check", json={"text": long_text})
        assert (answer.json(), answer.headers.get_list("cache-control")) == (expected, ["no-store"])
        [aside] = set(server.children()) - before
        assert web.post("/api/check", json={"text": long_text, "exclude": ["nobody"]}).status_code == 404
        assert "Sign out" in web.post("/check", data={"text": long_text}).text

        aside.suspend()
        with ThreadPoolExecutor(1) as pool:
            checking = pool.submit(web.post, "/api/check", json={"text": long_text})
            assert web.get("/api/related?id=coral-heat").status_code == 200
            assert not checking.done()
            aside.resume()
            assert checking.result().json() == expected
    assert not psutil.wait_procs([aside], 60)[1] or aside.status() == psutil.STATUS_ZOMBIE
    assert (process.returncode, "Traceback" in process.said, "Warning" in process.said) == (130, False, False)


def test_a_long_check_is_answered_even_if_no_process_starts(index, long_text, tmp_path, monkeypatch, capsys):
    async def broken(*_, **__):
        raise anyio.BrokenWorkerProcess

    monkeypatch.setattr(anyio.to_process, "run_sync", broken)
    client = TestClient(create_app(Site(str(index.path), str(tmp_path)), has_processes=True), "http://localhost")
    assert client.post("/api/check", json={"text": long_text}).json() == {**index.check(long_text), "warnings": []}
    assert "the process for a long request failed" in capsys.readouterr().err
