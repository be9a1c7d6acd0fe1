import re
import shlex
import shutil

import httpx
import pytest

from tests.conftest import ROOT, run_cli, serving
from tests.support.cli_reference import PAGE, reference

README = (ROOT / "README.md").read_text()


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def test_the_readmes_commands_run(clone):
    commands = re.findall(r"(?:^|&& )docsim (.*examples/[^#\n]*)", README, re.MULTILINE)
    assert commands
    for line in commands:
        name, *arguments = shlex.split(line)
        if name == "serve":
            with serving(*arguments) as server:
                assert "Search 12 documents" in httpx.get(server.url, timeout=120, trust_env=False).text
        else:
            assert run_cli(name, *arguments).output


def test_the_readmes_python_prints_what_it_says(clone, capsys):
    blocks = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, {})
        assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", block, re.MULTILINE)


def test_the_command_reference_is_current():
    assert PAGE.read_text() == reference(), "run: python -m tests.support.cli_reference"


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
