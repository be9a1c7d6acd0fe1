"""Bundles of documents and helper processes give what one file after another gives."""

import gzip
import io
import json
import signal
import tarfile
import tracemalloc

import pytest

import docsim
from docsim.reading import helpers, processes
from docsim.reading.inputs import read_records
from docsim.reading.plan import plan_reading
from docsim.runtime import Run
from docsim.settings import InputSettings


@pytest.fixture
def helped(monkeypatch):
    """Helpers start at once, and get a file at a time. The value lists how many each run started."""
    started, start = [], helpers.Helpers.__init__
    monkeypatch.setattr(processes._Pace, "wants_help", lambda *_: True)
    monkeypatch.setattr(processes, "_HELPER_BYTES", 1)
    monkeypatch.setattr(processes, "_SHARE_SECONDS", 0)
    monkeypatch.setattr(helpers.Helpers, "__init__", lambda *given: started.append(given[1]) or start(*given))
    return started


def lines(part):
    return "".join(json.dumps({"title": f"Part {part}, record {n}", "year": 2000 + n}) + "\n" for n in range(3))


def pack(path, members):
    with tarfile.open(path, "w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def test_documents_keep_their_order_names_and_entries(tmp_path, summary):
    for name, text in {"a.txt": "Alder", "b.txt": "", "c.csv": "id,title\n7,Cedar\n", "d.md": "Damson"}.items():
        (tmp_path / name).write_text(text)
    result = docsim.read(tmp_path, summary=summary.path)
    assert result["id"].to_pylist() == ["a.txt", "b.txt", "7", "d.md"]
    assert result["text"].to_pylist() == ["Alder", None, None, "Damson"]
    files = summary["files"]
    assert [(file["records"], file["with_text"]) for file in files] == [(1, 1), (1, 0), (1, 0), (1, 1)]


def test_a_clash_names_the_document(tmp_path):
    for name, text in {"a.txt": "Alder", "b.txt": "Birch", "c.csv": "id,title\nb.txt,Cedar\n"}.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(docsim.InputError, match=r"records: \S+b.txt and \S+c.csv, line 2"):
        docsim.read(tmp_path)


def test_helpers_give_the_same_records_warnings_and_summary(tmp_path, helped, summary):
    pack(tmp_path / "a.tar", {f"./dump/{n}.json.gz": gzip.compress(lines(n).encode()) for n in range(3)})
    (tmp_path / "b.jsonl").write_text(lines(3) + "{broken\n" + lines(4))
    (tmp_path / "c.txt").write_text("Cedar")
    outcomes = []
    for threads in (1, 2):
        with pytest.warns(docsim.DocsimWarning) as warned:
            result = docsim.read(tmp_path, threads=threads, skip_bad=True, summary=summary.path)
        outcomes.append((result.to_pylist(), summary["files"], summary["counts"], [str(one.message) for one in warned]))
    assert helped == [1]
    assert outcomes[0] == outcomes[1]
    assert outcomes[1][0][3]["id"] == "a.tar/dump/1.json.gz:1"


def test_a_fault_in_a_helper_names_its_place(tmp_path, helped, monkeypatch):
    monkeypatch.setattr(helpers, "_take", lambda _: False)
    (tmp_path / "a.jsonl").write_text(lines(1))
    (tmp_path / "b.jsonl").write_text(lines(2) + "{broken\n")
    with pytest.raises(docsim.InputError, match=r"b.jsonl, line 4"):
        docsim.read(tmp_path, threads=2)
    assert helped == [1]


def test_a_helper_that_dies_is_an_error(tmp_path, helped, monkeypatch):
    monkeypatch.setattr(helpers, "_PROGRAM", "pass")
    monkeypatch.setattr(helpers, "_take", lambda _: False)
    for name in ("a.jsonl", "b.jsonl"):
        (tmp_path / name).write_text(lines(name))
    with pytest.raises(docsim.InputError, match=r"b.jsonl stopped"):
        docsim.read(tmp_path, threads=2)


def test_a_cut_archive_is_reported_with_any_threads(tmp_path):
    pack(path := tmp_path / "a.tar", {f"{n}.jsonl": lines(n).encode() for n in range(3)})
    path.write_bytes(path.read_bytes()[:2048])
    with pytest.raises(docsim.InputError, match="cut off"):
        docsim.read(path, threads=2)


def test_ctrl_c_does_not_reach_a_helper_that_is_starting(tmp_path, helped, monkeypatch):
    start = helpers.subprocess.Popen

    def interrupted(*given, **named):
        (process := start(*given, **named)).send_signal(signal.SIGINT)
        return process

    monkeypatch.setattr(helpers.subprocess, "Popen", interrupted)
    for part in range(3):
        (tmp_path / f"{part}.jsonl").write_text(lines(part))
    assert docsim.read(tmp_path, threads=2).num_rows == 9
    assert helped == [1]


def test_a_long_record_is_let_go_of_before_the_next_is_read(tmp_path):
    def peak(count):
        path, run = tmp_path / f"{count}.jsonl", Run(1)
        path.write_text(('{"text": "𝛼' + " coral" * 2_000_000 + '"}\n') * count, encoding="utf-8")
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_records(plan_reading({"data": path}, InputSettings(), run), run)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3) < 1.1 * peak(1)
