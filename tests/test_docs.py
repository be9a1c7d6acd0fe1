import json
import re
import shlex
import shutil
from pathlib import Path

import docx
import httpx
import pyarrow.parquet as pq
import pytest
import typer

import docsim
from docsim.cli.main import app
from tests.conftest import ROOT, parse_csv, run_cli, serving, write_jsonl
from tests.index.test_stored_links import harvest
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


def commands_in(text):
    """Those in blocks of shell code, and in the cells of a table that has the heading Run."""
    blocks = "\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", " ")
    table = "".join(re.findall(r"\| Run \|\n(.*?)\n\n", text, re.DOTALL))
    lines = re.findall(r"(?:^|&& )docsim (.*)", blocks, re.MULTILINE) + re.findall(r"`docsim ([^`]*)`", table)
    return [shlex.split(line, comments=True) for line in lines]


def test_every_command_in_the_docs_has_real_flags():
    program = typer.main.get_command(app)
    commands = [
        words for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")] for words in commands_in(page.read_text())
    ]
    assert len(commands) > 60
    for words in commands:
        command = program.commands[words[0]]
        command = command.commands[words[1]] if words[0] == "index" else command
        known = {name for one in command.params for name in one.opts + one.secondary_opts}
        assert {word for word in words if re.fullmatch(r"--?[a-z][a-z-]*", word)} <= known, words


def test_the_guides_commands_run_in_their_order(clone, papers):
    def folder(name):
        Path(name).mkdir()
        return Path(name)

    def as_ris(some):
        return "".join(f"TY  - JOUR\nTI  - {one['title']}\nAB  - {one['abstract']}\nER  - \n" for one in some)

    def as_word(path, text):
        (document := docx.Document()).add_paragraph(text)
        document.save(path)

    write_jsonl(folder("dump") / "part.jsonl", papers)
    harvest(Path("harvest"), page=[("new", 1, "Coral bleaching in heatwaves"), ("battery-cold", 1, None)])
    rows = [{"prompt": one["title"], "answer": one["abstract"]} for one in papers]
    write_jsonl(folder("shards") / "0.jsonl", rows + rows[:1])
    write_jsonl(Path("test.jsonl"), [{"question": papers[1]["abstract"]}])
    (folder("exports") / "one.ris").write_text(as_ris(papers[:9]))
    Path("exports/other.ris").write_text(as_ris(papers[7:11]))
    (folder("update") / "one.ris").write_text(as_ris(papers[10:]))
    Path("decisions.csv").write_text("id,other_id,decision\n")
    Path("included.ris").write_text(as_ris(papers[:1]))
    Path("excluded.ris").write_text(as_ris(papers[5:6]))
    write_jsonl(folder("archive") / "papers.jsonl", papers)
    as_word("manuscript.docx", papers[0]["abstract"] + " We add little.")
    as_word("assignment.docx", papers[1]["abstract"])
    for name in (folder("essays") / "a.docx", "essays/b.docx"):
        as_word(str(name), f"{papers[1]['abstract']} {papers[2]['abstract']}")

    for words in commands_in((ROOT / "docs" / "guides.md").read_text()):
        if words[0] != "serve":
            run_cli(*(read_generation() if word.startswith("$(jq") else word for word in words))
    changes = pq.read_table("changes.parquet").to_pylist()
    assert {("battery-cold", None), ("new", "coral-heat")} <= {(row["id"], row["other_id"]) for row in changes}
    assert len(docsim.read("new.ris")) == 1
    assert len(parse_csv(Path("leaks.csv").read_text())) == 1
    assert "coral" in parse_csv(Path("next.csv").read_text())[0]["title"].lower()


def read_generation():
    return json.loads(Path("exported.json").read_text())["generation"]
