"""Reference exports, dumps, archives and documents. The samples are model-written."""

import csv
import gzip
import io
import json
import random
import tarfile
import warnings
import zipfile

import docx
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from matplotlib.figure import Figure

import docsim
from docsim.reading import encoding, packages
from docsim.reading.fields.metadata import split_authors
from tests.conftest import DATA, needs_data, run_cli
from tests.reading.test_input import saved

PAPER = {
    "title": "Récifs and heat",
    "abstract": "Corals bleach at p < 0.05 in 50% of reefs",
    "keywords": ["coral", "heat"],
    "text": None,
    "authors": ["Müller, Ana", "Lee, K."],
    "year": 2021,
    "doi": "10.1000/ab_1",
    "journal": "Reef Letters",
    "volume": "12",
    "pages": "101-110",
}
NAMES = [{"family": "Müller", "given": "Ana"}, {"family": "Lee", "given": "K."}]
CSL = {
    "type": "article-journal",
    "author": NAMES,
    "issued": {"date-parts": [[2021, 3]]},
    "DOI": "10.1000/AB_1",
    "volume": 12,
    "page": "101-110",
}
OPENALEX = {
    "id": "W1",
    "doi": "https://doi.org/10.1000/ab_1",
    "title": None,
    "display_name": PAPER["title"],
    "abstract_inverted_index": {word: [at] for at, word in reversed(list(enumerate(PAPER["abstract"].split())))},
    "keywords": [{"display_name": "coral", "score": 0.5}, {"display_name": "heat", "score": 0.4}],
    "authorships": [{"author": {"display_name": name}} for name in PAPER["authors"]],
    "publication_year": 2021,
    "primary_location": {"source": {"display_name": "Reef Letters"}},
    "biblio": {"volume": "12", "first_page": "101", "last_page": "110"},
}
CROSSREF = CSL | {
    "member": "1",
    "title": ["Récifs <i>and</i> heat"],
    "abstract": "<jats:title>Abstract</jats:title><jats:p>Corals bleach at p &lt; 0.05 in 50% of reefs</jats:p>",
    "subject": ["coral", "heat"],
    "container-title": ["Reef Letters"],
}
OPENAIRE = {
    "id": "doi_dedup___::1",
    "mainTitle": PAPER["title"],
    "descriptions": [None, PAPER["abstract"]],
    "subjects": [{"subject": {"value": "coral"}}, None, {"subject": None}, {"subject": {"value": "heat"}}],
    "authors": [{"fullName": name} for name in PAPER["authors"]],
    "publicationDate": "2021-03-01",
    "pids": [{"scheme": "pmid", "value": "1"}, {"scheme": "doi", "value": "10.1000/ab_1"}],
    "container": {"name": "Reef Letters", "vol": "12", "sp": "101", "ep": "110"},
}
OLD_NAMES = {"mainTitle": "maintitle", "descriptions": "description", "authors": "author", "pids": "pid"}
SAMPLES = {
    "a.ris": """Provider: a database

TY  - JOUR
ID  - 7
T1  - Récifs
and heat
AU  - Müller, Ana
AU  - Lee, K.
AB  - Corals bleach at p < 0.05 in 50% of reefs
KW  - coral
heat
PY  - 2021/03//
JF  - Reef Letters
VL  - 12
SP  - 101
EP  - 110
DO  - https://doi.org/10.1000/AB_1
ZZ  - an unknown tag
ER  -
""",
    "a.nbib": """
PMID- 7
DP  - 2021 Mar
TI  - Récifs and
      heat
VI  - 12
PG  - 101-110
LID - S1 [pii]
LID - 10.1000/ab_1 [doi]
AB  - Corals bleach at p < 0.05 in 50% of reefs
FAU - Müller, Ana
AU  - Müller A
FAU - Lee, K.
JT  - Reef Letters
OT  - coral
MH  - heat
""",
    "a.ciw": """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AF Müller, Ana
   Lee, K.
TI Récifs and
   heat
SO Reef Letters
DE coral
ID heat
AB Corals bleach at p < 0.05 in 50% of reefs
PY 2021
VL 12
BP 101
EP 110
DI 10.1000/ab_1
UT 7
ER

EF""",
    "a.tsv": "PT\tAU\tTI\tSO\tDE\tID\tAB\tPY\tVL\tBP\tEP\tDI\tUT\nJ\tMüller, Ana; Lee, K.\tRécifs and heat\tReef Letters\t"
    "coral\theat\tCorals bleach at p < 0.05 in 50% of reefs\t2021\t12\t101\t110\t10.1000/ab_1\t7\t\n",
    "a.bib": r"""% Saved by a reference manager
@string{rl = "Reef"}
@Article{7,
  Title = {{R}\'{e}cifs \emph{and} heat},
  author = "M{\"u}ller, Ana and Lee, K. and others",
  abstract = {Corals bleach at $p$ < 0.05 in 50\% of reefs},
  keywords = {coral, heat}, year = 2021, journal = rl # { Letters},
  volume = {12}, pages = {101-110}, doi = {10.1000/ab\_1},
  note = {one}, note = {two},
}
""",
    "a.xml": """<?xml version="1.0" encoding="UTF-8"?><xml><records><record><rec-number>7</rec-number>
<contributors><authors><author><style>Müller, Ana</style></author><author>Lee, K.</author></authors></contributors>
<titles><title><style>Récifs </style><style>and heat</style></title><secondary-title>Reef Letters</secondary-title>
</titles><pages>101-110</pages><volume>12</volume><dates><year>2021</year></dates>
<keywords><keyword>coral</keyword><keyword>heat</keyword></keywords>
<electronic-resource-num>10.1000/ab_1</electronic-resource-num>
<abstract>Corals bleach at p &lt; 0.05 in 50% of reefs</abstract></record></records></xml>""",
    "a.csv": "Key,Authors,Title,Year,Source title,Volume,Page start,Page end,DOI,Abstract,Author Keywords,Index Keywords\n"
    '7,"Müller, Ana; Lee, K.",Récifs and heat,2021,Reef Letters,12,101,110,10.1000/ab_1,'
    "Corals bleach at p < 0.05 in 50% of reefs,coral,heat\n",
    "a.json": json.dumps(
        [
            CSL
            | {
                "id": 7,
                "title": PAPER["title"],
                "abstract": PAPER["abstract"],
                "keyword": "coral, heat",
                "container-title": "Reef Letters",
            }
        ],
        indent=1,
        ensure_ascii=False,
    ),
}
DUMPS = {"W1": OPENALEX, "10.1000/AB_1": CROSSREF, "doi_dedup___::1": OPENAIRE}


