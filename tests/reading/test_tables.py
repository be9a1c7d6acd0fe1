"""Tables as exporters and people write them. The samples are model-written."""

import csv
import io
import json
import random
import warnings
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from pyarrow import feather

import docsim
from docsim.reading.fields.metadata import dois, split_authors
from docsim.records import TEXT
from tests.reading.test_input import saved

PROSE = "Eelgrass came back to the lagoon once the dredging stopped. Divers mapped it every May."
ROWS = [["id", "Title", "Year"], [1, "Eelgrass in the lagoon", 2019], [2, "Étiers & sluices", 2021]]
READ = [{"id": "1", "title": ROWS[1][1], "year": 2019}, {"id": "2", "title": ROWS[2][1], "year": 2021}]


def read(path, content=None, **options):
    table = docsim.read(path if content is None else saved(path, content), **options)
    return [{name: value for name, value in row.items() if value is not None} for row in table.to_pylist()]


def delimited(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def with_stray_marks(separator, before, titles):
    """The first of `titles` is on line `before` + 2."""
    titles = [f"Plot {n} of the lagoon" for n in range(before)] + titles
    rows = [["id", "title", "abstract"], *([str(n), title, "A survey."] for n, title in enumerate(titles))]
    return "".join(separator.join(row) + "\n" for row in rows), titles


STRAY = [
    ['"No eels', "Sluices", 'A mesh of 2"', "Tides"],
    ['"No eels', 'A mesh of 2"'],
    ['"No eels', "Sluices", "Tides"],
    ['"No eels', "Sluices", '"Few crabs', "Tides"],
]


@pytest.mark.parametrize("before", [0, 4000])
@pytest.mark.parametrize("titles", [*STRAY, ['"Blue" carbon', "Tides"]])
def test_stray_quotation_marks_in_tsv_are_text(tmp_path, before, titles):
    content, titles = with_stray_marks("\t", before, titles)
    assert [row["title"] for row in read(tmp_path / "a.tsv", content)] == titles


@pytest.mark.parametrize("separator", ",;|")
@pytest.mark.parametrize("before", [0, 4000])
@pytest.mark.parametrize("titles", STRAY)
def test_a_stray_quotation_mark_in_csv_costs_only_its_row(tmp_path, separator, before, titles):
    content, titles = with_stray_marks(separator, before, titles)
    with pytest.raises(docsim.InputError, match=f"line {before + 2}: a quotation mark"):
        read(tmp_path / "a.csv", content)
    with pytest.warns(docsim.DocsimWarning, match="skipped"):
        rows = read(tmp_path / "a.csv", skip_bad=True)
    assert [row["title"] for row in rows] == [title for title in titles if title[0] != '"']


def test_stray_marks_in_two_columns_and_in_the_header(tmp_path):
    with pytest.raises(docsim.InputError, match="line 2: a quotation mark"):
        read(tmp_path / "a.csv", 'id,title\np1,"No eels\np2,A mesh of 2"\n')
    with pytest.raises(docsim.InputError, match="line 1: a quotation mark"):
        read(tmp_path / "a.csv", 'id,title,"note\n1,Eels,mesh of 2"\n2,Tides,none\n')
    with pytest.warns(docsim.DocsimWarning, match="line 2: a quoted cell holds lines that look like rows"):
        read(tmp_path / "a.csv", 'id,title,note\n1,"Eels, crabs,a\n2,Tides,b\n3,Mesh of 2",c\n')


@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize("more", [[], ["note"]])
def test_cells_of_several_lines_stay_whole(tmp_path, separator, more):
    texts = ["Eels\nand crabs, too", "One, two; three\nfour, five, six\nseven; eight", 'if a:\n\treturn "b"', "a\n\nb"]
    content = delimited([["id", "text", *more], *([n, text, *more] for n, text in enumerate(texts))], separator)
    assert [row["text"] for row in read(tmp_path / "a.csv", content)] == texts


TABLES = {
    "markdown": "| Title | Author | Year | Summary |\n|:--|---|--:|---|\n| Eels | Ruhl | 2019 | Few |\n",
    "bare": "Title | Author | Year | Summary\n--- | --- | --- | ---\nEels | Ruhl | 2019 | Few\n",
    "tabs": "Title\tAuthor\tYear\tSummary\nEels\tRuhl\t2019\tFew\n",
    "commas": "Title,Author,Year,Summary\nEels,Ruhl,2019,Few\n",
}


@pytest.mark.parametrize("suffix", [".md", ".txt", ".rst"])
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("page", ["{prose}\n\n{table}", "{table}\n{prose}\n", "Notes\n{prose}\n{table}{prose}"])
def test_a_document_with_a_table_is_a_document(tmp_path, suffix, table, page):
    text = page.format(prose=PROSE, table=TABLES[table])
    assert read(tmp_path / f"a{suffix}", text) == [{"id": f"a{suffix}", "text": text}]


def test_an_export_named_as_text_is_a_table(tmp_path):
    header = "Title\tAuthor\tYear\tSummary\n"
    rows = f"Eels\tRuhl\t2019\t{PROSE}\n" * 12
    assert len(read(tmp_path / "a.txt", "Search of 3 May\n\n" + TABLES["tabs"])) == 1
    assert len(read(tmp_path / "a.txt", f"These records were exported on Monday by the library.\n{header}{rows}")) == 12
    assert len(read(tmp_path / "a.txt", "Title\tShelf\nEels\t4\nTides\t5\n")) == 2
    with pytest.raises(docsim.InputError, match="line 3"):
        read(tmp_path / "a.txt", f"{TABLES['tabs']}Tides\t{PROSE}\n")


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_an_unused_column_that_looks_like_a_title(tmp_path, suffix):
    row = {"Job title": "Diver", "title_id": "4", "Title of study": "Eels", "abstract": PROSE}
    path = saved(tmp_path / f"a{suffix}", json.dumps(row) if suffix == ".jsonl" else delimited([row, row.values()]))
    if suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist([row]), path)
    with pytest.warns(docsim.DocsimWarning, match="'Title of study' is not read.*`title_column`") as caught:
        read(path)
    assert len(caught) == 1
    assert read(path, title_column="Title of study")[0]["title"] == "Eels"


