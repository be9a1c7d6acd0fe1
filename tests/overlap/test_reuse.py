"""`reuse` as a teacher uses it. The sample texts are model-written."""

import random
import re
from html import unescape

import pytest

import docsim
from docsim.cli import tables
from docsim.html import reuse as report
from docsim.html import reuse_pages
from docsim.html.reuse_picture import Link, draw_groups, standing_out
from docsim.overlap import copies
from docsim.overlap.reused import pipeline
from tests.conftest import DATA, needs_data, parse_csv, run_cli, write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")

TASK = "Describe how one river shaped the trade, farming and daily habits of a town, and name three written sources."
MILLS = (
    "The millers of the lower valley paid a yearly toll in flour, which the abbey stored in a stone barn beside the "
    "weir and sold to passing bargemen when the harvest failed"
)
FERRY = "A rope ferry carried cattle, salt and pilgrims across the shallows until the iron bridge opened in spring"


def essay(number, *parts):
    """Words that no other essay has, around these parts."""
    own = (" ".join(f"own{number}x{place}y{word}" for word in range(40)) for place in range(len(parts) + 1))
    return {"id": f"p{number:02}", "text": next(own) + "".join(f"\n{part}.\n{next(own)}" for part in parts)}


def pairs(records, **options):
    return [(row["id"], row["other_id"], row["words"]) for row in docsim.reuse(records, **options).to_pylist()]


def page_of(path, id):
    return next(page for page in path.read_text().split('class="card page"')[1:] if f"<h2><bdi>{id}<" in page)


def coloured(page):
    marks = re.findall("<mark>(.*?)</mark>", page.replace("</mark><mark>", ""), re.DOTALL)
    return [unescape(re.sub("<.*?>", "", mark)) for mark in marks]


@pytest.fixture
def pupils():
    shared = {0: [MILLS], 1: [MILLS], 2: [MILLS], 5: [FERRY], 9: [FERRY]}
    return [essay(number, TASK, *shared.get(number, [])) for number in range(30)]


def test_a_class_with_its_task_ignored(pupils, tmp_path):
    folder = tmp_path / "class"
    folder.mkdir()
    for record in [*pupils, {"id": "task", "text": TASK}]:
        (folder / f"{record['id']}.txt").write_text(record["text"])
    result = run_cli("reuse", folder, "--ignore", folder / "task.txt")
    rows = [(row["id"][:3], row["other_id"][:3], int(row["words"])) for row in parse_csv(result.stdout)]
    assert rows == [("p00", "p01", 32), ("p00", "p02", 32), ("p01", "p02", 32), ("p05", "p09", 18)]
    assert float(parse_csv(result.stdout)[0]["covered"]) == round(32 / 152, 6)
    assert re.search(r"Left out: 3,3\d\d characters of ignored text\.", result.stderr)
    assert "Many pairs" in run_cli("reuse", folder).stderr


def test_the_floor_is_counted(pupils, summary):
    assert len(pairs(pupils, ignore=TASK, min_words=19, summary=summary.path)) == 3
    assert summary["counts"]["under_min_words"] == 1
    with pytest.warns(docsim.DocsimWarning, match=r"none shares `min_words` \(33\)"):
        assert not pairs(pupils, ignore=TASK, min_words=33)


def test_against(pupils):
    assert pairs(pupils[2:], against=pupils[:2], ignore=TASK) == [("p02", "p00", 32), ("p02", "p01", 32)]


def test_quotations_and_references_are_left_out_on_request():
    records = [essay(number, f"“{MILLS}”") for number in range(2)]
    records = [record | {"text": f"{record['text']}\n\nReferences\n\nHale, A. (1990). {FERRY}."} for record in records]
    options = [{}, {"skip_quotes": True}, {"skip_references": True}, {"skip_quotes": True, "skip_references": True}]
    assert [sum(row[2] for row in pairs(records, **one)) for one in options] == [32 + 22, 22, 32, 0]


def test_an_edited_copy_needs_no_unbroken_run_of_eight_terms():
    edited = MILLS.replace("toll", "fee").replace("barn", "shed")
    assert pairs([essay(0, MILLS), essay(1, edited)]) == [("p00", "p01", 30)]


def test_offsets_count_characters_of_the_text_as_given(tmp_path):
    marked_up = MILLS.replace("yearly toll", "<i>yearly</i>&nbsp;toll").replace("abbey", "\u0430bb\u0435y")
    records = [{"id": "a", "title": "Été 😀", "text": f"<p>Über: {marked_up}!</p>"}, essay(1, MILLS)]
    assert pairs(records, passages=tmp_path / "passages.csv") == [("a", "p01", 32)]
    (row,) = parse_csv((tmp_path / "passages.csv").read_text("utf-8-sig"))
    assert (row["start"], row["text"], row["other_text"]) == ("16", marked_up, MILLS)


