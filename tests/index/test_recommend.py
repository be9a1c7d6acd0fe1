"""`recommend` as people use it. The records here are model-written, or made from a seed."""

import random
import shutil
import textwrap
import warnings
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

import docsim
from docsim.cli import tables
from docsim.index.recommend import interests
from docsim.index.recommend.items import MOST_ITEMS, items_of_ids, items_of_upload
from docsim.index.searcher import Searcher
from docsim.runtime import Run
from docsim.settings import RecommendSettings
from tests.conftest import EXAMPLE, ROOT, parse_csv, read_jsonl, run_cli
from tests.support.vectors import WordEncoder

PAPERS = {paper["id"]: paper for paper in read_jsonl(EXAMPLE)}
HEAT, NAPS = PAPERS["coral-heat"], PAPERS["sleep-naps"]


def field(name, count, words, own_share):
    """Records on one subject. The fewer its words and the more of them a record has, the denser it is."""
    chance = random.Random(name)

    def text(size):
        own = (chance.random() < own_share for _ in range(size))
        return " ".join(f"{name}{chance.randrange(words)}" if is_own else f"w{chance.randrange(900)}" for is_own in own)

    return [
        {
            "id": f"{name}-{n}",
            "title": text(6),
            "abstract": text(50),
            "year": 2000 + n % 25,
            "authors": ["Ng Li Ruiz Khan Roy Eze Lund".split()[n % 7] + ", A"],
        }
        for n in range(count)
    ]


FIELDS = field("dense", 300, 40, 0.8) + field("sparse", 40, 120, 0.4) + field("other", 200, 100, 0.5)


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    return docsim.Index.build(FIELDS, tmp_path_factory.mktemp("fields"), language="none")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    known = {"doi": "10.1000/heat", "authors": ["Reef, Ada", "Shoal, Ben"], "year": 2020}
    more = [
        {**HEAT, **known},
        {**HEAT, "id": "heat-copy", "title": "Sea temperature and reefs"},
        {**known, "id": "2101.00001", "title": HEAT["title"].upper(), "doi": "10.48550/arxiv.2101.00001", "year": 2018},
        {"id": "namesake", "title": HEAT["title"], "authors": ["Other, Cy"], "year": 1990, "doi": "10.1000/old"},
        {**PAPERS["coral-algae"], "id": "algae-copy", "abstract": PAPERS["coral-algae"]["abstract"] + " Reprinted."},
        {"id": "1", "title": "Sodium batteries for the grid", "abstract": "Sodium cells charge in the cold."},
    ]
    return docsim.Index.build(list((PAPERS | {one["id"]: one for one in more}).values()), tmp_path_factory.mktemp("i"))


def ids(table):
    return table["id"].to_pylist()


def subjects(table):
    return [id.split("-")[0] for id in ids(table)]


