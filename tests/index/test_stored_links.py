"""Stored links: what they are after each kind of change, and that change sets keep a copy equal to them."""

import random
import shutil

import fastavro
import numpy as np
import pytest

import docsim
from docsim.index.links import scanning, upkeep
from docsim.index.links.changes import differ
from docsim.index.snapshot import Snapshot
from docsim.linking.rank import Ranking
from docsim.runtime import Ragged, Run
from docsim.runtime.keys import first_of, rank_key, second_of
from tests.conftest import EXAMPLE, parse_csv, read_jsonl, run_cli
from tests.index.test_exact import by_id
from tests.linking.test_exact import random_records
from tests.support.vectors import with_vectors

pytestmark = pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")


@pytest.fixture
def mending(monkeypatch):
    """Even the smallest index is mended. Gives the number of its layers."""
    monkeypatch.setattr(upkeep, "_FEWEST_TO_MEND", 0)
    monkeypatch.setattr(upkeep, "_MOST_MENDED", 10)
    return lambda index: len(list(index.path.glob("links-*")))


def generation_of(table):
    return int(table.schema.metadata[b"generation"])


def applied(copy, changes):
    copy = copy | by_id(changes)
    return {id: rows for id, rows in copy.items() if rows[0]["other_id"] is not None}


def pairs_of(table):
    return set(zip(table["id"].to_pylist(), table["other_id"].to_pylist(), strict=True))


def on_topics(chance, numbers):
    """Records that draw most words from two of 40 topics."""

    def words():
        topics = chance.sample(range(40), 2)
        own = [f"t{chance.choice(topics)}x{int(60 * chance.random() ** 2)}" for _ in range(45)]
        return own + [f"w{int(3000 * chance.random() ** 3)}" for _ in range(15)]

    return [{"id": f"r{number * 7919 % 10007}", "text": " ".join(words())} for number in numbers]


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(12))
def test_change_sets_keep_any_earlier_copy_equal(seed, tmp_path, request):
    chance, similarity = random.Random(seed), ["terms", "terms", "terms", "terms", "context", "meaning"][seed % 6]
    if seed % 6 < 3:
        request.getfixturevalue("mending")
    settings = {"language": "none", "top_links": chance.choice([1, 3, 20]), "top_terms": chance.choice([3, 20])}
    settings |= {"similarity": similarity} | ({"vectors_column": "v"} if similarity == "meaning" else {})

    def some(count):
        records = random_records(chance, count)
        records = [{**one, "id": f"r{id}"} for one, id in zip(records, chance.sample(range(80), count), strict=True)]
        return with_vectors(records, chance)

    live = {record["id"]: record for record in some(40 if seed else 0)}
    index = docsim.Index.build(list(live.values()), tmp_path / "index", links=True, **settings)
    assert index.links() == docsim.links(list(live.values()), **settings)
    copies = {0: {}, 1: by_id(index.links())}
    for step in chance.choices(["add", "remove", "compact", "build"], [5, 4, 1, 1], k=7):
        before, last, touched = copies[max(copies)], max(copies), set()
        if step == "add":
            live |= (new := {record["id"]: record for record in some(chance.choice([1, 6]))})
            touched = set(new)
            index.add(list(new.values()))
        elif step == "remove":
            touched = set(chance.sample(sorted(live), min(len(live), chance.choice([1, 8]))))
            live = {id: record for id, record in live.items() if id not in touched}
            index.remove(touched)
        elif step == "compact":
            index.compact()
        else:
            touched = set(live) ^ set(live := dict(list(live.items())[2:]) | {one["id"]: one for one in some(2)})
            docsim.Index.build(list(live.values()), index.path, links=True, **settings)
        stored, exact = index.links(), docsim.links(list(live.values()), **settings)
        for generation, copy in copies.items():
            assert applied(copy, index.links(since=generation)) == by_id(stored)
        copies[generation_of(stored)] = now = by_id(stored)
        assert not index.links(since=generation_of(stored))
        assert {id for pair in pairs_of(stored) for id in pair} <= live.keys()
        for id, rows in by_id(index.links(since=last)).items():  # Nothing is listed without cause.
            assert now.get(id) != before.get(id) or touched & {id, *(row["other_id"] for row in rows)}
        if step in ("compact", "build"):
            assert stored == exact
        elif seed % 6 in (3, 4):
            assert pairs_of(stored) == pairs_of(exact)


