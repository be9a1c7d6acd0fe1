"""What a result names and shows: in a report, in the API and on the terminal."""

import base64
import json
import random
import re
import tracemalloc

import pytest
from fastapi.testclient import TestClient

import docsim
from docsim.html import pairs
from docsim.index.searcher import Searcher
from docsim.web.app import Site, create_app
from tests.conftest import run_cli
from tests.reading.test_pdf import pdf, prose
from tests.web.test_marking import BEES, OWLS

ESSAY = f"{BEES}. My own garden has neither. As one guide puts it, “{OWLS}”. " + "I never saw one. " * 9
GUIDE = f"{OWLS}. Swifts sleep aloft. {BEES}."


@pytest.fixture
def index(tmp_path, papers):
    return docsim.Index.build([*papers, {"id": "guide", "title": "A guide", "text": GUIDE}], tmp_path / "nature")


@pytest.fixture
def client(index, tmp_path):
    return TestClient(create_app(Site(str(index.path), str(tmp_path))), "http://localhost:8000")


def marks(html):
    return " ".join(re.findall(r"<mark>(.*?)</mark>", html, re.DOTALL))


def made_up(chance, count):
    return " ".join("".join(chance.choices("bcdfgklmnprtvz", k=6)) for _ in range(count))


def test_every_way_in_leaves_out_the_same(index, client, tmp_path):
    for name, text in {"essay": ESSAY, "guide": GUIDE, "task": BEES}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    essay, guide, task = (tmp_path / f"{name}.txt" for name in ("essay", "guide", "task"))
    flags, options = ["--ignore", task, "--skip-quotes"], {"ignore": [BEES], "skip_quotes": True}
    results = [
        index.check(ESSAY, ignore=task, skip_quotes=True),
        docsim.compare(ESSAY, GUIDE, **options),
        client.post("/api/check", json={"text": ESSAY, **options}).json(),
        client.post("/api/compare", json={"a": ESSAY, "b": GUIDE, **options}).json(),
        json.loads(run_cli("check", index.path, essay, *flags, "--json").stdout)[0],
        json.loads(run_cli("compare", essay, guide, *flags, "--json").stdout),
    ]
    for result in results:
        assert [one["reason"] for one in result["left_out"]] == ["ignored", "quoted"]
        assert not (result.get("sources") or result.get("passages"))
    for command in ("check", index.path, essay), ("compare", essay, guide):
        said = run_cli(*command, *flags, "--html", tmp_path / "report.html").stdout
        html = (tmp_path / "report.html").read_text()
        for shown in (" ".join(said.split()), html):
            assert "17 words of ignored text; 15 words in quotations" in shown
        assert ("task.txt" in html, "Quotations" in html, "bees" in marks(html)) == (True, True, False)


def test_what_the_web_ignores_is_never_a_file_of_the_server(client, tmp_path):
    (task := tmp_path / "task.txt").write_text(BEES)
    for route, asked in ("check", {"text": ESSAY}), ("compare", {"a": ESSAY, "b": GUIDE}):
        assert client.post(f"/api/{route}", json={**asked, "ignore": [str(task)]}).json()["left_out"] == []
        assert BEES in marks(client.post(f"/{route}", data={**asked, "ignore": str(task)}).text)
        assert client.post(f"/api/{route}", json={**asked, "ignore": ["x" * 600_000] * 2}).status_code == 400


def test_a_mistyped_file_to_ignore_is_an_error(index, tmp_path):
    (essay := tmp_path / "essay.txt").write_text(ESSAY)
    with pytest.raises(docsim.InputError, match="my task"):
        run_cli("check", index.path, essay, "--ignore", "my task")


def test_the_download_is_the_report(index, client, tmp_path):
    def undated(html):
        return re.subn(r"\d{4}-\d\d-\d\d \d\d:\d\d", "", html)

    (scan := tmp_path / "scan.pdf").write_bytes(pdf(prose(0), []))
    content = base64.urlsafe_b64encode(scan.read_bytes()).decode()
    with pytest.warns(docsim.DocsimWarning, match="no text layer"):
        index.check(scan, exclude="guide", html=tmp_path / "check.html")
    with pytest.warns(docsim.DocsimWarning, match="no text layer"):
        docsim.compare(scan, GUIDE, html=tmp_path / "compare.html")
    for kind, form in {
        "check": {"file": content, "file_name": "scan.pdf", "exclude": "guide"},
        "compare": {"a_file": content, "a_file_name": "scan.pdf", "b": GUIDE},
    }.items():
        download = base64.b64decode(re.search(r'base64,([^"]*)', client.post(f"/{kind}", data=form).text)[1]).decode()
        assert undated(download) == (undated((tmp_path / f"{kind}.html").read_text())[0], 1)
        assert "scan.pdf: page 2 has no text layer" in download
        assert ("nature: 13 documents" in download, "A guide" in download) == (kind == "check",) * 2