REFERENCES = [
    f"Reef, A., & Shoal, B. (2020). {HEAT['title']}. Marine Letters, 4(2), 11-19. https://doi.org/10.1000/heat",
    f"Lee, K., Ng, A., & Ruiz, B. (2005). {NAPS['title']}. Journal of Sleep and Waking, 3, 1-9.",
]
LISTS = {
    "a.bib": f"@article{{1, title={{{HEAT['title']}}}, author={{Reef, Ada}}}}\n@misc{{b, title={{{NAPS['title']}}}}}",
    "doi.bib": f"@article{{a, doi={{10.1000/HEAT}}}}\n@misc{{b, title={{{NAPS['title'].lower()}.}}}}",
    "a.ris": f"TY  - JOUR\nDO  - https://doi.org/10.1000/heat\nER  - \n\nTY  - JOUR\nTI  - {NAPS['title']}\nER  - \n",
    "rows.csv": f"id,title,doi\n1,,10.1000/heat\n2,{NAPS['title']},\n",
    "numbered.csv": f"id,title\n1,{NAPS['title']}\ncoral-heat,{HEAT['title']}\n",
    "ids.csv": "ID;Note\ncoral-heat;good\nsleep-naps;\n",
    "dois.csv": "id,doi\n1,10.1000/heat\nsleep-naps,\n",
    "bare.csv": "coral-heat\nsleep-naps\n",
    "ids.jsonl": '{"id": "coral-heat"}\n{"id": "sleep-naps"}\n',
    "ids.txt": "\ufeffcoral-heat \r\n\r\nsleep-naps\r\n",
    "no_suffix": "doi:10.1000/heat\nsleep-naps",
    "notes.md": f"- Reef A, Shoal B (2020). https://doi.org/10.1000/heat\n- Lee K. {NAPS['title']}. Sleep, 3, 1-9.\n",
    "years.txt": f"{HEAT['title']} (2020)\n{NAPS['title']} (2005)\n",
    "files.txt": f"Reef and Shoal - 2020 - {HEAT['title']}.pdf\nLee_2005_{NAPS['title'].replace(' ', '_')}.pdf",
    "links.md": f"- [The heat one](https://doi.org/10.1000/heat)\n- [{NAPS['title']}](https://example.org/a_(b)), good",
    "bold.md": f"1. (doi:10.1000/heat).\n2. **{NAPS['title']}** - must read\n",
    "noted.txt": f"Seen 10/2020 (https://doi.org/10.1000/heat)\nFor Monday — {NAPS['title']} — skim it\n",
    "url.bib": "@misc{a, url={https://doi.org/10.1000/heat}}\n@misc{b, title={" + NAPS["title"] + "}}",
    "notes.csv": "10.1000/heat,read\nsleep-naps,\n",
    "cut.txt": f"Reef et al. - 2020 - {HEAT['title'][:-3]}.pdf\nsleep-naps",
    "ids.json": '["10.1000/heat", "sleep-naps"]',
    "wrapped.txt": "\n\n".join(textwrap.fill(one, 60) for one in REFERENCES),
    "hanging.txt": "\n".join(textwrap.fill(one, 72, subsequent_indent="   ") for one in REFERENCES),
    "numbers.txt": "\n".join(textwrap.fill(f"[{n}] {one}", 80) for n, one in enumerate(REFERENCES, 1)),
    "list.html": "<html><title>Mine</title><ul><li>{}</li><li>{}</li></ul></html>".format(*REFERENCES),
    "titles.html": f"<html><p>10.1000/heat</p><p>{NAPS['title']}</p></html>",
    "list.rtf": "{{\\rtf1\\ansi {}\\par {}\\par}}".format(*REFERENCES),
}


@pytest.mark.parametrize("name", LISTS)
def test_every_form_of_a_list_gives_the_same(index, tmp_path, name):
    (tmp_path / name).write_bytes(LISTS[name].encode())
    wanted = index.recommend(id=["coral-heat", "sleep-naps"])
    assert {"coral", "sleep"} <= set(subjects(wanted[:5]))
    assert index.recommend(tmp_path / name) == wanted
    items, run = items_of_upload(name, LISTS[name].encode(), pytest.fail), Run(1)
    assert Searcher(index.path).recommend(items, RecommendSettings(), run).table() == wanted
    assert [run.counts[name] for name in ("items", "items_in_index", "items_of_no_use")] == [2, 2, 0]


@pytest.mark.parametrize("header", [[["Note", "DOI"]], []])
def test_a_sheet_of_names(index, tmp_path, header):
    book = openpyxl.Workbook()
    for row in header + [["good"] * len(header) + [name] for name in ("10.1000/heat", "sleep-naps")]:
        book.active.append(row)
    book.save(path := tmp_path / "list.xlsx")
    assert index.recommend(path) == index.recommend(id=["coral-heat", "sleep-naps"])
    assert len(items_of_upload("list.xlsx", path.read_bytes(), pytest.fail)) == 2


