"""What is coloured, banded and greyed."""

import random

import pytest

import docsim
from docsim.html.views import comparison_view

TRIAL = (
    "In the field trial, the new fertiliser clearly {} the yield of winter wheat on {} farms with sandy soil, "
    "and losses to fungal disease were {}rare during three wet seasons."
)
BEES = "Honey bees forage farther from the hive when clover fields are mown early in a dry summer"
OWLS = "Barn owls hunt voles along drainage ditches and nest inside abandoned grain stores near rivers"


def view(a, b, instead=None, **options):
    return comparison_view(docsim.compare(a, b, **options) | (instead or {}), ("a", "b"), (a, b))


def words(stretches, wanted):
    return " ".join(piece.text for one in stretches for piece in one.pieces if wanted(one, piece)).split()


def coloured(stretches):
    return words(stretches, lambda _, piece: piece.is_same)


def section(start, end, other_start, other_end, kind="copied"):
    return {"start": start, "end": end, "other_start": other_start, "other_end": other_end, "kind": kind}


def test_words_that_differ_are_not_coloured():
    sides = view(TRIAL.format("raised", 41, ""), TRIAL.format("lowered", 96, "not "))["sides"]
    differing = [words(side, lambda one, piece: one.marked and not piece.is_same) for side in sides]
    assert [[word for word in side if word != "."] for side in differing] == [
        ["raised", "41"],
        ["lowered", "96", "not"],
    ]


def test_a_reworded_section_is_a_band_with_its_same_terms_coloured():
    other = "Once the farmers mow, honey bees must travel to the clover fields of other villages"
    instead = {"passages": [], "sections": [section(0, len(BEES), 0, len(other), "reworded")]}
    [one], _ = view(BEES, other, instead)["sides"]
    assert one.marked.kind == "reworded"
    assert set(coloured([one])) <= {"Honey", "bees", "clover", "fields"}
    assert coloured([one])


def test_both_uses_of_a_passage_are_marked_and_can_be_linked_to():
    text = f"{BEES}. Nothing else grew. {BEES}"
    sections = [section(start, start + len(BEES), 0, len(BEES)) for start in (0, text.rindex(BEES))]
    sides = view(text, BEES, {"sections": sections})["sides"]
    assert [coloured(side) for side in sides] == [BEES.split() * 2, BEES.split()]
    assert [[marked.number for one in side for marked in one.opens] for side in sides] == [[1, 2], [1, 2]]


def test_what_is_left_out_wins_on_both_sides():
    start = BEES.index("from the hive")
    shown = view(BEES, BEES, {"left_out": [{"start": start, "end": start + 13, "reason": "stock"}]})
    assert [coloured(side) for side in shown["sides"]] == [BEES.replace("from the hive", "").split()] * 2
    assert words(shown["sides"][0], lambda one, _: one.left_out == "stock") == ["from", "the", "hive"]
    assert shown["notes"][0].left_out["stock"].startswith("3 words")


def test_a_disguised_word_is_the_same_word_and_is_pointed_out():
    shown = view(BEES.replace("clover", "cl\u043ever").replace("forage", "for\u200bage"), BEES)
    assert coloured(shown["sides"][1]) == BEES.split()
    assert words(shown["sides"][0], lambda _, piece: piece.disguise) == ["for\u200bage", "cl\u043ever"]
    assert [note[:6] for note in shown["notes"][0].disguised.values()] == ["1 word"] * 2


@pytest.mark.filterwarnings("ignore:.*was left out")
@pytest.mark.parametrize("seed", range(20))
def test_the_pieces_are_the_text_and_only_common_words_are_coloured(seed):
    chance, stock = random.Random(seed), f"{BEES} {OWLS} 😀 é 自然语言 <i>x</i> “ ”".split()
    base = chance.choices(stock, k=80)
    texts = [
        " ".join(f"only{side}" if chance.random() < 0.1 else word for word in base[chance.randrange(20) :])
        for side in "ab"
    ]
    for text, side in zip(texts, view(*texts, skip_quotes=True)["sides"], strict=True):
        assert "".join(piece.text for one in side for piece in one.pieces) == text
        assert not any("only" in word for word in coloured(side))
        assert not words(side, lambda one, piece: one.left_out and piece.is_same)
