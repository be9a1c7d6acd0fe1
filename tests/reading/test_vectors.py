"""A column of embeddings, as users have it. The samples are model-written."""

import csv
import json
from decimal import Decimal

import fastavro
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from docsim.errors import InputError, UsageError
from docsim.reading.inputs import read_records
from docsim.reading.limits import BATCH_BYTES
from docsim.reading.plan import plan_reading
from docsim.reading.queries import read_queries
from docsim.reading.source import Source
from docsim.records import TEXT_FIELDS, VECTOR
from docsim.runtime import Run
from docsim.settings import InputSettings, VectorInputSettings

ONE = [0.5, -2.0]
NAMED = VectorInputSettings(vectors_column="emb")


def batches(data, fields=(), **options):
    settings, run = VectorInputSettings(**{"vectors_column": "emb", **options}), Run(1)
    tables = [records.table for records in read_records(plan_reading({"data": data}, settings, run), run, fields)]
    assert all(table.schema.field(-1) == pa.field("vector", VECTOR) for table in tables)
    return tables


def vectors(data, **options):
    return [vector for table in batches(data, **options) for vector in table["vector"].to_pylist()]


def records(*cells):
    return [{"title": f"Eelgrass {number}", "emb": cell} for number, cell in enumerate(cells)]


def jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def delimited(path, *cells):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, ["title", "emb"], delimiter="\t" if path.suffix == ".tsv" else ",")
        writer.writeheader()
        writer.writerows(records(*cells))
    return path


@pytest.mark.parametrize(
    "cell",
    [
        *(ONE, tuple(ONE), [ONE], [Decimal("0.5"), -2], np.array(ONE, np.float16), np.array([ONE])),
        *({"model": "specter", "vector": ONE}, {"model": "specter", "vector": str(ONE)}, str(ONE).encode()),
    ],
)
def test_python_cells(cell):
    rows = records(cell, None, [], np.nan, {}, pd.NA)
    assert vectors(rows) == vectors(pd.DataFrame(rows)) == [ONE, *[None] * 5]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize(
    "cell",
    [
        *("[0.5, -2]", "[ 5.0e-01\n -2.  ]", "0.5;-2", "0,5; -2,0", "0.5,-2", "{0.5,-2}", "+.5 -2", "(0.5, -2.0)"),
        *("[[0.5 -2. ]]", "array([ 0.5,\n       -2. ], dtype=float32)", "[np.float32(0.5), np.float32(-2.0)]"),
        *("{'model': 'specter', 'vector': [0.5, -2.0]}", '{"vector": "[0.5, -2]", "model": "specter"}'),
    ],
)
def test_text_cells(tmp_path, name, cell):
    assert vectors(delimited(tmp_path / name, cell, "", "[]", "NaN", cell)) == [ONE, None, None, None, ONE]


@pytest.mark.parametrize("item", [pa.float16(), pa.float32(), pa.float64(), pa.int8(), pa.uint64()])
@pytest.mark.parametrize("kind", [pa.list_, pa.large_list, lambda item: pa.list_(item, 2)])
def test_arrow_lists(tmp_path, kind, item):
    cells = pa.array([[9, 9], [1, 2], None, [3, 4]]).cast(kind(item))
    table = pa.table({"title": list("abcd"), "emb": cells})[1:]
    feather.write_feather(table, tmp_path / "a.arrow")
    pq.write_table(table.drop_null(), tmp_path / "a.parquet")
    assert vectors(table) == vectors(tmp_path / "a.arrow") == vectors(pl.from_arrow(table)) == [[1, 2], None, [3, 4]]
    assert vectors(tmp_path / "a.parquet") == [[1, 2], [3, 4]]


def test_tensors_objects_and_strings_in_parquet(tmp_path):
    tensor = pa.FixedShapeTensorArray.from_numpy_ndarray
    for cells in (tensor(np.array([ONE])), [{"model": "m", "vector": ONE}], [{"vector": str(ONE)}], [str(ONE)]):
        pq.write_table(pa.table({"title": ["a"], "emb": cells}), tmp_path / "a.parquet")
        assert vectors(tmp_path / "a.parquet") == [ONE]
    with pytest.raises(InputError, match="several lists"):
        vectors(pa.table({"title": ["a"], "emb": tensor(np.ones((1, 2, 2)))}))


@pytest.mark.parametrize("more", [{}, {"paperId": ["p"]}])
def test_arrows_numbers_are_not_copied(more):
    cells = pa.array([ONE], pa.list_(pa.float32()))
    (table,) = batches(pa.table({"title": ["a"], "emb": cells, **more}))
    assert table["vector"].values.buffers()[1].address == cells.values.buffers()[1].address


