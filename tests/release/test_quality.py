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
