"""The order of `phrases`. The samples are model-written."""

import pytest

import docsim

GOOD = ["covid 19", "gpt 4", "type 2 diabetes", "al jazeera", "github repository"]
JUNK = ["et al", "smith et al", "al 2019", "09 87", "5 mln", "week 4 2", "github com", "underline textbf"]


@pytest.mark.parametrize("rank_by", ["weight", "count"])
def test_junk_is_last_and_not_lost(rank_by):
    phrases = docsim.phrases(GOOD * 2 + JUNK * 5, min_count=2, rank_by=rank_by, language="english")[
        "phrase"
    ].to_pylist()
    assert max(map(phrases.index, GOOD)) < min(map(phrases.index, JUNK))


def test_junk_is_last_in_a_description():
    records = [{"id": id, "title": "Eelgrass beds", "text": "et al, et al, et al"} for id in "ab"]
    phrases = docsim.phrases(records, id="a", min_count=2)["phrase"].to_pylist()
    assert phrases[0] == "eelgrass beds"
    assert "et al" in phrases
