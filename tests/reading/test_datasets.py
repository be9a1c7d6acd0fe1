"""Folders that are one table: Hive partitions, Delta, and an OpenAlex snapshot."""

import gzip
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docsim
from docsim.reading.streams import zstd


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content) if isinstance(content, bytes) else pq.write_table(pa.table(content), path)


def test_partition_columns_come_from_the_folder_names(tmp_path):
    put(tmp_path / "year=2020/journal=Reefs%20%26%20Seas/part-0.parquet", {"id": ["a"], "title": ["Alder"]})
    put(tmp_path / "year=__HIVE_DEFAULT_PARTITION__/journal=X/part-0.csv", b"id,title\nb,Birch\n")
    put(tmp_path / "year=2021/journal=X/part-0.parquet", {"id": ["c"], "title": ["Cedar"], "year": [1999]})
    rows = docsim.read(tmp_path).select(["id", "year", "journal"]).to_pylist()
    assert [tuple(row.values()) for row in rows] == [("a", 2020, "Reefs & Seas"), ("c", 1999, "X"), ("b", None, "X")]


@pytest.mark.parametrize("name", ["", "table", "table/**/*.parquet"])
def test_a_delta_table_gives_only_its_live_rows(tmp_path, name):
    deltalake = pytest.importorskip("deltalake")
    rows = pa.table({"id": ["a", "b", "c"], "title": ["Alder", "Birch", "Cedar"], "year": [2020, 2020, 2021]})
    deltalake.write_deltalake(tmp_path / "table", rows, partition_by=["year"])
    deltalake.DeltaTable(tmp_path / "table").delete("id = 'b'")
    result = docsim.read(str(tmp_path / name)).sort_by("id")
    assert (result["id"].to_pylist(), result["year"].to_pylist()) == (["a", "c"], [2020, 2021])


def test_a_snapshot_gives_its_works_alone(tmp_path):
    work = {"id": "https://openalex.org/W1", "display_name": "Alder", "title": "Alder", "abstract_inverted_index": None}
    put(tmp_path / "data/works/updated_date=2024-01-02/part_000.gz", gzip.compress(json.dumps(work).encode()))
    put(tmp_path / "data/works/manifest", b'{"entries": []}')
    put(tmp_path / "data/authors/updated_date=2024-01-02/part_000.gz", gzip.compress(b'{"display_name": "Ann"}'))
    put(tmp_path / "data/merged_ids/works/2024-01-02.csv.gz", gzip.compress(b"merge_date,id\n2024-01-02,W2\n"))
    put(tmp_path / "LICENSE.txt", b"Free to use.")
    with pytest.warns(docsim.DocsimWarning, match="OpenAlex"):
        assert docsim.read(tmp_path)["title"].to_pylist() == ["Alder"]


def test_zstd_with_a_long_window(tmp_path):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    put(tmp_path / "a.jsonl.zst", packer.compress(b'{"title": "Alder"}\n') + packer.flush())
    assert docsim.read(tmp_path)["title"].to_pylist() == ["Alder"]


def test_a_saved_hugging_face_data_set_gives_its_shards(tmp_path):
    table = pa.table({"title": ["Alder"]})
    for name in ("data-00000-of-00001.arrow", "cache-1f.arrow"):
        with pa.ipc.new_stream(tmp_path / name, table.schema) as writer:
            writer.write(table)
    put(tmp_path / "dataset_info.json", b'{"description": "Trees"}')
    put(tmp_path / "state.json", b'{"_data_files": []}')
    assert docsim.read(tmp_path)["title"].to_pylist() == ["Alder"]


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_a_delta_table_in_an_archive_is_refused(tmp_path, kind):
    (tmp_path / "table/_delta_log").mkdir(parents=True)
    (tmp_path / "table/_delta_log/00000000000000000000.json").write_text("{}")
    pq.write_table(pa.table({"title": ["Deleted"]}), tmp_path / "table/part-0.parquet")
    with pytest.raises(docsim.InputError, match="deleted rows"):
        docsim.read(shutil.make_archive(str(tmp_path / "packed"), kind, tmp_path / "table"), threads=2)
