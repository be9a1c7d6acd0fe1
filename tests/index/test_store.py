"""Commits, crashes, damage and old formats."""

import errno
import json
import os
import random
import shutil
import stat
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import filelock
import pytest

import docsim
from docsim.index import snapshot
from docsim.index.links import upkeep
from docsim.index.searcher import Searcher
from docsim.index.store import commit, manifest
from docsim.index.store import data_file as pages
from docsim.runtime import syncing
from tests.conftest import EXAMPLE, ROOT, command, run_process, write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")
NEW = {"id": "new", "title": "Coral bleaching and heat in lagoons of the southern reef, a survey by drone"}
CHANGES = {
    "add": lambda folder: docsim.Index(folder).add([NEW, {"id": "coral-heat", "title": "Coral again"}], threads=1),
    "remove": lambda folder: docsim.Index(folder).remove("coral-heat"),
    "compact": lambda folder: docsim.Index(folder).compact(threads=1),
    "build": lambda folder: docsim.Index.build([NEW], folder, threads=1, language="english", links=True),
}


@pytest.fixture
def folder(tmp_path):
    docsim.Index.build(EXAMPLE, tmp_path / "index", language="english", links=True).remove("battery-cold")
    return tmp_path / "index"


@pytest.fixture
def mending(monkeypatch):
    """Small changes add a layer of links, as they do in a large index."""
    monkeypatch.setattr(upkeep, "_FEWEST_TO_MEND", 0)
    monkeypatch.setattr(upkeep, "_MOST_MENDED", 1)


def state_of(folder):
    index = docsim.Index(folder)
    index.verify()
    tables = docsim.read(folder), index.related("coral heat"), index.links(), index.links(since=1)
    return index.info()["generation"], *(table.to_pylist() for table in tables)


def at_each_file_operation(action, change):
    """Call `action` before each call of the writer's that writes, syncs, renames or deletes; of a file's
    many writes, before the first and then every twentieth."""
    names, writes = {"open", "write", "flush", "fsync", "replace", "unlink", "mkdir"}, Counter()

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in names and not isinstance(function.__self__, str | bytes):
            while frame.f_code.co_filename.endswith(("pathlib.py", "_local.py")):
                frame = frame.f_back
            if frame.f_code.co_filename in (commit.__file__, pages.__file__):
                writes[function] += function.__name__ == "write"
                if function.__name__ != "write" or writes[function] % 20 == 1:
                    action(function.__name__)

    sys.setprofile(watch)
    try:
        change()
    finally:
        sys.setprofile(None)


def unreferenced(folder):
    named = {entry["name"] for entry in manifest.files_of(manifest.read_manifest(folder))}
    return set(os.listdir(folder)) - named - {manifest.MANIFEST, manifest.LOCK}


@pytest.mark.parametrize("name", CHANGES)
def test_a_writer_killed_at_any_file_operation(name, folder, mending, tmp_path):
    """What is on disk at that moment is what a kill leaves."""
    old, moments, operations = state_of(folder), {}, []

    def keep(operation):
        operations.append(operation)
        sizes = tuple(sorted((path.name, path.read_bytes()) for path in folder.iterdir()))
        if sizes not in moments:
            moments[sizes] = shutil.copytree(folder, tmp_path / f"killed{len(moments)}")

    at_each_file_operation(keep, lambda: CHANGES[name](folder))
    new, states = state_of(folder), [state_of(killed) for killed in moments.values()]
    assert states == [old] * states.count(old) + [new] * states.count(new)
    assert old in states
    assert new in states
    renamed = operations.index("replace")
    assert operations[renamed - 1] == "fsync"
    assert operations.index("fsync", renamed) < operations.index("unlink", renamed)
    for killed in moments.values():
        assert docsim.Index(killed).add([{"id": "next", "title": "The next write"}])["added"] == 1
        assert not unreferenced(killed)


@pytest.mark.parametrize("name", CHANGES)
def test_a_disk_that_fills_at_any_file_operation(name, folder, mending, tmp_path):
    old, operations = state_of(folder), []
    pristine = shutil.copytree(folder, tmp_path / "pristine")
    at_each_file_operation(operations.append, lambda: CHANGES[name](folder))
    new = state_of(folder)
    for failing in range(len(operations)):
        shutil.rmtree(folder)
        shutil.copytree(pristine, folder)
        left = iter(range(failing, -1, -1))

        def fail(_, left=left):
            if next(left) == 0:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        try:
            at_each_file_operation(fail, lambda: CHANGES[name](folder))
            message = ""
        except docsim.OutputError as error:
            message = str(error)
        is_made = failing > operations.index("replace")
        assert state_of(folder) == (new if is_made else old)
        assert is_made or ("No space left on device. Nothing was changed." in message and not unreferenced(folder))
        assert docsim.Index(folder).remove(docsim.read(folder)["id"][0].as_py()) == 1
        assert not unreferenced(folder)