def test_dspace(tmp_path):
    columns = {
        "id": ["u1", "u2"],
        "dc.contributor.advisor": ["Oke, Bo", ""],
        "dc.contributor.author[]": ["Ruhl, Ada::4f-1::600||Senn, Ivo", "Fish and Game Office"],
        "dc.date.accessioned": ["2024-01-05T10:00:00Z"] * 2,
        "dc.date.issued": ["2019-05", "2021"],
        "dc.description[en]": ["A thesis", "A thesis"],
        "dc.description.abstract[en]": ["Few eels.||Many crabs.", ""],
        "dc.description.abstract[fr]": ["Peu d'anguilles.", ""],
        "dc.identifier.uri": ["http://hdl.handle.net/10/7||https://doi.org/10.5555/eel", "http://hdl.handle.net/10/8"],
        "dc.language.iso[en_US]": ["en", "fr"],
        "dc.relation.ispartof": ["Lagoon Notes", ""],
        "dc.subject[en]": ["eels||crabs", ""],
        "dc.subject.lcsh": ["Lagoons", ""],
        "dc.title.alternative[en]": ["Other", "Other"],
        "dc.title[en]": ["Eels", ""],
        "dc.title[fr]": ["Anguilles", "Marées||Les marées"],
    }
    first = {"id": "u1", "title": "Eels", "abstract": "Few eels.\n\nMany crabs.", "year": 2019, "language": "en"}
    first |= {"keywords": ["eels", "crabs", "Lagoons"], "authors": ["Ruhl, Ada", "Senn, Ivo"]}
    assert read(tmp_path / "a.csv", delimited([columns, *zip(*columns.values(), strict=True)])) == [
        first | {"doi": "10.5555/eel", "journal": "Lagoon Notes"},
        {"id": "u2", "title": "Marées", "authors": ["Fish and Game Office"], "year": 2021, "language": "fr"},
    ]


