import errno
import io
import os
import pty
import resource
import signal
import subprocess
import sys
import threading
import time

import avro.datafile
import avro.io
import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docsim
from docsim.reading.formats.avro_encoder import write_avro
from docsim.runtime import syncing
from docsim.writing.atomic import atomic_file
from tests.conftest import EXAMPLE, command, parse_csv, read_jsonl, run_cli, run_process, write_jsonl

ODD_IDS = ["007", 'a,"b"', "line\nbreak", "tab\tbed", "back\\slash", "é😀", "x" * 300, "=1+1", "-2", "@a", "+b", "'=c"]
READERS = {
    ".jsonl": read_jsonl,
    ".parquet": lambda path: pq.read_table(path).to_pylist(),
    ".avro": lambda path: list(fastavro.reader(io.BytesIO(path.read_bytes()))),
}


@pytest.fixture
def odd(tmp_path, papers):
    return write_jsonl(tmp_path / "odd.jsonl", [{**paper, "id": id} for paper, id in zip(papers, ODD_IDS, strict=True)])


@pytest.mark.parametrize("suffix", READERS)
def test_typed_formats_hold_the_table(tmp_path, odd, suffix):
    run_cli("links", odd, "--explain", "-o", tmp_path / f"out{suffix}")
    assert READERS[suffix](tmp_path / f"out{suffix}") == docsim.links(odd, explain=True).to_pylist()
    run_cli("links", odd, "--min-df", 99, "-o", tmp_path / f"out{suffix}")
    assert READERS[suffix](tmp_path / f"out{suffix}") == []


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
def test_delimited_cells_are_never_formulas_and_read_back(tmp_path, odd, suffix, separator):
    path = tmp_path / f"out{suffix}"
    run_cli("links", odd, "--explain", "--top-links", 1, "-o", path)
    rows = parse_csv(path.read_text(), delimiter=separator)
    assert [float(row["score"]) for row in rows] == docsim.links(odd, top_links=1)["score"].to_pylist()
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert set(docsim.links(path, text_column="explanation")["id"].to_pylist()) == set(ODD_IDS)


def test_avro_encoding_of_nulls_lists_and_long_numbers():
    numbers = [0, -1, 63, 64, -65, 2**40, -(2**63), 2**63 - 1, None]
    table = pa.table({"n": numbers, "s": ["a", None, "é" * 99] * 3, "l": [["x", "y"], [], None] * 3})
    file = io.BytesIO()
    write_avro(file, table.schema, [batch.slice(1) for batch in table.to_batches()])
    assert list(avro.datafile.DataFileReader(file, avro.io.DatumReader())) == table.to_pylist()[1:]


def test_a_pipe_gets_csv_and_stderr_the_summary():
    done = run_process("links", EXAMPLE, "--top-links", 1)
    assert done.stdout.startswith("id,other_id,score,rank\n") and len(parse_csv(done.stdout)) == 12
    assert "12 links for 12 documents" in done.stderr


def test_a_terminal_gets_titles_as_text(tmp_path):
    records = [{"id": id, "title": "[bold]Coral reefs \x1b]0;gone\x07"} for id in "ab"]
    leader, follower = pty.openpty()
    subprocess.run(command("links", write_jsonl(tmp_path / "a.jsonl", records)), stdout=follower, check=True)
    shown = os.read(leader, 1 << 16).decode()
    assert "[bold]Coral reefs" in shown and "1.000" in shown and "\x1b]" not in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "absent.csv: no such file"),
        ([EXAMPLE, "-o", "out.doc"], ".parquet"),
        ([EXAMPLE, "-o", "absent/out.csv"], "does not exist"),
        ([EXAMPLE, "-o", EXAMPLE], "both an input and an output"),
        ([EXAMPLE, "--top-links", "0"], "--top-links must be"),
    ],
)
def test_a_mistake_exits_2_without_a_traceback(tmp_path, arguments, message):
    done = run_process("links", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.avro"])
def test_a_full_disk_leaves_the_old_output(tmp_path, name):
    (tmp_path / name).write_text("old")
    done = run_process(
        "links",
        EXAMPLE,
        "-o",
        tmp_path / name,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)),
    )
    assert done.returncode == 1 and f"Cannot write {tmp_path / name}" in done.stderr and "Traceback" not in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupt_leaves_nothing(tmp_path, sent, code):
    with subprocess.Popen(
        command("links", "-", "-o", tmp_path / "out.csv"),
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not list(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(sent)
        assert process.wait(60) == code
        assert b"Traceback" not in process.stderr.read()
    assert list(tmp_path.iterdir()) == []


def test_help_and_import_load_nothing_heavy():
    code = "import sys, docsim.cli.main; print({'numpy', 'pyarrow', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_kernel_runs_where_no_cache_is_writable():
    from docsim.runtime.jit import kernel

    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # A function without a file has nowhere to be cached.
    assert kernel(namespace["double"])(21) == 42


def test_a_sync_that_fails_in_the_background_leaves_the_old_file(tmp_path, monkeypatch):
    def sync(descriptor, real=os.fsync):
        if threading.current_thread() is not threading.main_thread():
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        real(descriptor)

    (path := tmp_path / "links.csv").write_text("old")
    monkeypatch.setattr(syncing, "_WORTH_SYNCING", 0)
    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(docsim.OutputError, match="Input/output error"), atomic_file(path) as file:
        file.write(b"new")
    assert [(one.name, one.read_text()) for one in tmp_path.iterdir()] == [("links.csv", "old")]
