"""The records here are model-written."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docsim
from benchmarks.dedupe import score
from tests.conftest import DATA, needs_data, parse_csv, read_jsonl, run_cli, write_jsonl
from tests.overlap.test_duplicates import text
from tests.reading.test_formats import SAMPLES
from tests.reading.test_input import saved

STUDY = {
    "title": "Exercise after stroke: a randomised trial in older men",
    "authors": ["Müller, Ana", "Lee, Kim"],
    "year": 2020,
    "journal": "Journal of Clinical Rehabilitation",
    "volume": "12",
    "pages": "1535-1541",
}
BARE = dict.fromkeys(STUDY)
SAME = {
    "another database's style": {
        "title": "EXERCISE AFTER STROKE - A RANDOMIZED TRIAL IN OLDER MEN. [Review] [12 refs]",
        "authors": ["Muller A", "Lee K"],
        "journal": "J Clin Rehabil",
        "pages": "1535-41",
    },
    "online first": {"year": 2019, "volume": None, "pages": None},
    "a subtitle": {"title": STUDY["title"] + ". Results at one year"},
    "given names first": {"authors": ["Ana Müller"], "journal": None},
}
DIFFERENT = {
    "two editorials": ({"title": "Editorial"}, {"title": "Editorial", "pages": "1-2", "volume": "13"}),
    "two editorials of one volume": ({"title": "Editorial", "pages": None}, {"title": "Editorial", "pages": None}),
    "bare editorials": (BARE | {"title": "Editorial"}, BARE | {"title": "Editorial"}),
    "parts": (
        {"title": STUDY["title"] + ", part I", "pages": None},
        {"title": STUDY["title"] + ", part II", "pages": None},
    ),
    "an erratum": ({}, {"title": "Erratum: " + STUDY["title"], "pages": None}),
    "an erratum with the paper's DOI": (
        {"doi": "10.1/a"},
        {"title": "Correction to: " + STUDY["title"], "doi": "10.1/a"},
    ),
    "chapters": ({"doi": "10.1/book"}, {"doi": "10.1/book", "title": "Diet after stroke", "pages": "1542-1560"}),
    "a conference abstract": (
        {},
        {"journal": "Stroke Congress Abstracts", "volume": "3", "pages": "S12", "year": 2019},
    ),
    "an abstract in the journal's supplement": ({}, {"volume": "12 Suppl 1", "pages": "S12"}),
    "men and women": ({"pages": None}, {"title": STUDY["title"].replace("men", "women"), "pages": None}),
    "an erratum in brackets": ({}, {"title": STUDY["title"] + " [Erratum]", "pages": None}),
    "a supplement's page of the same number": ({}, {"pages": "S1535"}),
    "one word on one page": ({"title": "Hepatitis B in Spanish prisons"}, {"title": "Hepatitis C in Spanish prisons"}),
    "a second part": ({}, {"title": STUDY["title"] + ": part II"}),
    "short chapter titles": (
        {"doi": "10.1/b", "title": "Introduction"},
        {"doi": "10.1/b", "title": "Introduction to it"},
    ),
    "sister journals": ({"journal": "Lancet", "pages": None}, {"journal": "Lancet Oncology", "pages": None}),
    "a yearly report": ({"volume": None, "pages": None}, {"volume": None, "pages": None, "year": 2021}),
    "two DOIs": ({"doi": "10.1/a"}, {"doi": "10.1/b"}),
    "nothing at all": (BARE, BARE),
}


@pytest.mark.parametrize("case", SAME)
def test_one_work(case):
    assert docsim.dedupe([STUDY, STUDY | SAME[case]]).num_rows == 1


@pytest.mark.parametrize("case", DIFFERENT)
def test_different_works(case):
    assert docsim.dedupe([STUDY | change for change in DIFFERENT[case]]).num_rows == 2


@pytest.mark.filterwarnings("ignore:No duplicates")
@pytest.mark.parametrize("case", ["two editorials", "parts", "an erratum", "a conference abstract", "two DOIs"])
def test_metadata_decides_the_verdict_of_duplicates_too(case):
    found = docsim.duplicates([STUDY | change for change in DIFFERENT[case]])
    assert found["verdict"].to_pylist() == ([] if case == "two editorials" else ["possible"])


def test_metadata_settles_a_short_title():
    (row,) = docsim.duplicates([STUDY | {"title": "Editorial"}] * 2).to_pylist()
    assert row["verdict"] == "duplicate" and "same authors" in row["reason"]


def test_a_sparse_record_does_not_join_two_works():
    sparse = STUDY | {"volume": None, "pages": None}
    assert docsim.dedupe([STUDY | {"doi": "10.1/a"}, sparse, STUDY | {"doi": "10.1/b"}])["doi"].to_pylist() == [
        "10.1/a",
        "10.1/b",
    ]


def test_a_file_given_twice_adds_nothing(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"title": "Editorial"}, {"title": "<i>Editorial</i>"}])
    assert docsim.dedupe([path, path])["title"].to_pylist() == ["Editorial"] * 2


def test_texts_without_metadata():
    assert docsim.dedupe([text(0, 50), text(0, 49), text(0, 25), text(1, 50)])["id"].to_pylist() == ["0", "2", "3"]


def test_the_fullest_is_kept_and_the_counts_add_up(tmp_path, summary):
    one = write_jsonl(tmp_path / "a.jsonl", [STUDY | {"id": 1}, {"id": 2, "title": "Another study"}])
    other = write_jsonl(tmp_path / "b.jsonl", [STUDY | {"id": 1, "abstract": "Walking improved.", "mine": {"x": [1]}}])
    done = run_cli(
        "dedupe",
        one,
        other,
        "-o",
        tmp_path / "out.jsonl",
        "--removed",
        tmp_path / "gone.csv",
        "--summary",
        summary.path,
    )
    assert read_jsonl(tmp_path / "out.jsonl")[1] == read_jsonl(other)[0] | {"docsim_id": "b.jsonl:1"}
    (gone,) = parse_csv((tmp_path / "gone.csv").read_text())
    assert (gone["id"], gone["duplicate_of"]) == ("a.jsonl:1", "b.jsonl:1") and "same authors" in gone["reason"]
    assert summary["sources"][0] == {"source": "a.jsonl", "read": 2, "removed": 1, "kept": 1}
    assert [summary["counts"][name] for name in ("read", "kept", "removed")] == [3, 2, 1]
    assert "b.jsonl: 1 read, 0 removed, 1 kept" in done.stderr
    assert docsim.dedupe([other, one]) == docsim.dedupe([one, other])


@pytest.mark.parametrize(
    ("name", "kept"), [("a.ris", "ZZ  - an unknown tag"), ("a.bib", "note = {two}"), ("a.csv", "Page end")]
)
def test_the_inputs_own_format_loses_nothing(tmp_path, name, kept):
    path, output = saved(tmp_path / name, SAMPLES[name]), tmp_path / f"out{name[1:]}"
    docsim.dedupe([path, path], output=output)
    assert output.read_text().count(kept) == 1
    assert docsim.read(output).drop_columns("id") == docsim.read(path).drop_columns("id")


def test_parquet_keeps_its_types(tmp_path):
    table = pa.Table.from_pylist([STUDY | {"id": id} for id in "ab"]).append_column(
        "seen", pa.array([1, 2], pa.date32())
    )
    pq.write_table(table, tmp_path / "a.parquet")
    docsim.dedupe(tmp_path / "a.parquet", output=tmp_path / "b.parquet")
    assert pq.read_table(tmp_path / "b.parquet").to_pylist() == table[:1].to_pylist()


@pytest.mark.parametrize("suffix", [".ris", ".bib", ".csv", ".jsonl", ".parquet", ".avro"])
def test_every_format_mixed_in_one_run(tmp_path, suffix):
    paths = [saved(tmp_path / name, content) for name, content in SAMPLES.items()]
    paths.append(write_jsonl(tmp_path / "z.jsonl", [STUDY | {"is new?": True, "odd": [1, "a"]}]))
    run_cli("dedupe", *paths, "-o", tmp_path / f"out{suffix}")
    assert docsim.read(tmp_path / f"out{suffix}")["title"].to_pylist() == ["Récifs and heat", STUDY["title"]]


@pytest.fixture
def review(tmp_path):
    """Two doubtful pairs, and a function that marks them as a spreadsheet with semicolons would save it."""
    titles = ["=Walking and balance in later life", "Diet and sleep in shift workers"]
    source = write_jsonl(tmp_path / "a.jsonl", [{"title": title, "year": 2020} for title in titles for _ in range(2)])
    path = tmp_path / "review.csv"
    assert docsim.dedupe(source, review=path).num_rows == 4

    def mark(*marks):
        rows = [row | {"decision": mark} for row, mark in zip(parse_csv(path.read_text()), marks, strict=True)]
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter=";")
            writer.writeheader()
            writer.writerows(rows)
        return source, path

    return mark


def test_decisions_are_applied_and_carried_on(review):
    source, path = review("Yes", "no")
    for _ in range(2):
        assert docsim.dedupe(source, review=path, decisions=path)["id"].to_pylist() == [
            f"a.jsonl:{n}" for n in (1, 3, 4)
        ]
    assert [row["decision"] for row in parse_csv(path.read_text())] == ["yes", "no"]


def test_a_no_keeps_a_sure_pair_apart(tmp_path):
    decisions = saved(tmp_path / "d.csv", "id,other_id,decision\n0,1,no\n")
    assert docsim.dedupe([STUDY] * 2, decisions=decisions).num_rows == 2


def test_marks_are_never_overwritten_or_misapplied(review):
    source, path = review("", "yes")
    with pytest.raises(docsim.UsageError, match="holds a reviewer's decisions"):
        docsim.dedupe(source, review=path)
    source.write_text(json.dumps({"title": "A new first row"}) + "\n" + source.read_text())
    with pytest.raises(docsim.InputError, match="line 3: the input has no record 'a.jsonl:3' with this title"):
        docsim.dedupe(source, decisions=path)


def test_an_unclear_mark_is_refused(review):
    source, path = review("maybe", "")
    with pytest.raises(docsim.InputError, match="line 2: the decision 'maybe'"):
        docsim.dedupe(source, decisions=path)


def test_no_records(tmp_path):
    assert docsim.dedupe([], output=tmp_path / "a.csv", review=tmp_path / "b.csv").num_rows == 0


@needs_data
@pytest.mark.parametrize(
    ("name", "target"), [("diabetes", 0.995), ("stroke", 0.985), ("cytology", 0.985), ("digital_work", 0.97)]
)
def test_labelled_sets(name, target):
    folder = DATA / "duplicates" / name
    f1, false_removals = score(docsim.dedupe(folder / "docs.jsonl.gz")["id"].to_pylist(), folder)
    assert float(f1) >= target and false_removals <= 2