def test_each_record_is_read_in_its_own_language(pupils):
    french = "Les meuniers de la vallée payaient un péage annuel en farine, que les moines gardaient dans une grange"
    chinese = "河谷里的磨坊主每年用面粉缴纳通行费修道院把它存放在石头谷仓里"
    records = [{"id": f"{text[0]}{n}", "text": f"{text}. {n}"} for text in (french, chinese) for n in (1, 2)]
    assert pairs([*pupils[:2], *records], ignore=TASK)[1:] == [("河1", "河2", len(chinese) - 1), ("L1", "L2", 18)]


def test_families_stay_linear(monkeypatch):
    monkeypatch.setattr(copies, "MOST_COPIES", 5)
    with pytest.warns(docsim.DocsimWarning, match="the largest has 40"):
        assert len(pairs([{"id": f"{number:02}", "text": MILLS} for number in range(40)])) == 39
    with pytest.warns(docsim.DocsimWarning, match="40 records are mostly stock text"):
        assert not pairs([{"id": str(number), "text": f"{MILLS} {number}"} for number in range(40)], stock_df=20)


@pytest.mark.parametrize("option", ["-o", "--passages"])
def test_no_output_destroys_an_input(option, pupils, tmp_path):
    data, task = write_jsonl(tmp_path / "in.jsonl", pupils), write_jsonl(tmp_path / "task.jsonl", [{"text": TASK}])
    before = data.read_text(), task.read_text()
    for target in (data, task):
        with pytest.raises(docsim.DocsimError, match="both an input and an output"):
            run_cli("reuse", data, "--ignore", task, option, target)
    assert (data.read_text(), task.read_text()) == before


