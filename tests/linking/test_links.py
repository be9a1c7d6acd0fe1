import math
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import docsim
from tests.conftest import EXAMPLE, run_cli, write_jsonl

TEXT = "coral reefs bleach in warm water"


def pairs(table):
    return list(zip(table["id"].to_pylist(), table["other_id"].to_pylist(), strict=True))


def test_the_example_links_within_its_topics():
    found = pairs(docsim.links(EXAMPLE, top_links=2))
    assert len(found) == 24
    assert all(one.split("-")[0] == other.split("-")[0] for one, other in found)


@pytest.mark.parametrize("refine", [True, False])
def test_two_identical_documents_score_exactly_one(refine):
    assert docsim.links([TEXT, TEXT], refine=refine).to_pylist() == [
        {"id": "0", "other_id": "1", "score": 1.0, "rank": 1},
        {"id": "1", "other_id": "0", "score": 1.0, "rank": 1},
    ]


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        ([], {}, "has 0 documents"),
        ([TEXT], {}, "has 1 document,"),
        (["red apples", "green pears"], {}, "Lower `min_df`"),
        (["the of", "and the"], {}, '`language="none"`'),
        (["", None], {}, "`text_column`"),
        ([TEXT, TEXT + " again and again today"], {"min_score": 1}, "`min_score`"),
        (["red apples", "green pears"], {"min_df": 1}, "`top_terms`"),
        ([TEXT, TEXT], {"sample": 0}, "`sample`"),
    ],
)
def test_an_empty_result_says_why(data, options, reason):
    with pytest.warns(docsim.DocsimWarning, match=reason) as caught:
        table = docsim.links(data, **options)
    assert (table.num_rows, table.column_names) == (0, ["id", "other_id", "score", "rank"])
    assert caught[0].filename == __file__


def test_missing_never_matches_missing(summary):
    gaps = [None, math.nan, "", " ", [None], "[No abstract available]", "Enter abstract here", "<p>N/A</p>"]
    records = [{"title": gap, "abstract": gap, "keywords": gap} for gap in gaps * 2]
    records += [{"title": TEXT}, {"title": TEXT}, {"title": "of the"}, {"title": "lonely words"}]
    assert pairs(docsim.links(records, min_terms=1, summary=summary.path)) == [("16", "17"), ("17", "16")]
    assert summary["no_part"] == {"no_text": 16, "no_terms": 1, "too_few_terms": 1}
    assert summary["counts"]["read"] == 20


def test_text_that_begins_like_a_placeholder_is_text():
    assert docsim.links(["No abstract available for half of all trials"] * 2).num_rows == 2


@pytest.mark.kernels
@pytest.mark.parametrize("refine", [True, False])
def test_contributions_add_up_to_the_score(refine):
    links = docsim.links(EXAMPLE, explain=True, refine=refine).to_pylist()
    for link in links:
        parts = [word["contribution"] for word in link["explanation"]]
        assert sum(parts) == pytest.approx(link["score"], abs=1e-12)
        assert parts == sorted(parts, reverse=True)
    words = {word["word"] for link in links for word in link["explanation"]}
    assert {"bleaching", "translation", "batteries"} <= words


def test_explanations_keep_accents():
    link = docsim.links(["Modèles génératifs"] * 2, explain=True).to_pylist()[0]
    assert {word["word"] for word in link["explanation"]} == {"modèles", "génératifs"}


def test_order_and_threads_do_not_change_the_bytes(tmp_path):
    chance = random.Random(0)
    words = [f"w{number}" for number in range(300)]
    records = [{"id": str(number), "text": " ".join(chance.choices(words, k=30))} for number in range(4000)]
    outputs = set()
    for threads in (1, 2, 7):
        chance.shuffle(records)
        parts = [write_jsonl(tmp_path / f"{part}.jsonl", records[part::threads]) for part in range(threads)]
        run_cli("links", *parts, "--threads", threads, "--explain", "-o", tmp_path / "out.parquet")
        outputs.add((tmp_path / "out.parquet").read_bytes())
    assert len(outputs) == 1


def test_calls_from_several_threads(papers):
    with ThreadPoolExecutor(4) as pool:
        assert all(table == docsim.links(papers) for table in pool.map(docsim.links, [papers] * 8))


def test_many_copies_link_to_the_first_ids():
    records = [{"id": f"{number:05}", "text": TEXT} for number in range(20_000)]
    table = docsim.links(records, top_links=2)
    assert table.num_rows == 40_000
    assert pairs(table[:2]) == [("00000", "00001"), ("00000", "00002")]
    assert pairs(table[-2:]) == [("19999", "00000"), ("19999", "00001")]


@pytest.mark.parametrize("convert", [pa.Table.from_pylist, pd.DataFrame, pl.DataFrame, iter])
def test_tables_and_iterators(papers, convert):
    assert docsim.links(convert(papers)) == docsim.links(EXAMPLE) == docsim.links(str(EXAMPLE))


def test_pandas_gaps_and_float_ids():
    frame = pd.DataFrame({"ID": [1, 2, None], "Title": [TEXT, TEXT, pd.NA], "abstract": [math.nan] * 3})
    assert pairs(docsim.links(frame)) == [("1", "2"), ("2", "1")]


def test_file_names_as_strings_get_a_hint():
    with pytest.raises(docsim.UsageError, match="Path"):
        docsim.links([str(EXAMPLE)])
    assert docsim.links([Path(EXAMPLE)]).num_rows


def test_against_with_positions_on_both_sides():
    assert pairs(docsim.links([TEXT], against=[TEXT, "other words"])) == [("0", "0")]


def test_a_record_on_both_sides_is_one_document(papers):
    table = docsim.links(papers[:2], against=papers)
    assert table == docsim.links(papers).filter(pa.compute.field("id").isin([paper["id"] for paper in papers[:2]]))


def test_sample_goes_by_the_id(summary):
    records = [{"id": str(number), "text": TEXT} for number in range(1000)]
    chosen = set(docsim.links(records, sample=0.3, summary=summary.path)["id"].to_pylist())
    assert 250 < len(chosen) < 350
    assert summary["no_part"] == {"not_sampled": 1000 - len(chosen)}
    assert set(docsim.links(records[::-2], sample=0.3)["id"].to_pylist()) == {id for id in chosen if int(id) % 2}


@pytest.mark.parametrize(
    "options",
    [
        {"top_links": 0},
        {"top_links": 1.5},
        {"max_df": 2},
        {"min_score": math.nan},
        {"candidates": 3},
        {"min_terms": 21},
        {"preset": "openair"},
        {"language": "klingon"},
        {"threads": 0},
        {"encoding": "base64"},
    ],
)
def test_bad_settings_are_named(options):
    with pytest.raises(docsim.UsageError, match=f"`{next(iter(options))}`"):
        docsim.links(EXAMPLE, **options)


def test_an_unknown_option_names_the_nearest():
    with pytest.raises(TypeError, match="top_links"):
        docsim.links(EXAMPLE, toplinks=3)


def test_huge_limits_mean_no_limit():
    assert docsim.links(EXAMPLE, top_links=10**12, top_terms=10**12) == docsim.links(EXAMPLE, top_terms=100)


def test_an_explanation_gathers_its_junk_in_one_entry():
    cited = "Smith et al. 2019 measured 42 reefs"
    [link, _] = docsim.links([f"{cited} twice", f"{cited} once", "Other matters"], explain=True).to_pylist()
    assert sorted(part["word"] for part in link["explanation"]) == ["(other words)", "measured", "reefs", "smith"]
    assert sum(part["contribution"] for part in link["explanation"]) == pytest.approx(link["score"], abs=1e-9)
