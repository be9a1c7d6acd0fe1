import csv
import gzip
import io
import json
import os
import re
import signal
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from typer.testing import CliRunner

from benchmarks.data import DATA
from docsim.cli.main import app

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "papers.jsonl"
NO_DATA = f"the public data sets are not in {DATA}; DOCSIM_DATA names their folder"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=NO_DATA)


def pytest_collection_modifyitems(items):
    """With bounds checks, the first seeds and the small inputs are enough."""

    def is_large(item):
        seed = getattr(getattr(item, "callspec", None), "params", {}).get("seed", 0)
        return seed >= 16 or needs_data.mark in item.own_markers

    if os.environ.get("NUMBA_BOUNDSCHECK"):
        items[:] = [item for item in items if not is_large(item)]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_needless_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_needless_skip((yield))


def fail_needless_skip(report):
    """With DOCSIM_TEST_ALL, the only excuse is that the data is absent: it is the one thing that CI cannot install."""
    if os.environ.get("DOCSIM_TEST_ALL") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if DATA.is_dir() or NO_DATA not in reason:
            report.outcome, report.longrepr = "failed", f"DOCSIM_TEST_ALL is set, so this must run. {reason}"
    return report


def read_jsonl(path):
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        return [json.loads(line) for line in lines]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def parse_csv(text, **options):
    return list(csv.DictReader(io.StringIO(text, newline=""), **options))


def command(*arguments):
    return [sys.executable, "-m", "docsim", *map(str, arguments)]


def run_process(*arguments, **options):
    """The real program, for exit codes, pipes and signals."""
    return subprocess.run(command(*arguments), capture_output=True, text=True, timeout=300, **options)


def run_cli(*arguments, **options):
    """A command in this process, which is quicker. Errors come as exceptions."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == 0, result.output
    return result


@contextmanager
def serving(*arguments, **options):
    """Run `docsim serve` on a free port of loopback. Yields the process, with its `url` and what it has `said`."""
    with subprocess.Popen(
        command("serve", *arguments, "--port", 0), stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            process.said = ""
            while not (url := re.search(r"(http://\S+)/ ", process.said)):
                line = process.stderr.readline()
                assert line, process.said
                process.said += line
            process.url = url[1]
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.said += process.communicate(timeout=60)[1]


@pytest.fixture
def papers():
    return read_jsonl(EXAMPLE)


@pytest.fixture
def summary(tmp_path):
    """A path for `summary=`, and a function that reads what was written there."""

    class Summary:
        path = tmp_path / "summary.json"

        def __getitem__(self, key):
            return json.loads(self.path.read_text())[key]

    return Summary()


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test sees the embeddings of another, or of the user."""
    monkeypatch.setenv("DOCSIM_CACHE_DIR", str(folder := tmp_path_factory.getbasetemp() / f"cache-{uuid.uuid4()}"))
    return folder
