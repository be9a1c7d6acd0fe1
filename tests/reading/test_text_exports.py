"""Databases' text exports, and documents that only quote a reference. The samples are model-written."""

import pytest

import docsim
from docsim.reading.references.source_line import parse_source
from tests.reading.test_input import saved

ABSTRACT = "AIM: We measured non-vascular moss on forty walls."
MOSS = {"abstract": ABSTRACT, "year": 2020, "doi": "10.5555/moss", "journal": "J Wall Bot", "volume": "4"}
MOSS |= {"title": "Lantern moss on basalt.", "pages": "11-19"}
COCHRANE = f"""Record #1 of 2
ID: CN-1
AU: Varnok I
AU: Pemble O
TI: Lantern moss on basalt.
SO: J Wall Bot
YR: 2020
VL: 4
NO: 2
PG: 11-19
PM: PUBMED 991
KY: Moss; Walls
DOI: 10.5555/moss
AB:
{ABSTRACT}
US: https://example.org/1

Record #2 of 2
ID: CN-2
TI: Tin beetles.
"""
REFWORKS = """Refworks Export Tagged Format

Character Set=utf-8

RT Journal Article
SR Electronic(1)
ID 5
A1 Varnok,Ilse
A1 Moss Study Group,
T1 Lantern moss
on basalt.
JF J Wall Bot
YR 2020
VO 4
IS 2
SP 11
OP 19
AB AIM:

We measured non-vascular moss on forty walls.
DO 10.5555/moss
PMID 991

RT Book, Whole
ID 6
T1 Tin beetles.
"""
OVID = f"""<1. >
VN  - Ovid Technologies
DB  - Ovid MEDLINE(R)
UI  - 991
AU  - Varnok I
FA  - Varnok, Ilse
TI  - Lantern moss
      on basalt.
SO  - J Wall Bot. 4(2):11-19, 2020 Jan.
AB  - {ABSTRACT}
DO  - https://dx.doi.org/10.5555/moss

<2. >
VN  - Ovid Technologies
UI  - 992
TI  - Tin beetles.
"""
OVID_LABELLED = f"""Database: Embase <1974 to 2025 Week 03>
Search Strategy:
--------------------
1     moss.mp. (2)

***************************
<1>
Accession Number
  61
PMID
  991 [https://example.org/991]
Title
  Lantern moss on basalt.
Source
  J Wall Bot. 4(2) (pp 11-19), 2020. Date of Publication: 01 Jan 2020.
Author
  Varnok I.; Pemble O.
Abstract
  {ABSTRACT}
Digital Object Identifier
  https://dx.doi.org/10.5555/moss
Link to the Ovid Full Text or citation:
https://example.org/61

<2>
Accession Number
  62
Title
  Tin beetles.
"""
EBSCO = f"""TI- Lantern moss on basalt.
AU- Varnok, Ilse
JN- J Wall Bot
PD- Jan2020, Vol. 4 Issue 2, p11-19
AB- {ABSTRACT}
DO- 10.5555/moss
PM- 991
AN- 71

TI- Tin beetles.
AN- 72
"""
PUBMED = """1. J Wall Bot. 2020 Jan 5;4(2):11-19. doi: 10.5555/moss. Epub 2019 Dec
1.

Lantern moss on basalt.

[Article in German]

Varnok I(1)(2), van Pemble OA Jr(#)(2); Moss, Fern and Lichen Group.

Collaborators: Quill T.

Author information:
(1)Quillmark University.

Erratum in
    J Wall Bot. 2021;5:1. doi: 10.5555/erratum.

AIM: We measured non-
vascular moss on forty walls.

© 2020 The Authors.

DOI: 10.5555/moss
PMCID: PMC1
PMID: 991 [Indexed for MEDLINE]

Conflict of interest statement: None.


2. Tin beetles.

Pemble O.

In: Marsh Life [Internet]. Orlov (FL): Marsh Press; 2024 Jan.

PMID: 992
"""
SUMMARY = """1: Varnok I, Pemble O; Moss Group. Lantern moss on basalt. J Wall Bot. 2020
Jan;4(2):11-19. doi: 10.5555/moss. Erratum in: J Wall Bot. 2021;5:1. PMID:
991; PMCID: PMC1.

2: Tin beetles. Marsh Notes. 2018 Spring. PMID: 992.
"""
ERIC = f"""OWN - ERIC
TI  - Lantern moss on basalt.
AU  - Varnok, Ilse
JT  - J Wall Bot
AID - http://dx.doi.org/10.5555/moss
OID - EJ1
VI  - 4
IP  - 2
PG  - 11-19
DP  - 2020
AB  - {ABSTRACT}

PMID- 992
OWN - NLM
TI  - Tin beetles.
"""
EXPORTS = {
    "cochrane": (COCHRANE, ["CN-1", "CN-2"], ["Varnok I", "Pemble O"]),
    "refworks": (REFWORKS, ["5", "6"], ["Varnok, Ilse", "Moss Study Group"]),
    "ovid": (OVID, ["991", "992"], ["Varnok, Ilse"]),
    "ovid-labelled": (OVID_LABELLED, ["61", "62"], ["Varnok I.", "Pemble O."]),
    "ebsco": (EBSCO, ["71", "72"], ["Varnok, Ilse"]),
    "abstract": (PUBMED, ["991", "992"], ["Varnok I", "van Pemble OA Jr", "Moss, Fern and Lichen Group"]),
    "summary": (SUMMARY, ["991", "992"], ["Varnok I", "Pemble O", "Moss Group"]),
    "eric": (ERIC, ["EJ1", "992"], ["Varnok, Ilse"]),
}
RIS = "TY  - JOUR\nTI  - Tin beetles\nER  - \n"
BIBTEX = "@article{a,\n  title = {Tin beetles},\n}\n"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("codec", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8-sig", "  \n")])
@pytest.mark.parametrize("name", EXPORTS)
def test_a_text_export_is_many_records(tmp_path, name, codec, newline):
    text, keys, authors = EXPORTS[name]
    path = saved(tmp_path / "a.txt", text.replace("\n", newline).replace("-  \n", "-\n").encode(codec))
    moss, beetles = docsim.read(path).to_pylist()
    assert [moss["id"], beetles["id"]] == [f"a.txt:{key}" for key in keys]
    assert {field: moss[field] for field in MOSS} == MOSS | ({"abstract": None} if name == "summary" else {})
    assert (moss["authors"], beetles["title"], beetles["abstract"]) == (authors, "Tin beetles.", None)
    docsim.dedupe(path, output=tmp_path / "b.ris")
    written = (tmp_path / "b.ris").read_text(encoding="utf-8")
    assert "IS  - 2\n" in written
    assert f"AN  - {992 if name == 'eric' else 991}\n" in written


def test_a_pubmed_abstract_that_is_cut_off_is_reported(tmp_path):
    with pytest.raises(docsim.InputError, match=r"line 30: .*no PMID"):
        docsim.read(saved(tmp_path / "a.txt", PUBMED[:-12]))


def test_a_numbered_paragraph_begins_no_record(tmp_path):
    text = PUBMED.replace("© 2020 The Authors.", "2. It grew.")
    assert docsim.read(saved(tmp_path / "a.txt", text))["abstract"].to_pylist() == [f"{ABSTRACT}\n2. It grew.", None]


@pytest.mark.parametrize(
    "line",
    [
        "J Wall Bot. 2020 Jan-Feb;4(2):1911-1919. doi: 10.1/a.",
        "J Wall Bot. 4(2):1911-1919, 2020 01 05.",
        "J Wall Bot. Conference: 2nd Moss Meeting. Spain. 4(2) (pp 1911-1919), 2020. Date of Publication: 2020.",
        "J Wall Bot. Vol.4(2), 2020, pp. 1911-1919.",
        "J Wall Bot, Vol 4(2), Jan, 2020. pp. 1911-1919.",
        "J Wall Bot. Jan2020, Vol. 4 Issue 2, p1911-1919. 9p.",
        "J Wall Bot (J WALL BOT), Jan2020; 4(2): 1911-1919. (9p)",
    ],
)
def test_source_lines(line):
    assert parse_source(line) == {
        "journal": "J Wall Bot",
        "year": "2020",
        "volume": "4",
        "issue": "2",
        "pages": "1911-1919",
    }


def test_ovid_ris_has_tags_and_links_between_its_records(tmp_path):
    between = "NL  - J Wall Bot\n\nLink to the Ovid Full Text or citation: https://example.org/1\n\nC1  - Database: X\n"
    with pytest.warns(docsim.DocsimWarning, match="line 5: left out tags that are in no record: NL, C1"):
        table = docsim.read(saved(tmp_path / "a.txt", f"1.\n{RIS}{between}\n2.\n{RIS}"))
    assert table["title"].to_pylist() == ["Tin beetles"] * 2


def test_ris_gives_a_repeated_abstract_once_and_a_pmid_is_no_id(tmp_path):
    text = (
        "TY  - JOUR\nAB  - Moss.\nAB  - Moss.\nN2  - Moss.\nC3  - PUBMED 991\nUR  - https://doi.org/10.5555/a\nER  -\n"
    )
    (record,) = docsim.read(saved(tmp_path / "a.ris", text)).to_pylist()
    assert (record["id"], record["abstract"], record["doi"]) == ("a.ris:1", "Moss.", "10.5555/a")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("entry", [RIS, BIBTEX, "PMID- 1\nTI  - Tin beetles\n", "%0 Book\n%T Tin beetles\n"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "```\n{}```\n"),
        ("a.md", "# Beetles\n\n{}"),
        ("a.txt", "Please cite as:\n\n{}"),
        ("a.txt", "{}\nThe marsh was grazed until the sea wall failed.\n"),
    ],
)
def test_a_document_that_quotes_an_entry_is_a_document(tmp_path, entry, name, text):
    path = saved(tmp_path / name, text.format(entry).encode())
    assert docsim.read(path)["text"].to_pylist() == [text.format(entry)]