def records(path, **options):
    return docsim.read(path, **options).drop_columns("language").to_pylist()


def tar_of(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


@needs_data
def test_every_real_export_gives_its_counts():
    with (DATA / "exports" / "EXPECTED.csv").open() as file, warnings.catch_warnings(action="ignore"):
        for expected in csv.DictReader(file):
            table = docsim.read(DATA / "exports" / expected["file"])
            headings = "not a paper" in expected["note"]
            counts = [len(table) + headings, *(len(table[name].drop_null()) for name in ("title", "abstract"))]
            assert counts == [int(expected[name]) for name in ("records", "with_title", "with_abstract")], expected


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("name", SAMPLES)
def test_each_export_however_it_is_named_and_saved(tmp_path, name):
    for file, codec, newline in [
        (name, "utf-8", "\n"),
        ("b.txt", "utf-16", "\r\n"),
        ("c.ris", "cp1252", "\r\n"),
        ("d", "utf-8-sig", "\r"),
    ]:
        path = saved(tmp_path / file, SAMPLES[name].replace("\n", newline).encode(codec))
        assert records(path) == [{"id": f"{file}:7", **PAPER}]


@pytest.mark.parametrize("id", DUMPS)
def test_each_dump_as_page_lines_and_archive(tmp_path, monkeypatch, id):
    monkeypatch.setattr(encoding, "BATCH_BYTES", 61)
    work = DUMPS[id]
    contents = [
        json.dumps(work).encode(),
        json.dumps(work, indent=1).encode(),
        json.dumps({"meta": {"count": 1}, "results": [work]}).encode(),
        json.dumps({"status": "ok", "message": {"items": [work], "total": 1.25}}, indent=2).encode(),
        gzip.compress(tar_of({"dump/part-0.json.gz": gzip.compress(json.dumps({"items": [work]}).encode())})),
    ]
    for content in contents:
        assert records(saved(tmp_path / "dump.json", content)) == [{"id": id, **PAPER}]


def test_openaires_older_names():
    assert records([{OLD_NAMES.get(name, name): value for name, value in OPENAIRE.items()}]) == records([OPENAIRE])


@pytest.mark.parametrize("as_map", [True, False])
def test_openalex_parquet(tmp_path, as_map):
    index = OPENALEX["abstract_inverted_index"]
    column = (
        pa.array([list(index.items())], pa.map_(pa.string(), pa.list_(pa.int32()))) if as_map else [json.dumps(index)]
    )
    table = pa.Table.from_pylist([OPENALEX]).drop_columns("abstract_inverted_index")
    pq.write_table(table.append_column("abstract_inverted_index", pa.array(column)), tmp_path / "a.parquet")
    assert records(tmp_path / "a.parquet") == [{"id": "W1", **PAPER}]


def test_endnotes_tagged_export(tmp_path):
    entry = "%0 Journal Article\n%T Récifs and heat\n%A Müller, Ana\n%A Lee, K.\n%D 2021\n\n"
    found = records(saved(tmp_path / "a.txt", entry * 2))
    assert [[record[name] for name in ("title", "authors", "year")] for record in found] == [
        [PAPER["title"], PAPER["authors"], 2021]
    ] * 2


def test_tags_retyped_by_a_word_processor(tmp_path):
    content = SAMPLES["a.ris"].replace("AB  - ", "AB\u00a0\u00a0– ")
    assert records(saved(tmp_path / "a.ris", content)) == [{"id": "a.ris:7", **PAPER}]


@pytest.mark.parametrize("whole", [{"title": "Mine", "list": [{"title": "a"}, {"title": "b"}]}, {"title": ["a", "b"]}])
def test_one_object_that_may_be_a_collection(tmp_path, whole):
    with pytest.warns(docsim.DocsimWarning, match="read as one record"):
        docsim.read(saved(tmp_path / "a.json", json.dumps(whole)))


def test_a_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["Search of 3 May"], [], ["ID", "Title", "Year"], [1.0, "One\ntitle", 2021], [], ["007", "Two"]]:
        workbook.active.append(row)
    workbook.create_sheet("Notes").append(["searched by"])
    workbook.save(tmp_path / "a.csv")
    with pytest.warns(docsim.DocsimWarning, match="'Notes' has no text column"):
        table = docsim.read(tmp_path / "a.csv").select(["id", "title", "year"])
    assert table.to_pydict() == {"id": ["1", "007"], "title": ["One\ntitle", "Two"], "year": [2021, None]}


