"""Finding a known paper. The papers here are model-written."""

import json
import random
import shutil

import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz.distance import OSA

import docsim
from docsim.index.search import exact, ranking, table
from docsim.index.search.matching import Spelling, find_lists, mark_words
from docsim.index.search.typos import one_slip_from
from docsim.index.search.words import split_folded, words_of
from docsim.index.searcher import Searcher
from docsim.index.snapshot import Snapshot
from docsim.index.store.data_file import THREE_BYTES, DataFile, FileWriter
from docsim.records import TEXT
from docsim.runtime import Ragged
from docsim.runtime.memory import Memory
from tests.conftest import EXAMPLE, ROOT, read_jsonl
from tests.oracles.search import marks_of

pytestmark = pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")
KNOWN = [
    {"id": "be", "title": "To be or not to be", "authors": ["Will Shaker"], "year": 1999},
    {"id": "be-more", "title": "Not to be outdone, or to be"},
    {"id": "it", "title": "It"},
    {"id": "fr", "title": "L’évolution des récifs coralliens à Tahiti", "authors": ["Lefèvre, Éloïse"]},
    {"id": "ar", "title": "تأثير الحرارة على الشعاب المرجانية", "authors": ["أحمد خليل"]},
    {"id": "zh", "title": "基于深度学习的珊瑚礁分类研究", "authors": ["王小明"]},
    {"id": "el", "title": "Η θάλασσα και τα κοράλλια"},
    {"id": "markup", "title": "CO<sub>2</sub> uptake &amp; TNF-α in <i>Acropora</i>", "doi": "10.1000/AB(12)3"},
    {"id": "tex", "title": 'The Schr\\"{o}dinger bridge in \\emph{two} steps', "authors": ["O’Leary, Kim"]},
    {"id": "10.5555/Own.Id", "title": "Pre‐training “small” models", "authors": ["van Vugt, M.", "Lee KH"]},
    {"id": "john", "title": "Kelp forests after long storms", "authors": ["John A. Smith", "Wei Wang"], "year": 2019},
    {"id": "mary", "title": "Kelp forests in winter", "authors": ["Smith, M.", "John Wang"], "year": 2021},
    {"id": "kay", "title": "Sleep", "authors": ["Smith, K."]},
    {"id": "body", "title": "Minutes on coral and bleaching funds", "authors": ["Coral Survey Committee"]},
]
QUERIES = {
    "be": ["to be or not to be", "To be or n", "Shaker, W. (1999). To be or not to be. Stage Letters, 4(2), 11-19."],
    "it": ["it", " IT. "],
    "fr": ["l'evolution des recifs cor", "LEFEVRE récifs", "E. Lefe\u0300vre tahiti"],
    "ar": ["تاثير الحرارة علي الشع", "تَأْثِير الحراره", "خليل المرجانية"],
    "zh": ["基于深度学习的珊", "王小明 珊瑚礁", "基"],
    "el": ["η θαλασσα κ"],
    "markup": [
        "CO2 uptake and TNF-alpha in Acropora",
        "co₂ uptake & t",
        "10.1000/ab(12)3",
        "DOI: 10.1000/AB(12)3",
        "https://doi.org/10.1000%2Fab%2812%293",
        "Someone (2020). Kelp forests in winter (doi:10.1000/ab(12)3).",
    ],
    "tex": ["The Schrödinger bridge in two st", "schroedinger", "O'Leary bridge", "oleary bridge"],
    "10.5555/Own.Id": [
        "10.5555/Own.Id",
        "http://dx.doi.org/10.5555/OWN.ID",
        'pre-training "small" models',
        "pretraining small models",
        "Marten van Vugt models",
        "K. H. Lee small",
    ],
    "john": [
        "john",
        "John Smith kelp",
        "Smith JA kelp",
        "kelp J. A. Smith",
        "Smith et al. 2019",
        "Wang, Wei kelp",
        "Kelp forsets after long storms",
        "kelp forests after the long storms",
        "Kelp forests a",
        "kelp forests after long winter",
        "smiht storms",
    ],
    "mary": ["Mary Smith winter", "M Smith kelp", "John Wang kelp", "smith kelp 2021", "Kelp forests in winter pdf"],
}


