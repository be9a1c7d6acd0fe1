"""Filters and further columns as people use them."""

import random
import shutil
from unittest.mock import Mock

import pyarrow as pa
import pytest

import docsim
from docsim.errors import UsageError
from docsim.linking import pipeline
from docsim.linking.traits import value_traits
from docsim.records import TEXT
from docsim.settings import FilterSettings, RelatedSettings
from tests.conftest import ROOT, parse_csv, run_cli, write_jsonl

CORAL = "coral reef bleaching during marine heatwaves"


def paper(id, words="", **fields):
    return {"id": id, "title": f"{CORAL} {words}".strip(), **fields}


def filler(count=10):
    return [{"id": f"z{number}", "title": f"salt diet {'blood' if number % 2 else 'heart'}"} for number in range(count)]


PAPERS = [
    paper("own", "in fiji", authors=["John Smith"], year=2021, venue="Reefs", Topic=["sea", "heat"]),
    paper("copy", "in fiji", authors=["Ann Lee"], year=2022, venue="Preprints"),
    paper("old", "and storms", authors=["Ann Lee"], year=2015, venue="Ocean", Topic=["Sea"]),
    paper("team", "and algae growth", authors=["Lee, A.", "Smith, J."], year=2022, venue="Ocean"),
    paper("venue", "and fish stocks", authors=["Ann Lee"], year=2022, venue=" REEFS"),
    paper("good", "and storms or algae", authors=["Jane Smith"], year=2020, venue="Océan", Topic=["=heat"]),
    paper("undated", "and fish growth"),
    *filler(),
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return docsim.Index.build(PAPERS, tmp_path_factory.mktemp("filters") / "index", with_="topic")


def answers(index, **options):
    """Of the record "own", once the batch has given the same."""
    found = index.related(id="own", **options).to_pylist()
    assert found == [link for link in docsim.links(PAPERS, **options).to_pylist() if link["id"] == "own"]
    return {link["other_id"] for link in found}


def test_the_whole_job_in_one_command(index, tmp_path):
    flags = "--from-year 2020 --differ authors --differ venue --max-score 0.9 --with year --with venue".split()
    write_jsonl(tmp_path / "papers.jsonl", PAPERS)
    write_jsonl(tmp_path / "own.jsonl", PAPERS[:1])
    for arguments in (
        ["related", index.path, "--id", "own"],
        ["related", index.path, tmp_path / "own.jsonl"],
        ["links", tmp_path / "papers.jsonl"],
        ["links", index.path],
        ["links", tmp_path / "own.jsonl", "--against", index.path],
    ):
        [row] = [row for row in parse_csv(run_cli(*arguments, *flags).stdout) if row["id"] == "own"]
        assert list(row)[4:] == ["year", "venue", "other_year", "other_venue"]
        assert [row[name] for name in ("other_id", "year", "other_year", "other_venue")] == [
            "good",
            "2021",
            "2020",
            "Océan",
        ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"to_year": 2020}, {"old", "good"}),
        ({"only": " Journal = ocean "}, {"old", "team", "good"}),
        ({"only": ["venue=reefs", "venue=preprints"]}, {"copy", "venue"}),
        ({"only": {"venue": "ocean", "year": [2015, 2022]}}, {"old", "team"}),
        ({"only": "TOPIC=SEA"}, {"old"}),
        ({"only": "topic==heat"}, {"good"}),
        ({"only": "author=Smith"}, {"team", "good"}),
        ({"only": "id=old"}, {"old"}),
        ({"only": "date=2015"}, {"old"}),
        ({"only": ["publication_year=2015", "publication_year=2020"]}, {"old", "good"}),
        ({"differ": ["topic", "title", "year"]}, {"team", "venue", "good", "undated"}),
    ],
)
def test_values_as_people_type_them(index, options, expected):
    assert answers(index, **options) == expected


@pytest.mark.parametrize(
    ("name", "other", "are_one"),
    [
        ("John Smith", "SMITH JA", True),
        ("J. Robert Smith", "Smith, Robert", True),
        ("Mike Smith", "Michael Smith", True),
        ("Wang Xiaoming", "Wang, X.", True),
        ("K&#228;fer, W.", "Wolfgang Kaefer", True),
        ("Kim S.Smith J. A.Lee K.", "John Smith", True),
        ("ATLAS Collaboration", "Atlas collaboration", True),
        ("John Smith", "Jane Smith", False),
        ("Wei Zhang", "Wei Zhao", False),
        ("ATLAS Collaboration", "CMS Collaboration", False),
        ("Anonymous", "Anonymous", False),
        ("et al.", "et al.", False),
    ],
)
def test_people(name, other, are_one):
    records = [paper("a", authors=[name]), paper("b", authors=[other]), paper("c", authors=["Uma Rao"])]
    pairs = {(link["id"], link["other_id"]) for link in docsim.links(records, differ="authors").to_pylist()}
    assert (("a", "b") not in pairs, ("b", "a") not in pairs) == (are_one, are_one)


