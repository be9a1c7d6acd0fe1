"""The JSON of scholarly services. The samples are model-written, after each service's documented form."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docsim
from docsim.reading.dialects import find_dialect
from docsim.reading.dialects.repeats import as_one_text

TITLE, DOI, JOURNAL = "Tide pools at dusk", "10.5555/tide", "Shore Notes"
ABSTRACT = "We counted the snails in ninety tide pools, at dusk, through two summers and a winter."
PAPER = {"title": TITLE, "abstract": ABSTRACT, "authors": ["Oru, Mei", "Shore Group"], "year": 2019, "doi": DOI}
PAPER |= {"journal": JOURNAL, "volume": "8", "pages": "21-30"}
SNAILS = {"keywords": ["snails"]}

ARXIV = {
    "id": "1912.00010",
    "authors": "Mei Oru (1), Shore Group",
    "title": "Tide pools\n  at dusk",
    "journal-ref": "Shore Notes 8 (2020) 21-30",
    "doi": f"{DOI} 10.5555/erratum",
    "categories": "q-bio.PE",
    "comments": "9 pages",
    "abstract": f"  {ABSTRACT}\n".replace("pools, ", "pools,\n"),
    "versions": [{"created": "Mon, 2 Dec 2019 10:00:00 GMT"}, {"created": "Tue, 7 Jan 2020 10:00:00 GMT"}],
    "update_date": "2021-02-03",
    "authors_parsed": [["Oru", "Mei", "", "1"], ["Shore Group", "", ""]],
}
S2_COMMON = {"title": TITLE, "abstract": ABSTRACT, "year": 2019, "venue": "Shore N."} | {
    "journal": {"name": JOURNAL, "volume": "8", "pages": "\n  21 - 30\n "},
    "authors": [{"authorId": "5", "name": name} for name in PAPER["authors"]],
}
S2 = {"paperId": "f00d", "corpusId": 41, "externalIds": {"DOI": DOI, "PubMed": "77"}, **S2_COMMON}
S2_BULK = {"corpusid": 41, "externalids": {"DOI": DOI, "PubMed": "77", "MAG": None}, **S2_COMMON}
PMC_COMMON = {"id": "77", "source": "MED", "pmid": "77", "doi": DOI, "title": TITLE, "abstractText": ABSTRACT}
PMC_COMMON |= {"authorString": "Oru M, Shore Group.", "pubYear": "2019", "pageInfo": "21-30"}
PMC_LITE = PMC_COMMON | {"journalTitle": JOURNAL, "journalVolume": "8", "journalIssn": "1234-5679; 2234-5678; "}
PMC_CORE = PMC_COMMON | {
    "authorList": {"author": [{"lastName": "Oru", "firstName": "Mei"}, {"collectiveName": "Shore Group"}]},
    "journalInfo": {"volume": "8", "journal": {"title": JOURNAL, "issn": "1234-5679"}},
    "keywordList": {"keyword": ["snails"]},
}
IN_JOURNAL = {"title": JOURNAL, "volume": "8", "pages": "21-30", "issn": "1234-5679"}
ABOUT = {"title": TITLE, "description": f"<p>{ABSTRACT}</p>", "publication_date": "2019-05-01"}
ZENODO = {
    "id": 31,
    "conceptrecid": "30",
    "created": "2022-01-01",
    "doi": DOI,
    "metadata": ABOUT | SNAILS | {"creators": [{"name": name} for name in PAPER["authors"]], "journal": IN_JOURNAL},
}
CREATORS = [
    {"person_or_org": {"type": "personal", "given_name": "Mei", "family_name": "Oru"}},
    {"person_or_org": {"type": "organizational", "name": "Shore Group"}},
]
INVENIO = {
    "id": "ab1c-2d",
    "parent": {"id": "ab1c-00"},
    "pids": {"doi": {"identifier": DOI}},
    "metadata": ABOUT | {"creators": CREATORS, "subjects": [{"subject": "snails"}]},
    "custom_fields": {"journal:journal": IN_JOURNAL},
}
DATACITE = {
    "doi": DOI,
    "titles": [{"title": "Gezeitentümpel", "titleType": "TranslatedTitle"}, {"title": TITLE}],
    "creators": [
        {"name": "Mei Oru", "givenName": "Mei", "familyName": "Oru"},
        {"name": "Shore Group", "nameType": "Organizational"},
    ],
    "publisher": {"name": "Shore Press"},
    "publicationYear": 2019,
    "subjects": [{"subject": "snails"}, {"subject": "FOS: Biological sciences"}],
    "container": {"title": JOURNAL, "volume": "8", "firstPage": "21", "lastPage": "30"},
    "descriptions": [
        {"descriptionType": "Other", "description": "Funded by nobody."},
        {"descriptionType": "Abstract", "description": ABSTRACT},
    ],
}
WRAPPED = {"id": DOI, "type": "dois", "attributes": DATACITE, "relationships": {"client": {"data": {"id": "x"}}}}
SELECTED = {
    "DOI": DOI,
    "type": "journal-article",
    "title": [TITLE],
    "abstract": ABSTRACT,
    "author": [{"given": "Mei", "family": "Oru"}, {"name": "Shore Group"}],
    "container-title": [JOURNAL],
    "published-print": {"date-parts": [[2019, 5]]},
    "volume": "8",
    "page": "21-30",
}
LABELS = [("FOS", "0106 biological sciences"), ("SDG", "14. Life underwater"), ("keyword", "SDG 14 - Life Below Water")]
OPENAIRE = {
    "id": "od::1",
    "mainTitle": TITLE,
    "descriptions": [ABSTRACT, f"<p>Abstract: {ABSTRACT.upper()}</p>"],
    "subjects": [{"subject": {"scheme": kind, "value": word}} for kind, word in [*LABELS, ("keyword", "snails")]],
    "authors": [{"fullName": name} for name in PAPER["authors"]],
    "publicationDate": "2019-05-01",
    "language": {"code": "und"},
    "pids": None,
    "instances": [{"type": "Article", "alternateIdentifiers": [{"scheme": "doi", "value": DOI}]}],
    "container": {"name": JOURNAL, "vol": "8", "sp": "21", "ep": "30", "issnOnline": "1234-5679"},
}


def in_pmc_page(rows):
    return {"version": "6.9", "hitCount": 1, "request": {"queryString": "x"}, "resultList": {"result": rows}}


# A record, the page that the service puts records in, and what differs from PAPER.
SERVICES = {
    "arxiv": (ARXIV, list, {"id": "1912.00010"}),
    "s2": (S2, lambda rows: {"total": 1, "offset": 0, "data": rows}, {"id": "f00d"}),
    "s2-citations": ({"citingPaper": S2}, lambda rows: {"offset": 0, "next": 1, "data": rows}, {"id": "f00d"}),
    "s2-bulk": (S2_BULK, list, {"id": "41"}),
    "pmc-lite": (PMC_LITE, in_pmc_page, {"id": "77", "authors": ["Oru M", "Shore Group"]}),
    "pmc-core": (PMC_CORE, in_pmc_page, {"id": "77", **SNAILS}),
    "pmc-article": (PMC_CORE, lambda rows: {"version": "6", "hitCount": 1, "result": rows[0]}, {"id": "77", **SNAILS}),
    "zenodo": (ZENODO, lambda rows: {"aggregations": {}, "hits": {"hits": rows, "total": 1}}, {"id": "31", **SNAILS}),
    "invenio": (INVENIO, lambda rows: {"hits": {"hits": rows}, "links": {}}, {"id": "ab1c-2d", **SNAILS}),
    "datacite": (WRAPPED, lambda rows: {"data": rows, "meta": {"total": 1}}, {"id": DOI, **SNAILS}),
    "datacite-single": (WRAPPED, lambda rows: {"data": rows[0]}, {"id": DOI, **SNAILS}),
    "datacite-bare": (DATACITE, lambda rows: rows[0], {"id": DOI, **SNAILS}),
    "crossref-select": (SELECTED, lambda rows: {"status": "ok", "message": {"items": rows}}, {"id": DOI}),
    "openaire": (OPENAIRE, lambda rows: {"header": {}, "results": rows}, {"id": "od::1", **SNAILS}),
}


def records(data, **options):
    rows = docsim.read(data, **options).to_pylist()
    return [{name: value for name, value in row.items() if value is not None} for row in rows]


@pytest.mark.parametrize("form", ["page", "indented", "lines", "dicts", "pandas"])
@pytest.mark.parametrize("service", SERVICES)
def test_each_service_in_each_form(tmp_path, service, form):
    row, page, own = SERVICES[service]
    content = row if form == "lines" else page([row])
    (file := tmp_path / "a.json").write_text(json.dumps(content, indent=2 if form == "indented" else None))
    assert records({"dicts": [row], "pandas": pd.DataFrame([row])}.get(form, file)) == [PAPER | own]


@pytest.mark.parametrize("service", ["arxiv", "s2", "pmc-core", "zenodo", "datacite-bare", "openaire"])
def test_saved_as_parquet(tmp_path, service):
    row, _, own = SERVICES[service]
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "a.parquet")
    assert records(tmp_path / "a.parquet") == [PAPER | own]


@pytest.mark.parametrize(
    ("row", "details"),
    [
        (ARXIV, {"url": "https://arxiv.org/abs/1912.00010", "notes": "9 pages", "group_authors": ["Shore Group"]}),
        (S2_BULK, {"pmid": "77"}),
        (PMC_LITE, {"pmid": "77", "issn": "1234-5679"}),
        (PMC_CORE, {"issn": "1234-5679", "group_authors": ["Shore Group"]}),
        (INVENIO, {"issn": "1234-5679", "group_authors": ["Shore Group"]}),
        (WRAPPED, {"publisher": "Shore Press", "group_authors": ["Shore Group"]}),
        (SELECTED | {"ISSN": ["1234-5679"]}, {"issn": "1234-5679", "group_authors": ["Shore Group"]}),
        (OPENAIRE, {"issn": "1234-5679", "type": "Article"}),
        ({"abstract_inverted_index": None, "ids": {"pmid": "https://pubmed.example/77"}}, {"pmid": "77"}),
    ],
)
def test_what_a_written_reference_needs(row, details):
    adapted = find_dialect(row).adapt(row)
    assert {name: adapted[name] for name in details} == details


def test_a_null_in_a_batch_is_counted_and_keeps_its_number(tmp_path):
    (file := tmp_path / "batch").write_text(json.dumps([None, S2, None, {"paperId": None, "title": "Kelp"}]))
    assert [record["id"] for record in records(file)] == ["f00d", "batch:4"]
    assert docsim.read(file, summary=tmp_path / "summary.json").num_rows == 2
    assert json.loads((tmp_path / "summary.json").read_text())["counts"]["null_records"] == 2


def test_columns_that_a_person_added_are_still_read():
    row = {"corpusid": 41, "paper_id": "mine", "Title": TITLE, "Author Keywords": "snails", "journal": JOURNAL}
    assert records([row]) == [{"id": "mine", "title": TITLE, "journal": JOURNAL, **SNAILS}]
    assert records([ARXIV | {"year": 2020, "full_text": "Kelp"}]) == [
        PAPER | {"id": "1912.00010", "year": 2020, "text": "Kelp"}
    ]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"id": "1", "text": "Kelp", "metadata": {"title": TITLE}}, {"id": "1", "text": "Kelp"}),
        ({"DOI": DOI, "title": TITLE}, {"id": "a.json:1", "doi": DOI, "title": TITLE}),
        ({"id": "1", "result": {"score": 2}, "title": TITLE}, {"id": "1", "title": TITLE}),
    ],
)
def test_rows_that_only_resemble_a_service(tmp_path, row, expected):
    (tmp_path / "a.json").write_text(json.dumps(row, indent=1))
    assert records(tmp_path / "a.json") == [expected]


def test_arxivs_typed_authors_and_old_ids():
    typed = r"A. B\"ohm (1), J. Fran\c{c}ois and \L{}. {\O}ster ((1) Kiel, Germany)"
    row = {"id": "hep-th/9901001", "title": r"$\ell \leq \cos\alpha$", "authors": typed, "journal-ref": "In press"}
    authors = ["A. Böhm", "J. François", "Ł. Øster"]
    assert records([row]) == [
        {"id": row["id"], "title": row["title"], "authors": authors, "year": 1999, "journal": "In press"}
    ]


def test_only_repeats_of_an_abstract_go():
    whole = f"{ABSTRACT} It’s cold there."
    assert as_one_text([ABSTRACT, whole, whole.replace("’", "&apos;"), "snails"]) == f"{whole}\nsnails"
    assert as_one_text(["Улитки", "Прилив"]) == "Улитки\nПрилив"


def test_papers_without_a_text_are_refused():
    with pytest.raises(docsim.InputError, match="no text column"):
        docsim.read([{"paperId": "f00d", "citationCount": 3}])
