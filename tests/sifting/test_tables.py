"""`unique` gives the user's own table back. The rows are model-written."""

import datetime
import gzip
import json
from decimal import Decimal

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docsim
from docsim.api import unique as api
from tests.conftest import parse_csv, read_jsonl, run_cli, run_process, write_jsonl

TEXTS = ["Name a tall tree", "- Name a small bird", "name a tall tree.", "Name a fish"]
STAY = [0, 1, 3]
TYPED = pa.table(
    {
        "label": pa.array([-1, None, 1, 0], pa.int8()),
        "text": TEXTS,
        "meta": [{"tags": ["a"], "n": n} for n in range(4)],
        "day": [datetime.date(2020, 1, 1)] * 4,
        "price": [Decimal("1.50")] * 4,
        "kind": pa.array(["x", "y", "x", "y"]).dictionary_encode(),
    },
    metadata={"origin": "here"},
)


@pytest.mark.parametrize(
    ("name", "head", "rows"),
    [
        (
            "in.jsonl",
            "",
            ['{"z": 1.50, "text": "a b"}\n\n', '{"text":"A B"}\n', '{"text": "c", "n": 12345678901234567890123}\n'],
        ),
        ("in.csv", "\ufeffExport\r\n\r\nn;text\r\n", ['-1;"a\r\nb"\r\n', '2;"A\n\nB"\r\n', "007; '=c\r\n"]),
        ("in.csv", "text,n\n", ['"a\rb",1\n', "A B,2\n", '5" disk,3\n']),
        ("in.tsv", "id\ttext\n", ["1\ta b\n", "1\tA B\n", "1\tc\n"]),
    ],
)
def test_lines_keep_their_bytes(name, head, rows, tmp_path):
    (source := tmp_path / name).write_bytes("".join([head, *rows]).encode())
    run_cli("unique", source, "-o", output := source.with_stem("out"))
    assert output.read_bytes() == (head + rows[0] + rows[2]).encode()


