"""Sections, in `compare` and in `check`. The texts are model-written."""

import math
import random

import numpy as np
import pytest

import docsim
from benchmarks.sections import as_spans, plagdet, read_pan
from docsim.overlap import alignment
from tests.conftest import needs_data

SOURCE = (
    "Lighthouse keepers on the northern skerries trimmed the wicks every four hours and polished the brass before dawn. "
    "Supplies arrived by rowing boat when the swell allowed, so each keeper grew potatoes in barrels and salted herring "
    "for the winter. The logbook recorded fog, shipwrecks and migrating geese in the same cramped handwriting."
)
EDITED = SOURCE.replace("trimmed", "cut").replace("arrived", "came").replace("cramped", "tiny").replace("grew", "had")
REWORDED = (
    "Every four hours the wicks were trimmed by keepers of northern lighthouses, who before dawn also polished brass. "
    "Only if the swell allowed did a rowing boat bring supplies; potatoes were thus grown in barrels, with herring "
    "being salted for winter. Fog, geese migrating and shipwrecks all went into a logbook, in handwriting that was cramped."
)
SAME_TOPIC = (
    "Most lighthouses were automated during the last century, and the keepers left. Electric lamps need no wicks, and "
    "a boat now calls twice a year. Old logbooks are kept in museums, where historians study them for the winter storms "
    "and the fog of northern coasts. Some of the towers have become hotels, with polished brass in every room."
)
BEFORE = "Our town council debated parking fees for most of Tuesday evening without reaching any decision. "
AFTER = " Tickets for the spring concert go on sale next week, and the choir still needs two tenors."


@pytest.mark.parametrize(("taken", "kind"), [(SOURCE, "copied"), (EDITED, "edited"), (REWORDED, "reworded")])
def test_a_section_has_its_kind_and_its_bounds(taken, kind):
    text, other = (
        BEFORE + taken + AFTER,
        "Sheep graze on the mainland, far from any road. " + SOURCE + " Ferries run daily.",
    )
    [section] = docsim.compare(text, other)["sections"]
    assert section["kind"] == kind
    assert (text[section["start"] : section["end"]], other[section["other_start"] : section["other_end"]]) == (
        taken,
        SOURCE,
    )


@pytest.mark.parametrize("other", [SAME_TOPIC, "", "The of and", BEFORE])
def test_a_shared_topic_is_no_section(other):
    assert docsim.compare(SOURCE, other)["sections"] == docsim.compare(other, SOURCE)["sections"] == []


def made_up(chance, count, words=4000):
    return [f"w{chance.randrange(words)}" for _ in range(count)]


def test_a_summary_is_one_section():
    chance = random.Random(0)
    source = made_up(chance, 500)
    picked = [word for start in range(0, 500, 82) for word in [*source[start : start + 7], *made_up(chance, 8)]]
    text = " ".join([*made_up(chance, 100), *picked, *made_up(chance, 100)])
    [section] = docsim.compare(text, other := " ".join(source))["sections"]
    assert section["other_end"] - section["other_start"] > 0.95 * len(other)


@pytest.mark.parametrize("seed", range(30))
def test_sections_are_in_order_and_within_both_texts(seed):
    chance = random.Random(seed)
    source, words = made_up(chance, 400, chance.choice([4, 60, 4000])), []
    for _ in range(6):
        start = chance.randrange(380)
        words += [word + "." * (chance.random() < 0.08) for word in source[start : start + 60] if chance.random() < 0.9]
        words += made_up(chance, chance.choice([0, 2, 50]))
    text, other = " ".join(words), " ".join(source)
    sections = docsim.compare(text, other)["sections"]
    edges = [0, *(one[name] for one in sections for name in ("start", "end")), len(text)]
    assert sections and edges == sorted(edges)
    assert all(
        0 <= one["other_start"] < one["other_end"] <= len(other) and one["start"] < one["end"] for one in sections
    )


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(20))
def test_the_chains_have_the_best_evidence_of_any_explanation(seed):
    chance = random.Random(seed)
    other = [chance.randrange(80) for _ in range(70)]
    one = [term if chance.random() < 0.7 else chance.randrange(80) for term in other[30:] + other[:25]]
    best = {}
    for at, term in enumerate(one):
        rate = max((one.count(term) + other.count(term) - 1) / (len(one) + len(other)), 1 / 2000)
        opened = max([0, *best.values()]) - 10
        for place in (place for place, found in enumerate(other) if found == term):
            shifts = {
                key: abs(place - key[1] - at + key[0]) for key in best if 0 < at - key[0] <= 12 and key[1] != place
            }
            continued = [
                best[key] + (at - key[0] - 1) * math.log(0.3) + math.log(alignment._MOVED[shift] / rate + 0.3)
                for key, shift in shifts.items()
                if shift <= 40
            ]
            best[at, place] = max([opened, *continued])
    chains = alignment.Aligner(np.array(one, np.uint64)).chains(np.array(other, np.uint64))
    assert chains.evidence.sum() == pytest.approx(max([0, *best.values()]))