def test_a_doi_that_several_records_have(tmp_path):
    twice = [{**HEAT, "id": id, "doi": "10.1000/heat"} for id in ("a", "b")]
    meeting = [{**PAPERS[id], "doi": "10.1000/meeting"} for id in ("sleep-naps", "mt-small")]
    index = docsim.Index.build([*twice, *meeting, PAPERS["coral-algae"], PAPERS["sleep-memory"]], tmp_path / "index")
    for line in ("10.1000/heat", "doi: 10.1000/heat", "https://doi.org/10.1000/heat is the one to read first"):
        assert index.recommend([line]) == index.recommend(id="a")
    assert not {"a", "b"} & set(ids(index.recommend(id=["coral-algae", "sleep-naps"], not_=["10.1000/heat"])))
    assert index.recommend([f"{REFERENCES[1]} doi:10.1000/meeting"]) == index.recommend(id="sleep-naps")


def test_addresses_of_arxiv_and_pubmed(tmp_path):
    index = docsim.Index.build([{**HEAT, "id": "2503.10386"}, {**NAPS, "id": "31234567"}, *FIELDS[:3]], tmp_path / "i")
    index.add([PAPERS["coral-algae"], PAPERS["sleep-memory"]])
    wanted = index.recommend(id=["2503.10386", "31234567"])
    for name, text in {
        "a.txt": "arxiv.org/html/2503.10386v1\nhttps://www.ncbi.nlm.nih.gov/pubmed/31234567",
        "a.bib": "@misc{a, eprint={2503.10386}, archivePrefix={arXiv}}\n@misc{b, pmid={31234567}}",
        "a.csv": "URL,Note\nhttps://arxiv.org/abs/2503.10386,good\nhttps://pubmed.ncbi.nlm.nih.gov/31234567/,\n",
    }.items():
        (tmp_path / name).write_text(text)
        assert index.recommend(tmp_path / name) == wanted, name
    searcher = Searcher(index.path)
    for typed in ("arXiv:2503.10386", " 2503.10386v1", "https://arxiv.org/abs/2503.10386"):
        assert searcher.search(typed, 1, 0)[0]["id"] == "2503.10386"
    assert searcher.search("PMID: 31234567", 1, 0)[0]["id"] == "31234567"


def test_a_paper_with_references_stays_one_item_and_short_lines_stay_apart():
    page = "<html><p>{}</p><p>{}</p><h2>References</h2><p>{}</p><p>{}</p></html>"
    page = page.format(NAPS["abstract"], HEAT["abstract"], *REFERENCES)
    assert len(items_of_upload("paper.html", page.encode(), pytest.fail)) == 1
    titles = [paper["title"] for paper in PAPERS.values()][:6]
    for entries in (titles, [f"Lee, K. (2005). {title}" for title in titles]):
        text = "\n\n".join("\n".join(entries[start : start + 2]) for start in (0, 2, 4))
        assert len(items_of_upload("list.txt", text.encode(), pytest.fail)) == 6


def test_an_item_in_place_of_a_file(index):
    for arguments, message in (
        (["10.1000/heat"], "no such file.*on a line of a file.*--id"),
        (["https://doi.org/10.1000/heat"], "on a line of a file"),
        (["--id", "mt-small", "--not", "coral-heat"], "no such file.*on a line of a file"),
    ):
        with pytest.raises(docsim.DocsimError, match=message):
            run_cli("recommend", index.path, *arguments)
    with pytest.raises(docsim.InputError, match="put it in a list"):
        index.recommend("10.1000/heat")


def test_several_names_on_a_line(fields):
    assert fields.recommend(["dense-1, other-2;  sparse-3"]) == fields.recommend(id=["dense-1", "other-2", "sparse-3"])


def test_lists_in_python(index):
    wanted = index.recommend(id=["sleep-naps", "coral-heat", "sleep-naps"])
    assert index.recommend(["10.1000/heat", NAPS["title"]]) == wanted
    assert index.recommend([{"doi": "10.1000/heat"}, "sleep-naps"]) == wanted
    assert index.recommend(pa.table({"doi": ["10.1000/heat"]}), id="sleep-naps") == wanted
    assert index.recommend(NAPS, id="coral-heat") == wanted
    assert index.recommend(["https://arxiv.org/abs/2101.00001v2"]) == index.recommend(id="2101.00001")


