"""The HTTP API, its guards, and the server as a process."""

import base64
import gc
import gzip
import json
import os
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient

import docsim
from docsim.cli import serve
from docsim.index.searcher import Searcher
from docsim.web import guards, server, sessions
from docsim.web.app import Site, create_app
from tests.conftest import EXAMPLE, run_cli, run_process, serving

DOI = "10.1000/a b?c#d&e"


@pytest.fixture
def index(tmp_path, papers):
    return docsim.Index.build([*papers, {**papers[0], "id": DOI, "title": "Über reefs"}], tmp_path / "index")


@pytest.fixture
def connect(index, tmp_path):
    return lambda **site: TestClient(create_app(Site(str(index.path), str(tmp_path), **site)), "http://localhost:8000")


@pytest.fixture
def client(connect):
    return connect()


def without_titles(answer):
    return [{name: value for name, value in link.items() if "title" not in name} for link in answer.json()["links"]]


def test_a_misspelt_parameter_is_named(client):
    def answer(query):
        return client.get("/api/related", params={"id": DOI, **query}).json()

    assert answer({"_": "1714", "utm_source": "mail", "uid": "7"}) == answer({})
    assert answer({"max_year": "2020"}) == answer({}) | {
        "warnings": ["The parameter 'max_year' is not known, and was ignored. Did you mean 'from_year' or 'to_year'?"]
    }
    assert "Did you mean 'differ'?" in answer({"Diff": "authors", "to_year": "3000"})["warnings"][0]


def test_it_answers_as_the_library_does(client, index, papers):
    before = {path: path.read_bytes() for path in index.path.iterdir()}
    assert client.get("/api/health").json() == {"status": "ok"}
    assert client.get("/api/info").json() == index.info()
    assert client.get("/api/document", params={"id": DOI}).json() == index.document(DOI)
    answer = client.get("/api/related", params={"id": DOI, "top_links": 3})
    assert without_titles(answer) == index.related(id=DOI, top_links=3, explain=True).to_pylist()
    assert [answer.json()["links"][0][name] for name in ("title", "other_title")] == ["Über reefs", papers[0]["title"]]
    answer = client.post("/api/related", json={"text": "coral heat", "explain": False})
    assert without_titles(answer) == index.related("coral heat").to_pylist()
    text = "😀 " + papers[3]["abstract"]
    assert client.post("/api/check", json={"text": text}).json() == {**index.check(text), "warnings": []}
    assert not client.post("/api/check", json={"text": text, "exclude": [papers[3]["id"]]}).json()["sources"]
    assert client.post("/api/compare", json={"a": text, "b": text[40:]}).json() == docsim.compare(text, text[40:])
    assert {path: path.read_bytes() for path in index.path.iterdir()} == before


def test_search_goes_by_id_then_title_then_text(client, index, papers):
    def found(words, **more):
        return [hit["id"] for hit in client.get("/api/documents", params={"q": words, **more}).json()["documents"]]

    assert found(DOI)[0] == found("uber REEF")[0] == DOI
    assert found("reefs", limit=1) == [DOI]
    assert found("Recovery of coral")[0] == "coral-recovery"
    assert found("dendrites") == ["battery-solid"]
    assert found("") == found("the") == found("zebra") == []
    index.add([{"id": "new", "title": "Zebra stripes"}])
    index.remove(DOI)
    assert found("zebra") == ["new"]
    assert DOI not in found("reefs") + found(DOI)


def test_the_schema_describes_the_answers(client):
    from docsim.web import models

    schema = client.get("/openapi.json").json()
    names = "health", "info", "documents", "document", "related", "recommend", "check", "compare"
    assert set(schema["paths"]) == {f"/api/{name}" for name in names}
    assert {"id", "only", "with"} < {one["name"] for one in schema["paths"]["/api/related"]["get"]["parameters"]}
    answer = client.get("/api/related", params={"id": DOI}).json()
    assert models.Links.model_validate(answer, strict=True).model_dump(exclude_unset=True) == answer


