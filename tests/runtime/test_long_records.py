"""A very long record takes little memory, and gives the results that it would give with much."""

import random
import tracemalloc

import pyarrow as pa
import pytest

import docsim
from docsim.corpus import long_batches
from docsim.overlap import descriptions
from docsim.reading import rows
from docsim.records import TEXT
from docsim.runtime import memory
from docsim.text import markup

pytestmark = pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")
PARTS = [
    *"""<p>|</p>|<x>|</x>|<a href="a>b"|<é|<b é='1'>|>|<|&|&amp;|&lt;|&gt;|lt;|&#x1F600;|<!--|-->""".split("|"),
    *"""<script>|</SCRIPT >|<title>\u2003Abstract</title>|<![CDATA[|<?xml a?>|"|'|word|珊瑚|𝛼| |\u00a0""".split("|"),
]


@pytest.mark.parametrize("seed", range(20))
def test_markup_is_stripped_alike_in_pieces(seed, monkeypatch):
    monkeypatch.setattr(markup, "_LONG_BYTES", 60)
    monkeypatch.setattr(markup, "_PIECE", markup._PIECE.replace(b"{1,256}", b"{1}").replace(b"4096", b"2"))
    chance = random.Random(seed)
    texts = [
        None,
        *("".join(chance.choices(PARTS, k=chance.randrange(60))) for _ in range(100)),
        "<p>" * 30,
        "<b>" * 30,
    ]
    expected = [text and markup.plain_text(text) for text in texts]
    assert markup.strip_markup(pa.array(["cut", *texts], TEXT)[1:]).to_pylist() == expected


def test_a_long_text_is_never_one_python_string():
    texts = pa.array(["𝛼 &amp; <i>reef</i>" + " coral" * 1_000_000], TEXT)
    markup.strip_markup(texts[:0])
    tracemalloc.start()
    markup.strip_markup(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * texts.nbytes


def test_batches_that_are_put_off_and_small_tables_change_no_result(papers, tmp_path, monkeypatch):
    papers += [{**papers[3], "id": "copy"}, papers[0]]

    def results():
        index = docsim.Index.build(papers, tmp_path / "index")
        stored = [index.check(paper) for paper in papers]
        return stored, docsim.links(papers), docsim.duplicates(papers), docsim.novelty(papers)

    expected = results()
    sizes = sorted(batch.nbytes for batch in docsim.read(papers).to_batches(1))
    monkeypatch.setattr(rows, "BATCH_ROWS", 1)
    monkeypatch.setattr(long_batches, "_LONG_BYTES", sizes[3])
    monkeypatch.setattr(descriptions, "_MANY_PLACES", 0)
    monkeypatch.setattr(memory.Memory, "_free", lambda _: 0)
    assert results() == expected


def test_a_record_that_cannot_fit_is_refused_with_the_limit_that_it_needs(monkeypatch):
    monkeypatch.setattr(memory.Memory, "_free", lambda _: 0)
    with pytest.raises(docsim.UsageError, match=r"too little for a very long record .* needs about \d+ MB"):
        docsim.links([{"id": "long", "text": "coral " * 2_500_000}], memory="500MB")