def test_a_paper_is_found_by_its_abstract_and_not_by_its_references(index, tmp_path):
    body = " ".join(f"Finding{number} was measured with care." for number in range(300))
    cited = PAPERS["sleep-memory"]["title"]
    with zipfile.ZipFile(tmp_path / "papers.zip", "w") as archive:
        archive.writestr("paper.txt", f"Accepted manuscript\n\n{NAPS['abstract']}\n\n{body}\n\nReferences\n{cited}")
    found = index.recommend(tmp_path / "papers.zip")
    assert found == index.recommend(id="sleep-naps") and "sleep-memory" in ids(found)


def test_no_copy_or_version_is_recommended_and_copies_take_one_place(index):
    found = set(ids(index.recommend(id="coral-heat")))
    assert not found & {"coral-heat", "heat-copy", "2101.00001"}
    assert {"namesake", "coral-recovery"} <= found and len(found & {"coral-algae", "algae-copy"}) == 1


def test_the_parts_of_a_study_are_no_copies(tmp_path):
    parts = [{**HEAT, "id": part, "title": f"Reefs in the heat, Part {part}: {part}x"} for part in ("I", "II")]
    assert ids(docsim.Index.build([*parts, NAPS], tmp_path / "index").recommend(id="I"))[0] == "II"


def test_a_key_that_is_an_unrelated_id_is_not_that_record(index):
    found = index.recommend([{"id": "1", "title": "Why lithium batteries fail when charged in the cold"}])
    assert "1" in ids(found) and ids(found)[0] == "battery-cold"
    assert found["because"][0].as_py() == ["1 (on the list)"]


def test_plain_text_is_a_list_or_a_paper(index, tmp_path):
    wanted, path = index.recommend(id="sleep-naps"), tmp_path / "list.txt"
    for text in (NAPS["abstract"], f"{NAPS['title']}\n\n{NAPS['abstract']}", textwrap.fill(NAPS["abstract"], 40)):
        path.write_text(text)
        assert index.recommend(path) == index.recommend([text]) == wanted
    path.write_text("# Sleep and memory\nsleep-naps\nPMID: 12\n")
    with pytest.warns(docsim.DocsimWarning, match="2 items of no use"):
        assert index.recommend(path) == wanted
    assert ids(index.recommend([NAPS["title"] + ", but not in infants"]))[0] == "sleep-naps"


def test_a_named_column_must_be_there(index):
    with pytest.raises(docsim.InputError, match="`title_column` 'name' is not among"):
        index.recommend(pa.table({"id": ["sleep-naps"]}), title_column="name")


@pytest.mark.parametrize("records", [[HEAT], [HEAT, {"id": "empty"}], [HEAT, {**HEAT, "id": "copy"}]])
def test_an_index_with_nothing_else(tmp_path, records):
    index = docsim.Index.build(records, tmp_path / "index")
    with pytest.warns(docsim.DocsimWarning, match="No recommendations"):
        assert not index.recommend(id="coral-heat")
    index.remove([record["id"] for record in records])
    with pytest.raises(docsim.UsageError, match="nothing to go by"):
        index.recommend(HEAT)


def test_what_is_of_no_use_is_named(index):
    with pytest.warns(docsim.DocsimWarning, match="3 items of no use: 'coral-haet', '10.1000/none', 'Zyx wvu'"):
        assert index.recommend(["coral-haet", "10.1000/none", "Zyx wvu", "mt-small"]) == index.recommend(id="mt-small")
    for data, message in (
        ([], "is empty"),
        (["10.1000/none"], "nothing to go by"),
        (["x"] * (MOST_ITEMS + 1), "up to"),
    ):
        with pytest.raises(docsim.UsageError, match=message):
            index.recommend(data)
    with pytest.raises(docsim.UsageError, match="no record with the id 'coral-haet'"):
        index.recommend(id=["mt-small", "coral-haet"])


