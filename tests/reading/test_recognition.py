"""A file that holds a specimen of another format is read as what it is."""

import pytest

import docsim

BIBTEX = "@article{a,\n  title = {Tin beetles},\n  year = 2020\n}\n"
RIS = "TY  - JOUR\nTI  - Tin beetles\nER  - \n"
LATEX = "\\documentclass{article}\n\\begin{document}\nTin beetles.\n\\end{document}\n"
JATS = (
    "<article><front><article-meta><title-group><article-title>Tin beetles</article-title></title-group>"
    "</article-meta></front></article>\n"
)


def read(path, content, field):
    path.write_bytes(content.encode())
    return docsim.read(path)[field].to_pylist()


@pytest.mark.parametrize("name", ["notes.txt", "notes.md"])
@pytest.mark.parametrize("specimen", [LATEX, JATS, "<PubmedArticleSet></PubmedArticleSet>\n", "<TEI> is the root.\n"])
def test_prose_that_opens_with_a_specimen_is_read_whole(tmp_path, name, specimen):
    text = f"{specimen}\nThis is the least that such a file needs.\n"
    assert read(tmp_path / name, text, "text") == [text]


def test_latex_and_xml_saved_as_text_are_still_known(tmp_path):
    assert read(tmp_path / "a.txt", f"{LATEX}% The end\n", "text") == ["Tin beetles."]
    assert read(tmp_path / "b.txt", JATS, "title") == ["Tin beetles"]


def test_a_bibliography_may_have_a_latex_preamble(tmp_path):
    content = f"\\documentclass{{article}}\n\\usepackage{{url}}\n{BIBTEX}"
    assert read(tmp_path / "a.bib", content, "title") == ["Tin beetles"]


@pytest.mark.parametrize("entry", [BIBTEX, RIS])
@pytest.mark.parametrize("rows", [2, 40])
def test_a_table_with_entries_in_its_cells_is_a_table(tmp_path, entry, rows):
    content = "id,title,cite\n" + "".join(f'{row},Moss,"\n{entry}"\n' for row in range(rows))
    assert read(tmp_path / "a.csv", content, "title") == ["Moss"] * rows


@pytest.mark.parametrize("entry", [BIBTEX, RIS])
def test_a_bibliography_named_as_a_table_is_still_known(tmp_path, entry):
    assert read(tmp_path / "a.csv", entry, "title") == ["Tin beetles"]