def found(folder, words, limit=20, start=0):
    return [record["id"] for record in Searcher(folder).search(words, limit, start)]


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search") / "index"
    docsim.Index.build(read_jsonl(EXAMPLE) + KNOWN[::2], folder).add(KNOWN[1::2])
    return folder


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """An index of three segments, with replaced, removed and repeated records; its live records; and their words."""
    draw, folder = random.Random(0), tmp_path_factory.mktemp("drawn") / "index"
    words = sorted({"".join(draw.choices("bcdж", k=draw.randint(2, 5))) for _ in range(90)})

    def some(count):
        return draw.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=count)

    def records(count):
        return [
            {
                "id": f"r{number}",
                "title": " ".join(some(draw.randint(0, 9))),
                "abstract": " ".join(some(12)),
                "authors": [f"{draw.choice(['b', *words])} {draw.choice(words)}" for _ in range(draw.randint(0, 2))],
            }
            for number in draw.sample(range(900), count)
        ]

    parts = records(600), records(100), records(1)
    with pytest.MonkeyPatch.context() as patch:  # With little memory, the postings are sorted in several passes.
        patch.setattr(table, "_BYTES_PER_POSTING", 1 << 20)
        patch.setattr(Memory, "room", lambda self, least, most, purpose: int(least if "titles" in purpose else most))
        index = docsim.Index.build(parts[0][:5] + parts[0], folder, language="none")
    for part in parts[1:]:
        index.add(part)
    live = {record["id"]: record for part in parts for record in part}
    index.remove([live.pop(id)["id"] for id in draw.sample(sorted(live), 50)])
    return folder, live, words


@pytest.mark.parametrize(("id", "words"), [(id, words) for id, queries in QUERIES.items() for words in queries])
def test_a_known_paper_comes_first(known, id, words):
    assert found(known, words)[0] == id


def test_an_initial_that_fits_by_chance_comes_after_the_word_itself(known):
    assert found(known, "Smith kelp")[:3] == ["mary", "john", "kay"]


@pytest.mark.parametrize("words", ["", " ?! ", "the", "10.9999/kelp.forests", "qqqq", "\ud800", "\0", "zz " * 999])
def test_nothing_is_found_for_words_that_no_record_has(known, words):
    assert found(known, words) == []


@pytest.mark.parametrize("text", ["dendrites grow through the electrolyte of a lithium cell", "bleaching coral storms"])
def test_a_topic_falls_back_on_related_records(known, text):
    assert found(known, text) == docsim.Index(known).related(text)["other_id"].to_pylist() != []


def test_whole_titles_and_dois_lead_to_all_their_live_records(tmp_path):
    records = [{"id": id, "title": "Reefs: a review", "doi": "10.1/x"} for id in "abc"]
    index = docsim.Index.build([*records, {"id": "d", "abstract": "Untitled"}], tmp_path / "index")
    index.add([{"id": "a", "title": "Lagoons"}, {"id": "doi:10.1/X", "title": "REEFS - <b>A</b> Review."}])
    index.remove("b")
    snapshot = Snapshot.open(index.path)
    by_title = exact.with_titles(snapshot, ["reefs a review", None, "", "?", "reefs"])
    assert by_title == exact.with_dois(snapshot, ["https://doi.org/10.1/X", None, "", "x", "10.1/y"])
    assert by_title[1:] == [[]] * 4
    assert snapshot.ids(np.array(by_title[0])).to_pylist() == ["c", "doi:10.1/X"]


def test_half_a_hash_is_not_enough(known, monkeypatch):
    monkeypatch.setattr(exact, "find_numbers", lambda *_: (np.array([0]), np.array([0])))
    assert exact.with_titles(Snapshot.open(known), ["No such title"]) == [[]]


