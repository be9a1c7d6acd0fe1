"""A file that many tasks read gives the links, counts, warnings and errors of one machine. No JVM runs here."""

import json
import random
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docsim
from docsim.spark import flow, jobs, shares
from tests.conftest import run_cli
from tests.support import fake_spark

WORDS = [f"w{number}" for number in range(40)]


def records(count=60, **more):
    chance = random.Random(0)
    return [
        {"title": " ".join(chance.choices(WORDS, k=8))} | {name: make(number) for name, make in more.items()}
        for number in range(count)
    ]


def lines(rows):
    return [json.dumps(row, ensure_ascii=False).encode() + b"\n" for row in rows]


@contextmanager
def in_this_process(_engine, _memory, run):
    """Its tasks run as soon as they are described, and so raise outside the pipeline's own waiting."""
    with flow.Flow(context := fake_spark.Context({}), run).waiting("all"):
        yield context


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Runs both engines on a file. Gives the summary or the error, and how many spans were read."""

    def outcome(path, flags, engine):
        output, summary = tmp_path / f"{engine}.parquet", tmp_path / "summary.json"
        try:
            run_cli("links", path, "-o", output, "--summary", summary, "--engine", engine, *flags)
        except docsim.InputError as error:
            return str(error)
        said = json.loads(summary.read_text())
        counts = {name: said["counts"].get(name, 0) for name in ("read", "skipped_bad", "placeholders", "links")}
        return (
            counts | {name: said[name] for name in ("files", "warnings", "no_part")} | pq.read_table(output).to_pydict()
        )

    def compare(content, *flags):
        path = tmp_path / "in.jsonl" if isinstance(content, list) else content
        if isinstance(content, list):
            path.write_bytes(b"".join(content))
        found = outcome(path, flags, "spark")
        assert found == outcome(path, flags, "local")
        return found, len(read)

    read, read_span = [], shares.read_span
    monkeypatch.setattr(shares, "read_span", lambda *arguments: read.append(1) or read_span(*arguments))
    monkeypatch.setattr(shares, "_LEAST_SPAN_BYTES", 1)
    monkeypatch.setattr(shares, "_USUAL_SPAN_BYTES", 500)
    monkeypatch.setattr(jobs, "spark_context", in_this_process)
    return compare


def test_ids_by_position_pass_over_blank_lines_and_count_bad_ones(compare):
    content = lines(records(abstract=lambda number: "café" if number > 30 else "N/A"))
    for at in range(55, 0, -6):
        content[at:at] = [b" \r\n", b"{cut off\n", b"\n", b"  " + content[at].replace(b"\n", b"\r\n")]
    found, spans = compare([b"\xef\xbb\xbf", *content, b'{"title": "w1 w2 w3"}'], "--skip-bad")
    assert spans > 5 and (found["read"], found["skipped_bad"], len(found["warnings"])) == (71, 10, 5)


def test_the_error_is_the_first(compare):
    content = lines(records(abstract=lambda _: "café"))
    content[41], content[55] = b'{"title": "caf\xe9"}\n', b"[]\n"
    found, spans = compare(content)
    assert spans > 5 and "in.jsonl, line 42: the text is not valid UTF-8" in found


def test_a_clash_names_both_lines(compare):
    found, spans = compare([b"\n", *lines(records(id=lambda number: number % 59))])
    assert spans > 5 and "line 2 and" in found and "line 61." in found


def test_columns_are_those_of_the_whole_file(compare):
    rows = records(30, id=str, name=lambda _: "w1") + [{"year": 2000}] * 80 + records(30, zone=str)
    found, spans = compare(lines(rows), "--text-column", "name", "--prefix-ids")
    assert spans > 5 and found["read"] == 140
    assert "'nothing' is not among" in compare(lines(rows), "--text-column", "nothing")[0]


def test_windows_1252_is_read_whole(compare):
    content = lines(records())
    content[50] = '{"title": "w1 w2 w3 café au lait"}\n'.encode("cp1252")
    found, spans = compare(content)
    assert not spans and "Windows-1252" in found["warnings"][0]


@pytest.mark.parametrize("before", [0, 30])
def test_keys_that_repeat_far_apart(compare, before):
    found, spans = compare(lines(records(before) + records(key=lambda number: f"k{number % 50}")))
    assert bool(spans) == bool(before) and f"in.jsonl:k0#{before + 51}" in found["id"]


@pytest.mark.parametrize("is_damaged", [False, True])
def test_parquet_by_row_groups(compare, tmp_path, is_damaged):
    pq.write_table(pa.Table.from_pylist(records()), path := tmp_path / "in.parquet", row_group_size=7)
    if is_damaged:
        with path.open("r+b") as file:
            file.seek(pq.read_metadata(path).row_group(4).column(0).dictionary_page_offset)
            file.write(b"\xff" * 20)
    found, spans = compare(path)
    assert spans > 5 and ("damaged" in found if is_damaged else "in.parquet:60" in found["id"])