EXPORTS = {
    "ebsco": {"shortDBName": "x", "title": "Eels", "contributors": "Ruhl, A ; Senn, I", "source": "Lagoon Notes"}
    | {"publicationDate": "20190501", "volume": "4", "pageStart": "11", "pageEnd": "19"},
    "cochrane": {"CENTRAL ID": "CN-1", "Author(s)": "Ruhl, A; Senn, I", "Title": "Eels", "Source": "Lagoon Notes"}
    | {"Year": "2019", "Volume": "4", "Pages": "11-19"},
    "refworks": {"Authors, Primary": "Ruhl,A;Senn,I", "Title Primary": "Eels", "Periodical Full": "Lagoon Notes"}
    | {"Pub Year": "2019", "Volume": "4", "Start Page": "11", "Other Pages": "19"},
    "pubmed": {"Title": "Eels", "Authors": "Ruhl A, Senn I.", "Journal/Book": "Lagoon Notes", "Year": "2019"}
    | {"Citation": "Lagoon Notes. 2019 May 1;4(1 Pt 2):11-19. doi: 10.5555/eel. Epub 2018 Dec 3."},
}


@pytest.mark.parametrize("exporter", EXPORTS)
@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.xls"])
def test_exporters_columns(tmp_path, exporter, name):
    row = EXPORTS[exporter]
    authors = ["Ruhl A", "Senn I"] if exporter == "pubmed" else ["Ruhl, A", "Senn, I"]
    expected = {"title": "Eels", "authors": authors, "year": 2019, "journal": "Lagoon Notes", "volume": "4"}
    content = delimited([row, row.values()], "," if name == "a.csv" else "\t")
    assert read(tmp_path / name, content) == [{"id": f"{name}:1", **expected, "pages": "11-19"}]


def test_source_is_the_journal_only_for_some_exporters(tmp_path):
    pq.write_table(pa.table({"Title": ["Eels"], "Source": ["Lagoon Notes"], "Work ID": ["W1"]}), tmp_path / "a.pq")
    assert read(tmp_path / "a.pq")[0]["journal"] == "Lagoon Notes"
    for content in ("Title,Source\nEels,PubMed\n", "Title,Source title,Volume,Source\nEels,,4,Scopus\n"):
        assert "journal" not in read(tmp_path / "a.csv", content)[0]


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Ruhl AB, Senn I Jr; Eel Study Group", ["Ruhl AB", "Senn I Jr", "Eel Study Group"]),
        ("Ruhl A 3rd, Senn I, et al.", ["Ruhl A 3rd", "Senn I"]),
        ("A Ruhl, IK Senn", ["A Ruhl", "IK Senn"]),
        ("Ruhl III, Abe K; van Senn, Ivo K", ["Ruhl III, Abe K", "van Senn, Ivo K"]),
    ],
)
def test_lists_of_authors(cell, names):
    assert split_authors(cell) == names


@pytest.mark.parametrize(
    ("given", "doi"),
    [
        ("https://example.org/doi/10.5555/Eel.4/abstract", "10.5555/eel.4"),
        ("https://example.org/doi/10.5555/eel/4/full?lang=en#top", "10.5555/eel/4"),
        ("https://doi.org/10.5555%2Feel.4?via=mail", "10.5555/eel.4"),
        ("https://example.org/article?id=10.5555/eel.4&type=print", "10.5555/eel.4"),
        ("https://example.org/doi/10.5555/eel.4/abstract;jsessionid=A1", "10.5555/eel.4"),
        ("https://example.org/content/pdf/10.5555/eel.4.pdf", "10.5555/eel.4"),
        ("https://example.org/content/10.1101/2020.01.02.345v2.full.pdf", "10.1101/2020.01.02.345"),
        ("doi.org/10.5555/eel.4/", "10.5555/eel.4"),
        ("10.5555/eel.4/epdf", "10.5555/eel.4"),
        ("10.5555/abstract", "10.5555/abstract"),
        ("https://doi.org/10.5555/eel.pdf", "10.5555/eel.pdf"),
        ("https://doi.org/10.5555/(sici)1:4<11::aid-e>3.0.co;2-#", "10.5555/(sici)1:4<11::aid-e>3.0.co;2-#"),
        ("10.5555/eel34&2_4", "10.5555/eel34&2_4"),
        ("https://hdl.handle.net/1810/77", None),
    ],
)
def test_a_doi_is_bare(given, doi):
    assert dois(pa.array([given], TEXT)).to_pylist() == [doi]


