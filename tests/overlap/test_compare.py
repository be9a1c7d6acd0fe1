import json
import random
from itertools import pairwise

import numpy as np
import pytest

import docsim
from docsim.overlap.tiling import tile
from tests.conftest import run_cli
from tests.overlap.test_duplicates import SAMPLES, text

FIRST = "The survey of twelve reefs recorded bleaching in branching corals during both heatwaves"
SECOND = "Grazing fish kept the algae down, so young colonies regrew within a decade"


def passages(a, b, **options):
    found = docsim.compare(a, b, **options)["passages"]
    return [(a[span["start"] : span["end"]], b[span["other_start"] : span["other_end"]]) for span in found]


def test_reordered_passages_with_offsets_past_emoji_and_markup():
    a = f"😀 Café &amp; <b>tea</b>. {FIRST}. Unrelated filler. {SECOND}."
    b = f"<p>{SECOND}!</p>\r\n\ud83d Something else entirely: {FIRST.upper()}"
    assert passages(a, b) == [(FIRST, FIRST.upper()), (SECOND, SECOND)]


def test_light_edits_are_bridged():
    edited = FIRST.replace("bleaching in", "severe whitening among the")
    assert passages(FIRST, edited) == [(FIRST, edited)]


def test_measures_equal_those_of_duplicates():
    a, b = f"{FIRST}. {text(0, 5)} {SECOND}", f"{SECOND}. {FIRST}"
    (row,), report = docsim.duplicates([a, b]).to_pylist(), docsim.compare(a, b)
    assert all(report[name] == row[name] for name in ("score", "covered", "other_covered")) and report["covered"] < 1


@pytest.mark.parametrize("language", SAMPLES)
def test_other_scripts(language):
    original, old, new = SAMPLES[language]
    ((one, other),) = passages(original, "… " + original.replace(old, new))
    assert one == original[:-1] and other == one.replace(old, new)


@pytest.mark.parametrize(("a", "b"), [("", ""), ("", FIRST), ("the of", "the of"), (FIRST, SECOND), ("one two", FIRST)])
def test_nothing_shared(a, b):
    lists = "passages sections left_out other_left_out disguised other_disguised".split()
    assert docsim.compare(a, b) == {"score": 0, "covered": 0, "other_covered": 0} | {name: [] for name in lists}


def test_books_of_one_sentence():
    a = " ".join(f"{FIRST} a{number}." for number in range(10_000))
    assert len(passages(a, a.replace(" a", " b"))) == 1
    assert passages(f"{FIRST}. " * 10_000, f"x {FIRST}") == [(FIRST, FIRST)]


@pytest.mark.parametrize("seed", range(60))
def test_tiles_match_do_not_overlap_and_leave_no_common_run(seed):
    chance = random.Random(seed)
    one, other = (np.array(chance.choices(range(chance.choice([2, 4, 9])), k=chance.randint(0, 90))) for _ in range(2))
    tiles, free = tile(one, other, 3), [set(range(len(one))), set(range(len(other)))]
    for start, other_start, size in tiles:
        assert size >= 3 and list(one[start : start + size]) == list(other[other_start : other_start + size])
        for places, first in zip(free, (start, other_start), strict=True):
            assert places >= set(range(first, first + size))
            places -= set(range(first, first + size))
    left = [
        {tuple(side[at : at + 3]) for at in places if {at + 1, at + 2} <= places}
        for side, places in zip((one, other), free, strict=True)
    ]
    assert not left[0] & left[1]
    found = docsim.compare(*(" the ".join(f"w{term}" for term in side) for side in (one, other)))["passages"]
    for side in ("", "other_"):
        assert all(
            a[1] <= b[0] for a, b in pairwise(sorted((span[side + "start"], span[side + "end"]) for span in found))
        )


def test_the_longest_run_goes_first():
    assert tile(np.array([1, 2, 3, 0, 1, 2, 3, 4, 5]), np.array([1, 2, 3, 4, 5]), 3) == [(4, 0, 5)]


def test_the_command_reads_files_to_the_character(tmp_path):
    a, b = tmp_path / "a.txt", tmp_path / "b"
    a.write_bytes(f"Intro\r\n\r\n\x1b[2J[red] {FIRST}".encode())
    b.write_bytes(FIRST.encode("utf-16"))
    report = json.loads(run_cli("compare", a, b, "--json").stdout)
    assert report == docsim.compare(a, b) == docsim.compare(a.read_bytes().decode(), FIRST)
    shown = run_cli("compare", a, b).stdout
    assert "[red]" in shown and "\x1b" not in shown and "twelve" in shown


def test_a_file_name_as_a_string_gets_a_warning():
    with pytest.warns(docsim.DocsimWarning, match="pass a Path"):
        docsim.compare(__file__, FIRST)