@pytest.mark.parametrize("entry", [RIS, BIBTEX])
@pytest.mark.parametrize(("above", "count"), [("Scopus\nEXPORT DATE: 5 May 2024\n", 1), ("1  moss.mp. (2)\n" * 50, 3)])
def test_an_exporters_heading_makes_no_document(tmp_path, entry, above, count):
    assert docsim.read(saved(tmp_path / "a.txt", above + entry * count))["title"].to_pylist() == ["Tin beetles"] * count


def test_notes_beside_many_entries_are_left_out_with_a_warning(tmp_path):
    path = saved(tmp_path / "a.txt", "I looked these up in May. " * 3 + "\n" + BIBTEX * 30)
    with pytest.warns(docsim.DocsimWarning, match="without the text round them: 'I looked"):
        assert len(docsim.read(path)) == 30


@pytest.mark.parametrize(
    "record", ["Title: Moss\nAuthor: Varnok\nAbstract: It grew.\n\n", "RECORD 1\nTITLE\n  Moss\nSOURCE\n  J Bot\n\n"]
)
def test_records_in_an_unknown_layout_get_a_warning(tmp_path, record, recwarn):
    docsim.read(saved(tmp_path / "one.txt", record))
    assert not recwarn
    with pytest.warns(docsim.DocsimWarning, match="seems to hold many records"):
        assert len(docsim.read(saved(tmp_path / "two.txt", record * 2))) == 1
