"""Parsing only a part of each line gives what parsing all of it gives."""

import copy
import gzip
import io
import json
import random
import tarfile

import pytest

import docsim
from docsim.reading.dialects import find_dialect
from docsim.reading.dialects.inverted_index import abstract_of, parse_index
from docsim.reading.formats import jsonl
from docsim.reading.formats.json_pruning import pruned_objects
from tests.reading.test_formats import CROSSREF, CSL, OPENALEX
from tests.reading.test_services import DATACITE, OPENAIRE, SELECTED, WRAPPED

ROWS = [OPENALEX, OPENAIRE, CROSSREF, SELECTED, CSL | {"title": "Kelp", "type": "book"}, DATACITE, WRAPPED]
ODD = [
    None,
    "",
    "odd",
    0,
    7,
    2.5,
    True,
    [],
    {},
    [None],
    [[]],
    ["a", "b"],
    [{"name": "n"}],
    {"value": "v"},
    [[{"x": 1}]],
]


def outcome(file, **options):
    try:
        return docsim.read(file, **options).to_pylist()
    except docsim.InputError as error:
        return str(error)


def both_ways(file, monkeypatch, **options):
    pruned = outcome(file, **options)
    with monkeypatch.context() as patch:
        patch.setattr(jsonl, "_parse_dump", lambda *_: None)
        return pruned, outcome(file, **options)


def places(value, path=()):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key)
        yield from places(inner, (*path, key))


def altered(row, number):
    """The row with each odd value in each place, and with each value put in a list."""
    for *parents, key in places(row):
        for odd in [*ODD, "in a list"]:
            holder = changed = json.loads(json.dumps(row).replace("10.5555/", f"10.5555/{next(number)}"))
            changed |= {name: f"10.1/{next(number)}" for name in ("id", "DOI") if name in changed}
            for parent in parents:
                holder = holder[parent]
            holder[key] = [holder[key]] if odd == "in a list" else copy.deepcopy(odd)
            if not isinstance(changed.get("id"), float):  # It would send the whole block the slow way.
                yield changed


@pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")
@pytest.mark.parametrize("row", ROWS)
def test_any_odd_value_in_any_place(tmp_path, monkeypatch, row):
    rows = [row, *altered(row, iter(range(10**6)))]
    block = "".join(json.dumps(one) + "\n" for one in rows).encode()
    assert len(pruned_objects(block, find_dialect(row))) == len(rows)
    (file := tmp_path / "a.jsonl").write_bytes(block)
    pruned, whole = both_ways(file, monkeypatch, skip_bad=True)
    assert pruned == whole
    assert len(whole) > len(rows) / 2


def test_unused_keys_are_not_parsed():
    line = json.dumps({"mainTitle": "Kelp", "size": 1, "authors": [{"fullName": "Oru", "rank": 1}], "text": "Mine"})
    assert pruned_objects(f"{line}\n".encode(), find_dialect(["mainTitle"])) == [
        {"mainTitle": "Kelp", "authors": [{"fullName": "Oru"}], "text": "Mine"}
    ]


@pytest.mark.parametrize(
    "unused",
    [b"NaN", b'"\xff"', b'"\\ud83d"', b'"\t"', b'"\\q"', b"[1,]", b"01", b"1} {", b"[\n]", b"[" * 5000 + b"]" * 5000],
    ids=lambda value: repr(value[:9]),
)
def test_faults_in_an_unused_key(tmp_path, monkeypatch, unused):
    lines = '{"id": "1", "mainTitle": "Récif"%s}\n{"id": "2", "mainTitle": "Kelp", "x": %s}\n'.encode() % (
        b" " * 500,
        unused,
    )
    (file := tmp_path / "a.jsonl").write_bytes(lines)
    pruned, whole = both_ways(file, monkeypatch)
    assert pruned == whole


def test_joined_batches_keep_their_order_and_line_numbers(tmp_path):
    lines = [json.dumps({"mainTitle": f"Pool {number}", "unused": "x" * 100_000}) for number in range(1, 301)]
    lines[9], lines[289] = json.dumps({"mainTitle": "Pool", "descriptions": {"odd": 1}}), "{"
    (file := tmp_path / "a.jsonl").write_text("\n".join(lines))
    with pytest.warns(docsim.DocsimWarning) as warnings:
        found = docsim.read(file, skip_bad=True).to_pylist()
    numbers = [number for number in range(1, 301) if number not in (10, 290)]
    assert [(row["id"], row["title"]) for row in found] == [(f"a.jsonl:{n}", f"Pool {n}") for n in numbers]
    assert {str(warning.message).split(", line ")[1].split(":")[0] for warning in warnings} == {"10", "290"}


def spelled(parse, text):
    try:
        return abstract_of(parse(text.encode())) or None
    except ValueError:
        return ValueError


@pytest.mark.kernels
def test_the_inverted_index_against_plain_python():
    assert parse_index(memoryview(rb'{"b\"": [1, 3], "\u00e9": [0], "}": [7]}')) == {'é b" b" }': [0]}
    choose = random.Random(1)
    words = ["", "a", "tide", "é", "😀", '"', "\\", "}", "]:[", "x" * 90, "InvertedIndex"]
    odd = ["null", "[]", "[-1]", "[1.5]", "[1e1]", "[[1]]", '["a"]', "[99999999999]", "3", '{"a": [0]}', "[true]"]
    for _ in range(3000):
        entries, escaped = [], choose.random() < 0.5
        for word in choose.choices(words, k=choose.randrange(5)):
            positions = str(choose.sample(range(14), choose.randrange(8)))
            value = choose.choice(odd) if choose.random() < 0.1 else positions
            entries.append(f"{json.dumps(word, ensure_ascii=escaped)} : {value}")
        text = "{" + ",\n".join(entries) + "}"
        assert spelled(lambda raw: parse_index(memoryview(raw)), text) == spelled(json.loads, text), text


@pytest.mark.parametrize("threads", [1, 2])
def test_a_tar_of_compressed_parts_with_other_files_between(tmp_path, threads):
    lines = [json.dumps({"id": str(n), "mainTitle": "Kelp", "x": "x" * 50_000}).encode() for n in range(400)]
    members = {"part-0.gz": gzip.compress(b"\n".join(lines[:200]), 1), "_log": b"x" * 3_000_001}
    members["part-1.gz"] = gzip.compress(b"\n".join(lines[200:]), 1)
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    assert docsim.read(tmp_path / "a.tar", threads=threads)["id"].to_pylist() == list(map(str, range(400)))
