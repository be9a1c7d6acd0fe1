"""The index as people use it."""

import json

import pytest

import docsim
from tests.conftest import EXAMPLE, parse_csv, run_cli, run_process, write_jsonl

LICENCE = (
    "This article is distributed under a Creative Commons Attribution licence permitting unrestricted use anywhere."
)


@pytest.fixture
def index(tmp_path):
    return docsim.Index.build(EXAMPLE, tmp_path / "index")


def test_the_commands_from_build_to_compact(tmp_path, papers):
    folder = tmp_path / "index"
    assert "Indexed 12 documents" in run_cli("index", "build", EXAMPLE, "-o", folder).stderr
    assert run_cli("links", folder).stdout == run_cli("links", EXAMPLE).stdout
    assert run_cli("novelty", folder).stdout == run_cli("novelty", EXAMPLE).stdout
    rows = parse_csv(run_cli("related", folder, "--id", "coral-heat", "--explain").stdout)
    assert rows == [
        row for row in parse_csv(run_cli("links", EXAMPLE, "--explain").stdout) if row["id"] == "coral-heat"
    ]

    more = write_jsonl(tmp_path / "more.jsonl", [papers[0], {**papers[1], "year": 2020}, {**papers[2], "id": "copy"}])
    said = run_cli("index", "add", folder, more).stderr
    assert "Added 1, replaced 1 and left 1 unchanged" in said
    assert "time for docsim index compact" in said
    assert {"copy", papers[2]["id"]} == set(list(parse_csv(run_cli("duplicates", folder).stdout)[0].values())[:2])
    assert {row["id"] for row in parse_csv(run_cli("related", folder, more).stdout)} == {
        *(p["id"] for p in papers[:2]),
        "copy",
    }
    run_cli("index", "remove", folder, "copy", "--ids-from", "-", input=f"\ufeff{papers[3]['id']}\r\n\r\n")
    about = json.loads(run_cli("index", "info", folder, "--json").stdout)
    assert (about["documents"], about["format_version"], about["segments"], about["removed"]) == (11, 3, 2, 3)
    run_cli("index", "compact", folder)
    assert "not needed" in run_cli("index", "info", folder).stdout
    assert "is sound: 11 documents" in run_cli("index", "verify", folder).stdout


def test_records_come_back_whole(tmp_path):
    record = {"id": "007", "title": "<i>Δ</i> 😀", "keywords": ["a b", "ü"], "authors": ["Ng, A.", "Ó B"], "year": 1999}
    record |= {"doi": "10.1/x", "journal": "J", "volume": "3", "pages": "1-2", "text": "line\r\n\x00two"}
    index = docsim.Index.build([record, {"id": "empty"}], tmp_path / "index")
    assert {name: value for name, value in index.document("007").items() if value is not None} == record
    assert docsim.read(index) == docsim.read([record, {"id": "empty"}])


def test_next_weeks_export_never_overwrites_last_weeks(tmp_path):
    export = tmp_path / "export.csv"
    export.write_text("title\nCoral reefs\nGlacier melt\n")
    index = docsim.Index.build(export, tmp_path / "index")
    export.write_text("title\nBattery life\nGlacier melt\nSleep loss\n")
    assert index.add(export) == {"added": 2, "replaced": 0, "unchanged": 1, "renamed": 1}
    assert index.add(export) == {"added": 0, "replaced": 0, "unchanged": 3, "renamed": 0}
    export.write_text("title\nSoil carbon\n")
    index.add(export)
    titles = [index.document(f"export.csv:1{suffix}")["title"] for suffix in ("", "(2)", "(3)")]
    assert titles == ["Coral reefs", "Battery life", "Soil carbon"]
    assert [index.add([text])["added"] for text in ("one text", "another text")] == [1, 1]