def test_a_sync_that_fails_in_the_background_fails_the_build(folder, monkeypatch):
    def sync(descriptor, real=os.fsync):
        if threading.current_thread() is not threading.main_thread():
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        real(descriptor)

    old = state_of(folder)
    monkeypatch.setattr(syncing, "_WORTH_SYNCING", 0)
    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(docsim.OutputError, match=r"Input/output error\. Nothing was changed"):
        CHANGES["build"](folder)
    assert state_of(folder) == old
    assert not unreferenced(folder)


def test_a_real_kill_frees_the_lock_and_a_first_build_can_be_repeated(tmp_path):
    folder = tmp_path / "index"
    with subprocess.Popen(command("index", "build", "-", "-o", folder), stdin=subprocess.PIPE) as writer:
        while writer.poll() is None and not list(folder.glob("segment-*")):
            time.sleep(0.02)
        with pytest.raises(docsim.OutputError, match="another writer"):
            docsim.Index.build(EXAMPLE, folder)
        writer.kill()
    with pytest.raises(docsim.InputError, match="first build may not have finished"):
        docsim.Index(folder)
    assert len(docsim.Index.build(EXAMPLE, folder)) == 12
    assert not unreferenced(folder)


def test_a_failed_first_build_leaves_nothing(tmp_path):
    with pytest.raises(docsim.InputError, match="two different records"):
        docsim.Index.build([NEW, {**NEW, "title": "Other"}], tmp_path / "index")
    assert not list(tmp_path.iterdir())


def test_a_second_writer_is_refused_and_readers_go_on(folder):
    with filelock.FileLock(folder / manifest.LOCK):
        refused = run_process("index", "remove", folder, "coral-heat")
        assert docsim.Index(folder).related(id="coral-heat")
    assert refused.returncode == 1
    assert "another writer is changing this index" in refused.stderr


def test_threads_share_an_index_while_it_changes(folder, papers):
    index, done = docsim.Index(folder), threading.Event()

    def ask(reopen):
        answers = 0
        while not done.is_set() or not answers:
            own = docsim.Index(folder) if reopen else index
            assert own.related(id="coral-heat")["other_id"][0].as_py().startswith("coral")
            assert own.check(papers[1]["abstract"])["sources"][0]["id"] == papers[1]["id"]
            answers += 1

    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(ask, reopen) for reopen in (False, False, True)]
        try:
            for number in range(4):
                docsim.Index(folder).add([{"id": f"more{number}", "title": "Glacier melt"}])
                index.compact()
        finally:
            done.set()
        for reader in readers:
            reader.result()
    assert len(index) == 15


def test_a_reader_that_a_commit_overtakes_opens_the_new_one(folder, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        docsim.Index(folder).remove("coral-heat")
        return pages.DataFile(*arguments)

    monkeypatch.setattr(snapshot, "DataFile", overtaken)
    assert len(docsim.Index(folder)) == 10


def test_build_never_overwrites_what_is_not_an_index(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "a web page"}')
    for target in (tmp_path, tmp_path / "manifest.json"):
        with pytest.raises(docsim.UsageError, match="is not an index, so it is not overwritten"):
            docsim.Index.build(EXAMPLE, target)
    assert os.listdir(tmp_path) == ["manifest.json"]
    with pytest.raises(docsim.InputError, match="this is not an index"):
        docsim.Index(tmp_path)


def test_it_can_be_moved_and_reading_writes_nothing(folder, tmp_path):
    before, moved = state_of(folder), folder.rename(tmp_path / "moved é")
    (moved / manifest.LOCK).unlink()
    files = {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in moved.iterdir()}
    moved.chmod(stat.S_IRUSR | stat.S_IXUSR)
    try:
        assert state_of(moved) == before
    finally:
        moved.chmod(stat.S_IRWXU)
    assert {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in moved.iterdir()} == files
    assert not any(os.fsencode(tmp_path) in content for _, content in files.values())


@pytest.mark.kernels
def test_a_flipped_bit_is_found_by_verify_and_never_changes_an_answer(folder, papers):
    def answers():
        index = docsim.Index(folder)
        return index.related(id="coral-heat", explain=True), index.check(papers[2]), docsim.read(folder), index.links()

    chance, expected = random.Random(0), answers()
    for path in [*folder.glob("*.docsim"), folder / manifest.MANIFEST]:
        content = path.read_bytes()
        for place in [0, len(content) - 1, *chance.sample(range(len(content)), 40)]:
            path.unlink()
            path.write_bytes(
                content[:place] + bytes([content[place] ^ 1 << chance.randrange(8)]) + content[place + 1 :]
            )
            with pytest.raises(docsim.InputError, match=r"damaged|format version"):
                docsim.Index(folder).verify()
            try:
                found = answers()
            except docsim.InputError:
                continue
            assert found == expected
        path.unlink()
        path.write_bytes(content)


@pytest.mark.parametrize("kind", ["segment", "state", "phrases", "links", "pools", "manifest"])
@pytest.mark.parametrize("share", [None, 0, 0.5])
def test_a_missing_or_cut_file_is_named(kind, share, folder):
    [path] = folder.glob(f"{kind}*")
    path.unlink() if share is None else os.truncate(path, int(share * path.stat().st_size))
    for use in (docsim.Index, docsim.links):
        if (kind, use) != ("phrases", docsim.links):
            with pytest.raises(docsim.InputError, match=f"{path.name}: the index is damaged"):
                use(folder)
    assert len(docsim.Index.build(EXAMPLE, folder)) == 12


def test_a_newer_format_is_refused_and_left_alone(folder):
    path = folder / manifest.MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": manifest.FORMAT_VERSION + 1}))
    for use in (docsim.Index, docsim.links, CHANGES["build"]):
        with pytest.raises(docsim.InputError, match="Install a newer docsim"):
            use(folder)
    assert run_process("index", "info", folder).returncode == 2


def test_another_stemmer_is_reported(folder, monkeypatch):
    monkeypatch.setattr(snapshot, "stemmer_version", lambda: "0.1")
    with pytest.warns(docsim.DocsimWarning, match="PyStemmer"):
        docsim.Index(folder).related("coral heat")
    assert "stemmer" in docsim.Index(folder).info()["compact"]


def test_an_index_of_format_1_opens_whole(tmp_path):
    """The folder and the answers in tests/fixtures/format-1 stay for good, and are never made again."""
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / "format-1" / "index", tmp_path / "index")
    expected = json.loads((ROOT / "tests" / "fixtures" / "format-1" / "answers.json").read_text())
    index = docsim.Index(folder)
    index.verify()
    assert (index.info()["format_version"], index.info()["segments"]) == (1, 2)
    assert docsim.read(folder).to_pylist() == expected["records"]
    assert index.related(id="coral-heat", top_links=3, explain=True).to_pylist() == expected["related_by_id"]
    assert index.related(expected["text"], top_links=3).to_pylist() == expected["related_by_text"]
    report = index.check(expected["text"])
    report["sources"] = [{name: one[name] for name in expected["check"]["sources"][0]} for one in report["sources"]]
    assert {name: report[name] for name in expected["check"]} == expected["check"]
    index.add(write_jsonl(tmp_path / "more.jsonl", [NEW]))
    index.compact()
    assert len(index) == len(expected["records"]) + 1


