"""Default links stay as good as they were released, on labelled public data."""

import pytest

import docsim
from tests.conftest import DATA, needs_data

# Each is about 0.003 under the released figure. Results are exact, so there is no noise to allow for.
FLOORS = {
    "cisi": 0.255,
    "cystic_fibrosis": 0.532,
    "kitchenham": 0.134,
    "nagtegaal": 0.329,
    "scielo_fr_en": 0.588,
    "vis": 0.283,
}


@needs_data
@pytest.mark.parametrize("name", FLOORS)
def test_ndcg_at_20(name):
    folder = DATA / "related" / name
    [labels] = folder.glob("*.csv")
    assert docsim.evaluate(docsim.links(folder / "docs.jsonl.gz"), labels, top_links=20)["ndcg"] >= FLOORS[name]


CONTEXT_FLOORS = {"cisi": 0.285, "cystic_fibrosis": 0.579, "kitchenham": 0.165, "nagtegaal": 0.362, "vis": 0.308}


@needs_data
@pytest.mark.parametrize("name", CONTEXT_FLOORS)
def test_ndcg_at_20_by_context(name):
    folder = DATA / "related" / name
    [labels] = folder.glob("*.csv")
    links = docsim.links(folder / "docs.jsonl.gz", similarity="context")
    assert docsim.evaluate(links, labels, top_links=20)["ndcg"] >= CONTEXT_FLOORS[name]
