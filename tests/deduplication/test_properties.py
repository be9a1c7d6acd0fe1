"""Seeded properties. Those on real records skip without the public data."""

import itertools
import re
from random import Random

import pytest

import docsim
from benchmarks.alterations import as_another_database, different_works
from benchmarks.data import read_records
from tests.conftest import DATA, needs_data, parse_csv, read_jsonl, write_jsonl
from tests.deduplication.test_dedupe import STUDY


def real(count, seed):
    """One record of each of some works, with all that a journal article has."""
    folder = DATA / "duplicates" / "stroke"
    work_of = {row["id"]: row["group"] for row in parse_csv((folder / "groups.csv").read_text())}
    full = {
        one["title"].lower()[:25]: one
        for one in read_records(folder / "docs.jsonl.gz")
        if work_of[one["id"]] == one["id"] and one.get("volume") and "-" in one.get("pages", "") and one["authors"]
    }
    chosen = Random(seed).sample([one for one in full.values() if re.fullmatch(r"(\S+ ){6,}\w+", one["title"])], count)
    return [{name: value for name, value in one.items() if name != "id"} for one in chosen]


@needs_data
@pytest.mark.parametrize("seed", range(3))
def test_another_databases_habits_make_no_other_work(seed):
    chance, works = Random(seed), real(150, seed)
    records = [one | {"work": at} for at, work in enumerate(works) for one in (work, as_another_database(work, chance))]
    assert sorted(docsim.dedupe(records)["work"].to_pylist()) == list(range(150))


@needs_data
@pytest.mark.parametrize("kind", different_works(STUDY, Random(0)))
def test_an_altered_work_is_never_removed(kind):
    chance = Random(kind)
    works = [one for record in real(60, kind) for one in different_works(record, chance)[kind]]
    records = [work | {"work": at} for at, work in enumerate(works)]
    records += [as_another_database(record, chance) for record in chance.sample(records, 60)]
    assert set(docsim.dedupe(records)["work"].to_pylist()) == set(range(120))


def tangle(chance, size):
    """Records of one title, of which some pairs are sure, some doubtful and some different."""
    choices = {"pages": [None, "10-19", "20-29"], "doi": [None, None, "10.1/a", "10.1/b"], "year": [2020, 2020, 2021]}
    return [STUDY | {name: chance.choice(values) for name, values in choices.items()} for _ in range(size)]


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_files_and_records_changes_nothing(tmp_path, seed):
    chance, results = Random(seed), []
    files = {
        tmp_path / f"{name}.jsonl": [one | {"mine": f"{name}{at}"} for at, one in enumerate(tangle(chance, 5))]
        for name in "ab"
    }
    for _ in range(3):
        paths = [write_jsonl(path, chance.sample(files[path], 5)) for path in chance.sample(list(files), 2)]
        kept = docsim.dedupe(paths, review=tmp_path / "review.jsonl", merge=True).to_pylist()
        mine = {one.pop("id"): one["mine"] for one in kept}
        doubts = {frozenset((mine[one["id"]], mine[one["other_id"]])) for one in read_jsonl(tmp_path / "review.jsonl")}
        results.append((sorted(kept, key=lambda one: one["mine"]), doubts))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("seed", range(25))
def test_a_yes_never_raises_the_number_kept_and_a_no_never_lowers_it(tmp_path, seed):
    chance, path, marks = Random(seed), tmp_path / "decisions.jsonl", []
    records, removed = tangle(chance, 7), tmp_path / "removed.jsonl"
    before = docsim.dedupe(records).num_rows
    for one, other in chance.sample(list(itertools.combinations("0123456", 2)), 6):
        mark = {"id": one, "other_id": other, "decision": chance.choice(["yes", "no"])}
        try:
            after = docsim.dedupe(records, decisions=write_jsonl(path, [*marks, mark]), removed=removed).num_rows
        except docsim.InputError as error:
            assert "contradict each other" in str(error) and f"line {len(marks) + 1} says" in str(error)
            continue
        assert after <= before if mark["decision"] == "yes" else after >= before
        before, keeper = after, {row["id"]: row["duplicate_of"] for row in read_jsonl(removed)}
        marks.append(mark)
        for row in marks:
            ends = [keeper.get(row[end], row[end]) for end in ("id", "other_id")]
            assert (ends[0] == ends[1]) == (row["decision"] == "yes")
