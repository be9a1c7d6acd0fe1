import json
import math
import sys

import pytest

import docsim
from tests.conftest import EXAMPLE, run_cli

RESULT = [
    {"id": "a", "other_id": "b", "score": 0.9},
    {"id": "b", "other_id": "a", "score": 0.9},
    {"id": "a", "other_id": "c", "score": 0.7},
    {"id": "a", "other_id": "x", "score": 0.4},
    {"id": "y", "other_id": "x", "score": 0.4},
]
GROUPS = [{"id": id, "group": "1"} for id in "abc"] + [{"id": "d", "group": "2"}, {"id": "x"}, {"id": "y"}]
PAIRS = [{"a": a, "b": b, "label": label} for a, b, label in ["ba1", "ac1", "bc1", "cb1", "ax0"]]


@pytest.mark.parametrize("truth", [GROUPS, PAIRS])
def test_measures_worked_out_by_arithmetic(truth):
    assert docsim.evaluate(RESULT, truth) == {
        "pairs": 4,
        "true_pairs": 3,
        "correct_pairs": 2,
        "precision": 0.5,
        "recall": 0.666667,
        "f_measure": 0.571429,
        "best": {"threshold": 0.7, "precision": 1, "recall": 0.666667, "f_measure": 0.8},
        "ndcg": None,
    }


def test_ndcg_counts_documents_without_links():
    links = [{"id": "a", "other_id": other, "score": 1, "rank": rank} for rank, other in enumerate("xb", 1)]
    assert docsim.evaluate(links, GROUPS)["ndcg"] == pytest.approx(
        1 / math.log2(3) / (1 + 1 / math.log2(3)) / 3, abs=1e-6
    )
    assert docsim.evaluate(links, GROUPS, top_links=1)["ndcg"] == 0


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".avro"])
def test_the_command_reads_each_output_and_draws(tmp_path, papers, suffix):
    (tmp_path / "truth.csv").write_text("ID;Group\n" + "".join(f"{p['id']};{p['id'].split('-')[0]}\n" for p in papers))
    run_cli("links", EXAMPLE, "--explain", "-o", tmp_path / f"links{suffix}")
    arguments = "evaluate", tmp_path / f"links{suffix}", "--truth", tmp_path / "truth.csv"
    report = json.loads(run_cli(*arguments, "--json", "--plot", tmp_path / "a.png").stdout)
    assert (report["ndcg"], report["recall"], report["best"]["f_measure"]) == (1, 1, 1) and report["precision"] < 1
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "nDCG@20: 1.000" in run_cli(*arguments).stdout


def test_an_empty_result_and_foreign_ids():
    assert docsim.evaluate([], GROUPS)["recall"] == 0
    with pytest.warns(docsim.DocsimWarning, match="No id of the result"):
        docsim.evaluate([{"id": "p", "other_id": "q"}], GROUPS)


@pytest.mark.parametrize(
    ("result", "truth", "message"),
    [
        (RESULT, [{"name": "a"}], "id and group"),
        (RESULT, [{"id": "a", "group": 1}], "no two documents"),
        (RESULT, [*GROUPS, {"id": "a", "group": "2"}], "item 0: 'a' is in two groups"),
        ([{"id": "a"}], GROUPS, "id and other_id"),
        ([*RESULT, {"id": "a", "other_id": "b", "score": "high"}], GROUPS, "item 5.*not a number"),
    ],
)
def test_bad_tables(result, truth, message):
    with pytest.raises(docsim.InputError, match=message):
        docsim.evaluate(result, truth)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(docsim.UsageError, match=r'pip install ".\[plot\]"'):
        docsim.evaluate(RESULT, GROUPS, plot=tmp_path / "a.png")
