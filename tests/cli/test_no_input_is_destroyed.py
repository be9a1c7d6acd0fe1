import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import docsim
from tests.conftest import EXAMPLE, parse_csv, run_cli, run_process

MINE = "id,title\n1,Coral reefs in warm water\n2,Coral reefs in warm water\n"


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    shutil.copy(EXAMPLE, "in/b.jsonl")
    Path("in/a.csv").write_text(MINE)
    Path("in/page.html").write_text("<html><title>Mine</title><p>My own page.</p></html>")
    Path("in/c.json").write_text('[{"id": "c", "title": "Cedar"}]')
    Path("stop.txt").write_text("coral\n")
    Path("soft.csv").symlink_to("in/a.csv")
    Path("hard.csv").hardlink_to("in/a.csv")


@pytest.mark.parametrize(
    "line",
    [
        "links in -o in/a.csv",
        "links in/*.csv -o in/a.csv",
        "links **/a.csv -o in/../in/a.csv",
        "links in/b.jsonl --against in -o in/a.csv",
        "links in/a.csv -o soft.csv",
        "links soft.csv -o in/a.csv",
        "links in -o hard.csv",
        "links in --summary in/c.json",
        "links in --stop-words stop.txt --summary stop.txt",
        "links in -o out.json --summary out.json",
        "novelty in -o in/a.csv",
        "phrases in -o in/a.csv",
        "duplicates in --groups in/a.csv",
        "duplicates in --html in/page.html",
        "dedupe in -o out.ris --removed in/a.csv",
        "dedupe in -o out.ris --review in/a.csv",
        "convert in/a.csv -o in/a.csv",
        "compare in/page.html stop.txt --html in/page.html",
        "compare in/page.html in/page.html --stop-words stop.txt --html stop.txt",
        "index build in -o in",
    ],
)
def test_an_output_that_would_destroy_something_is_refused(line):
    before = everything()
    with pytest.raises(docsim.DocsimError, match=r"output"):
        run_cli(*line.split())
    assert everything() == before


@pytest.mark.parametrize(
    "line",
    [
        "links in --summary ix/manifest.json",
        "links in -o ix/links.csv",
        "related ix --id 1 -o ix/manifest.json",
        "check ix stop.txt --html ix/manifest.json",
        "index add ix in/c.json --summary ix/manifest.json",
    ],
)
def test_nothing_is_written_inside_an_index(line):
    run_cli("index", "build", "in/a.csv", "-o", "ix")
    before = everything()
    with pytest.raises(docsim.DocsimError, match="inside the index"):
        run_cli(*line.split())
    assert everything() == before


def test_standard_input_is_known_for_the_file_it_is():
    with open("in/a.csv") as given:
        done = run_process("links", "-", "-o", "in/a.csv", stdin=given)
    assert done.returncode and "both an input and an output" in done.stderr
    assert Path("in/a.csv").read_text() == MINE


def test_the_functions_check_too():
    with pytest.raises(docsim.InputError, match="no earlier output"):
        docsim.links("in", summary="in/c.json")
    assert "Cedar" in Path("in/c.json").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "links in -o in/out.csv",
        "links in -o in/out.parquet",
        "novelty in -o in/out.jsonl",
        "duplicates in -o in/out.tsv --groups in/groups.csv --html in/report.html",
        "convert in -o in/out.csv",
        "dedupe in -o in/out.ris --removed in/gone.csv",
    ],
)
def test_a_rerun_does_not_read_its_earlier_outputs(line):
    outcomes = []
    for _ in range(2):
        run_cli(*line.split(), "--summary", "in/summary.json")
        outcomes.append((Path("in/summary.json").read_text().count('"file"'), set(everything())))
    assert outcomes[0] == outcomes[1]


def test_records_that_would_be_replaced_by_records_are_kept():
    result = run_cli("dedupe", "in", "-o", "in/a.csv")
    assert Path("in/_1-a.csv").read_text() == MINE
    assert "_1-a.csv" in result.stderr
    assert len(parse_csv(Path("in/a.csv").read_text("utf-8-sig"))) > 2


def test_the_next_run_clears_what_a_killed_one_left():
    program = "import os, pathlib; from docsim.writing.atomic import atomic_file\n"
    program += "with atomic_file(pathlib.Path('out.csv')): os._exit(1)"
    before = set(everything())
    subprocess.run([sys.executable, "-c", program], check=False)
    assert set(everything()) - before
    run_cli("links", "in", "-o", "out.csv")
    assert set(everything()) - before == {Path("out.csv")}


def test_a_pipe_in_the_input_folder_is_written_and_not_read():
    os.mkfifo("in/summary.json")
    reader = os.open("in/summary.json", os.O_RDONLY | os.O_NONBLOCK)
    try:
        docsim.read("in", summary="in/summary.json")
        assert b'"settings"' in os.read(reader, 1 << 16)
    finally:
        os.close(reader)
