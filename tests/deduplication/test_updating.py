"""`against`, `prefer` and `merge`, and decisions that meet each other. The records are model-written."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docsim
from tests.conftest import parse_csv, read_jsonl, run_cli, write_jsonl
from tests.deduplication.test_dedupe import STUDY
from tests.reading.test_input import saved

OTHER = {"title": "Diet and sleep in shift workers", "authors": ["Roth, Jo"], "year": 2021, "journal": "Sleep Notes"}


def ris(*tags):
    lines = "TY  - JOUR", f"TI  - {STUDY['title']}", "AU  - Müller, Ana", "PY  - 2020", "VL  - 12", "SP  - 1535"
    return "\n".join([*lines, *tags, "ER  - \n"])


@pytest.fixture
def exports(tmp_path):
    (folder := tmp_path / "exports").mkdir()
    saved(folder / "embase.ris", ris("AB  - Walking improved.", "ZZ  - its own"))
    saved(folder / "screened.ris", ris("DO  - 10.1/a", "N1  - Excluded: wrong population", "PM  - 77"))
    return folder


def test_an_update_keeps_only_what_the_library_lacks(tmp_path, summary):
    library = write_jsonl(tmp_path / "library.jsonl", [STUDY, STUDY, {"title": "Editorial"}, {"title": "Editorial"}])
    before, new = (
        library.read_bytes(),
        write_jsonl(tmp_path / "new.jsonl", [STUDY | {"abstract": "Fuller."}, STUDY, OTHER, OTHER]),
    )
    files = "-o", tmp_path / "out.jsonl", "--removed", tmp_path / "gone.csv", "--summary", summary.path
    said = run_cli("dedupe", new, "--against", library, *files).stderr
    assert [one["title"] for one in read_jsonl(tmp_path / "out.jsonl")] == [OTHER["title"]]
    gone = parse_csv((tmp_path / "gone.csv").read_text())
    assert [(row["duplicate_of"], "in the library" in row["reason"]) for row in gone] == [
        *[("library.jsonl:1", True)] * 2,
        ("new.jsonl:3", False),
    ]
    assert summary["sources"] == [{"source": "new.jsonl", "read": 4, "removed": 3, "kept": 1, "in_library": 1}]
    assert [summary["counts"][name] for name in ("read", "removed", "kept", "library_records")] == [4, 3, 1, 4]
    assert "removed 2 duplicates and 1 already in the library of 4 records, and kept 1" in said
    assert library.read_bytes() == before


def test_a_library_in_memory_and_its_own_doubts(tmp_path):
    bare = {"title": OTHER["title"], "year": 2021}
    kept = docsim.dedupe(
        [STUDY, bare | {"text": "Some words."}], against=[STUDY, bare, OTHER], review=tmp_path / "r.jsonl"
    )
    assert kept["title"].to_pylist() == [OTHER["title"]]
    assert {(one["id"], one["other_id"]) for one in read_jsonl(tmp_path / "r.jsonl")} == {
        ("1", "against:1"),
        ("1", "against:2"),
    }


def test_a_library_among_the_exports_is_no_export_and_no_output(exports, summary):
    assert docsim.dedupe(exports, against=exports / "screened.ris", summary=summary.path).num_rows == 0
    assert [one["source"] for one in summary["sources"]] == ["embase.ris"]
    for library in (exports / "screened.ris", exports):
        with pytest.raises(docsim.UsageError, match="input and an output|library"):
            docsim.dedupe([STUDY], against=library, output=exports / "screened.ris")


@pytest.mark.parametrize("name", ["screened.ris", "Screened", "exports/screened.ris"])
def test_the_preferred_source_is_kept(exports, monkeypatch, name):
    monkeypatch.chdir(exports.parent)
    assert docsim.dedupe(exports)["id"].to_pylist() == ["embase.ris:1"]
    assert docsim.dedupe(exports, prefer=[name, "embase.ris"])["id"].to_pylist() == ["screened.ris:1"]


def test_a_database_in_a_column_is_a_source():
    records = [STUDY | {"database": "Scopus", "abstract": "Fuller."}, STUDY | {"database": "PubMed"}]
    assert docsim.dedupe(records, prefer="pubmed")["database"].to_pylist() == ["PubMed"]
    with pytest.raises(docsim.UsageError, match="'medline' is no source.*pubmed, scopus"):
        docsim.dedupe(records, prefer="medline")


@pytest.mark.parametrize("suffix", [".ris", ".bib", ".csv", ".jsonl", ".parquet"])
def test_merging_loses_no_field_and_no_note(exports, tmp_path, suffix):
    docsim.dedupe(exports, output=(output := tmp_path / f"out{suffix}"), merge=True)
    (record,) = docsim.read(output).to_pylist()
    assert (record["doi"], record["abstract"]) == ("10.1/a", "Walking improved.")
    text = str(pq.read_table(output).to_pylist()) if suffix == ".parquet" else output.read_text()
    assert all(part in text for part in ("wrong population", "embase.ris; screened.ris", "77"))
    assert suffix != ".ris" or text.startswith((exports / "embase.ris").read_text().removesuffix("ER  - \n"))


def test_merging_into_a_bibtex_entry(exports, tmp_path):
    fields = f"title = {{{STUDY['title']}}}, author = {{Ana Müller}}, year = 2020, volume = 12, pages = 1535"
    saved(exports / "mine.bib", f"@article{{mine, {fields}, doi = {{}}, note = {{Mine}}, odd = {{x}}\n}}")
    docsim.dedupe(exports, output=(output := tmp_path / "out.bib"), prefer="mine.bib", merge=True)
    assert docsim.read(output)["doi"].to_pylist() == ["10.1/a"]
    assert all(part in output.read_text() for part in ("note = {Mine}, odd = {x}", "annote = {Excluded"))


def test_merging_keeps_a_tables_columns_and_types(tmp_path):
    rows = [
        STUDY | {"id": "a", "year": None, "seen": None, "Notes": "One", "abstract": "Fuller."},
        STUDY | {"id": "b", "seen": 3, "Notes": "Two"},
    ]
    pq.write_table(table := pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    docsim.dedupe(tmp_path / "a.parquet", output=tmp_path / "b.parquet", merge=True)
    merged = pq.read_table(tmp_path / "b.parquet")
    assert merged.schema.types[:-1] == pq.read_schema(tmp_path / "a.parquet").types
    assert merged.to_pylist() == [
        table.to_pylist()[0] | {"year": 2020, "seen": 3, "Notes": "One\nTwo", "found_in": "a.parquet"}
    ]


def decided(tmp_path, records, *marks):
    path = saved(tmp_path / "d.csv", "\n".join(["id,other_id,decision", *marks]))
    return docsim.dedupe(records, decisions=path).num_rows


def test_a_yes_joins_whole_groups(tmp_path):
    records = [STUDY] * 3 + [STUDY | {"pages": "20-29"}] * 3
    assert (docsim.dedupe(records).num_rows, decided(tmp_path, records, "0,3,yes")) == (2, 1)


def test_a_no_holds_for_what_a_yes_joined(tmp_path):
    assert (
        decided(tmp_path, [STUDY] * 3, "0,1,yes", "1,2,no") == decided(tmp_path, [STUDY] * 3, "1,2,yes", "0,1,no") == 2
    )


def test_contradictions_are_named(tmp_path):
    lines = "line 4 says no to '0' and '2'; .*line [23] says yes.*line [23] says yes"
    with pytest.raises(docsim.InputError, match=lines):
        decided(tmp_path, [STUDY] * 3, "0,1,yes", "1,2,yes", "0,2,no")
    with pytest.raises(docsim.InputError, match="line 3: '0' and '1' are marked both yes and no. See .*line 2"):
        decided(tmp_path, [STUDY] * 2, "0,1,yes", "1,0,no")


def test_a_reason_is_of_the_two_records_shown(tmp_path):
    sparse = {name: STUDY[name] for name in ("title", "authors", "year", "journal")}
    records = [STUDY | {"abstract": "Fuller."}, sparse, STUDY | {"pages": "20-29", "authors": STUDY["authors"][:1]}]
    docsim.dedupe(records, review=tmp_path / "review.jsonl")
    (row,) = read_jsonl(tmp_path / "review.jsonl")
    assert row["reason"] == "the same title; same first author, year, journal, volume; different pages"
