import pytest

import docsim
from tests.conftest import EXAMPLE, parse_csv, run_cli, write_jsonl


@pytest.mark.parametrize("flags", ["--top-links 1 --top-links=2", "-o a.csv --output b.csv", "--refine --no-refine"])
def test_a_flag_with_two_values_is_refused(flags):
    with pytest.raises(docsim.UsageError, match="takes one value"):
        run_cli("links", EXAMPLE, *flags.split())


def test_one_value_may_be_given_twice():
    assert len(parse_csv(run_cli("links", EXAMPLE, "--top-links", 1, "--top-links", 1).stdout)) == 12


def test_text_columns_are_joined_in_the_order_given(tmp_path):
    rows = [{"a": "one", "b": "two"}, {"a": "three", "b": None}]
    said = run_cli("convert", write_jsonl(tmp_path / "in.jsonl", rows), "--text-column", "b", "--text-column", "A")
    texts = docsim.read(rows, text_column=["b", "a"])["text"].to_pylist()
    assert texts == [row["text"] for row in parse_csv(said.stdout)] == ["two\n\none", "three"]


def test_related_answers_for_each_id(tmp_path):
    docsim.Index.build(EXAMPLE, tmp_path / "index")
    said = run_cli("related", tmp_path / "index", "--id", "coral-heat", "--id", "battery-cold", "--top-links", 1)
    assert [row["id"] for row in parse_csv(said.stdout)] == ["coral-heat", "battery-cold"]
