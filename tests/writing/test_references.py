"""RIS and BibTeX made from other formats, and crossrefs after dedupe. The samples are model-written."""

import json

import bibtexparser
import pytest

import docsim
from docsim.reading.references.item_types import item_type
from docsim.reading.references.names import marked, parse_name
from tests.conftest import run_cli
from tests.reading.test_input import saved

URL = "https://example.org/a_b?c=1&d=%20#e"
SOURCES = {
    "a.csv": "Title,Authors,Issue,Document Type,PubMed ID,ISSN,Link,Notes,Publisher\n"
    f"DNA of Orlov moss,Smith JA Jr; Moss Study Group,2,Book chapter,991.0,1234567,{URL},Seen 50%,Marsh Press\n",
    "a.jsonl": json.dumps(
        {
            "type": "chapter",
            "title": "DNA of Orlov moss",
            "citation-key": "a",
            "author": [{"family": "Smith", "given": "J. A. Jr."}, {"literal": "Moss Study Group"}],
            **{"issue": 2, "PMID": "991", "ISSN": "0123-4567", "URL": URL, "note": "Seen 50%"},
            "publisher": "Marsh Press",
        }
    ),
    "a.enw": "%0 Book Section\n%T DNA of Orlov moss\n%A J. A. Smith Jr.\n%A Moss Study Group,\n%N 2\n%M 991\n"
    f"%~ PubMed\n%@ 0123-4567 (Print)\n%U {URL}\n%Z Seen 50%\n%I Marsh Press\n",
}
RIS_LINES = [
    *("TY  - CHAP", "TI  - DNA of Orlov moss", "AU  - Smith, J. A., Jr.", "AU  - Moss Study Group,", "IS  - 2"),
    *("PB  - Marsh Press", "SN  - 0123-4567", "AN  - 991", "DB  - PubMed", f"UR  - {URL}", "N1  - Seen 50%", "ER  - "),
]
BIBTEX_FIELDS = {
    "title": "{DNA} of {Orlov} moss",
    "author": "Smith, Jr., J. A. and {Moss Study Group}",
    "number": "2",
    "publisher": "Marsh Press",
    "issn": "0123-4567",
    "pmid": "991",
    "note": r"Seen 50\%",
    "url": URL,
}


def converted(path, name):
    run_cli("convert", path, "-o", path.with_name(name))
    return path.with_name(name)


@pytest.mark.parametrize("name", SOURCES)
def test_nothing_is_lost_on_the_way_to_ris_and_bibtex_or_between_them(tmp_path, name):
    source = saved(tmp_path / name, SOURCES[name])
    ris, bib = converted(source, "b.ris"), converted(source, "b.bib")
    for path in (ris, converted(bib, "c.ris")):
        assert [line for line in path.read_text().splitlines() if line[:2] not in ("ID", "")] == RIS_LINES
    for path in (bib, converted(ris, "c.bib")):
        (entry,) = bibtexparser.parse_file(str(path)).entries
        assert (entry.entry_type, {field.key: field.value for field in entry.fields}) == ("incollection", BIBTEX_FIELDS)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Smith JA", "Smith, J. A."),
        ("SMITH JA", "SMITH, J. A."),
        ("Smith J.-P.", "Smith, J.-P."),
        ("van der Berg MWJM 3rd", "van der Berg, M. W. J. M., 3rd"),
        ("Ivanov IV", "Ivanov, I. V."),
        ("Ivanov, IV", "Ivanov, I. V."),
        ("Smith, JA", "Smith, J. A."),
        ("Li, YAN", "Li, YAN"),
        ("Smith JR", "Smith, J. R."),
        ("J.A. Smith", "Smith, J. A."),
        ("Jane van Smith", "van Smith, Jane"),
        ("Jane A. De Smith, Jr.", "De Smith, Jane A., Jr."),
        ("Van Nguyen", "Nguyen, Van"),
        ("JOHN DOE", "DOE, JOHN"),
        ("WANG Xiaoming", "WANG, Xiaoming"),
        ("José Ortega y Gasset", "Ortega y Gasset, José"),
        ("Smith, Jr., Jane", "Smith, Jane, Jr."),
        ("Smith, Jane A Jr", "Smith, Jane A, Jr."),
        ("Smith,Jane", "Smith, Jane"),
        ("Hospital, Anna", "Hospital, Anna"),
        ("et al.", "et al.,"),
        ("Plato", "Plato"),
        ("World Health Organization", "World Health Organization,"),
        ("University of Orlov, Marsh Campus", "University of Orlov,, Marsh Campus"),
    ],
)
def test_names(written, expected):
    assert marked(parse_name(written)) == expected
    assert marked(parse_name(expected)) == expected


@pytest.mark.parametrize(
    ("written", "ris", "bibtex"),
    [
        ("Journal Article; Evidence Synthesis", "JOUR", "article"),
        ("Dataset; Journal Article", "JOUR", "article"),
        ("Article; Proceedings Paper", "JOUR", "article"),
        ("Cross-Sectional Study", "JOUR", "article"),
        ("Article; Book Chapter", "CHAP", "incollection"),
        ("info:eu-repo/semantics/bookPart", "CHAP", "incollection"),
        ("proceedings-article", "CONF", "inproceedings"),
        ("proceedings", "BOOK", "proceedings"),
        ("Book, Edited", "EDBOOK", "book"),
        ("THES; M.Sc. (Master) thesis", "THES", "mastersthesis"),
        ("Doctoral Dissertation", "THES", "phdthesis"),
        ("newspaperArticle", "NEWS", "article"),
        ("posted-content", "UNPB", "misc"),
        ("dataset", "DATA", "misc"),
        ("software", "COMP", "misc"),
        ("webpage", "ELEC", "misc"),
        ("RPRT", "RPRT", "techreport"),
        ("Physical object", "GEN", "misc"),
    ],
)
def test_item_types_last_through_both_formats(tmp_path, written, ris, bibtex):
    kind, _ = item_type(written, has_journal=False)
    assert (kind.ris, kind.bibtex) == (ris, bibtex)
    docsim.dedupe([{"title": "Moss", "type": written}], output=tmp_path / "a.ris")
    docsim.dedupe(tmp_path / "a.ris", output=tmp_path / "b.bib")
    docsim.dedupe(tmp_path / "b.bib", output=tmp_path / "c.ris")
    assert (tmp_path / "b.bib").read_text().startswith(f"@{bibtex}{{")
    assert (tmp_path / "c.ris").read_text().startswith(f"TY  - {ris}\n")