@needs_data
def test_plagdet():
    texts, pairs = read_pan()
    found = [
        (one["cases"], as_spans(docsim.compare(texts[one["id"]], texts[one["other_id"]])["sections"]))
        for one in pairs[::8]
    ]
    assert plagdet(found)[0] >= 0.89


def test_the_measure_itself():
    case = [0, 100, 0, 100]
    assert plagdet([([case], [case])]) == (1, 1, 1, 1)
    assert plagdet([([case], [[0, 25, 0, 25], [25, 50, 25, 50], [200, 300, 0, 9]])])[1:] == (0.5, 2 / 3, 2)


@pytest.fixture
def index(tmp_path, papers):
    more = [{"id": "keepers", "text": SOURCE}, {"id": "towers", "text": SAME_TOPIC}]
    return docsim.Index.build([*papers, *more], tmp_path / "index")


def test_check_finds_the_source_of_a_section_that_shares_no_long_run(index):
    report = index.check(text := BEFORE + REWORDED + AFTER)
    [source] = report["sources"]
    assert (source["id"], report["novelty"]) == ("keepers", 1)
    assert source["sections"] == docsim.compare(text, SOURCE)["sections"]
    assert 0.6 < report["reworded"] < 0.75 and 0 < source["reworded"] <= report["reworded"]
    assert index.check(text, exclude="keepers")["sources"] == []
    index.remove("keepers")
    assert index.check(text)["reworded"] == 0


def test_what_is_copied_is_not_also_reworded(index):
    assert index.check(BEFORE + SOURCE + AFTER)["reworded"] == 0


def test_a_passage_that_is_used_twice_is_found_twice(index):
    text = SOURCE + AFTER + " " + BEFORE * 3 + SOURCE
    [source] = index.check(text)["sources"]
    for found in (source["passages"], source["sections"], docsim.compare(text, SOURCE)["sections"]):
        assert [one["start"] for one in found] == [0, text.rindex(SOURCE)]


def test_a_file_that_is_in_the_index_is_told_so(index, tmp_path):
    (path := tmp_path / "mine.txt").write_text(SOURCE.replace(". ", ".\n"))
    with pytest.warns(docsim.DocsimWarning, match="mine.txt is itself in the index, as 'keepers'.*exclude=\"keepers\""):
        assert index.check(path)["same_as"] == ["keepers"]
    with pytest.warns(docsim.DocsimWarning, match='its own best link.*id="keepers"'):
        index.related(path)
    assert index.check(path, exclude="keepers")["same_as"] == index.check(EDITED)["same_as"] == []


def test_stock_text_is_listed_as_left_out(tmp_path):
    notice = "Licensed under the Harbour Commons Attribution terms, which permit unrestricted reuse"
    records = [{"id": str(number), "text": f"{notice}. Paper w{number}."} for number in range(4)]
    report = docsim.Index.build(records, tmp_path / "index", stock_df=4).check(text := f"{SOURCE} {notice}.{AFTER}")
    assert [(text[one["start"] : one["end"]], one["reason"]) for one in report["left_out"]] == [(notice, "stock")]


def test_no_passage_reaches_across_what_is_left_out(index):
    text = SOURCE.replace("Supplies", '"The sea gives nothing back to those who wait," they said. Supplies')
    report = index.check(text.replace(" they said.", ""), skip_quotes=True)
    [quote], [source] = report["left_out"], report["sources"]
    assert (report["novelty"], source["covered"]) == (0, 1)
    assert all(one["end"] <= quote["start"] or quote["end"] <= one["start"] for one in source["passages"])