@pytest.mark.parametrize(
    ("method", "address", "body", "status", "cause"),
    [
        ("GET", "/api/related", None, 422, "id: Field required"),
        ("GET", "/api/related?id=nope%00%ff", None, 404, "no record with the id"),
        ("GET", "/api/related?id=x&top_links=101", None, 422, "top_links: Input should be less than or equal to 100"),
        ("GET", "/api/related?id=x&min_score=nan", None, 422, "min_score"),
        ("GET", "/api/documents?q=x&limit=0", None, 422, "limit"),
        ("GET", "/api/nothing", None, 404, "nothing at this address"),
        ("DELETE", "/api/document?id=x", None, 405, "DELETE is not allowed"),
        ("POST", "/api/check", b"{", 422, "not valid JSON"),
        ("POST", "/api/check", b"[1]", 422, "must be a JSON object"),
        ("POST", "/api/check", b"[" * 100_000, 400, "parsing the body"),
        ("POST", "/api/check", b'{"text": "\xff"}', 400, "parsing the body"),
        ("POST", "/api/check", b"{}", 400, "at least one of title"),
        ("POST", "/api/check", b'{"txt": "x"}', 422, "txt: Extra inputs"),
        ("POST", "/api/check", b'{"text": "\\ud800", "\\ud800": 1}', 422, "unicode"),
        ("POST", "/api/check", b'{"text": "x", "exclude": ["nope"]}', 404, "'nope'"),
        ("POST", "/api/related", json.dumps({"text": "x" * 1_000_001}), 422, "at most 1000000 characters"),
        ("POST", "/api/compare", b'{"a": "x"}', 422, "b: Field required"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_its_cause(client, method, address, body, status, cause):
    answer = client.request(method, address, content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == status
    assert cause in answer.json()["detail"]
    assert len(answer.content) < 500


def test_odd_values_never_give_a_500(client):
    chance = random.Random(0)
    values = [
        "",
        " ",
        "\x00",
        "<b",
        "the",
        "😀" * 9,
        "自然语言处理",
        "coral heat",
        "a\u0301 " * 9,
        0,
        -1,
        1e400,
        None,
        [],
        ["x"],
        {},
    ]
    names = [
        "text",
        "title",
        "keywords",
        "a",
        "b",
        "exclude",
        "top_links",
        "min_score",
        "skip_references",
        "id",
        "q",
        "file",
        *"only differ with from_year max_score items ids list".split(),
    ]
    for _ in range(300):
        sent = {name: chance.choice(values) for name in chance.sample(names, chance.choice([1, 1, 2]))}
        route = chance.choice(["related", "recommend", "check", "compare", "documents", "document"])
        plain = {name: str(value) for name, value in sent.items()}
        answers = [
            client.post(f"/api/{route}", content=json.dumps(sent), headers={"Content-Type": "application/json"}),
            client.get(f"/api/{route}", params=plain),
            client.post(f"/{route}", data=plain),
        ]
        assert all(answer.status_code < 500 for answer in answers), sent


def test_a_large_body_is_refused_with_or_without_a_length(client, monkeypatch):
    monkeypatch.setattr(guards, "MAX_BODY_BYTES", 1000)
    for content in (b" " * 1001, b" " * 9000, iter([b" " * 600] * 2)):
        answer = client.post("/api/check", content=content)
        assert (answer.status_code, answer.json()["detail"]) == (413, "The request is over the limit of 1,000 bytes.")


def test_long_checks_leave_threads_for_other_requests(connect, monkeypatch):
    def held(*_):
        entered.release()
        assert may_end.wait(60)
        raise docsim.UsageError("Ended.")

    entered, may_end, count = threading.Semaphore(0), threading.Event(), 3 * guards.LONG_REQUESTS
    monkeypatch.setattr(Searcher, "warm_up", lambda _: None)
    monkeypatch.setattr(Searcher, "check", held)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    with connect() as client, ThreadPoolExecutor(count) as pool:
        checks = [pool.submit(client.post, "/api/check", json={"text": "x"}) for _ in range(count)]
        assert all(entered.acquire(timeout=60) for _ in range(guards.LONG_REQUESTS))
        assert client.get("/api/document?id=coral-heat").status_code == 200
        may_end.set()
        assert {check.result().status_code for check in checks} == {400}


def test_uploads_that_are_not_one_document(client):
    for content, cause in [
        (gzip.compress(b"text"), "unpack this file first"),
        (EXAMPLE.read_bytes(), "more than one document"),
        (b"%PDF-1.4 cut off", "cut off or damaged"),
        (b"", "has no text"),
    ]:
        answer = client.post("/check", data={"file_name": "draft", "file": base64.urlsafe_b64encode(content).decode()})
        assert (answer.status_code, cause in answer.text, "--skip-bad" in answer.text) == (400, True, False)


def test_the_host_header_is_checked_on_loopback_only(connect):
    def status(host, **site):
        return connect(**site).get("/api/health", headers={"Host": host}).status_code

    assert {status(host) for host in ("localhost", "127.0.0.1:8000", "[::1]:80", "LOCALHOST:1")} == {200}
    assert {status(host) for host in ("example.org", "localhost.example.org", "127.0.0.1.example.org", "", "[")} == {
        400
    }
    assert status("example.org", own_host=None) == 200


def test_a_token_guards_the_api_and_the_page(connect):
    client = connect(token="s3cret")
    for address in ("/api/health", "/api/document?id=coral-heat", "/openapi.json", "/", "/document?id=coral-heat"):
        for given in ("", "Bearer s3cre", "Basic s3cret", b"Bearer \xe9"):
            answer = client.get(address, headers={"Authorization": given})
            assert (answer.status_code, "bleaching" in answer.text) == (401, False)
        assert client.get(address, headers={"Authorization": "Bearer s3cret"}).status_code == 200
    assert client.post("/api/check", json={"text": "x"}).status_code == 401
    assert client.post("/sign-in", data={"token": "wrong"}).status_code == 401
    answer = client.post("/sign-in", data={"token": "s3cret", "target": "//example.org"}, follow_redirects=False)
    assert (answer.headers["location"], "s3cret" in answer.headers["set-cookie"]) == ("/", False)
    assert client.get("/").status_code == 200


def test_a_sign_in_ends_for_every_worker_and_expires(connect, monkeypatch):
    def signed_in():
        client = connect(token="s3cret")
        assert "Sign out" in client.post("/sign-in", data={"token": "s3cret"}).text
        return client, {"Cookie": f"docsim={client.cookies['docsim']}"}

    (client, cookie), (_, others_cookie), worker = signed_in(), signed_in(), connect(token="s3cret")
    assert worker.get("/api/info", headers=cookie).status_code == 200
    assert (client.post("/sign-out").status_code, list(client.cookies)) == (401, [])
    assert [worker.get("/api/info", headers=one).status_code for one in (cookie, others_cookie)] == [401, 200]
    monkeypatch.setattr(sessions, "LIFETIME", -1)
    assert "Your sign-in has ended" in worker.get("/", headers=others_cookie).text
    answer = worker.get("/", headers={"Authorization": "Bearer s3cret", **cookie})
    assert (answer.status_code, "Sign out" in answer.text) == (200, False)


def test_only_the_named_sites_may_call_it(connect):
    def allowed(client, origin):
        asked = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization",
        }
        answers = client.options("/api/related", headers=asked), client.get("/api/info", headers={"Origin": origin})
        return [answer.headers.get("access-control-allow-origin") for answer in answers]

    client = connect(cors=(serve._origin("https://Repo.example.org/"),), token="s3cret")
    assert allowed(client, "https://repo.example.org") == ["https://repo.example.org"] * 2
    assert (
        allowed(client, "https://other.example.org") == allowed(connect(), "https://repo.example.org") == [None, None]
    )


def test_damage_gives_503_without_the_servers_paths(client, index):
    (index.path / "manifest.json").write_text("docsim-index")
    answer = client.get("/api/health")
    assert (answer.status_code, str(index.path) in answer.text) == (503, False)


def test_files_are_served_from_a_temporary_index_and_nothing_is_kept(tmp_path):
    with (
        serving(EXAMPLE, env={**os.environ, "TMPDIR": str(tmp_path)}) as process,
        httpx.Client(timeout=120, trust_env=False) as web,
    ):
        assert process.url.startswith("http://127.0.0.1:")
        assert web.get(f"{process.url}/api/info").json()["documents"] == 12
        assert web.post(f"{process.url}/api/check", json={"text": "confidential"}).status_code == 200
        assert web.get(f"{process.url}/api/documents?q=confidential").status_code == 200
        assert not any(b"confidential" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert (process.returncode, os.listdir(tmp_path)) == (130, [])
    assert not any(word in process.said for word in ("confidential", "Traceback", "Warning"))


def test_workers_pick_up_a_commit(index):
    options = {"env": {**os.environ, "DOCSIM_TOKEN": "s3cret"}}
    with serving(index.path, "--workers", 2, **options) as process:

        def status(**headers):
            return httpx.get(
                f"{process.url}/api/related?id=new", headers=headers, timeout=120, trust_env=False
            ).status_code

        assert (status(), status(Authorization="Bearer s3cret")) == (401, 404)
        index.add([{"id": "new", "title": "Coral reefs"}])
        index.compact()
        assert {status(Authorization="Bearer s3cret") for _ in range(10)} == {200}
    assert "Traceback" not in process.said


def test_binding_elsewhere_without_a_token_warns(index, monkeypatch):
    """The socket is a stand-in, so nothing listens beyond loopback."""

    class Elsewhere(socket.socket):
        def getsockname(self):
            return "0.0.0.0", 8000

    class Started(Exception):
        pass

    def start(site, *_):
        raise Started(site.own_host)

    said = []
    monkeypatch.setattr(server, "bind", lambda *_: Elsewhere())
    monkeypatch.setattr(server, "serve", start)
    monkeypatch.setattr(serve, "warn", said.append)
    for token in ([], ["--token", "s3cret"]):
        with pytest.raises(Started, match="None"):
            run_cli("serve", index.path, "--host", "0.0.0.0", *token)
    assert len(said) == 1
    assert "can read every record" in said[0]


def test_a_port_in_use_is_named(index):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = run_process("serve", index.path, "--port", taken.getsockname()[1])
    assert (refused.returncode, "Name another --host or --port" in refused.stderr) == (2, True)