def test_stock_text_is_grey_in_a_manuscript_and_in_its_source(tmp_path):
    chance = random.Random(0)
    texts = [f"{made_up(chance, 20)}. {OWLS}. {made_up(chance, 20)}." for _ in range(5)]
    docsim.Index.build(texts, tmp_path / "stock", stock_df=4).check(f"Mine. {texts[0]}", html=tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    assert re.findall(r'title="Not counted: stock">(.*?)<', html) == [OWLS] * 3
    assert (marks(html).count(texts[0][:100]), "voles" in marks(html)) == (3, False)


def test_a_source_with_only_a_section_is_shown(index, tmp_path, monkeypatch):
    section = {"start": 0, "end": len(BEES), "other_start": 0, "other_end": 60, "kind": "reworded"}
    report = index.check(ESSAY) | {"reworded": 0.25}
    report["sources"][0] |= {"passages": [], "sections": [section], "covered": 0.0, "reworded": 0.25}
    monkeypatch.setattr(Searcher, "check", lambda *_: [report])
    said = run_cli("check", index.path, "-", "--html", tmp_path / "report.html", input=ESSAY).stdout
    assert "0.250 is reworded" in said
    assert f"characters 0 to {len(BEES)}, reworded" in said
    html = (tmp_path / "report.html").read_text()
    assert ('data-label="1 reworded"' in html, "data-reworded>25%" in html, "bees" in marks(html)) == (
        True,
        True,
        False,
    )


def test_a_report_says_once_that_a_file_is_itself_in_the_index(index, tmp_path):
    (copy := tmp_path / "copy.txt").write_text(f"A guide\n\n{GUIDE}")
    with pytest.warns(docsim.DocsimWarning, match="itself"):
        index.check(copy, html=tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    assert (html.count("is itself in"), "--exclude <bdi>guide</bdi>" in html) == (1, True)


def test_each_verdict_has_its_share_of_the_pairs(tmp_path, monkeypatch):
    chance = random.Random(0)
    texts = [made_up(chance, 60) for _ in range(9)]
    monkeypatch.setattr(pairs, "MOST_PAIRS", 6)
    found = docsim.duplicates(
        [*texts, *texts, "Book review", "Book review", "Editorial", "Editorial"], html=tmp_path / "report.html"
    )
    assert sorted(found["verdict"].to_pylist()) == ["duplicate"] * 9 + ["possible"] * 2
    assert re.findall(r"<h2>(\w+),", (tmp_path / "report.html").read_text()) == ["Duplicate"] * 4 + ["Possible"] * 2


def test_a_long_text_is_held_once_and_shows_what_it_shares(tmp_path):
    chance = random.Random(0)
    chapters, filling = [made_up(chance, 60) for _ in range(100)], made_up(chance, 1000)
    book = f" {filling} ".join(["", *chapters])
    docsim.duplicates([book, chapters[0]], html=tmp_path / "report.html")
    peaks = []
    for path in None, tmp_path / "report.html":
        tracemalloc.start()
        docsim.duplicates([book, *chapters], html=path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    html = (tmp_path / "report.html").read_text()
    assert [marks(html).count(chapter) for chapter in chapters] == [2] * 100
    assert (len(html) < len(book), peaks[1] < 1.5 * peaks[0]) == (True, True)


def test_two_long_copies_show_the_same_parts(tmp_path):
    chance = random.Random(0)
    shared = made_up(chance, 9000)
    docsim.duplicates([f"{made_up(chance, 4000)} {shared}", shared], html=tmp_path / "report.html")
    sides = re.findall(r'<p class="text".*?</p>', (tmp_path / "report.html").read_text(), re.DOTALL)
    assert [18_000 < len(marks(side)) <= 20_000 for side in sides] == [True, True]


def test_stock_text_is_grey_in_the_duplicates_report_and_view(tmp_path):
    chance = random.Random(0)
    texts = [f"{made_up(chance, 30)}. {OWLS}." for _ in range(5)]
    records = [{"id": str(row), "text": text} for row, text in enumerate([*texts, f"Revised. {texts[0]}"])]
    docsim.duplicates(records, stock_df=4, html=tmp_path / "report.html")
    index = docsim.Index.build(records, tmp_path / "stock", stock_df=4)
    client = TestClient(create_app(Site(str(index.path), str(tmp_path))), "http://localhost:8000")
    for html in (tmp_path / "report.html").read_text(), client.get("/compare?id=0&other_id=5").text:
        assert (marks(html).count(texts[0][:100]), "voles" in marks(html)) == (2, False)
        assert html.count("15 words of stock text") == 2


def test_a_short_stock_phrase_amid_copied_words_is_grey_in_the_duplicates_report(tmp_path):
    chance, phrase = random.Random(0), "national science foundation grant"
    texts = [f"{made_up(chance, 30)} {phrase} {made_up(chance, 30)}" for _ in range(5)]
    docsim.duplicates([*texts, f"Revised. {texts[0]}"], stock_df=4, html=tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    assert (marks(html).count(texts[0][:100]), "foundation" in marks(html)) == (2, False)
    assert html.count("4 words of stock text") == 2
