"""Tables whose header is an exporter's tags. The samples are model-written."""

import subprocess
import sys

import pytest

from tests.reading.test_tables import delimited, read


def as_ris(path, content):
    path.write_text(content)
    output = path.with_suffix(".ris")
    subprocess.run([sys.executable, "-m", "docsim", "convert", path, "-o", output], check=True)
    return [line for line in output.read_text().splitlines() if not line.startswith("ID")]


def test_web_of_science_groups_are_the_same_in_both_exports(tmp_path):
    table = "PT\tAU\tGP\tCA\tTI\nJ\tRuhl, A\tIEEE\tEel Watch; Shore Group\tEels\n"
    tagged = "FN Clarivate\nVR 1.0\nPT J\nAU Ruhl, A\nGP IEEE\nCA Eel Watch\n   Shore Group\nTI Eels\nER\n\nEF\n"
    lines = as_ris(tmp_path / "a.txt", table)
    assert lines == as_ris(tmp_path / "b.txt", tagged)
    assert {"AU  - Eel Watch,", "AU  - Shore Group,", "AU  - IEEE,"} <= set(lines)


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.txt", "\t")])
def test_refworks_tags(tmp_path, name, separator):
    rows = [["RT", "A1", "T1", "YR", "JF", "ID"], ["Abstract", "Ruhl,A.;Senn,I.", "Eels", 2019, "Lagoon Notes", 7]]
    record = {"id": f"{name}:1", "title": "Eels", "authors": ["Ruhl, A.", "Senn, I."]}
    assert read(tmp_path / name, delimited([row[:3] for row in rows], separator)) == [record]
    more = {"id": f"{name}:7", "year": 2019, "journal": "Lagoon Notes"}
    assert read(tmp_path / name, delimited(rows, separator)) == [record | more]


def test_beside_a_title_they_are_no_tags(tmp_path):
    assert read(tmp_path / "a.csv", "Title,RT,A1,T1\nEels,310,2,4\n") == [{"id": "a.csv:1", "title": "Eels"}]