def test_a_failed_change_changes_nothing(index, papers):
    before = index.info()
    with pytest.raises(
        docsim.UsageError, match="no record with the id 'nope'. Its ids look like .* Nothing was removed"
    ):
        index.remove(["coral-heat", "nope"])
    with pytest.raises(docsim.InputError, match="two different records"):
        index.add([papers[0], {**papers[0], "title": "Other"}])
    with pytest.raises(docsim.UsageError, match="fixed when an index is built"):
        index.add(papers, language="french")
    assert index.info() == before


def test_an_index_lends_its_settings_to_a_run(tmp_path, papers):
    settings = {"language": "none", "stop_words": ["coral", "the"], "top_terms": 5}
    index = docsim.Index.build(papers, tmp_path / "index", **settings)
    index.compact()
    assert docsim.links(index) == docsim.links(papers, **settings) != docsim.links(papers)
    assert docsim.links(index, top_terms=7) == docsim.links(papers, **settings | {"top_terms": 7})
    with pytest.warns(docsim.DocsimWarning, match="No links"):
        index.related("the coral")


def test_a_short_text_takes_the_language_of_the_index(tmp_path):
    texts = ["Les chevaux de la ferme sont dans les prés avec nous", "Le chat est sur la table et il ne dort pas"]
    index = docsim.Index.build(texts, tmp_path / "index")
    index.add([{"id": "short", "title": "journaux nationaux"}])
    assert index.related("cheval")["other_id"].to_pylist() == ["0"]
    assert index.related("journal national")["other_id"].to_pylist() == ["short"]


def test_check_shows_where_a_passage_is_from(index, papers, tmp_path):
    copied = papers[4]["abstract"][:200].rsplit(" ", 1)[0]
    text = f"😀 Café notes on unrelated zebra stripes.\r\n{copied} Nothing further zebra."
    (tmp_path / "draft.txt").write_bytes(text.encode())
    [report] = json.loads(run_cli("check", index.path, tmp_path / "draft.txt", "--json").stdout)
    assert report == index.check(tmp_path / "draft.txt") == {**index.check(text), "id": "draft.txt"}
    [source] = report["sources"]
    [passage] = source["passages"]
    assert (source["id"], source["title"]) == (papers[4]["id"], papers[4]["title"])
    assert text[passage["start"] : passage["end"]] == passage["text"] == passage["other_text"] == copied.rstrip(",.")
    assert passage["other_start"] == len(papers[4]["title"]) + 2
    assert report["novelty"] == pytest.approx(1 - source["covered"], abs=2e-6)
    assert papers[4]["id"] in run_cli("check", index.path, tmp_path / "draft.txt").stdout

    assert run_process("check", index.path, tmp_path / "draft.txt", "--fail-below", "0.9").returncode == 3
    run_cli("check", index.path, tmp_path / "draft.txt", "--fail-below", "0.9", "--exclude", papers[4]["id"])


def test_a_lightly_edited_copy_and_a_copied_title_are_sources(index, papers):
    words = papers[0]["abstract"].split()
    edited = index.check(" ".join("zebra" if place % 8 == 7 else word for place, word in enumerate(words)))
    assert (edited["novelty"], edited["sources"][0]["id"]) == (1, papers[0]["id"])
    with pytest.warns(docsim.DocsimWarning, match="under 8 terms"):
        assert index.check(papers[0]["title"])["sources"][0]["id"] == papers[0]["id"]


@pytest.mark.parametrize("heading", ["References", "## 7. Bibliography", "REFERENCES:", "参考文献"])
def test_the_bibliography_can_be_skipped(heading, index, papers):
    body = "Contents\nReferences\nOur own words on zebra stripes, biting flies, grazing herds and savanna light."
    text = f"{body}\r\n{heading}\r\n{papers[0]['abstract']}\r\nAppendix A\r\n{papers[1]['abstract']}"
    assert len(index.check(text)["sources"]) == 2
    [source] = index.check(text, skip_references=True)["sources"]
    assert source["id"] == papers[1]["id"]
    assert source["passages"][0]["start"] == text.index(papers[1]["abstract"])
    with pytest.warns(docsim.DocsimWarning, match="no line such as References"):
        index.check(papers[0]["abstract"], skip_references=True)