@pytest.mark.parametrize("sizes", [(5, 5), (40, 2), (1, 1), (1, 12), (100, 1)])
def test_a_list_with_two_interests_gets_both(fields, sizes):
    given = [f"{name}-{n}" for name, size in zip(("dense", "sparse"), sizes, strict=True) for n in range(size)]
    found = fields.recommend(id=given)
    assert len(found) == 20 and {"dense", "sparse"} <= set(subjects(found[:10]))
    assert min(map(subjects(found).count, ["dense", "sparse"])) >= 2 > subjects(found).count("other") - 1
    assert not set(given) & set(ids(found)) and found == fields.recommend(id=given[::-1], top=60)[:20]
    scores = found["score"].to_pylist()
    assert scores == sorted(scores, reverse=True) and 0 < scores[-1] < scores[0] <= 1
    assert found["rank"].to_pylist() == list(range(1, 21))


def test_a_long_list_is_clustered_by_some_of_its_items(fields, monkeypatch):
    monkeypatch.setattr(interests, "_MOST_CLUSTERED", 20)
    items, run = items_of_ids([f"dense-{n}" for n in range(90)] + [f"other-{n}" for n in range(10)]), Run(1)
    found = Searcher(fields.path).recommend(items, RecommendSettings(), run).table()
    assert run.counts["interests"] == 2 and 4 <= subjects(found).count("other") <= 6


def test_because_has_the_nearest_items(fields):
    given = ["dense-1", "dense-2", "dense-3", "dense-4", "sparse-1"]
    for row in fields.recommend(id=given).to_pylist():
        links = docsim.links([fields.document(row["id"])], against=fields, top_links=540, top_terms=60)
        nearest = [id for id in links["other_id"].to_pylist() if id in given]
        assert row["because"] == [id for id in nearest if id[0] == row["id"][0]][:3]


def test_what_is_like_the_rejected_ranks_lower(fields):
    given = ["other-1", "sparse-1"]
    before = fields.recommend(id=given)
    rejected = [id for id in ids(before) if id.startswith("other")][:3]
    after = fields.recommend(id=given, not_=rejected)
    assert len(after) == 20 and not set(rejected) & set(ids(after))
    assert subjects(after).count("other") < subjects(before).count("other")


def test_filters_leave_the_list_full(fields):
    given = ["dense-0", {**FIELDS[301], "id": "new", "abstract": FIELDS[301]["title"], "title": "sparse7 sparse8"}]
    found = fields.recommend(given, from_year=2023, differ="authors", with_=["year", "authors"], top=15)
    assert len(found) == 15 and found.column_names == ["id", "score", "rank", "because", "year", "authors"]
    assert min(found["year"].to_pylist()) == 2023 and {"dense", "sparse"} <= set(subjects(found))
    assert {name for names in found["authors"].to_pylist() for name in names}.isdisjoint(
        FIELDS[0]["authors"] + FIELDS[301]["authors"]
    )
    everything = fields.recommend(id="other-0", top=10**6, with_="year").to_pylist()
    wanted = [(row["id"], row["score"]) for row in everything if row["year"] == 2003][:6]
    assert [
        (row["id"], row["score"]) for row in fields.recommend(id="other-0", only="year=2003", top=6).to_pylist()
    ] == wanted
    low = fields.recommend(id="other-0", max_score=everything[30]["score"])
    assert len(low) == 20 and low["score"][0].as_py() <= everything[30]["score"]
    with pytest.warns(docsim.DocsimWarning, match="passes `from_year=2050`"):
        assert not fields.recommend(id="other-0", from_year=2050, with_="year")
    with pytest.raises(docsim.UsageError, match="The fields are"):
        fields.recommend(id="other-0", differ="colour")


