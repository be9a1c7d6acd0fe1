"""Reading BibTeX and BibLaTeX. The samples are model-written."""

import pytest

import docsim
from tests.reading.test_input import saved


def read(tmp_path, text, *fields, **options):
    rows = docsim.read(saved(tmp_path / "a.bib", text), **options).to_pylist()
    return [tuple(row[field] for field in fields) for row in rows]


def test_comments_hide_no_field_and_stay_in_the_entry(tmp_path):
    entry = """@article{a%20b, % a {stray brace, and a "quote
  title = {50% of moss}, % year = {1999},
  % late, = odd
  journal = "Walls % Stones" % no comma yet
  , year = 2019 % bare
}"""
    text = f"% @article{{gone,\n%   title = {{Gone}}}}\n{entry}\n"
    assert read(tmp_path, text, "id", "title", "journal", "year") == [
        ("a.bib:a%20b", "50% of moss", "Walls % Stones", 2019)
    ]
    docsim.dedupe(tmp_path / "a.bib", output=tmp_path / "b.bib")
    assert (tmp_path / "b.bib").read_text().strip() == entry


@pytest.mark.parametrize("value", ["{Recall\n@10 (high)}", '"Recall\n@10 (high)"', "{Recall\n@10 {(high)}}"])
def test_an_at_sign_in_a_value_begins_no_entry(tmp_path, value):
    text = f"@misc{{a, title = {value}, note = {{Cite as\n@book{{x, title = {{X}}}} }}}}\n@misc(b, title = {{Tin}})"
    assert read(tmp_path, text, "title") == [("Recall @10 (high)",), ("Tin",)]


@pytest.mark.parametrize("broken", ["@misc{a, title = {Moss,\n}\n", "@misc{a, title = {Mo\n", "@misc{a, year = 1,\n"])
def test_a_missing_brace_costs_one_entry(tmp_path, broken):
    with pytest.warns(docsim.DocsimWarning, match="line 1: this entry is not valid"):
        titles = read(tmp_path, broken + "@misc{b, title = {Tin}}\n@misc{c, title = {Zinc}}\n", "title", skip_bad=True)
    assert titles == [("Tin",), ("Zinc",)]


def test_biblatex_fields_and_text_macros(tmp_path):
    text = r"""@article{a, title = {{\textless}i{\textgreater}Moss{\textless}/i{\textgreater}}, subtitle = {On walls},
      date = {2020-03}, eid = {e12}, author = {Varnok, Jr., Ilse and {Moss and Fern Group}},
      abstract = {p {\textless} 0.05 {\textbar} 5{\textdegree}C {\textpm}1 {\textnumero}2 \textit{in} {\LaTeX}}}"""
    assert read(tmp_path, text, "title", "year", "pages", "authors", "abstract") == [
        ("Moss: On walls", 2020, "e12", ["Varnok, Ilse, Jr.", "Moss and Fern Group"], "p < 0.05 | 5°C ±1 №2 in LaTeX")
    ]


def test_a_part_inherits_what_is_true_of_it(tmp_path):
    text = """@inproceedings{a, title = {Moss}, crossref = {P}}
      @inproceedings{b, title = {Tin}, date = {2021}, crossref = {p}}
      @proceedings{p, title = {Walls}, doi = {10.1/p}, abstract = {All}, pages = {1-99}, crossref = {series}}
      @mvproceedings{series, title = {Stones}, year = 2019, crossref = {p}}"""
    assert read(tmp_path, text, "journal", "year", "doi", "abstract", "pages")[:2] == [
        ("Walls", 2019, None, None, None),
        ("Walls", 2021, None, None, None),
    ]


def test_a_missing_parent_gets_a_warning(tmp_path):
    with pytest.warns(docsim.DocsimWarning, match="line 1: the crossref 'p' names no entry"):
        read(tmp_path, "@inproceedings{a, title = {Moss}, crossref = {p}}")


def test_a_macro_that_is_defined_again_changes_from_there_on(tmp_path):
    text = "".join(f'@string{{j = "{name}"}}\n@article{{{name}, title = j}}\n' for name in ("Moss", "Tin"))
    assert read(tmp_path, text, "title") == [("Moss",), ("Tin",)]
    docsim.dedupe(tmp_path / "a.bib", output=tmp_path / "b.bib")
    assert docsim.read(tmp_path / "b.bib")["title"].to_pylist() == ["Moss", "Tin"]