def test_stock_text_is_no_source_and_a_cut_list_says_so(tmp_path, papers):
    records = [{"id": f"n{number}", "text": f"Note {number}a {number}b. {LICENCE}"} for number in range(150)]
    records += [{**papers[0], "id": f"copy{number:03}"} for number in range(300)] + papers[1:2]
    index = docsim.Index.build(records, tmp_path / "index")
    report = index.check(f"Zebra stripes deter biting flies. {LICENCE}")
    assert (report["novelty"], report["sources"]) == (1, [])
    index.remove("copy000")
    report = index.check(f"{papers[0]['abstract']} {papers[1]['abstract'][:120]}", top_sources=2)
    assert [source["id"] for source in report["sources"]] == ["copy001", "copy002", papers[1]["id"]]
    assert report["sources_left_out"] == 297


@pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")
@pytest.mark.parametrize("text", ["", " ", "the of", "\ud800", "x " * 50, "Coral reefs bleach in heat. " * 10_000])
def test_odd_texts_and_empty_indexes(text, index, tmp_path):
    for own in (index, docsim.Index.build([], tmp_path / "empty")):
        assert own.related(text, explain=True).schema.names == ["id", "other_id", "score", "rank", "explanation"]
        assert own.check(text)["novelty"] == 1


def test_usage_errors(index, tmp_path):
    for arguments, message in [
        (["related", index.path], "Give one of"),
        (["related", index.path, "--id", "nope"], "no record with the id 'nope'"),
        (["related", tmp_path / "missing", "--id", "x"], "no such folder"),
        (["check", index.path, index.path], "is an index, and a file is needed"),
    ]:
        failed = run_process(*arguments)
        assert (failed.returncode, message in failed.stderr, "Traceback" in failed.stderr) == (2, True, False)
    with pytest.raises(docsim.InputError, match="more than one document"):
        index.check(EXAMPLE)


FRENCH = (
    "Les chevaux de la ferme sont restés dans les prés pendant que nous réparions les clôtures abîmées par les "
    "tempêtes de cet hiver, et ils ont bien supporté le froid des nuits"
)


def test_a_passage_in_another_language_is_found(tmp_path, papers):
    index = docsim.Index.build([*papers, {"id": "fr", "abstract": FRENCH}], tmp_path / "index")
    own = "We counted the zebras that were grazing on the plain, and the flies which had landed on each of them. " * 4
    report = index.check(f"{own}{FRENCH}. {papers[0]['abstract']}")
    passages = {source["id"]: source["passages"][0]["text"] for source in report["sources"]}
    assert passages == {"fr": FRENCH, papers[0]["id"]: papers[0]["abstract"].rstrip(".")}
    assert report["novelty"] < index.check(f"{own}{FRENCH}. {papers[0]['abstract']}", exclude="fr")["novelty"] - 0.1
    assert docsim.compare(own + FRENCH, FRENCH)["other_covered"] == 1


def test_what_is_not_checked_is_said(index, papers, tmp_path):
    text = f"Chapter 1\nZebra stripes deter flies.\nReferences\nNg 2020.\nChapter 2\n{papers[0]['abstract']}"
    report = index.check(text, skip_references=True, html=tmp_path / "report.html")
    assert (text[slice(*report["skipped"])], len(report["sources"])) == ("References\nNg 2020.\n", 1)
    assert "reference list" in (tmp_path / "report.html").read_text()
    with pytest.warns(docsim.DocsimWarning, match="% of text was taken for its bibliography"):
        index.check(f"{papers[1]['abstract'][:110]}\nReferences\n{papers[0]['abstract']}", skip_references=True)

    (tmp_path / "empty.txt").touch()
    with pytest.raises(docsim.InputError, match="empty.txt: there is no text"):
        run_cli("check", index.path, tmp_path / "empty.txt")
    (tmp_path / "login.pdf").write_text("<html><body>Please sign in to download</body></html>")
    assert "is a web page and not a .pdf file" in run_cli("check", index.path, tmp_path / "login.pdf").stderr
