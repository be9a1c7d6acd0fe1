"""What a run learns from its own sure pairs. The records are made up by a seeded script."""

from random import Random

import pytest

import docsim
from tests.conftest import read_jsonl, write_jsonl


def papers(count, **fields):
    chance = Random(count)

    def word():
        return "".join(chance.choice("bdgkmnprt") + chance.choice("aiou") for _ in range(4))

    return [
        {"title": " ".join(word() for _ in range(6)), "authors": [f"{word().title()}, A."], "year": 2020, **fields}
        for _ in range(count)
    ]


def kept(tmp_path, ones, others):
    files = [write_jsonl(tmp_path / name, records) for name, records in {"a.jsonl": ones, "b.jsonl": others}.items()]
    return docsim.dedupe(files, removed=tmp_path / "removed.jsonl").num_rows


def test_a_venue_under_two_names(tmp_path):
    ones = papers(12, journal="MARSH")
    others = [one | {"journal": "Conference on Wetland Data"} for one in ones]
    assert kept(tmp_path, ones[:1], others[:1]) == 2
    assert kept(tmp_path, ones, others) == 12
    assert "two journal names to be one" in read_jsonl(tmp_path / "removed.jsonl")[0]["reason"]


def test_a_few_reprints_do_not_make_a_journal_the_conference(tmp_path):
    talks, articles = papers(30, journal="MARSH"), papers(31, journal="Wetland Letters")
    assert kept(tmp_path, talks, articles + [one | {"journal": "Wetland Letters"} for one in talks[:3]]) == 64


@pytest.mark.parametrize(("sure_pairs", "works"), [(0, 2), (15, 16)])
def test_a_number_column_of_record_numbers(tmp_path, sure_pairs, works):
    *located, bare = papers(sure_pairs + 1, journal="Wetland Letters", volume="3", number="2")
    ones = [one | {"pages": f"{10 + at}"} for at, one in enumerate(located)] + [bare]
    assert kept(tmp_path, ones, [one | {"number": str(100 + at)} for at, one in enumerate(ones)]) == works


def test_a_short_title_tells_a_work_only_if_it_is_rare(tmp_path):
    others = papers(400)
    one = {"title": "Online aggregation", "authors": ["Orvane, T.", "Tesk, P."], "year": 2020, "journal": "MARSH"}
    assert kept(tmp_path, [one, *others], [one]) == 401
    common = [other | {"title": f"Online {other['title']} aggregation", "authors": one["authors"]} for other in others]
    assert kept(tmp_path, [one, *common], [one]) == 402


def test_the_instalments_of_a_column_stay_apart(tmp_path):
    column = {"title": "Memories of influential papers", "year": 2020, "journal": "MARSH"}
    ones = [
        column | {"authors": ["Orvane, T.", *others]}
        for others in ([], ["Tesk, P.", "Dahl, E."], ["Moss, B.", "Roth, J."])
    ]
    assert kept(tmp_path, ones, []) == 3


@pytest.mark.parametrize(
    ("shared", "ending", "is_one"),
    [(30, " (Tutorial)", True), (3, " (Tutorial)", False), (30, ": study protocol", False), (30, " in Kenya", False)],
)
def test_the_only_match_left_between_like_sources(tmp_path, shared, ending, is_one):
    *ones, last = papers(shared + 1, journal="MARSH")
    assert kept(tmp_path, [*ones, last], [*ones, last | {"title": last["title"] + ending}]) == shared + 2 - is_one