def test_an_index_of_format_2_opens_whole(tmp_path):
    """As for format 1. Its vectors are made up, and came in the column `v`."""
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / "format-2" / "index", tmp_path / "index")
    expected = json.loads((ROOT / "tests" / "fixtures" / "format-2" / "answers.json").read_text())
    index, new = docsim.Index(folder), expected["new"]
    index.verify()
    assert [index.info()[name] for name in ("format_version", "segments", "removed")] == [2, 2, 1]
    assert docsim.read(folder).to_pylist() == expected["records"]
    for id, by_similarity in expected["related_by_id"].items():  # One of each segment.
        for similarity, rows in by_similarity.items():
            assert index.related(id=id, similarity=similarity, top_links=2, explain=True).to_pylist() == rows
    assert index.related(new, top_links=3).to_pylist() == expected["related_by_record"]
    assert docsim.links(index, top_links=1).to_pylist() == expected["links"]
    index.add([new])
    index.compact()
    assert len(index) == len(expected["records"]) + 1
    assert index.related(id=new["id"])["other_id"][0].as_py() == expected["related_by_record"][0]["other_id"]


def answers_of_format_3(folder):
    index, filters = docsim.Index(folder), {"only": "licence=open", "differ": "authors", "from_year": 2015}
    tables = {
        "records": docsim.read(folder),
        "links": index.links(),
        "changes": index.links(since=1),
        "related": index.related(id="coral-heat", top_links=3, with_=["licence", "year"], **filters),
    }
    queries = "Recovery of coral re", "https://doi.org/10.5555/SAMPLE.3", "Okafor battery"
    found = {query: Searcher(folder).search(query, 1)[0]["id"] for query in queries}
    return {name: table.to_pylist() for name, table in tables.items()} | {"found": found}


def test_an_index_of_format_3_opens_whole(mending, tmp_path):
    """As for format 1. It has three layers of links and a further column, and its metadata is model-written."""
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / "format-3" / "index", tmp_path / "index")
    expected = json.loads((ROOT / "tests" / "fixtures" / "format-3" / "answers.json").read_text())
    (index := docsim.Index(folder)).verify()
    assert [index.info()[name] for name in ("format_version", "segments", "generation")] == [3, 2, 3]
    assert answers_of_format_3(folder) == expected
    index.add([{**NEW, "licence": "open"}])
    assert "new" in index.links(since=3)["other_id"].to_pylist()
    index.compact()
    assert index.links() == docsim.links(index, top_links=3)
    assert {"id": "battery-cold", "other_id": None, "score": None, "rank": None} in index.links(since=1).to_pylist()