def test_a_second_run_passes_over_its_own_outputs(pupils, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", pupils[:3])
    names = {"-o": "pairs.csv", "--passages": "passages.csv", "--html": "report.html"}
    for _ in range(2):
        result = run_cli(
            "reuse", tmp_path, *(f"{flag}={tmp_path / name}".replace("-o=", "-o") for flag, name in names.items())
        )
        assert "Read 3 records from 1 file" in result.stderr


def test_a_killed_run_resumes(pupils, tmp_path, monkeypatch, summary):
    data = write_jsonl(tmp_path / "in.jsonl", pupils)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(pipeline, "listed", lambda *_: 1 / 0)
        pairs(data, ignore=TASK, work_dir=tmp_path / "work")
    assert pairs(data, ignore=TASK, work_dir=tmp_path / "work", summary=summary.path) == pairs(data, ignore=TASK)
    assert summary["resumed"] == ["phrases"]


def test_the_table_on_a_terminal(capsys):
    row = {"id": "a[red]\x1b", "other_id": "b", "title": "long " * 80, "other_title": None}
    tables.draw_reuse([row | {"words": 1200, "longest": 30, "covered": 0.5, "other_covered": 0.125}])
    lines = [line.split()[:4] for line in capsys.readouterr().out.splitlines()[2:4]]
    assert lines == [["1,200", "30", "50.0%", "a[red]\ufffd"], ["12.5%", "b"]]


def test_the_report_colours_only_the_same_words(tmp_path):
    edited = MILLS.replace("stone barn", "brick shed").replace("abbey", "\u0430bb\u0435y")
    records = [essay(0, TASK, MILLS, FERRY), essay(1, TASK, edited), essay(2, FERRY), essay(3, TASK)]
    records[2] |= {"id": "<script>x</script>", "title": "<img src=x>"}
    docsim.reuse(records, ignore=TASK, html=(path := tmp_path / "report.html"))
    assert not re.search("<script|<img", whole := path.read_text())
    assert re.search(r"20\d\d-\d\d-\d\d \d\d:\d\d UTC", whole)
    assert re.search(r"3\d\d characters left out", whole)
    page = page_of(path, "p00")
    assert coloured(page) == [*MILLS.split(" stone barn "), *edited.split(" brick shed "), FERRY, FERRY]
    assert re.search(f'class="left-out"[^>]*>{TASK[:30]}', page)
    assert re.findall(r'class="match (c[12])', page) == ["c1", "c2"]
    assert "1 word with look-alike letters" in page_of(path, "p01")
    assert "in no pair" in page_of(path, "p03")


def test_the_report_tells_apart_two_sides_with_one_id(tmp_path):
    docsim.reuse([essay(0, MILLS)], against=[essay(1, MILLS) | {"id": "p00"}], html=(path := tmp_path / "report.html"))
    assert "p00 (against)" in page_of(path, "p00")


def test_the_report_greys_stock_text(pupils, tmp_path):
    docsim.reuse(pupils, stock_df=10, html=(path := tmp_path / "report.html"))
    assert re.search(f'data-reason="stock"[^>]*>{TASK[:30]}', page_of(path, "p05"))
    assert coloured(page_of(path, "p05")) == [FERRY, FERRY]


def test_the_report_says_where_it_stops(pupils, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MOST_DOCUMENTS", 4)
    monkeypatch.setattr(reuse_pages, "_PASSAGE_BUDGET", 300)
    monkeypatch.setattr(reuse_pages, "_LONGEST_TEXT", 100)
    monkeypatch.setattr(reuse_pages, "_CONTEXT", 50)
    docsim.reuse(pupils, ignore=TASK, html=(path := tmp_path / "report.html"))
    assert "stops after the 3 pairs that share the most words, of 4" in path.read_text()
    assert path.read_text().count('class="card page"') == 3
    assert "2 passages are not marked, or only in part" in (page := page_of(path, "p00"))
    assert "characters not shown" in page
    assert set(coloured(page)) == {MILLS[:100]}


@pytest.mark.parametrize("records", [[], [essay(0)], [essay(0), {"id": "empty", "text": ""}]])
def test_a_report_without_pairs(records, tmp_path):
    docsim.reuse(records, html=tmp_path / "report.html", passages=tmp_path / "passages.csv")
    assert "No two documents share" in (tmp_path / "report.html").read_text()


def test_the_picture_keeps_partners_together_and_labels_apart():
    order = random.Random(0).sample(range(300), 300)
    strong = [Link(*order[at : at + 2], 500) for at in range(0, 300, 2)]
    weak = [Link(order[at], order[(at + step) % 300], 20) for at in range(300) for step in (3, 5, 8)]
    assert standing_out(strong + weak) == strong
    (group,) = draw_groups(strong + weak, {number: str(number) for number in range(300)})
    places = {node.document: complex(node.x, node.y) for node in group.nodes}
    assert all(14 < abs(places[link.one] - places[link.other]) < 16 for link in strong)


@needs_data
def test_the_planted_class():
    cases = DATA.parent / "cases" / "manuscripts"
    rows = pairs(cases / "class", ignore=cases / "assignment.docx")
    planted = {(0, 1), (2, 3), (4, 5), (6, 7), (8, 9), (8, 10), (9, 10)}
    assert {(int(one[1:3]), int(other[1:3])) for one, other, _ in rows[:7]} == planted


@pytest.mark.parametrize(("uses", "marked"), [(2, 2), (5, 3)])
def test_a_passage_used_again_is_marked_again_and_counted_once(tmp_path, uses, marked):
    records = [essay(0, MILLS, *[MILLS.upper()] * (uses - 1)), essay(1, MILLS)]
    assert pairs(records, html=tmp_path / "r.html") == [("p00", "p01", 32)]
    page = page_of(tmp_path / "r.html", "p00")
    assert [text.lower() for text in coloured(page)] == [MILLS.lower()] * 2 * marked  # Each beside the partner's.
    assert page.count(f"In this document {uses} times, counted once") == marked
    assert "counted once" not in page_of(tmp_path / "r.html", "p01")


def test_a_use_that_is_left_out_or_paired_is_no_repeat(tmp_path):
    records = [essay(0, MILLS, f'He wrote "{MILLS}"', FERRY, FERRY), essay(1, MILLS, FERRY, FERRY)]
    assert pairs(records, skip_quotes=True, html=tmp_path / "r.html") == [("p00", "p01", 68)]
    assert "counted once" not in page_of(tmp_path / "r.html", "p00")


def test_documents_in_several_languages_are_not_kept_apart_in_silence():
    german = "Der Fluss ist für die Stadt und ihre Bauern von jeher wichtig, weil er auch im Winter nicht zufriert. "
    records = [essay(0, MILLS), essay(1, FERRY), {"id": "p02", "text": german * 3 + MILLS}]
    with pytest.warns(docsim.DocsimWarning, match=r"2 languages \(english: 2, german: 1\).*`language` to english"):
        docsim.reuse(records)
    assert pairs(records, language="english") == [("p00", "p02", 32)]


def test_a_mistyped_name_is_not_taken_for_a_text_to_ignore(pupils, tmp_path):
    write_jsonl(tmp_path / "class.jsonl", pupils)
    with pytest.raises(docsim.InputError, match="task sheets: no such file"):
        run_cli("reuse", tmp_path / "class.jsonl", "--ignore", "task sheets")


def test_the_advice_on_many_pairs_leaves_out_the_switches_that_are_on(pupils, tmp_path):
    write_jsonl(tmp_path / "class.jsonl", pupils)
    said = " ".join(run_cli("reuse", tmp_path / "class.jsonl", "--skip-quotes").stderr.split())
    assert "--ignore or --skip-references leaves it out" in said


def test_a_page_has_the_warnings_about_its_own_file(tmp_path):
    (tmp_path / "class" / "late").mkdir(parents=True)
    (tmp_path / "class" / "ann.txt").write_text(MILLS)
    (tmp_path / "class" / "late" / "ann.txt").write_bytes(f"{MILLS} près du café.".encode("cp1252"))
    docsim.reuse(tmp_path / "class", html=tmp_path / "r.html")
    assert 'class="card note">late/ann.txt' in page_of(tmp_path / "r.html", "late/ann.txt")
    assert "card note" not in page_of(tmp_path / "r.html", "class/ann.txt")
    assert "<p>late/ann.txt is not UTF-8" in (tmp_path / "r.html").read_text()