def test_mended_links_stay_near_a_rerun(tmp_path, mending):
    chance = random.Random(0)
    live = {record["id"]: record for record in on_topics(chance, range(1800))}
    old, index = set(live), docsim.Index.build(list(live.values()), tmp_path / "index", links=True, top_links=10)
    for day in range(5):
        generation, new = index.info()["generation"], on_topics(chance, range(1800 + 20 * day, 1820 + 20 * day))
        index.add(new)
        live |= {record["id"]: record for record in new}
        changes, exact = index.links(since=generation), docsim.links(list(live.values()), top_links=10)
        assert 20 < len(by_id(changes)) < len(live) / 4
        scores = {(row["id"], row["other_id"]): row["score"] for row in exact.to_pylist()}
        assert all(
            scores.get((row["id"], row["other_id"]), row["score"]) == row["score"] for row in changes.to_pylist()
        )
        index.remove([live.pop(id)["id"] for id in chance.sample(sorted(live), 5)])
    stored, exact = pairs_of(index.links()), pairs_of(docsim.links(list(live.values()), top_links=10))
    to_new = {(id, other) for id, other in exact if id in old and other not in old}
    assert mending(index) == 11
    assert len(stored) == len(exact)
    assert len(stored & exact) > 0.95 * len(stored)
    assert len(stored & to_new) > 0.95 * len(to_new)


def test_a_list_that_loses_its_whole_pool_is_full_again(tmp_path, mending):
    records = on_topics(random.Random(1), range(400))
    index, id = docsim.Index.build(records, tmp_path / "index", links=True, top_links=2), records[0]["id"]
    index.remove(index.related(id=id, top_links=30, refine=False)["other_id"].to_pylist())
    assert mending(index) == 2
    assert by_id(index.links())[id] == index.related(id=id, top_links=2).to_pylist()


def test_a_record_whose_words_were_its_own_is_linked_once_another_has_them(tmp_path, mending, papers):
    alone = {"id": "alone", "title": "Axolotl limb regeneration"}
    index = docsim.Index.build([*papers, alone], tmp_path / "index", links=True)
    index.add([{"id": "other", "title": "Regeneration of the axolotl's limb"}])
    assert pairs_of(index.links(since=1)) == {("alone", "other"), ("other", "alone")}
    index.remove("other")
    assert [(row["id"], row["other_id"]) for row in index.links(since=2).to_pylist()] == [
        ("alone", None),
        ("other", None),
    ]
    assert mending(index) == 3


def test_a_new_copy_is_linked_behind_any_number_of_look_alikes(tmp_path, mending):
    common = " ".join(f"w{number}" for number in range(8))
    records = [{"id": f"a{number:02}", "text": f"{common} own{number}"} for number in range(40)]
    index = docsim.Index.build(
        [*records, {"id": "o", "text": "other"}], tmp_path / "index", links=True, top_links=1, top_terms=2, min_df=3
    )
    index.add([{**records[-1], "id": "copy"}])
    assert mending(index) == 2
    assert pairs_of(index.links(since=1)) == {("a39", "copy"), ("copy", "a39")}


@pytest.mark.parametrize("limit", ["_MOST_POSTINGS", "_MOST_OFFERS"])
def test_a_change_that_is_too_much_to_mend_is_computed_whole(limit, tmp_path, mending, monkeypatch):
    monkeypatch.setattr(scanning, limit, 0)
    monkeypatch.setattr(scanning, "_LEAST_ROOM", 1)
    records = on_topics(random.Random(2), range(200))
    (index := docsim.Index.build(records[:190], tmp_path / "index", links=True)).add(records[190:])
    assert mending(index) == 1
    assert pairs_of(index.links()) == pairs_of(docsim.links(records))


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(3))
def test_the_scan_finds_what_plain_cosines_do(seed, tmp_path):
    chance = random.Random(seed)
    records = sorted(on_topics(chance, range(150)), key=lambda record: record["id"])
    docsim.Index.build(records, tmp_path / "index", top_terms=8)
    cosines, number = np.zeros((150, 150)), {record["id"]: at for at, record in enumerate(records)}
    for row in docsim.links(records, top_terms=8, refine=False, top_links=150).to_pylist():
        cosines[number[row["id"]], number[row["other_id"]]] = 1e6 * row["score"]
    snapshot, asked = Snapshot.open(tmp_path / "index"), np.array(sorted(chance.sample(range(150), 70)))
    floors = np.array([chance.choice([0, 50_000, 200_000]) for _ in records], np.int32)
    pools, offers = scanning.scan(snapshot, asked, floors, Ranking(snapshot.settings.for_links(top_links=1)), Run(2))

    slack = 200  # The scan rounds weights down.
    is_offered = np.zeros((150, 150), bool)
    is_offered[first_of(offers), second_of(offers)] = True
    is_possible = ~np.isin(np.arange(150), asked)[:, None] & np.isin(np.arange(150), asked)
    assert is_offered[is_possible & (cosines > floors[:, None] + slack)].all()
    assert not is_offered[~is_possible | (cosines <= floors[:, None])].any()
    for row, document in enumerate(asked):
        best = np.sort(cosines[document])[-4:]
        found = np.sort(cosines[document, pools.lists.take(np.array([row])).values])
        assert found == pytest.approx(best[best > 0], abs=slack)
        assert pools.marks[row] == pytest.approx(best[0], abs=slack)