def pdf(text):
    figure, file = Figure(), io.BytesIO()
    figure.text(0.1, 0.5, text)
    figure.savefig(file, format="pdf")
    return file.getvalue()


def test_a_folder_of_documents(tmp_path):
    saved(tmp_path / "a.txt", "Coral reefs, title, abstract")
    saved(tmp_path / "b.md", "# Coral reefs")
    saved(tmp_path / "c.html", "<title>Reefs</title><script>x</script><p>Co<b>ral</b> &amp;</p><p>reefs")
    saved(tmp_path / "d.pdf", pdf("Coral reefs"))
    word = docx.Document()
    word.add_paragraph("Coral")
    word.add_table(1, 1).cell(0, 0).text = "reefs"
    word.save(tmp_path / "e.docx")
    assert {record["id"]: (record["title"], record["text"]) for record in records(tmp_path)} == {
        "a.txt": (None, "Coral reefs, title, abstract"),
        "b.md": (None, "# Coral reefs"),
        "c.html": ("Reefs", "Coral &\nreefs"),
        "d.pdf": (None, "Coral reefs"),
        "e.docx": (None, "Coral\nreefs"),
    }


BOMB = '<?xml version="1.0"?><!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><xml><records>&b;</records></xml>'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", pdf(""), "no text layer"),
        ("a.pdf", pdf("text")[:300], "damaged"),
        ("a.ris", SAMPLES["a.ris"] + SAMPLES["a.ris"][:-20], "line 22: .*no ER"),
        ("a.ris", SAMPLES["a.ris"].replace("ER  -", "") * 2, "line 3: .*no ER"),
        ("a.ris", SAMPLES["a.ris"] + "TI  - lost\nER  -\n", "line 20: the tag TI stands outside"),
        ("a.ris", "Just some prose.", "not that of a .ris file"),
        ("a.bib", SAMPLES["a.bib"][:-30], "line 3: .*not valid BibTeX"),
        ("a.bib", "@article{a,title={One} author={X Y},year={2020}}", "line 1: .*not valid BibTeX"),
        ("a.xml", SAMPLES["a.xml"][:-30], "record 1: .*cut off"),
        ("a.xml", BOMB, "entities"),
        ("a.xml", "<xml><records>" + "<a>" * 100, "nested"),
        ("a.xml", "<feed><entry/></feed>", "EndNote"),
        ("a.json", SAMPLES["a.json"][:-9], "cut off"),
        ("a.json", '[{"title": "a"},\n{"title" "b"}]', "line 2: not valid JSON"),
        ("a.json", '[{"a":' * 50_000, "nested"),
        ("a.jsonl", '{"abstract_inverted_index": {"a": 1}}', "line 1: abstract_inverted_index"),
        ("a.tar", tar_of({"b.tar": tar_of({"c.txt": b"text"})}), "archive inside an archive"),
        ("a.tar", tar_of({"a.txt": b"text", "b.txt": b"text"})[:1100], "cut off"),
        ("a.tar", tar_of({"a.txt": b"text", "b.txt": b"text"})[:1024], "cut off"),
        ("a.tar", tar_of({"b.jsonl": b'{"title": "a"}\n{'}), "/b.jsonl, line 2"),
        ("a.xls", b"\xd0\xcf\x11\xe0 and more", "Save it as"),
    ],
    ids=lambda value: str(value)[-12:],
)
def test_a_fault_is_named(tmp_path, name, content, message):
    with pytest.raises(docsim.InputError, match=f"{name}.*{message}"):
        docsim.read(saved(tmp_path / name, content))