def test_json_avro_and_sheets(tmp_path):
    rows = records(ONE, None)
    (tmp_path / "a.json").write_text(json.dumps(rows, indent=1))
    fields = [
        {"name": "title", "type": "string"},
        {"name": "emb", "type": ["null", {"type": "array", "items": "float"}]},
    ]
    with (tmp_path / "a.avro").open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "r", "fields": fields}, rows)
    book = openpyxl.Workbook()
    for row in (["title", "EMB"], ["a", str(ONE)], ["b", None]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    jsonl(tmp_path / "a.jsonl", rows)
    assert vectors(tmp_path) == [ONE, None] * 4


def test_an_id_keeps_its_digits(tmp_path):
    line = '{"id": 2101.00010, "title": "a", "emb": [0.5, -2.0]}'
    for content in (line, f"[{line}]"):
        (tmp_path / "a.json").write_text(content)
        assert batches(tmp_path / "a.json")[0].select(["id", "vector"]).to_pylist() == [
            {"id": "2101.00010", "vector": ONE}
        ]


def test_dialects(tmp_path):
    paper = {"paperId": "p", "title": "Eelgrass", "emb": {"model": "specter", "vector": ONE}}
    work = {"id": "https://openalex.org/W1", "title": "Eelgrass", "abstract_inverted_index": {"A": [0]}, "emb": ONE}
    for row in (paper, {"citingPaper": paper}, work):
        (table,) = batches(jsonl(tmp_path / "a.jsonl", [row]))
        assert (table["title"].to_pylist(), table["vector"].to_pylist()) == (["Eelgrass"], [ONE])


def test_odd_numbers_and_lengths_pass(tmp_path):
    cells = [[1, None], [np.nan, np.inf, -1e300], [1]]
    for data in (
        records(*cells),
        pa.Table.from_pylist(records(*cells)),
        jsonl(tmp_path / "a.jsonl", records(*cells)),
        delimited(tmp_path / "a.csv", "{1,NULL}", "[nan Infinity -1e300]", "[1]"),
    ):
        np.testing.assert_equal(vectors(data), [[1, np.nan], [np.nan, np.inf, -np.inf], [1]])


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("eelgrass beds", "'eelgrass beds' where a vector"),
        ("2019", "where a vector"),
        (2019, "where a vector"),
        ("[0.1 0.2 ... 0.3]", "abbreviated"),
        ("[0.1, 0.2", "cut off"),
        ("[[1, 2], [3, 4]]", "where a vector"),
        ([[1, 2], [3, 4]], "several lists"),
        ([[1, 2], [3]], "several lists"),
        (["a", "b"], "'a' where a number"),
        ([True, False], "True where a number"),
        ([{"a": 1}], "where a number"),
        ({"values": ONE}, "without the key 'vector'"),
    ],
)
def test_what_is_no_vector(tmp_path, cell, cause):
    path = jsonl(tmp_path / "a.jsonl", records(str(ONE), cell, str(ONE)))
    with pytest.raises(InputError, match=rf"a\.jsonl.*line 2: column 'emb': .*{cause}.*skip_bad"):
        vectors(path)
    assert vectors(path, skip_bad=True) == [ONE, ONE]


def test_a_missing_column(tmp_path):
    lacking = jsonl(tmp_path / "a.jsonl", [{"title": "Eelgrass"}])
    for read in (vectors, lambda path: list(read_queries(path, NAMED, Run(1)))):
        with pytest.raises(InputError, match="`vectors_column` 'emb' is not among its columns: 'title'"):
            read(lacking)
    jsonl(tmp_path / "b.jsonl", records(ONE))
    (tmp_path / "c.txt").write_text("Eelgrass came back to the lagoon.")
    assert vectors(tmp_path) == [None, ONE, None]
    assert [query.vector for query in read_queries(tmp_path, NAMED, Run(1))] == [None, tuple(ONE), None]


def test_it_is_last_and_no_text():
    (table,) = batches([{"title": "a", "text": str(ONE)}], ["vector", "year"], vectors_column="text")
    assert table["text"].to_pylist() == [None]
    with pytest.raises(UsageError, match="same column"):
        vectors(records(ONE), text_column="emb")


def test_the_header_keeps_it():
    fields = ["id", *TEXT_FIELDS]
    for names in (["title", "emb", "vector"], ["paperId", "title", "emb", "vector"]):
        assert "emb" in Source("a", None, NAMED, fields=fields).check_header(names)
        assert "vector" not in Source("a", None, InputSettings(), fields=[*fields, "vector"]).check_header(names)
        assert not {"emb", "vector"} & {*Source("a", None, InputSettings(), fields=fields).check_header(names)}


def test_a_generator_may_reuse_its_array():
    def rows(array):
        for number in range(3):
            array[:] = number
            yield {"title": "a", "emb": array}

    assert vectors(rows(np.empty(2))) == [[0, 0], [1, 1], [2, 2]]


def test_batches_are_bounded():
    rows = records(*[np.ones(8192, np.float32)] * 1000)
    for data in (rows, pd.DataFrame(rows), pa.Table.from_pylist(rows)):
        assert max(table.nbytes for table in batches(data)) < 1.1 * BATCH_BYTES
