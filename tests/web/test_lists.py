"""What the page's lists show, and how far they go."""

import base64
import html
import random
import re
import time

import pytest
from fastapi.testclient import TestClient

import docsim
from docsim.web import folding, groups
from docsim.web.app import Site, create_app
from tests.web.test_reports import OWLS, made_up

AUTHORS = [f"{name}, A." for name in "Ames Boyd Cole Dunn Egan Ford Gray Hale Ives Judd Kerr Lowe Moss Nash".split()]


def library():
    """Forty papers on one subject, of which one has 30 copies and one a reference without its abstract."""
    chance = random.Random(0)
    papers = [
        {
            "id": f"p{number}",
            "title": f"Reef survey of {made_up(chance, 4)}",
            "abstract": f"{made_up(chance, 10)}. {OWLS}.",
            "authors": [AUTHORS[number % 4]],
            "year": 1990 + number,
            "journal": ["Coral Letters", "Tides &amp; Shores"][number % 2],
            "shelf": "abc"[number % 3],
        }
        for number in range(40)
    ]
    papers[0] |= {"title": "Reef survey of <i>Acropora</i> and CO<sub>2</sub> at p < 0.05", "authors": AUTHORS}
    papers[0]["abstract"] += " " + papers[1]["abstract"][:70]
    papers[2] |= {"title": "Reef survey of Acropora in the northern lagoons", "volume": "3", "pages": "10-19"}
    return [
        *papers,
        *({**papers[1], "id": f"p1-{number:02}"} for number in range(30)),
        {**papers[2], "id": "p2-reference", "title": papers[2]["title"].upper() + ".", "abstract": None},
        {**papers[3], "id": "p3-revised", "abstract": papers[3]["abstract"] + " " + made_up(chance, 4)},
        *({"id": f"e{number}", "title": "Guest note", "authors": [AUTHORS[number]], "year": 2000} for number in (0, 1)),
        {"id": "other", "title": "Salt in the diet"},
    ]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return docsim.Index.build(library(), tmp_path_factory.mktemp("lists") / "index", stock_df=10, with_="shelf")


@pytest.fixture(scope="module")
def client(index):
    return TestClient(create_app(Site(str(index.path), str(index.path.parent))), "http://localhost")


def linked(page):
    return re.findall(r'<a href="/document\?id=([^"&]*)[^"]*" dir', page)


def entries(page):
    return linked(re.sub(r'(?s)<details class="copies">.*?</details>|<div class="because.*?</ul>', "", page))


def follow(client, page, label):
    found = re.search(rf'href="([^"]*)">{label}', page)
    return found and client.get(html.unescape(found[1])).text


def test_a_record_has_all_its_authors_and_a_list_the_first(client):
    record, found = client.get("/document?id=p0").text, client.get("/?q=p0").text
    assert "; ".join(AUTHORS) in record
    assert "<title>Reef survey of Acropora and CO2 at p &lt; 0.05 · docsim" in record
    assert "Ames, A.; Boyd, A.; Cole, A. and 11 others</bdi> · <bdi>1990</bdi> · <bdi>Coral Letters" in found
    assert "<bdi>Boyd, A.</bdi> · <bdi>1991</bdi> · <bdi>Tides &amp; Shores" in record
    checked = client.post("/check", data={"text": library()[0]["abstract"]}).text
    others = (client.get(address).text for address in ("/document?id=p2", "/compare?id=p0&other_id=p2"))
    for page in record, found, checked, *others:
        assert "Acropora" in page
        assert "&lt;i&gt;" not in page and "&lt;sub&gt;" not in page


def test_no_report_shows_the_markup_of_a_title(tmp_path):
    records = [{**library()[0], "id": id} for id in "ab"]
    for command in docsim.duplicates, docsim.dedupe, docsim.reuse:
        command(records, html=tmp_path / "report.html")
        report = (tmp_path / "report.html").read_text()
        assert ("Acropora" in report, "&lt;i&gt;" in report, "p &lt; 0.05" in report) == (True, False, True)


def test_copies_are_one_entry_of_a_full_list(client):
    page = client.get("/document?id=p0").text
    works = [id.split("-")[0] for id in entries(page)]
    assert len(works) == len(set(works)) == 20
    assert {"p1", "p2"} <= set(works)
    assert {"p2", "p2-reference", "p1", *(f"p1-{number:02}" for number in range(30))} <= set(linked(page))
    assert "e1" in entries(client.get("/document?id=e0").text)  # One short title, and other authors.
    page = client.get("/document?id=p1").text
    assert ("30 copies of this record" in page, len(entries(page))) == (True, 20)


def test_a_list_that_copies_cut_short_says_so(client, monkeypatch):
    monkeypatch.setattr(folding, "MOST_ROWS", 25)
    assert "The list ends here" in client.get("/document?id=p1").text


def test_the_pages_of_a_search_have_each_result_once(client):
    def asked(**more):
        answer = client.get("/api/documents", params={"q": "reef survey", **more}).json()
        return [hit["id"] for hit in answer["documents"]], answer["next"]

    everything, page, seen = asked(limit=100)[0], client.get("/?q=reef+survey").text, []
    assert (asked(limit=50), asked(limit=50, start=50)) == ((everything[:50], 50), (everything[50:], None))
    while page:
        seen, page = seen + linked(page), follow(client, page, "Next")
    assert (seen, len(seen)) == (everything, 72)
    assert "There is no page 9" in client.get("/?q=reef&page=9").text


