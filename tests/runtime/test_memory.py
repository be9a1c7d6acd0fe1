"""Spilling and resuming change no result."""

import os
import random
import re
import subprocess
import time
from types import SimpleNamespace

import pytest

import docsim
from docsim.linking import collection, join, pipeline
from docsim.overlap import runs, trie
from docsim.reading import rows
from docsim.runtime import memory, spill, steps, workspace
from docsim.settings import parse_size
from tests.conftest import DATA, EXAMPLE, command, needs_data, run_cli, run_process, write_jsonl
from tests.linking import test_exact as test_links_exact
from tests.overlap import test_exact as test_phrases_exact

pytestmark = pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")


def with_the_least_room(monkeypatch):
    """Everything spills, and each step gets no more than it says that it needs."""
    monkeypatch.setattr(memory.Memory, "_free", lambda _: 0)
    monkeypatch.setattr(memory.Memory, "is_tight", property(lambda self: bool(self.workspace), lambda *_: None), False)
    for module, name, value in [
        (rows, "BATCH_ROWS", 7),
        (join, "_FEWEST_IN_BLOCK", 9),
        (collection, "_ROWS_PER_BATCH", 50),
        (trie, "_PLACES_PER_TASK", 40),
        (runs, "_PLACES_PER_TASK", 100),
        (spill, "_READ_THROUGH", 64),
    ]:
        monkeypatch.setattr(module, name, value)


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(24))
def test_links_are_the_same_with_the_least_room(seed, monkeypatch, summary):
    chance = random.Random(seed)
    records = test_links_exact.random_records(chance, 120)
    options = {"refine": seed % 4 > 0, "explain": seed % 2 > 0, "top_links": chance.choice([2, 20])}
    options |= {"against": records[80:] if seed % 3 == 0 else None}
    expected = docsim.links(records[:90], **options)
    with_the_least_room(monkeypatch)
    assert docsim.links(records[:90], summary=summary.path, **options).to_pylist() == expected.to_pylist()
    assert summary["memory"]["spilled"]


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(0, 24, 2))
def test_shared_text_and_the_index_are_the_same_with_the_least_room(seed, monkeypatch, tmp_path):
    _, records, options = test_phrases_exact.random_case(seed, monkeypatch)
    options["stock_df"] = 4

    def results():
        index = docsim.Index.build(records, tmp_path / "index", **options)
        answers = [(index.related(id=record["id"]), index.check(record)) for record in records[:8]]
        pairs = [docsim.duplicates(records, verify=verify, min_score=0.2, **options) for verify in (True, False)]
        return answers, pairs, docsim.novelty(records, **options)

    expected = results()
    with_the_least_room(monkeypatch)
    assert results() == expected


def test_sizes():
    assert [parse_size(size, "x") for size in ("600MB", "1.5 gb", "2GiB", "4096m", 10**9)] == [
        600 << 20,
        3 << 29,
        2 << 30,
        4 << 30,
        10**9,
    ]
    for size in ("lots", "-1GB", "0", "8", "1e9", True):
        with pytest.raises(docsim.UsageError, match="`memory` must be a size such as 600MB"):
            docsim.links(EXAMPLE, memory=size)


def test_a_limit_that_cannot_be_met_names_one_that_can():
    refused = run_process("links", EXAMPLE, "--memory", "50MB")
    assert (refused.returncode, refused.stdout) == (2, "")
    enough = re.search(r"--memory \(50 MB\) is too little .* Use --memory (\d+MB)", refused.stderr)[1]
    assert run_process("links", EXAMPLE, "--memory", enough).returncode == 0


def test_a_large_input_is_refused_before_it_is_read(tmp_path, monkeypatch):
    """The broken line at the end is never reached."""
    path = write_jsonl(tmp_path / "in.jsonl", [{"id": str(number), "text": "word " * 400} for number in range(40_000)])
    with path.open("a") as file:
        file.write("{broken\n")
    monkeypatch.setattr(pipeline, "_NEEDS", {"terms": memory.Needs(10**6, 0, 0)})
    with pytest.raises(docsim.UsageError, match=r"too little for about \d\d,000 records: the run needs about"):
        docsim.links(path, memory="25GB", threads=1)
    monkeypatch.setattr(pipeline, "_NEEDS", {"terms": memory.Needs(0, 0, 10**4)})
    monkeypatch.setattr(workspace.shutil, "disk_usage", lambda _: SimpleNamespace(free=1 << 30))
    with pytest.raises(docsim.OutputError, match=r"needs about [\d.]+ GB more of disk in .* which has 1.0 GB free"):
        docsim.links(path, memory="25GB", threads=1, work_dir=tmp_path / "work")
    assert not os.listdir(tmp_path / "work")