def test_a_package_that_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "MAX_PACKAGE_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("xl/workbook.xml", " " * 2000)
    with pytest.raises(docsim.InputError, match="unpacks to more"):
        docsim.read(tmp_path / "a.xlsx")


def test_repeated_record_numbers_stay_distinct(tmp_path):
    one, other = saved(tmp_path / "a.ris", SAMPLES["a.ris"] * 2), saved(tmp_path / "b.bib", SAMPLES["a.bib"] * 2)
    ids = [record["id"] for record in records([one, other, one])]
    assert ids == ["a.ris:7", "a.ris:7#2", "b.bib:7", "b.bib:7#2", "a.ris(2):7", "a.ris(2):7#2"]


@pytest.mark.parametrize("suffix", [".ris", ".bib", ".csv", ".tsv", ".jsonl", ".parquet", ".avro"])
def test_convert_and_read_back(tmp_path, suffix):
    odd = PAPER | {"title": r"=A {b \c & $5_ or $6 ~d", "authors": ["Food and Drug Office", "Lee, K."]}
    source = saved(tmp_path / "in.jsonl", json.dumps({"id": "-1", **odd}))
    done = run_cli("convert", source, "-o", tmp_path / f"out{suffix}")
    assert "jsonl, 1 record, 1 with a title, 1 with an abstract" in done.stderr
    assert records(tmp_path / f"out{suffix}") == [{"id": f"out{suffix}:-1" if suffix in ".ris .bib" else "-1", **odd}]


