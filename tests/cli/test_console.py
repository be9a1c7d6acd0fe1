"""Standard output in Windows-1252, which lacks most characters."""

import io
import json
import sys

import pytest

from docsim.cli.main import app
from docsim.process import tune_process
from tests.conftest import write_jsonl

TEXT = "Łódź reefs bleach when summer water stays warm 珊瑚 for many weeks and fish leave café α waters quickly"
COMMANDS = [
    "links 中.jsonl --explain --min-df 1 --max-df 1",
    "duplicates 中.jsonl",
    "novelty 中.jsonl",
    "phrases 中.jsonl",
    "convert 中.jsonl",
    "compare 中.txt 中.txt",
    "related 中 --id 中0",
    "check 中 中.txt",
    "index verify 中",
]


class Console(io.TextIOWrapper):
    is_terminal = True

    def isatty(self):
        return self.is_terminal


@pytest.fixture
def shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.set_threshold", lambda *_: None)
    monkeypatch.setattr("os.environ", {"COLUMNS": "200", "TERM": "dumb"})
    write_jsonl(tmp_path / "中.jsonl", [{"id": f"中{number}", "title": f"{TEXT} {number}"} for number in range(3)])
    (tmp_path / "中.txt").write_text(TEXT, "utf-8")

    def run(command, is_terminal=True):
        console = Console(io.BytesIO(), "cp1252")
        console.is_terminal = is_terminal
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", console)
            tune_process()
            assert not app(command.split(), standalone_mode=False)
        console.flush()
        return console.buffer.getvalue()

    run("index build 中.jsonl -o 中 --min-df 1 --max-df 1")
    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_what_the_console_lacks_is_escaped(shown, command):
    assert b"\\u" in shown(command)


def test_json_and_csv_lose_nothing(shown):
    assert "中0" in str(json.loads(shown("check 中 中.txt --json")))
    assert "中0" in shown("novelty 中.jsonl", is_terminal=False).decode("utf-8")
    assert b"caf\xe9" in shown("convert 中.jsonl")