@needs_data
@pytest.mark.parametrize("name", ["links", "index build"])
def test_the_peak_stays_within_the_limit_on_the_real_corpus(name, tmp_path):
    from benchmarks.timing import measure

    run_cli(*name.split(), EXAMPLE, "-o", tmp_path / "out.csv")  # So that the measured run does not compile.
    inputs = DATA / "acl.jsonl.gz", DATA / "reuters21578.jsonl.gz"
    assert (
        measure(command(*name.split(), *inputs, "-o", tmp_path / "out.csv", "--memory", "450MB")).peak_mb < 450 * 1.15
    )


class Killed(BaseException):
    pass


def interrupt_after(monkeypatch, step):
    save = steps.Steps._save

    def save_and_stop(self, folder, value):
        save(self, folder, value)
        self.has_saved = True
        if folder.name.startswith(step):
            raise Killed

    monkeypatch.setattr(steps.Steps, "_save", save_and_stop)


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", test_phrases_exact.random_records(random.Random(5), 60))


def build(source, **options):
    index = docsim.Index.build(source, source.with_name("index"), **options)
    return [(index.related(id=id), index.check(index.document(id))) for id in docsim.read(source)["id"].to_pylist()[:9]]


@pytest.mark.parametrize(
    ("function", "step"),
    [(docsim.links, step) for step in ("terms", "vectors", "join")]
    + [(docsim.duplicates, step) for step in ("terms", "phrases", "pairs")]
    + [(docsim.novelty, "phrases"), (build, "terms"), (build, "phrases")],
)
@pytest.mark.parametrize("is_tight", [False, True])
def test_a_run_resumes_after_each_step(function, step, is_tight, source, tmp_path, monkeypatch, summary):
    expected = function(source, summary=summary.path)
    account, work = [summary[name] for name in ("counts", "no_part", "files")], tmp_path / "work"
    with monkeypatch.context() as patch:
        interrupt_after(patch, step)
        if is_tight:
            with_the_least_room(patch)
        with pytest.raises(Killed):
            function(source, work_dir=work)
    assert function(source, work_dir=work, summary=summary.path) == expected
    assert summary["resumed"][-1].startswith(step)
    assert "read" not in summary["seconds"]
    assert [summary[name] for name in ("counts", "no_part", "files")] == account
    assert not os.listdir(work)


@pytest.mark.parametrize("change", ["content", "setting", "stop words", "damage"])
def test_stale_steps_are_never_mixed_in(change, source, tmp_path, monkeypatch):
    stop_words = tmp_path / "stop.txt"
    stop_words.write_text("w1")
    arguments, work = ["links", source, "--stop-words", stop_words], ["--work-dir", tmp_path / "work"]
    with monkeypatch.context() as patch, pytest.raises(Killed):
        interrupt_after(patch, "terms")
        docsim.links(source, stop_words=stop_words, work_dir=work[1])
    if change == "content":  # With the same size and time.
        status = source.stat()
        source.write_text(source.read_text().replace("w2", "w3"))
        os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))
    elif change == "setting":
        arguments += ["--language", "none", "--top-terms", "3"]
    elif change == "stop words":
        stop_words.write_text("w2")
    else:
        largest = max(work[1].glob("*/terms/[0-9]*"), key=lambda path: path.stat().st_size)
        largest.write_bytes(bytes(largest.stat().st_size))
    resumed = run_cli(*arguments, *work)
    assert resumed.stdout == run_cli(*arguments).stdout
    assert ("is damaged" if change == "damage" else "other input or settings") in resumed.stderr
    assert "Resuming" not in resumed.stderr


def test_a_killed_process_resumes_to_the_same_bytes(tmp_path):
    """It is stuck on a full pipe when it is killed."""
    records = [{"id": f"d{number}", "text": f"w{number % 50} w{number % 7} w{number % 31}"} for number in range(3000)]
    source, work = write_jsonl(tmp_path / "in.jsonl", records), tmp_path / "work"
    (work / "mine").mkdir(parents=True)
    with subprocess.Popen(command("links", source, "--work-dir", work), stdout=subprocess.PIPE) as process:
        while process.poll() is None and not list(work.glob("*/join*/done.json")):
            time.sleep(0.02)
        with pytest.raises(docsim.OutputError, match="under way"):
            docsim.links(source, work_dir=work)
        process.kill()
    resumed = run_cli("links", source, "--work-dir", work)
    assert "Resuming" in resumed.stderr
    assert resumed.stdout == run_cli("links", source).stdout
    assert os.listdir(work) == ["mine"]


def test_data_in_memory_says_that_it_cannot_resume(papers, tmp_path):
    with pytest.warns(docsim.DocsimWarning, match="cannot be resumed"):
        docsim.links(papers, work_dir=tmp_path)


def test_a_calling_programs_own_data_does_not_count(papers, monkeypatch):
    monkeypatch.setattr(memory, "resident_bytes", lambda: 5 << 30)
    assert docsim.links(papers, memory="500MB") == docsim.links(papers)
