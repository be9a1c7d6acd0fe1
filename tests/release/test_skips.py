"""A test that does not run says why, and fails in CI unless it lacks the data."""

import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT

SAMPLES = {
    "test_marked.py": """
import pytest
from tests.conftest import NO_DATA, needs_data

@needs_data
def test_data(): pass

def test_false_excuse(): pytest.skip(NO_DATA)

@pytest.mark.skip("no program")
def test_program(): pass
""",
    "test_module.py": "import pytest\npytest.skip('no package', allow_module_level=True)",
}


@pytest.mark.parametrize(
    ("is_ci", "has_data", "outcome"),
    [(False, False, "4 skipped"), (True, False, "2 skipped, 2 errors"), (True, True, "1 failed, 1 passed, 2 errors")],
)
def test_which_skips_are_allowed(is_ci, has_data, outcome, tmp_path):
    for name, source in SAMPLES.items():
        (tmp_path / name).write_text(source)
    variables = {"DOCSIM_TEST_ALL": "1" * is_ci, "DOCSIM_DATA": str(tmp_path if has_data else tmp_path / "absent")}
    options = ["-c", "pyproject.toml", "-p", "tests.conftest", "-p", "no:cacheprovider", "-n", "1" if is_ci else "0"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "--continue-on-collection-errors", tmp_path],
        cwd=ROOT,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert f"= {outcome} in " in done.stdout, done.stdout
    assert done.returncode == is_ci
    assert has_data or "absent; DOCSIM_DATA names their folder" in done.stdout