def test_every_duplicate_is_reached_and_has_its_pairs_figure(client, monkeypatch):
    monkeypatch.setattr(groups, "MEMBERS_PER_PAGE", 20)
    while "Comparing all records" in (listed := client.get("/duplicates").text):
        time.sleep(0.1)
    page, seen = follow(client, listed, "Show all 31"), set()
    while page:
        seen, page = seen | set(linked(page)), follow(client, page, "Next")
    assert seen == {"p1", *(f"p1-{number:02}" for number in range(30))}
    [pair] = [row for row in docsim.duplicates(library(), stock_df=10).to_pylist() if row["other_id"] == "p3-revised"]
    assert re.search(rf'score">{pair["score"]:.0%}</span>\s*<div><div[^>]*><a href="/document\?id=p3-revised', listed)
    page = client.get("/compare?id=p3-revised&other_id=p3").text
    assert f"is shared</dt><dd>{pair['score']:.0%}" in page
    assert re.findall(r"(\d+%) is shared", page) == [f"{pair[name]:.0%}" for name in ("other_covered", "covered")]
    assert client.get("/duplicates?group=other").status_code == 404


def test_a_record_has_its_further_columns(client):
    assert client.get("/api/document?id=p5").json()["columns"] == {"shelf": "c"}
    assert "<bdi>shelf</bdi>: <bdi>c</bdi>" in client.get("/document?id=p5").text


def test_every_way_in_filters_alike(client):
    filters = {"from_year": 2000, "only": ["shelf=a", "shelf=B"], "differ": ["authors", "journal"], "max_score": 0.9}
    filters["with"] = ["shelf", "authors"]
    papers, asked = library()[:40], library()[5]
    passing = {one["id"] for one in papers[10::2] if one["shelf"] != "c"}
    links = client.get("/api/related", params={"id": "p5", **filters}).json()["links"]
    assert {link["other_id"] for link in links} == passing
    assert {(link["shelf"], link["other_shelf"], *link["authors"]) for link in links} == {
        ("c", x, "Boyd, A.") for x in "ab"
    }
    given = {name: asked[name] for name in ("title", "abstract", "authors", "journal")} | {"columns": {"shelf": "z"}}
    links = client.post("/api/related", json=given | filters).json()["links"]
    assert {(link["other_id"], link["shelf"]) for link in links} == {(id, "z") for id in passing}
    typed = filters | {"to_year": "", "only": "shelf=a", "field": "shelf", "value": " b "}
    page = client.get("/document", params={"id": "p5", **typed}).text
    assert (set(entries(page)), page.count(" checked")) == (passing, 7)
    assert set(entries(follow(client, page, "By context"))) == passing
    rows = client.post("/api/recommend", json={"ids": ["p5"], **filters}).json()["recommendations"]
    assert {(row["id"], row["shelf"] in "ab") for row in rows} == {(id, True) for id in passing}
    assert entries(client.post("/recommend", data={"list": "p5", **typed}).text) == [row["id"] for row in rows]


@pytest.mark.parametrize("option", [{"only": "colour=red"}, {"differ": "colour"}, {"with": "colour"}], ids=str)
def test_an_unknown_field_is_refused_with_the_known_ones(client, option):
    for answer in (
        client.get("/api/related", params={"id": "p5", **option}),
        client.post("/api/related", json={"text": "reef", **option}),
        client.post("/api/recommend", json={"ids": ["p5"], **option}),
        client.get("/document", params={"id": "p5", **option}),
        client.post("/recommend", data={"list": "p5", **option}),
    ):
        assert answer.status_code == 400
        assert re.search("colour.*authors, year.*shelf", answer.text)


def test_a_filter_that_cannot_be_met_says_why(client):
    assert "This record has no authors" in client.get("/document?id=other&differ=authors").text
    assert "must be a year" in client.get("/document?id=p5&from_year=soon").text
    assert "No related record passes" in client.get("/document?id=p5&to_year=1900").text
    assert "to_year=1900" in client.get("/api/related?id=p5&to_year=1900").json()["warnings"][0]


def test_a_reading_list_in_any_form_gives_the_librarys_rows(client, index):
    paper = library()[2]
    rows = index.recommend(id=["p2"]).to_pylist()
    ris = f"TY  - JOUR\nTI  - {paper['title']}\nAU  - Cole, A.\nPY  - 1992\nER  - \n"
    for asked in {"ids": ["p2"]}, {"items": [ris]}, {"items": [{"id": "p2"}]}:
        answer = client.post("/api/recommend", json=asked).json()["recommendations"]
        assert [row["id"] for row in answer] == [row["id"] for row in rows]
    upload = {"list_file": base64.urlsafe_b64encode(ris.encode()).decode(), "list_file_name": "my.ris"}
    for form in {"list": "p2"}, {"list": ris}, upload:
        assert entries(client.post("/recommend", data=form).text) == [row["id"] for row in rows]
    assert rows[0]["id"] not in entries(client.post("/recommend", data={"list": "p2", "not": rows[0]["id"]}).text)
    for asked, status in (
        ({}, 400),
        ({"items": [{"year": 2000}]}, 400),
        ({"ids": ["nope"]}, 404),
        ({"items": ["@article{cut, title = {"]}, 400),
    ):
        assert client.post("/api/recommend", json=asked).status_code == status