def child(key, title, parent):
    return f"@inproceedings{{{key}, title = {{{title}}}, % checked\n crossref = {{{parent}}}}}\n"


def parent(key, title, more=""):
    return f"@proceedings{{{key}, title = {{{title}}}, year = 2019, doi = {{10.1/{title[-5:]}}}{more}}}\n"


def deduplicated(tmp_path, **files):
    paths = [saved(tmp_path / name.replace("_", "."), text) for name, text in files.items()]
    docsim.dedupe(paths, output=tmp_path / "out.bib")
    text = (tmp_path / "out.bib").read_text().replace("% checked", "")
    return [(entry.key, {f.key: f.value for f in entry.fields}) for entry in bibtexparser.parse_string(text).entries]


WALLS, MARSH = "Proceedings of the meeting on walls", "Papers read at the northern marsh"


def test_a_crossref_follows_its_parent_to_the_kept_copy(tmp_path):
    kept = parent("w", WALLS, ", volume = 9")
    entries = deduplicated(tmp_path, a_bib=kept, b_bib=child("c", "Moss", "p") + parent("p", WALLS, ", series = {S}"))
    assert [key for key, _ in entries] == ["c", "w"]
    assert (entries[0][1]["crossref"], entries[0][1]["series"]) == ("w", "S")


def test_a_crossref_follows_a_key_that_is_renumbered(tmp_path):
    files = {
        "a_bib": child("x", "Moss", "p") + parent("p", WALLS),
        "b_bib": child("x", "Tin", "P") + parent("p", MARSH),
    }
    assert [(key, fields["title"], fields.get("crossref")) for key, fields in deduplicated(tmp_path, **files)] == [
        ("x", "Moss", "p"),
        ("p", WALLS, None),
        ("x-2", "Tin", "p-2"),
        ("p-2", MARSH, None),
    ]


def test_a_child_takes_over_the_fields_of_a_parent_that_is_kept_in_another_format(tmp_path):
    ris = f"TY  - BOOK\nTI  - {WALLS}\nPY  - 2019\nDO  - 10.1/walls\nAB  - All the papers.\nER  -\n"
    _, (_, fields) = deduplicated(tmp_path, a_ris=ris, b_bib=child("c", "Moss", "p") + parent("p", WALLS))
    assert fields == {"title": "Moss", "year": "2019", "booktitle": WALLS}


@pytest.mark.filterwarnings("ignore:.*names no entry")
def test_a_parent_in_another_file_comes_last(tmp_path):
    entries = deduplicated(tmp_path, a_bib=parent("p", WALLS), b_bib=child("c", "Moss", "p"))
    assert [key for key, _ in entries] == ["c", "p"]


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        (
            "a.csv",
            "Title,PMCID,Book Publisher\nMoss,PMC77,Marsh Press\n",
            ["N1  - PMCID: PMC77", "PB  - Marsh Press"],
        ),
        (
            "a.xml",
            "<PubmedArticle><MedlineCitation><Article><ArticleTitle>Moss</ArticleTitle></Article></MedlineCitation>"
            '<PubmedData><ArticleIdList><ArticleId IdType="pmc">PMC77</ArticleId></ArticleIdList></PubmedData>'
            "</PubmedArticle>",
            ["N1  - PMCID: PMC77"],
        ),
        (
            "a.nxml",
            '<article xmlns:x="urn:x"><front><journal-meta><issn>0123-4567</issn><issn>7654-3210</issn></journal-meta>'
            '<article-meta><article-id pub-id-type="pmc">77</article-id><title-group><article-title>Moss'
            '</article-title></title-group><self-uri x:href="a.pdf"/><self-uri x:href="https://example.org/a"/>'
            "</article-meta></front></article>",
            ["N1  - PMCID: PMC77", "SN  - 0123-4567", "SN  - 7654-3210", "UR  - https://example.org/a"],
        ),
        (
            "a.xml",
            '<resource><identifier identifierType="DOI">10.5555/a</identifier><titles><title>Moss</title></titles>'
            '<resourceType resourceTypeGeneral="Text">BlogPosting</resourceType><relatedIdentifiers>'
            '<relatedIdentifier relatedIdentifierType="ISSN" relationType="Cites">7654-3210</relatedIdentifier>'
            '<relatedIdentifier relatedIdentifierType="ISSN" relationType="IsPartOf">0123-4567</relatedIdentifier>'
            "</relatedIdentifiers></resource>",
            ["TY  - BLOG", "SN  - 0123-4567"],
        ),
    ],
    ids=["table", "pubmed", "jats", "datacite"],
)
def test_further_identifiers_are_kept(tmp_path, name, content, lines):
    run_cli("convert", saved(tmp_path / name, content.encode()), "-o", tmp_path / "out.ris")
    assert set(lines) <= set((tmp_path / "out.ris").read_text().splitlines())