SPELLED = [
    paper("a", authors=["Ludwig van Beethoven"], language="en-US", journal="Science &amp; Society"),
    paper("b", authors=["Anna Van Dyke", "Le Song"], language="eng", journal="Science and Society."),
    paper("c", authors=["García López, María", "Bo Song"], language="English; French", note="R&amp;D; new"),
    paper("d", authors=["Ursula K. Le Guin", "Berg, J."], language="fre", journal="<i>Science</i>", note="amp"),
    paper("own"),
]


def test_spellings_of_one_value(tmp_path):
    index = docsim.Index.build(SPELLED + filler(), tmp_path / "index", with_="note")
    for only, expected in {
        "authors=van Beethoven": "a",
        "authors=Van Dyke": "b",
        "authors=van dyke": "b",
        "authors=Le Song": "b",
        "authors=Garcia Lopez": "c",
        "authors=Le Guin": "d",
        "authors=van der Berg": "d",
        "language=en": "abc",
        "lang=French": "cd",
        "journal=Science & Society": "ab",
        "venue=science &amp; society": "ab",
        "journal=Science": "d",
        "note=R&D": "c",
    }.items():
        for links in (index.related(id="own", only=only), docsim.links(SPELLED + filler(), only=only)):
            assert "".join(sorted(row["other_id"] for row in links.to_pylist() if row["id"] == "own")) == expected, only


@pytest.mark.parametrize(
    "doi", ["10.1000/abc", "10.1016/s0140-6736(20)30183-5", "10.1000/a(1)", "10.1002/(sici)1:8<693::aid-a4>3.0.co;2-0"]
)
def test_a_doi_loses_the_brackets_round_it_and_keeps_its_own(doi):
    forms = ["{}", "(doi:{}).", "[A title](https://doi.org/{})", "[{0}](https://doi.org/{0})", "<https://doi.org/{}>"]
    forms += ["**{}**", '"{}",', "(see https://doi.org/{}/)"]
    records = [{"title": CORAL, "doi": form.format(doi)} for form in forms]
    assert docsim.read(records)["doi"].to_pylist() == [doi] * len(forms)


def test_names_are_read_alike_one_by_one_and_many_at_once():
    chance, words = random.Random(0), "Smith Jo Mueller Zoe Queue Aeoe Tom Group Study Le Van Jr Sr Snr No Ii".split()
    words += ["J", "J.", "JA", "J.A.", "J. A.", "II", "JAB", "Núñez", "de", "O'Neil", "Li-Wei"]
    gaps = [" ", " ", ", ", ""]
    names = [
        "".join(chance.choice(words) + chance.choice(gaps) for _ in range(chance.randint(2, 3))).strip(", ")
        for _ in range(4000)
    ]
    together = value_traits("authors", pa.array(names, TEXT))
    for start in range(0, len(names), 100):
        apart = value_traits("authors", pa.array(names[start : start + 100], TEXT))
        for row, (first, last) in enumerate(apart.spans, start):
            assert {*apart.values[first:last]} == {*together.values[slice(*together.spans[row])]}, names[row]


@pytest.mark.parametrize("similarity", ["terms", "context"])
def test_lists_are_full_behind_hundreds_that_do_not_pass(similarity, tmp_path):
    near = [paper(f"near{number}", f"sample{number % 2}", authors=["J. Smith"], year=2000) for number in range(150)]
    copies = [paper(f"copy{number}", authors=["Smith, John"], year=2000) for number in range(150)]
    wanted = [{"id": f"w{n}", "title": f"coral growth fish stocks part{n // 2}", "year": 2020} for n in range(6)]
    records, options = [*near, *copies, *wanted, *filler(300)], {"top_links": 5, "similarity": similarity}
    index = docsim.Index.build(records, tmp_path / "index")
    for filters in ({"from_year": 2020}, {"differ": "authors"}, {"max_score": 0.5}):
        found = index.related(id="copy0", **options, **filters).to_pylist()
        assert [link["other_id"][0] for link in found] == ["w"] * 5
        assert docsim.links(records, **options, **filters).to_pylist()[:5] == found


def test_further_columns_last_through_every_change(tmp_path):
    def topics(index):
        rows = index.related(id="own", with_="topic", only=["topic=sea", "topic=ice"]).to_pylist()
        return {row["other_id"]: (row["topic"], row["other_topic"]) for row in rows}

    index = docsim.Index.build(PAPERS, tmp_path / "index", with_="Topic")
    counts = index.add([PAPERS[0], PAPERS[3] | {"Topic": "ice|snow"}, paper("new", topic=["Ice"])])
    assert (counts["unchanged"], counts["replaced"], counts["added"]) == (1, 1, 1)
    index.remove("old")
    expected = {"team": ("sea; heat", "ice|snow"), "new": ("sea; heat", "Ice")}
    assert topics(index) == expected
    index.compact()
    assert topics(index) == topics(docsim.Index.build(index, tmp_path / "again")) == expected
    with pytest.warns(docsim.DocsimWarning, match="has no column 'Topic'"):
        index.add([paper("bare")])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "avro"])