def test_a_bad_row_stops_the_run_or_is_left_out(tmp_path):
    (source := tmp_path / "in.csv").write_text("text,n\na,1\nb,2,3\nc,4\nc,5\n")
    with pytest.raises(docsim.InputError, match="line 3"):
        run_cli("unique", source, "-o", tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()
    assert run_cli("unique", source, "--skip-bad").stdout == "text,n\na,1\nc,4\n"


def test_parquet_keeps_its_schema_and_goes_to_other_formats(tmp_path):
    pq.write_table(TYPED, source := tmp_path / "in.parquet")
    for name in ("out.parquet", "out.jsonl.gz", "out.csv", "out.avro"):
        run_cli("unique", source, "-o", tmp_path / name)
    assert pq.read_table(tmp_path / "out.parquet").equals(pq.read_table(source).take(STAY), check_metadata=True)
    assert docsim.unique(source) == pq.read_table(source).take(STAY)
    first = {
        "label": -1,
        "text": TEXTS[0],
        "meta": {"tags": ["a"], "n": 0},
        "day": "2020-01-01",
        "price": "1.50",
        "kind": "x",
    }
    assert read_jsonl(tmp_path / "out.jsonl.gz")[0] == first
    cells = parse_csv((tmp_path / "out.csv").read_text())[0]
    assert (cells["label"], json.loads(cells["meta"]), cells["day"]) == ("-1", first["meta"], "2020-01-01")
    assert docsim.read(tmp_path / "out.avro")["text"].to_pylist() == [TEXTS[row] for row in STAY]


def test_shards_become_one_file_or_as_many_parts(tmp_path):
    (folder := tmp_path / "shards").mkdir()
    rows = [{"text": text, "meta": {"n": n}} for n, text in enumerate(TEXTS)]
    rows[3] |= {"meta": {"n": 0.5, "more": [1]}, "extra": True}
    write_jsonl(folder / "a.jsonl", rows[:2])
    (folder / "b.jsonl.gz").write_bytes(gzip.compress(write_jsonl(tmp_path / "b", rows[2:]).read_bytes()))
    for name in ("all.jsonl", "all.parquet", "parts", "parts"):
        run_cli("unique", folder, "-o", tmp_path / name)
    assert read_jsonl(tmp_path / "all.jsonl") == [rows[row] for row in STAY]
    assert list(map(read_jsonl, sorted((tmp_path / "parts").glob("part-*.jsonl")))) == [rows[:2], rows[3:]]
    table = pq.read_table(tmp_path / "all.parquet").to_pylist()
    assert table[2] == rows[3] and table[0] == {"text": TEXTS[0], "meta": {"n": 0, "more": None}, "extra": None}


@pytest.mark.parametrize(
    ("second", "kept"), [("text,n\na,-2\nb,-3\n", "b,-3\n"), ("n;text\n-2;a\n-3;b\n", "b,-3\n"), ("text,n\n", "")]
)
def test_csv_shards_have_one_header(second, kept, tmp_path):
    (tmp_path / "1.csv").write_text("text,n\na,-1")
    (tmp_path / "2.csv").write_text(second)
    assert run_cli("unique", tmp_path).stdout == "text,n\na,-1\n" + kept


def test_a_pipe():
    done = run_process("unique", "-", input="".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == [TEXTS[row] for row in STAY]
    assert "Removed 1 row (1 the same but for case, spacing or punctuation) and kept 3" in done.stderr


def test_a_table_comes_back_as_its_own_kind():
    assert docsim.unique(TYPED) == docsim.unique(TYPED.to_reader()) == TYPED.take(STAY)
    frame = TYPED.to_pandas().set_axis([9, 8, 7, 7])
    pd.testing.assert_frame_equal(docsim.unique(frame), frame.iloc[STAY])
    pd.testing.assert_series_equal(docsim.unique(frame["text"]), frame["text"].iloc[STAY])
    polars = pl.from_arrow(TYPED)
    assert docsim.unique(polars).equals(polars[STAY]) and docsim.unique(polars.lazy()).equals(polars[STAY])
    assert docsim.unique({"text": text} for text in TEXTS) == [{"text": TEXTS[row]} for row in STAY]


def test_a_data_set_keeps_its_features_and_its_own_order():
    data = datasets.Dataset.from_dict({"text": TEXTS, "label": list("abab")}).class_encode_column("label")
    kept = docsim.unique(data.select([3, 2, 1, 0]))
    assert kept.features == data.features and list(kept["text"]) == TEXTS[:0:-1]


def test_only_the_named_columns_count_and_each_side_may_have_its_own(tmp_path):
    question = "Which river runs through the old mill town?"
    rows = [{"title": n, "prompt": question, "reply": reply} for n, reply in zip("abc", "xyx", strict=True)]
    assert docsim.unique(rows, text_column=["prompt", "reply"]) == rows[:2]
    assert docsim.unique(rows, text_column="prompt") == rows[:1]
    assert docsim.unique(rows, against=[{"question": question}], text_column=["prompt", "question"]) == []
    with pytest.raises(docsim.InputError, match="'replay' is not among"):
        docsim.unique(rows, text_column=["prompt", "replay"])
    chats = [{"messages": [{"role": "user", "name": "u", "content": text}]} for text in TEXTS]
    assert docsim.unique(chats, text_column="messages") == [chats[row] for row in STAY]


def test_one_id_and_one_text_on_both_sides(tmp_path):
    row = "1,The quick survey of coral reefs found that bleaching doubled last summer\n"
    (test := tmp_path / "test.csv").write_text("id,text\n" + row)
    (train := tmp_path / "train.csv").write_text("id,text\n" + row + "2,Cells lose capacity\n")
    assert run_cli("unique", train, "--against", test).stdout == "id,text\n2,Cells lose capacity\n"
    for command in ("duplicates", "novelty"):
        assert "On both sides, with one id and one text: 1 record" in run_cli(command, train, "--against", test).stderr


def test_the_input_is_never_the_output_and_may_not_change(tmp_path, monkeypatch):
    source, report = write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in TEXTS]), api.report
    with pytest.raises(docsim.UsageError, match="both an input and an output"):
        run_cli("unique", source, "-o", source)
    monkeypatch.setattr(api, "report", lambda *given: (report(*given), write_jsonl(source, [{"text": "new"}])))
    with pytest.raises(docsim.InputError, match="changed while it was read"):
        run_cli("unique", source, "-o", tmp_path / "out.jsonl")
    assert not (tmp_path / "out.jsonl").exists()


