import bz2
import csv
import gzip
import io
import json
import lzma

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docsim
from docsim.reading import encoding
from docsim.reading.limits import MAX_RECORD_BYTES
from docsim.reading.streams import zstd
from tests.conftest import EXAMPLE, run_cli, run_process, write_jsonl

TEXT = "coral reefs bleach"
COMPRESSORS = {"": bytes, ".gz": gzip.compress, ".zst": zstd.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


def as_delimited(records, separator=","):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(name.upper() for name in records[0])
    writer.writerows([*list(record.values())[:3], "; ".join(record["keywords"])] for record in records)
    return text.getvalue().encode()


def as_avro(records, codec="deflate"):
    fields = [{"name": name, "type": "string"} for name in ("id", "title", "abstract")]
    fields.append({"name": "keywords", "type": {"type": "array", "items": "string"}})
    file = io.BytesIO()
    fastavro.writer(file, {"type": "record", "name": "Paper", "fields": fields}, records, codec, sync_interval=500)
    return file.getvalue()


def as_parquet(records):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), file, row_group_size=5)
    return file.getvalue()


FORMATS = {
    ".jsonl": lambda records: "".join(json.dumps(record) + "\n" for record in records).encode(),
    ".csv": as_delimited,
    ".tsv": lambda records: as_delimited(records, "\t"),
    ".parquet": as_parquet,
    ".avro": as_avro,
}


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def ids(data, **options):
    return sorted(set(docsim.links(data, **options)["id"].to_pylist()))


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_reads_alike_under_any_name(tmp_path, papers, suffix, compression):
    content = COMPRESSORS[compression](FORMATS[suffix](papers))
    for name in (f"papers{suffix}{compression}", "papers.dat"):
        assert docsim.links(saved(tmp_path / name, content)) == docsim.links(papers)


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2"])
def test_avro_codecs(tmp_path, papers, codec):
    assert docsim.links(saved(tmp_path / "a.avro", as_avro(papers, codec))) == docsim.links(papers)


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("name", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_csv_as_people_save_it(tmp_path, name, newline):
    text = 'Search of 3 May\n\nId;Title;\n007;"Café\nreefs; ""x""";\n;;\né;cafe reefs x\n'.replace("\n", newline)
    links = docsim.links(saved(tmp_path / "a.csv", text.encode(name)))
    assert (links["id"].to_pylist(), links["score"].to_pylist()) == (["007", "é"], [1, 1])


def test_another_encoding_is_asked_for(tmp_path):
    path = saved(tmp_path / "a.csv", "id,title\nя,коралловые рифы\nб,коралловые рифы\n".encode("cp1251"))
    with pytest.raises(docsim.InputError, match="line 2.*`encoding`"):
        docsim.links(path)
    assert ids(path, encoding="cp1251") == ["б", "я"]


def test_quotation_marks_in_an_unquoted_tsv(tmp_path):
    assert ids(saved(tmp_path / "a.tsv", 'id\ttitle\na\t"Coral" reefs\nb\t"Coral reefs\n')) == ["a", "b"]


def test_folders_and_globs(tmp_path, papers):
    (tmp_path / "deep").mkdir()
    write_jsonl(tmp_path / "a.jsonl", papers[:5])
    saved(tmp_path / "deep" / "b.avro", as_avro(papers[5:]))
    saved(tmp_path / "_hidden.jsonl", "broken")
    assert docsim.links(tmp_path) == docsim.links(f"{tmp_path}/**/*.*") == docsim.links(papers)
    saved(tmp_path / "photo.png", "")
    with pytest.warns(docsim.DocsimWarning, match="photo.png"):
        docsim.links(tmp_path)
    with pytest.raises(docsim.InputError, match="no such file"):
        docsim.links(tmp_path / "*.csv")


def test_compressed_standard_input(tmp_path, papers):
    with saved(tmp_path / "in", gzip.compress(as_parquet(papers))).open("rb") as file:
        assert run_process("links", "-", stdin=file).stdout == run_process("links", EXAMPLE).stdout != ""


@pytest.mark.parametrize("block", [1 << 20, 150])
def test_json_values_of_every_kind(tmp_path, monkeypatch, block):
    monkeypatch.setattr(encoding, "BATCH_BYTES", block)
    lines = [f'{{"id": "{number}", "title": "coral reefs bleach"}}' for number in range(8)] + [
        '{"id": 2101.00010, "title": ["coral", null, "reefs bleach"]}',
        "",
        '{"ID": 123456789012345678901234567890, "Title": "coral reefs", "keywords": "bleach", "text": NaN}',
        '{"id": "2020-01-01", "title": "coral \\ud83d", "keywords": ["reefs", {"value": "bleach"}]}',
    ]
    links = docsim.links(saved(tmp_path / "a.jsonl", "\n".join(lines)))
    assert links.num_rows == 11 * 10
    assert set(links["id"].to_pylist()) == {*"01234567", "2101.00010", "123456789012345678901234567890", "2020-01-01"}


def test_a_key_that_first_appears_in_a_late_block_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "BATCH_BYTES", 100)
    records = [{"id": str(n), "title": f"t{n}"} for n in range(50)] + [{"id": id, "abstract": TEXT} for id in "ab"]
    assert ids(write_jsonl(tmp_path / "a.jsonl", records)) == ["a", "b"]