@pytest.mark.parametrize("options", [{"similarity": "context"}, {"model": WordEncoder()}], ids=["context", "meaning"])
def test_each_similarity_after_changes(tmp_path, options):
    index = docsim.Index.build(FIELDS[280:380], tmp_path / "index", language="none", **options)
    index.add(FIELDS[:10])
    given = [FIELDS[20], "dense-0"]
    index.remove(gone := ids(index.recommend(given))[:3])
    found = index.recommend(given, top=26)
    assert subjects(found) == ["dense"] * 26 and not {*gone, "dense-0"} & set(ids(found)) and "dense-9" in ids(found)


def test_embeddings_find_what_shares_no_word(tmp_path):
    vectors = {"a": [1, 0, 0], "b": [1, 0.1, 0], "c": [0, 1, 0], "d": [0, 0, 1]}
    records = [{"id": id, "title": f"{id}one {id}two", "v": vector} for id, vector in vectors.items()]
    index = docsim.Index.build(records, tmp_path / "index", vectors_column="v")
    assert ids(index.recommend(id="a")) == ["b"]
    assert ids(index.recommend([{"title": "unheard words", "v": [0, 0, 2]}])) == ["d"]


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_older_formats(tmp_path, name):
    index = docsim.Index(shutil.copytree(ROOT / "tests" / "fixtures" / name / "index", tmp_path / name))
    with warnings.catch_warnings(action="ignore"):
        found = index.recommend([HEAT["title"]])
    assert ids(found)[0].startswith("coral") and found["because"][0].as_py() == ["coral-heat"]


@pytest.mark.parametrize("seed", range(10))
def test_groups_are_joined_as_average_linkage_joins_them(seed):
    points = np.random.default_rng(seed).normal(size=(12, 5))
    likeness, groups, wanted = points @ points.T, [[row] for row in range(12)], set()
    while groups[1:]:
        pairs = [(one, other) for one in groups for other in groups if one < other]
        one, other = max(pairs, key=lambda two: likeness[np.ix_(*two)].mean())
        groups = [group for group in groups if group not in (one, other)] + [one + other]
        wanted.add(frozenset(one + other))

    def joins(group):
        assert group.within == pytest.approx(np.triu(likeness[np.ix_(group.rows, group.rows)], 1).sum())
        return {frozenset(group.rows)}.union(*map(joins, group.halves)) if group.halves else set()

    assert joins(interests._join(likeness.copy())) == wanted


def test_the_command(index, tmp_path, capsys):
    (tmp_path / "list.txt").write_text("coral-heat\nmissing-id\nHow naps help the memory of pupils\n")
    (tmp_path / "no.txt").write_text("coral-recovery\n")
    arguments = ["recommend", index.path, tmp_path / "list.txt", "--id", "mt-small", "--not", tmp_path / "no.txt"]
    result = run_cli(*arguments, "--top", 6)
    rows = parse_csv(result.stdout)
    assert len(rows) == 6 and list(rows[0]) == ["id", "score", "rank", "because"]
    assert {row["id"]: row["because"] for row in rows}["sleep-naps"] == "How naps help the memory of pupils"
    assert "Read 4 items: 2 found in the index, 1 taken by their own text, 1 of no use." in result.stderr
    assert "'missing-id'" in result.stderr and "Read 1 rejected item: 1 found" in result.stderr
    for name in ("out.parquet", "out.jsonl", "out.avro", "out.tsv"):
        assert "6 recommendations" in run_cli(*arguments, "--top", 6, "-o", tmp_path / name).stderr
    assert [row["id"] for row in read_jsonl(tmp_path / "out.jsonl")] == [row["id"] for row in rows]
    for name in ("list.txt", "no.txt"):
        shutil.copy(tmp_path / name, own := tmp_path / "own.csv")
        with pytest.raises(docsim.UsageError):
            run_cli(*(own if one == tmp_path / name else one for one in arguments), "-o", own)

    shown = Searcher(index.path).recommend(items_of_ids(["sleep-naps"]), RecommendSettings(), Run(1), titles=True)
    tables.draw_recommendations(shown.table().to_pylist())
    assert f"like {NAPS['title']}" in capsys.readouterr().out
