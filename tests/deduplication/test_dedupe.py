"""The records here are model-written."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docsim
from benchmarks.dedupe import SETS, score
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
    "a language note": {"title": f"[{STUDY['title']}] LA: Chi"},
    "the original title too": {"title": f"Sport nach dem Schlaganfall bei Männern [{STUDY['title']}]"},
    "another translation": {"title": "[Training of aged male stroke patients]. [Chinese]"},
    "the title in German": {"title": "Sport nach dem Schlaganfall bei der älteren Generation"},
    "a typing slip": {"title": STUDY["title"].replace("Exercise", "Exerise")},
    "names turned round": {"authors": ["Ana, Mueller", "Kim, Lee"], "pages": None},
    "only the first author": {"authors": ["Muller A", "et al."], "pages": None},
    "a group for the team": {"authors": ["The Walking Trial Investigators"]},
    "a record number for an issue": {"issue": "4711"},
    "filed as a conference paper": {"type": "CONF"},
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
    "Iceland and Ireland": tuple({"title": f"Exercise after stroke in {name}"} for name in ("Iceland", "Ireland")),
    "hyper and hypo": tuple({"title": f"Severe {name}tension after a stroke"} for name in ("hyper", "hypo")),
    "a negation": tuple({"title": f"Exercise and {word}small cell cancer"} for word in ("", "non-")),
    "a place added": ({}, {"title": STUDY["title"] + " in Kenya"}),
    "a given name in common": ({"pages": None}, {"authors": ["Quill, Ana", "Okorie, Kim"], "pages": None}),
    "a family name in common": ({"authors": ["Wang, Y."], "pages": None}, {"authors": ["Wang, X."], "pages": None}),
    "one editor of two instalments": (
        {"authors": ["Lee, Kim", "Roth, Jo", "Abara, Sam"], "pages": None},
        {"authors": ["Lee, Kim", "Dahl, Eva", "Moss, Ben"], "pages": None},
    ),
    "a data set": ({}, BARE | {name: STUDY[name] for name in ("title", "authors", "year")} | {"type": "DATA"}),
    "a thesis": ({"type": "JOUR"}, {"type": "THES"}),
    "a preprint": ({}, {"journal": None, "volume": None, "pages": None, "doi": "10.1101/2020.01.02.123456"}),
    "two editions": tuple({"journal": None, "pages": None, "edition": one} for one in ("2nd ed.", "Third")),
    "two chapters": tuple({"journal": None, "pages": None, "chapter": one} for one in "39"),
    "two ISBNs": tuple(
        BARE | {"title": STUDY["title"], "authors": STUDY["authors"], "year": 2020, "isbn": one}
        for one in ("978-1-00000-001-6", "978-1-00000-002-3")
    ),
    "two PMIDs": ({"pmid": 123}, {"pmid": 124}),
    "two versions of a Cochrane review": (
        {"doi": "10.1002/14651858.CD000001"},
        {"doi": "10.1002/14651858.CD000001.pub2"},
    ),
    "two abstracts": (
        {"pages": None, "abstract": "We randomised many adults to walking, and measured their balance."},
        {"pages": None, "abstract": "Interviews with the nurses showed which barriers patients meet."},
    ),
    "nothing at all": (BARE, BARE),
}


@pytest.mark.parametrize("case", SAME)
def test_one_work(case):
    assert docsim.dedupe([STUDY, STUDY | SAME[case]]).num_rows == 1


@pytest.mark.parametrize(
    ("field", "one", "other"),
    [
        ("title", "Haemolytic anaemia and tumour behaviour", "Hemolytic anemia and tumor behavior"),
        ("title", "بررسی کیفیت آب در سال ۱۳۹۹", "بررسي كيفيت آب در سال 1399"),
        ("title", "TNF-α levels at age ≥ 30 years", "TNF-alpha levels at age >or= 30 years"),
        ("doi", "10.1000/AB.1", "https://example.org/doi/10.1000/ab.1/full?from=rss"),
        ("isbn", "0-306-40615-2", "978-0-306-40615-7"),
        ("edition", "2", "Second edition"),
    ],
)
def test_one_value_written_in_two_ways(field, one, other):
    assert (
        docsim.dedupe([STUDY | {"pages": None, "volume": None, field: value} for value in (one, other)]).num_rows == 1
    )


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
@pytest.mark.parametrize("name", SETS)
def test_labelled_sets(name, tmp_path):
    folder, review = DATA / "duplicates" / name, tmp_path / "review.jsonl"
    kept = docsim.dedupe(folder / "docs.jsonl.gz", review=review)["id"].to_pylist()
    f1, false_removals = score(kept, folder)
    doubtful = {pair[end] for pair in read_jsonl(review) for end in ("id", "other_id")}
    assert f1 >= (0.98 if name == "dblp_acm" else 0.99) and not false_removals
    assert len(doubtful) <= 0.02 * docsim.read(folder / "docs.jsonl.gz").num_rows
