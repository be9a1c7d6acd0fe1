import pyarrow as pa
import pytest

from docsim.records import TEXT
from docsim.text.junk import are_junk


@pytest.mark.parametrize("kind", [pa.string(), TEXT])
def test_junk_words(kind):
    junk = ["et", "al", "2019", "5", "x", "٢٠١٩", "https", "doi", "mathbf"]
    telling = ["covid", "3d", "h2o", "ai", "mathematics", "text", "水", "三十", "été"]
    assert are_junk(pa.array(junk + telling, kind)).tolist() == [True] * len(junk) + [False] * len(telling)
    assert not len(are_junk(pa.array([], kind)))
