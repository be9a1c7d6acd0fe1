"""What `docsim serve` says before it serves."""

import pytest
from typer.testing import CliRunner

import docsim
from docsim.cli.main import app
from docsim.web import server


class Letters:
    """A model that only this process has, so a server cannot load it."""

    def encode(self, texts):
        return [[text.count(letter) + 1 for letter in "aeiost"] for text in texts]


@pytest.mark.parametrize("has_model", [True, False])
def test_serve_warns_if_it_cannot_load_the_model(tmp_path, papers, monkeypatch, has_model):
    docsim.Index.build(papers, tmp_path / "index", **{"similarity": "meaning", "model": Letters()} if has_model else {})
    monkeypatch.setattr(server, "serve", lambda *_: None)
    said = CliRunner().invoke(app, ["serve", str(tmp_path / "index"), "--port", "0"]).stderr
    assert ("Serving" in said, "and no new text" in said) == (True, has_model)