@pytest.mark.parametrize("seed", range(20))
def test_marks_are_those_of_the_records(drawn, seed):
    (folder, live, vocabulary), draw = drawn, random.Random(seed)
    words, snapshot = draw.choices(vocabulary[: draw.choice([5, 99])], k=draw.randint(1, 8)), Snapshot.open(folder)
    spellings = [*map(Spelling, range(len(words)), words), Spelling(len(words) - 1, words[-1], False, True)]
    leads = np.arange(len(words)) == (lead := draw.randrange(len(words)))
    documents, sizes, marks = mark_words(snapshot, find_lists(snapshot, spellings), words, leads)
    ids = snapshot.ids(documents).to_pylist()
    expected = {id: [marks_of(record, words, at) for at in range(len(words))] for id, record in live.items()}
    assert dict(zip(ids, marks.T.tolist(), strict=True)) == {id: own for id, own in expected.items() if own[lead]}
    assert sizes.tolist() == [len(live[id]["title"].split()) for id in ids]


@pytest.mark.parametrize("seed", range(6))
def test_pages_join_up_and_begin_with_the_records_that_have_all_the_words(drawn, seed, monkeypatch):
    monkeypatch.setattr(ranking, "_POSTINGS_OF_TWO", 0)
    monkeypatch.setattr(ranking, "_POSTINGS_OF_ALL", 0)
    folder, live, vocabulary = drawn
    words = random.Random(seed).sample([word for word in vocabulary if len(word) > 2], 1 + seed % 2)
    whole, size = found(folder, " ".join(words), 120), 13 + seed
    pages = [id for start in range(0, 120, size) for id in found(folder, " ".join(words), size, start)]
    assert pages[:120] == whole
    assert len(set(whole)) == len(whole) > 25
    having = {id for id, record in live.items() if all(marks_of(record, words, at) for at in range(len(words)))}
    assert set(whole[: len(having)]) <= having


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_format_is_searched_and_keeps_its_arrays(tmp_path, version):
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / f"format-{version}" / "index", tmp_path / "index")
    records = docsim.read(folder).to_pylist()
    vector = json.loads((folder / "manifest.json").read_text()).get("dimensions")
    docsim.Index(folder).add([KNOWN[3] | ({"v": [1.0] * vector} if vector else {})])
    for record in [*records, KNOWN[3]]:
        assert record["id"] in found(folder, record["title"][:-2], 3)
    *_, old, new = json.loads((folder / "manifest.json").read_text())["segments"]
    assert {name: kind for name, (kind, *_) in new["arrays"].items()} == {
        name: kind for name, (kind, *_) in old["arrays"].items()
    }


def test_a_query_is_split_as_the_records_are():
    titles = [record["title"] for record in KNOWN] + ["snake_case 3.5", "a<b", "{\\L}ukasz Stra\\ss{}e™"]
    split = split_folded(pa.array(titles, TEXT))
    tokens = split.spellings.take(split.tokens).to_pylist()
    assert [tokens[start:stop] for start, stop in Ragged(split.tokens, split.bounds).spans] == [*map(words_of, titles)]
    assert words_of(titles[-1]) == words_of("Łukasz Straße") == ["lukasz", "strasse"]


@pytest.mark.parametrize(("word", "meant"), [("kelp", "klep kel kelps help"), ("рифы", "риф рифмы ирфы ризы")])
def test_corrections_are_one_slip_away(word, meant):
    assert set(meant.split()) <= one_slip_from(word)
    assert {OSA.distance(word, other) for other in one_slip_from(word)} == {1}


def test_three_bytes_and_narrow_bounds_read_back_as_they_were(tmp_path):
    lists = Ragged.of(np.array([0, 2**24 - 1, 1, 2**16, 255], np.uint32), np.array([2, 0, 3]))
    with (tmp_path / "file").open("x+b") as file:
        (writer := FileWriter(file, "file")).has_narrow_bounds = True
        writer.add_lists("x", lists, THREE_BYTES)
        stored = DataFile(tmp_path, writer.finish())
    assert [stored.whole(name).nbytes for name in ("x", "x.bounds")] == [15, 16]
    for rows in map(np.array, ([2, 1, 0], [1])):
        assert [*map(list, stored.lists("x", rows))] == [*map(list, lists.take(rows))]