@pytest.mark.parametrize(
    "cell",
    [
        "Smith J.; Lee K.",
        "Smith J. and Lee K.",
        "Smith J., Lee K.",
        "Smith J.Lee K.",
        "Smith J.|Lee K.",
        "Smith J. (12); Lee K. (3)",
    ],
)
def test_authors_in_one_cell(cell):
    assert split_authors(cell) == ["Smith J.", "Lee K."]


@pytest.mark.parametrize("name", SAMPLES)
def test_fuzzed_files_are_read_or_refused_in_words(tmp_path, name):
    chance = random.Random(name)
    pieces = [
        b"\n",
        b"\r",
        b'"',
        b"{",
        b"}",
        b"\\",
        b"\xff",
        b"\0",
        b"ER  -\n",
        b"TY  - X\n",
        b"\t",
        b"[",
        b"null",
        b"<",
        b"@",
    ]
    outcomes = set()
    for _ in range(150):
        content = bytearray(SAMPLES[name].encode() * 2)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(content) + 1)
            content[at : at + chance.choice([0, 1, 5, 60])] = chance.choice([b"", *pieces])
        try:
            with warnings.catch_warnings(action="ignore"):
                table = docsim.read(saved(tmp_path / name, bytes(content)), skip_bad=chance.random() < 0.3)
            assert len(set(table["id"].to_pylist())) == len(table)
            outcomes.add("read")
        except docsim.InputError as error:
            assert name in str(error)
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_a_value_that_is_a_column_name_is_no_header(tmp_path):
    with pytest.raises(docsim.InputError, match="no text column.*'kind'"):
        docsim.read(saved(tmp_path / "a.csv", "id,kind,words\n1,summary,coral\n2,other,reefs\n"))


@pytest.mark.parametrize("separator", ",;\t")
def test_unknown_columns_below_a_title_are_named(tmp_path, separator):
    table = "id,name,price\n1,coral,3\n".replace(",", separator)
    with pytest.raises(docsim.InputError, match=r"no text column.*columns: 'id', 'name', 'price'\."):
        docsim.read(saved(tmp_path / "a.csv", f"Report for March\n\n{table}"))
    with pytest.raises(docsim.InputError, match=r"no text column.*columns: 'Remarks'\."):
        docsim.read(saved(tmp_path / "a.csv", f"Remarks\n\nReefs{separator} and heat\nReefs and fish\n"))


def test_short_rows_in_a_wide_export(tmp_path):
    header, whole = "title," + ",".join("abcdefghij") + "\n", "One" + "," * 10 + "\n"
    with pytest.warns(docsim.DocsimWarning, match="line 2: rows that lack"):
        assert len(docsim.read(saved(tmp_path / "a.csv", header + "Two,x\n" + whole + "Three,x"))) == 3
    with pytest.raises(docsim.InputError, match="line 3: .*cut off"):
        docsim.read(saved(tmp_path / "a.csv", header + whole + "Two,x"))


def test_records_that_only_look_like_pages_or_csl(tmp_path):
    row = {"data": {"title": "inner"}, "type": "note", "issued": "2020", "title": "Reefs", "text": "Corals bleach"}
    (record,) = records(saved(tmp_path / "a.jsonl", json.dumps(row)))
    assert (record["title"], record["text"], record["year"]) == ("Reefs", "Corals bleach", 2020)


def test_a_text_that_quotes_bibtex_is_a_text(tmp_path):
    content = "% a comment\n" * 40 + "# Notes\nOne.\nTwo.\nCite it as:\n@misc{a, title={b}}\n"
    assert records(saved(tmp_path / "a.md", content))[0]["text"] == content