def as_xls():
    book, file = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("Empty")
    sheet = book.add_sheet("Results")
    for number, row in enumerate(ROWS, 2):
        for column, cell in enumerate(row, 1):
            sheet.write(number, column, cell)
    book.save(file)
    return file.getvalue()


def marked_up(row, cell):
    return "".join(row.format("".join(cell.format(str(c).replace("&", "&amp;")) for c in cells)) for cells in ROWS)


def as_ods():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    names = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    rows, file = marked_up("<table:table-row>{}</table:table-row>", cell), io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        package.writestr(
            "content.xml",
            f'<office:document-content {names}><office:body><office:spreadsheet><table:table table:name="A">{rows}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def as_arrow(new_writer):
    table, file = pa.Table.from_pylist([dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]), io.BytesIO()
    if new_writer is feather:
        feather.write_feather(table.set_column(1, "Title", table["Title"].dictionary_encode()), file, "zstd")
    else:
        with new_writer(file, table.schema) as writer:
            writer.write_table(table, 1)
    return file.getvalue()


HTML = f"<table>{marked_up('<tr>{}</tr>', '<td> {} </td>')}</table>"
SPREADSHEET = "urn:schemas-microsoft-com:office:spreadsheet"
XML_ROWS = marked_up("<Row>{}</Row>", "<Cell><Data>{}</Data></Cell>")
XML = f'<Workbook xmlns="{SPREADSHEET}" xmlns:ss="{SPREADSHEET}"><Worksheet><Table>{{}}</Table></Worksheet></Workbook>'
FILES = {
    "binary.xls": as_xls(),
    "binary.dat": as_xls(),
    "bare.xls": HTML.encode(),
    "wide.xls": HTML.encode("utf-16"),
    "page.xls": f'<html><meta charset="macintosh"><table><tr><td>{HTML}</td></tr></table></html>'.encode("mac_roman"),
    "xml.xls": XML.format(XML_ROWS).encode(),
    "a.ods": as_ods(),
    "file.arrow": as_arrow(pa.ipc.new_file),
    "data-00000-of-00001.arrow": as_arrow(pa.ipc.new_stream),
    "stream.dat": as_arrow(pa.ipc.new_stream),
    "a.feather": as_arrow(feather),
}


@pytest.mark.parametrize("name", FILES)
def test_workbooks_and_arrow(tmp_path, name):
    assert read(tmp_path / name, FILES[name]) == READ
    with pytest.raises(docsim.InputError, match=f"{name}.*damaged"):
        read(tmp_path / name, FILES[name][: len(FILES[name]) // 20 * 8 + 2 * name.endswith(("arrow", "dat"))])


@pytest.mark.parametrize("name", FILES)
def test_damaged_files_are_read_or_refused_in_words(tmp_path, name):
    chance = random.Random(name)
    for _ in range(30):
        content = bytearray(FILES[name])
        content[chance.randrange(len(content))] = chance.randrange(256)
        try:
            with warnings.catch_warnings(action="ignore"):
                assert len(read(tmp_path / name, bytes(content))) <= len(ROWS)
        except docsim.InputError as error:
            assert name in str(error)


def test_an_arrow_stream_without_its_end(tmp_path):
    with pytest.warns(docsim.DocsimWarning, match="may be cut off"):
        assert read(tmp_path / "a.arrow", FILES["stream.dat"][:-8]) == READ
    with pytest.raises(docsim.InputError, match="more data follows"):
        read(tmp_path / "a.arrow", FILES["stream.dat"] * 2)


def test_cells_that_span_or_are_left_out(tmp_path):
    html = """<table><tr><th>Year<th colspan=2>Note<th>Title<tr><td rowspan=2>2019<td>a<td>b<td>Eels<br>and
        <i>crabs</i><tr><td colspan=2>c<td>Tides</table>"""
    assert [(row["title"], row["year"]) for row in read(tmp_path / "a.xls", html)] == [
        ("Eels\nand crabs", 2019),
        ("Tides", 2019),
    ]
    assert len(read(tmp_path / "a.html", html)) == 1
    row = '<Row><Cell ss:Index="2"><Data>Tides</Data></Cell></Row>'
    assert read(tmp_path / "a.xls", XML.format(XML_ROWS + row))[2] == {"id": "a.xls:3", "title": "Tides"}
    with pytest.raises(docsim.InputError, match="web page without a table"):
        read(tmp_path / "a.xls", "<html><body>Please sign in.</body></html>")


def test_escapes_in_xlsx(tmp_path):
    book = openpyxl.Workbook()
    for cell in ("text", "Eels_x000D_\nand_x0009_crabs _xD83E__xDD80_ a_xis_"):
        book.active.append([cell])
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx")[0]["text"] == "Eels\nand\tcrabs 🦀 a_xis_"


def test_a_cell_that_ends_with_a_line_break_in_a_wide_table(tmp_path):
    text = "Eels, " * 12 + "\n"
    content = delimited([["id", "text", *"abcdefghij"], ["1", text, *"abcdefghij"]])
    assert read(tmp_path / "a.csv", content) == [{"id": "1", "text": text}]


def test_a_number_in_a_text_makes_no_row(tmp_path):
    with pytest.warns(docsim.DocsimWarning, match="line 2"):
        assert read(tmp_path / "a.csv", 'id,text\n7,"Up to\n1,740 eels"\n') == [
            {"id": "7", "text": "Up to\n1,740 eels"}
        ]


def test_what_people_leave_round_a_table(tmp_path):
    content = "```csv\nTitle,Abstract,Cited\n---,---,---\nEels,#NAME?,4\nTotal,Name,5\nTotal,,9\n"
    with pytest.warns(docsim.DocsimWarning, match="line 6: .*totals"):
        rows = read(tmp_path / "a.csv", content)
    assert [(row["title"], row.get("abstract")) for row in rows] == [("Eels", None), ("Total", "Name")]
    assert read(tmp_path / "a.csv", f"```\n{delimited(ROWS)}```\n") == READ


@pytest.mark.parametrize("above", ["Search of May\n\n", "# Exported in May\n", "sep=,\n"])
def test_one_column_below_a_title_row(tmp_path, above):
    assert read(tmp_path / "a.csv", f"{above}Title\nEels\n") == [{"id": "a.csv:1", "title": "Eels"}]


@pytest.mark.parametrize(
    "content", ['Title\n"No eels\nMesh of 2"\n', 'title,a,b,c,d,e,f,g,h,i\n"No eels,,,,,,,\nMesh of 2",,,,,,,,,\n']
)
def test_stray_marks_that_cannot_be_told_from_quoting(tmp_path, content):
    with pytest.warns(docsim.DocsimWarning, match="line 2: a quoted cell holds lines"):
        read(tmp_path / "a.csv", content)


def test_two_stray_marks_in_one_line_and_a_year_as_a_number(tmp_path):
    (row,) = read(tmp_path / "a.tsv", 'title\tabstract\tyear\n"No eels\tMesh of 2"\t2,019\n')
    assert (row["title"], row["abstract"], row["year"]) == ('"No eels', 'Mesh of 2"', 2019)
