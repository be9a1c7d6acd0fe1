"""What the functions do with their arguments."""

import multiprocessing
import pickle
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import docsim
from tests.conftest import EXAMPLE, run_cli, run_process


@pytest.fixture
def narrow(tmp_path, papers):
    return docsim.Index.build(papers, tmp_path / "index", top_terms=3, window=3, language="none")


def test_a_setting_that_is_given_beats_the_indexs_also_at_its_default(narrow, papers):
    own, usual = docsim.links(papers, top_terms=3, language="none"), docsim.links(papers)
    assert own != usual
    assert docsim.links(narrow) == own
    assert docsim.links(narrow, top_terms=20, language="auto") == usual
    assert docsim.phrases(narrow, window=6, language="auto", min_count=1) == docsim.phrases(papers, min_count=1)


def test_so_does_a_flag(narrow):
    usual = run_cli("links", EXAMPLE).stdout
    assert run_cli("links", narrow.path).stdout != usual
    assert run_cli("links", narrow.path, "--top-terms", 20, "--language", "auto").stdout == usual


def best_link(index, id):
    return index.related(id=id).to_pylist()[0]


def test_an_index_goes_to_a_process_pool_as_its_path(papers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    index = docsim.Index.build(papers, "index")
    assert len(pickle.dumps(index)) < 500
    monkeypatch.chdir(tmp_path.parent)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(best_link, index, "coral-heat").result() == best_link(index, "coral-heat")


def test_python_names_keywords_and_the_command_flags(tmp_path):
    (broken := tmp_path / "--skip-bad `x`.jsonl").write_text('{"title": "one"}\n{\n')
    with pytest.raises(docsim.InputError, match=r"--skip-bad `x`.jsonl, line 2.*use `skip_bad=True`\.$"):
        docsim.read(broken)
    assert re.search(r"--skip-bad `x`.jsonl, line 2.*use --skip-bad\.$", run_process("convert", broken).stderr)
    with pytest.warns(docsim.DocsimWarning, match="`min_score` 1.0"):
        docsim.links(EXAMPLE, min_score=1)
    said = run_cli("links", EXAMPLE, "--min-score", 1, "--summary", tmp_path / "summary.json").stderr
    assert "--min-score 1.0" in said
    assert "--min-score 1.0" in (tmp_path / "summary.json").read_text()


def test_no_message_below_the_ways_in_names_a_flag():
    import ast

    source = Path(docsim.__file__).parent
    for file in source.rglob("*.py"):
        if file.relative_to(source).parts[0] not in ("cli", "spark", "web", "settings.py"):
            tree = ast.parse(file.read_text())
            docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
            texts = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and id(node) not in docstrings]
            assert not [text.value for text in texts if re.search(r"(^| )--[a-z]{2}", str(text.value))], file


@pytest.mark.parametrize("count", [3, 1500])
def test_a_generator_that_yields_one_dict_again_and_again(count):
    def records():
        record = {"keywords": []}
        for number in range(count):
            record.update(id=str(number), title=f"Title {number}")
            record["keywords"][:] = [f"word{number}"]
            yield record

    found = [(row["id"], row["title"], row["keywords"]) for row in docsim.read(records()).to_pylist()]
    assert found == [(str(number), f"Title {number}", [f"word{number}"]) for number in range(count)]