def test_further_columns_in_every_format(index, suffix, tmp_path):
    output = tmp_path / f"links.{suffix}"
    run_cli(
        "related", index.path, "--id", "own", "--only", "id=team", "--with", "authors", "--with", "topic", "-o", output
    )
    [record] = docsim.read(output, title_column="topic", keywords_column="other_authors").to_pylist()
    assert (record["title"], record["keywords"]) == ("sea; heat", ["Lee, A.", "Smith, J."])


def test_a_column_of_one_side_changes_no_score():
    own = [{"id": "own", "title": PAPERS[0]["title"]}]
    plain = {link["other_id"]: link["score"] for link in docsim.links(own, against=PAPERS).to_pylist()}
    with pytest.warns(docsim.DocsimWarning, match="data has no column 'topic'"):
        [link] = docsim.links(own, against=PAPERS, only="topic=sea").to_pylist()
    assert (link["other_id"], link["score"]) == ("old", plain["old"])


def test_an_index_of_format_1_is_filtered(tmp_path):
    index = docsim.Index(shutil.copytree(ROOT / "tests" / "fixtures" / "format-1" / "index", tmp_path / "index"))
    index.add(PAPERS)
    assert index.info()["format_version"] == 1
    found = index.related(id="own", from_year=2020, differ=["authors", "venue"], max_score=0.9)
    assert "good" in (ids := found["other_id"].to_pylist()) and not {"copy", "old", "team", "venue"} & {*ids}


def test_an_empty_result_names_the_filter(index):
    for ask in (
        lambda **options: index.related(id="own", **options),
        lambda **options: docsim.links(PAPERS, **options),
    ):
        with pytest.warns(docsim.DocsimWarning, match='No links: .* passes `from_year=2030`, `only="venue=Ocean"`'):
            assert not len(ask(from_year=2030, only="venue=Ocean"))
        with pytest.warns(docsim.DocsimWarning, match="No record has a value for 'doi'"):
            ask(differ="doi")
    with pytest.warns(docsim.DocsimWarning, match="has no 'authors', so `differ` leaves nothing out"):
        index.related(text=CORAL, differ="authors")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"from_year": 2021, "to_year": 2020}, "is after `to_year`"),
        ({"only": "journal"}, "takes a field and a value"),
        ({"only": {"journal": []}}, "takes a field and a value"),
        ({"only": "year=2020-2022"}, "use `from_year` and `to_year`"),
        ({"only": "journal!=Nature"}, "no comparison but =.*`differ`"),
        ({"only": "year >= 2021"}, "no comparison but =.*`from_year`"),
        ({"only": "year<2021"}, "no comparison but =.*`to_year`"),
        ({"only": {"!journal": "Nature"}}, "no comparison but ="),
        ({"only": "-journal=Nature"}, "is not a field"),
        ({"with_": "title,year"}, "repeat the flag for each, or in Python give a list.$"),
        ({"differ": "authors, venue"}, "repeat the flag"),
        ({"differ": "author,keywords"}, "repeat the flag"),
        ({"differ": [3]}, "takes the name of a field"),
        ({"min_score": 0.5, "max_score": 0.4}, "is above `max_score`"),
        ({"with_": "score"}, "has a column of that name already"),
        ({"only": "topics=sea"}, "(?i)Did you mean 'topic'.*fields are: id, title.*further columns are: .*'topic'"),
    ],
)
def test_mistakes_are_named(index, options, message):
    with pytest.raises(UsageError, match=message):
        index.related(id="own", **options)
    with pytest.raises(UsageError, match=message):
        docsim.links(PAPERS, **options)


def test_an_index_says_how_to_store_a_column(index, tmp_path):
    with pytest.raises(UsageError, match='built with `with_="licence"`'):
        index.related(id="own", with_="licence")
    with pytest.raises(UsageError, match="'licence' is not a field, or a column of the input"):
        docsim.Index.build(PAPERS, tmp_path / "index", with_="licence")


def test_settings_have_one_form():
    assert hash(RelatedSettings(only={"year": [2020]}, differ="doi")) == hash(
        RelatedSettings(only="year=2020", differ=["doi"])
    )
    assert FilterSettings(with_=iter(["year"])).over({}).with_ == ("year",)


def test_a_further_column_leaves_a_dialects_fields_alone():
    works = [
        {
            "id": f"W{n}",
            "display_name": CORAL,
            "authorships": [],
            "abstract_inverted_index": None,
            "summary": "salt" * n,
        }
        for n in (1, 2)
    ]
    links = docsim.links(works, with_="summary").to_pylist()
    assert [(link["score"], link["other_summary"]) for link in links] == [(1, "saltsalt"), (1, "salt")]


def test_a_filtered_run_resumes(tmp_path, monkeypatch, summary):
    write_jsonl(path := tmp_path / "papers.jsonl", PAPERS)
    options = {"differ": "authors", "max_score": 0.7, "with_": "topic", "top_links": 2, "candidates": 2}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pipeline, "how_many", Mock(side_effect=KeyboardInterrupt))
        docsim.links(path, work_dir=tmp_path / "work", **options)
    resumed = docsim.links(path, work_dir=tmp_path / "work", summary=summary.path, **options)
    assert resumed == docsim.links(path, **options)
    assert "filtered join for 8 from" in summary.path.read_text()