def test_the_test_set_has_its_own_columns():
    question = "Which river runs through the old mill town?"
    rows, tests = [{"prompt": question, "answer": "It is the Aire."}], [{"question": question, "answer": "The Aire"}]
    assert docsim.unique(rows, against=tests, text_column=["prompt", "answer"], against_column="question") == []
    with pytest.warns(docsim.DocsimWarning, match="is 'answer' and 'question' together"):
        assert docsim.unique(rows, against=tests, text_column=["prompt", "answer", "question"]) == rows
    with pytest.raises(docsim.InputError, match="against_column.* 'query' is not among"):
        docsim.unique(rows, against=tests, text_column="prompt", against_column=["question", "query"])
    with pytest.raises(docsim.UsageError, match="which is not given"):
        docsim.unique(rows, text_column="prompt", against_column="question")
    with pytest.raises(docsim.InputError, match="'answr' is not among its columns: 'prompt', 'answer'"):
        docsim.unique(pd.DataFrame(rows), text_column=["prompt", "answr"])


def test_all_of_a_nested_cell_counts_but_the_speaker():
    def chat(role, city):
        return {"text": [{"role": role, "content": None, "tool_calls": [{"from": city}]}]}

    rows = [chat("assistant", "Oslo"), chat("assistant", "Lima"), chat("model", "Oslo")]
    assert docsim.unique(rows) == rows[:2]


def test_types_that_arrow_or_json_lack_something_for(tmp_path):
    frame = pl.DataFrame({"text": TEXTS, "image": [{"bytes": b"\xff\0"}] * 4, "raw": [b"ab"] * 4, "tags": [["a"]] * 4})
    frame = frame.with_columns(at=pl.lit(1_700_000_000_123_456_789).cast(pl.Datetime("ns")))
    frame.write_ipc(source := tmp_path / "in.arrow")
    for name in ("out.parquet", "out.jsonl", "out.csv"):
        run_cli("unique", source, "-o", tmp_path / name)
    assert pl.read_parquet(tmp_path / "out.parquet").equals(frame[STAY])
    table = pa.ipc.open_file(source).read_all()
    assert docsim.unique(table).schema == table.schema and docsim.unique(table["text"]).to_pylist() == [
        TEXTS[row] for row in STAY
    ]
    first = {"text": TEXTS[0], "raw": "YWI=", "at": "2023-11-14 22:13:20.123456789"}
    assert read_jsonl(tmp_path / "out.jsonl")[0] == first | {"image": {"bytes": "/wA="}, "tags": ["a"]}
    assert parse_csv((tmp_path / "out.csv").read_text())[0] == first | {"image": '{"bytes":"/wA="}', "tags": '["a"]'}


def test_a_readme_beside_shards_is_no_row_and_their_repeated_ids_get_a_hint(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (folder / "README.md").write_text("# My data")
    assert "My data" in run_cli("unique", folder).stdout
    for name in "ab":
        write_jsonl(folder / f"{name}.jsonl", [{"id": 1, "text": "One row"}])
    done = run_cli("unique", folder, "--removed", tmp_path / "removed.csv")
    assert json.loads(done.stdout) == {"id": 1, "text": "One row"}
    assert "README.md describes the table" in done.stderr and "--prefix-ids" in done.stderr


def test_a_readme_is_no_row_beside_a_table_with_a_rarer_extension(tmp_path):
    (tmp_path / "README.md").write_text("# My data")
    (tmp_path / "rows.tab").write_text("id\ttext\n1\tOne row\n")
    assert "My data" not in run_cli("unique", tmp_path).stdout