@pytest.mark.kernels
@pytest.mark.parametrize("exactly", [False, True])
def test_lists_differ_as_sets_do(exactly):
    chance = random.Random(0)
    old, new = (
        [{other: chance.randrange(2) for other in chance.sample(range(3), chance.randrange(4))} for _ in range(300)]
        for _ in range(2)
    )
    keys = (
        Ragged.of(
            np.array([rank_key(one[other], other) for one in lists for other in one]), np.array([*map(len, lists)])
        )
        for lists in (old, new)
    )
    expected = [one != other if exactly else one.keys() != other.keys() for one, other in zip(old, new, strict=True)]
    assert differ(*keys, exactly).tolist() == expected


@pytest.fixture
def changed(tmp_path):
    """At generation 2, less one record."""
    (index := docsim.Index.build(EXAMPLE, tmp_path / "index", links=True, top_links=2)).remove("battery-cold")
    return index


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "avro"])
def test_exports_in_every_format(suffix, changed, tmp_path, summary):
    import pyarrow.parquet as pq

    path, expected = tmp_path / f"changes.{suffix}", changed.links(since=1).to_pylist()
    said = run_cli("index", "links", changed.path, "--since", 1, "-o", path, "--summary", summary.path).stderr
    assert expected[0] == {"id": "battery-cold", "other_id": None, "score": None, "rank": None}
    assert (summary["generation"], summary["counts"]["emptied_documents"]) == (2, 1)
    assert "use --since 2" in said
    if suffix in ("csv", "tsv"):
        as_text = [{name: str(value or "") for name, value in row.items()} for row in expected]
        assert parse_csv(path.read_text(), delimiter=",\t"[suffix == "tsv"]) == as_text
    elif suffix == "avro":
        with path.open("rb") as file:
            assert list(fastavro.reader(file)) == expected
    else:
        assert (read_jsonl(path) if suffix == "jsonl" else pq.read_table(path).to_pylist()) == expected


@pytest.mark.parametrize(("since", "other_type"), [(None, "string"), (1, ["null", "string"])])
def test_exports_as_openaires_datastore(since, other_type, changed, tmp_path):
    run_cli("index", "links", changed.path, *["--since", since] * bool(since), "--openaire", "-o", tmp_path / "out")
    with (tmp_path / "out" / "part-r-00000.avro").open("rb") as file:
        rows = list(reader := fastavro.reader(file))
    assert reader.writer_schema["name"].endswith(".DocumentSimilarity")
    assert reader.writer_schema["fields"][1]["type"] == other_type
    assert (tmp_path / "out" / "_SUCCESS").exists()
    expected = [
        [row["id"], row["other_id"], pytest.approx(row["score"])] for row in changed.links(since=since).to_pylist()
    ]
    assert [list(row.values()) for row in rows] == expected


def test_when_a_full_export_is_needed(changed):
    with pytest.raises(docsim.UsageError, match=r"only at generation 2.*A full export is needed"):
        changed.links(since=3)
    for wrong in (-1, "1", 1.0, True):
        with pytest.raises(docsim.UsageError, match="a whole number"):
            changed.links(since=wrong)
    with pytest.warns(docsim.DocsimWarning, match="had stored links"):
        docsim.Index.build(EXAMPLE, changed.path)
    with pytest.raises(docsim.UsageError, match=r"stores no links.*from itself"):
        changed.links()
    docsim.Index.build(changed.path, changed.path, links=True)
    assert changed.links() == docsim.links(EXAMPLE)
    with pytest.raises(docsim.UsageError, match=r"from generation 4 on.*A full export is needed"):
        changed.links(since=2)


def test_compacting_mends_damaged_links(changed):
    [layer] = changed.path.glob("links-*")
    shutil.move(layer, moved := changed.path.parent / "layer")
    layer.write_bytes(b"x" + moved.read_bytes()[1:])
    index = docsim.Index(changed.path)
    for use in (index.links, index.verify, lambda: index.remove("coral-heat")):
        with pytest.raises(docsim.InputError, match="damaged"):
            use()
    index.compact()
    assert index.links() == docsim.links(index, top_links=2)
    with pytest.raises(docsim.UsageError, match="A full export is needed"):
        index.links(since=2)