def test_named_columns(tmp_path):
    path = saved(tmp_path / "a.csv", f"Ref,Name,title\na,{TEXT},x\nb,{TEXT},y\n")
    assert ids(path, id_column="ref", title_column="Name") == ["a", "b"]
    with pytest.raises(docsim.InputError, match="`id_column` 'key' is not among.*'Ref'"):
        docsim.links(path, id_column="key")


def test_ids_without_a_column_name_the_file(tmp_path):
    paths = [tmp_path / folder / "export.csv" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        saved(path, f"title\n{TEXT}\n")
    assert ids(paths) == ["a/export.csv:1", "b/export.csv:1"]
    assert ids([paths[0]] * 2) == ["export.csv(2):1", "export.csv:1"]


def test_one_id_on_equal_records_is_one_record(papers, summary):
    assert docsim.links(papers + papers[:3], summary=summary.path) == docsim.links(papers)
    assert summary["no_part"] == {"repeated": 3}


def test_one_id_on_different_records(tmp_path):
    paths = [
        write_jsonl(tmp_path / f"{n}.jsonl", [{"id": 1, "title": f"{TEXT} {n}"}, {"id": n, "title": TEXT}])
        for n in "ab"
    ]
    with pytest.raises(docsim.InputError, match=r"'1'.*a.jsonl, line 1 and .*b.jsonl, line 1.*`prefix_ids=True`"):
        docsim.links(paths)
    assert ids(paths, prefix_ids=True) == ["a.jsonl:1", "a.jsonl:a", "b.jsonl:1", "b.jsonl:b"]
    with pytest.warns(docsim.DocsimWarning, match="different record"):
        assert docsim.links(paths, skip_bad=True) == docsim.links(paths[::-1], skip_bad=True)


GOOD_JSON = f'{{"title": "{TEXT}"}}\n'.encode()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", GOOD_JSON * 2 + b'{"title": "cut', "line 3: not valid JSON"),
        ("a.jsonl", b"junk\n" + GOOD_JSON * 2, "line 1: not valid JSON"),
        ("a.jsonl", GOOD_JSON + b"\n[1]\n" + GOOD_JSON, "line 3: .*not an object"),
        ("a.jsonl", GOOD_JSON * 2 + b'{"title": "\x81\xfe"}', "line 3: .*UTF-8"),
        ("a.jsonl", GOOD_JSON * 2 + b'{"title": {"x": 1}}', "line 3: column 'title'"),
        ("a.jsonl", GOOD_JSON * 2 + b"[" * 100_000, "line 3: .*nested"),
        ("a.jsonl.gz", gzip.compress(GOOD_JSON * 2)[:-4], "line 3: .*cut off"),
        ("a.csv", f'id,title\n1,{TEXT}\n2,"a\nb",c\n3,{TEXT}\n', "line 3: the header has 2 columns but this row has 3"),
        ("a.csv", f"id,title\n1,{TEXT}\n2,{TEXT}\n3", "line 4: .*cut off"),
        ("a.csv", f'id,title\n1,{TEXT}\n2,{TEXT}\n3,"open\n', "line 4: .*still open"),
        ("a.csv", f'id,title\n1,{TEXT}\n2,"a "b" c"\n3,{TEXT}\n', "line 3: .*not doubled"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_record_is_named_or_counted(tmp_path, summary, name, content, message):
    path = saved(tmp_path / name, content)
    with pytest.raises(docsim.InputError, match=f"{name}, {message}.*`skip_bad=True`"):
        docsim.links(path)
    with pytest.warns(docsim.DocsimWarning, match=message):
        assert docsim.links(path, skip_bad=True, summary=summary.path).num_rows == 2
    assert (summary["counts"]["read"], summary["counts"]["skipped_bad"]) == (2, 1)


@pytest.mark.parametrize("name", ["a.avro", "a.parquet", "a.csv.gz", "a.jsonl.zst", "a.avro.gz"])
@pytest.mark.parametrize("length", [0, 6, 40, 900, -3])
def test_a_cut_off_file(tmp_path, papers, name, length):
    suffix, _, compression = name[2:].partition(".")
    content = COMPRESSORS[compression and "." + compression](FORMATS["." + suffix](papers))
    with pytest.raises(docsim.InputError, match=f"{name}.*cut off"):
        docsim.links(saved(tmp_path / name, content[:length]))


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_no_text_column(tmp_path, suffix):
    content = b"id,words\n1,x\n" if suffix == ".csv" else FORMATS[suffix]([{"id": 1, "words": "x"}])
    with pytest.raises(docsim.InputError, match=f"a{suffix}: no text column.*'words'.*`text_column`"):
        docsim.links(saved(tmp_path / f"a{suffix}", content), skip_bad=True)


def test_a_record_over_the_limit(tmp_path):
    huge = {"title": "x " * (MAX_RECORD_BYTES // 2 + 1)}
    records = [{"title": TEXT}, huge, {"title": TEXT}]
    path = write_jsonl(tmp_path / "a.jsonl", records)
    for data, place in [(path, "line 2"), (records, "item 1")]:
        with pytest.raises(docsim.InputError, match=f"{place}: .*32 MB"):
            docsim.links(data)
    with pytest.warns(docsim.DocsimWarning, match="32 MB"):
        assert docsim.links(path, skip_bad=True).num_rows == 2


def test_a_book_in_one_cell(tmp_path):
    book = " ".join(f"w{number % 5000}" for number in range(600_000))
    assert docsim.links(saved(tmp_path / "a.csv", f"text\n{book}\n{book}\n"))["score"].to_pylist() == [1, 1]


def test_avro_cut_anywhere_but_between_blocks(tmp_path):
    content = as_avro([{"id": "", "title": "", "abstract": "", "keywords": []}] * 260, "null")
    sync = content[-16:]
    for length in range(content.index(sync) + 17, len(content), 1):
        if not content[:length].endswith(sync) and sync in content[length - 24 : length + 16]:
            with pytest.raises(docsim.InputError, match="cut off"):
                docsim.links(saved(tmp_path / "a.avro", content[:length]))


@pytest.mark.parametrize("compression", [".gz", ".zst", ".bz2", ".xz"])
def test_compressed_members_one_after_another(tmp_path, papers, compression):
    content = b"".join(COMPRESSORS[compression](FORMATS[".jsonl"]([paper])) for paper in papers)
    assert docsim.links(saved(tmp_path / "a", content)) == docsim.links(papers)


def test_a_folder_names_what_it_leaves_out(tmp_path):
    for name in ("a.txt", "b.txt", "c.html", "ann.doc", "zoe.pages"):
        saved(tmp_path / name, "Coral reefs bleach in marine heatwaves, and recover slowly")
    run_cli("compare", tmp_path / "a.txt", tmp_path / "b.txt", "--html", tmp_path / "report.html")
    with pytest.warns(docsim.DocsimWarning) as warned:
        assert docsim.read(tmp_path)["id"].to_pylist() == ["a.txt", "b.txt", "c.html"]
    assert [str(one.message).removeprefix(str(tmp_path))[1:] for one in warned] == [
        "report.html is one of docsim's reports, and is left out.",
        " left out 2 files of no known format: ann.doc, zoe.pages.",
    ]


def test_a_test_set_without_the_column_points_to_its_own_option():
    with pytest.raises(docsim.InputError, match="among .*'question'.* with `against_column`"):
        docsim.unique([{"prompt": "one"}], text_column="prompt", against=[{"question": "one"}])