def test_a_removal_can_be_tried_again(changed):
    with pytest.raises(docsim.UsageError, match=r"Nothing was removed\. .*--missing-ok"):
        run_cli("index", "remove", changed.path, "battery-cold", "coral-heat")
    said = run_cli("index", "remove", changed.path, "battery-cold", "coral-heat", "--missing-ok").stderr
    assert "Removed 1 record, and passed over 1 id" in said
    assert changed.remove(["battery-cold", "coral-heat"], missing_ok=True) == 0
    assert changed.info()["generation"] == 3


def harvest(folder, **pages):
    """Each record is an id, a day, and a title or None for a deletion."""

    def record(id, day, title):
        header = f"<identifier>{id}</identifier><datestamp>2026-01-{day:02}</datestamp>"
        if title is None:
            return f'<record><header status="deleted">{header}</header></record>'
        return f"<record><header>{header}</header><metadata><dc><title>{title}</title></dc></metadata></record>"

    folder.mkdir()
    for name, records in pages.items():
        listed = "".join(record(*one) for one in records)
        (folder / f"{name}.xml").write_text(f"<OAI-PMH><ListRecords>{listed}</ListRecords></OAI-PMH>")
    return folder


def test_the_latest_datestamp_decides_however_often_a_day_is_run(changed, tmp_path):
    folder = harvest(
        tmp_path / "harvest",
        page9=[
            ("battery-life", 1, None),
            ("unknown", 1, None),
            ("coral-heat", 1, None),
            ("a", 1, "Old"),
            ("b", 2, "New"),
        ],
        page10=[("coral-heat", 2, "Back"), ("a", 2, "New"), ("b", 1, "Old"), ("c", 1, None), ("c", 1, "Back")],
    )
    for removed in (1, 0, 0):
        changed.add(folder)
        said = run_cli("index", "remove", changed.path, "--deleted-in", folder).stderr
        assert said.startswith(f"Removed {removed} record")
        assert [changed.document(id)["title"] for id in ("a", "b", "c", "coral-heat")] == ["New", "New", "Back", "Back"]
        assert "battery-life" not in changed
    assert docsim.Index.build(folder, tmp_path / "other").document("b")["title"] == "New"
    with pytest.raises(docsim.InputError, match="is no OAI-PMH response"):
        changed.remove(deleted_in=EXAMPLE)


@pytest.mark.parametrize("titles", [("One", "Other"), ("Other", "One")])
def test_of_two_undated_versions_the_same_is_kept_each_time(titles, changed):
    records, kept = [{"id": "a", "title": title} for title in titles], set()
    for _ in range(3):
        with pytest.warns(docsim.DocsimWarning, match="skipped"):
            changed.add(records, skip_bad=True)
        kept.add(changed.document("a")["title"])
        with pytest.raises(docsim.InputError, match="two different records"):
            changed.add(records)
    assert len(kept) == 1


def test_a_quiet_day_is_no_error(changed, tmp_path):
    folder = harvest(tmp_path / "harvest")
    assert "is an empty folder" in run_cli("index", "add", changed.path, folder).stderr
    assert changed.remove(deleted_in=folder) == 0
    assert not changed.links(since=2)


def test_copies_that_come_and_go_leave_the_other_lists_as_they_were(tmp_path, mending):
    records = on_topics(random.Random(3), range(600))
    index = docsim.Index.build(records, tmp_path / "index", links=True, top_links=5)
    before, copies = index.links(), [{**records[at % 3], "id": f"copy{at}"} for at in range(60)]
    index.add(copies)
    index.remove(copy["id"] for copy in copies)
    assert mending(index) == 3
    assert pairs_of(index.links()) == pairs_of(before)


def test_adding_again_changes_nothing(changed):
    records = [
        {"id": "new", "title": "Coral heat", "abstract": "[No abstract available]"},
        {"id": "full", "abstract": "Reefs"},
    ]
    changed.add(records)
    assert changed.add(records)["unchanged"] == 2
    assert not changed.links(since=3)


def test_top_links_needs_links(tmp_path):
    with pytest.raises(docsim.UsageError, match="Add `links=True`"):
        docsim.Index.build(EXAMPLE, tmp_path / "index", top_links=5)


def test_the_summary_counts_what_was_read(changed, summary):
    changed.add([{"id": "new", "title": "Coral heat"}], summary=summary.path)
    assert (summary["counts"]["read"], summary["counts"]["added"], summary["no_part"]) == (1, 1, {})
