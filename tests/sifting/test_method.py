"""Which rows `unique` removes. The texts are model-written or random."""

import random

import pyarrow as pa
import pytest

import docsim
from docsim.records import TEXT
from docsim.sifting import greedy
from docsim.sifting.tokens import tokenise
from tests.conftest import parse_csv
from tests.oracles import sifting as oracle

PAGE = (
    "The harbour office keeps a record of every vessel that enters the bay, with its cargo, its master and the port "
    "from which it last sailed, and sends a copy of that record to the customs house at the end of each working week"
)
QUESTION = "Which river runs through the old mill town?"
CODE = "def area(width, height, margin):\n    inner = width - margin\n    outer = height + margin\n"
CODE += "    if inner < outer:\n        return inner * outer\n    return scale(inner, outer, margin)"


def word(chance):
    return "".join(chance.choices("bcdfghklmprs", k=chance.choice([3, 5, 8, 9, 16, 19])))


def prose(chance, count):
    return " ".join(word(chance) for _ in range(count))


def edited(chance, text, edits):
    words = text.split()
    for _ in range(edits):
        at = chance.randrange(len(words))
        words[at : at + chance.randrange(2)] = [chance.choice([word(chance), "not", "7", "+", "(x)", "it's", "re-do"])]
    return " ".join(words)


def families(seed):
    chance = random.Random(seed)
    rows = [prose(chance, chance.choice([3, 14, 16, 28, 40, 90])) for _ in range(20)]
    for _ in range(130):
        rows.append(edited(chance, chance.choice(rows), chance.randrange(4)))
    chance.shuffle(rows)
    return rows


@pytest.fixture
def removed(tmp_path):
    def run(data, **options):
        kept = docsim.unique(data, removed=tmp_path / "removed.csv", **options)
        return kept, parse_csv((tmp_path / "removed.csv").read_text())

    return run


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(5))
def test_tokens_are_the_plain_ones_wherever_a_word_stands(seed):
    rows = [text + ending for text in families(seed) for ending in ("", ".", " " * 20)]
    tokens, plain = tokenise(pa.array(rows, TEXT)), [token for row in rows for token in oracle.tokens(row)]
    pairs = set(zip(tokens.values.tolist(), plain, strict=True))
    assert len(pairs) == len(set(plain)) == len(set(tokens.values.tolist()))


@pytest.mark.kernels
@pytest.mark.parametrize("keep", ["first", "longest"])
@pytest.mark.parametrize("seed", range(6))
def test_each_removed_row_duplicates_a_kept_one_and_hardly_any_kept_row_does(seed, keep, removed, monkeypatch):
    rows = families(seed)
    kept, gone = removed(rows, keep=keep)
    numbers = {int(row["id"]) for row in gone}
    assert gone and kept == [text for number, text in enumerate(rows) if number not in numbers]
    for row in gone:
        own, other = int(row["id"]), int(row["duplicate_of"])
        assert other not in numbers and (other < own if keep == "first" else len(rows[other]) >= len(rows[own]))
        assert float(row["score"]) == oracle.score(rows[other], rows[own]) >= 0.8
    in_turn = kept if keep == "first" else sorted(kept, key=len, reverse=True)
    assert sum(oracle.score(one, other) >= 0.8 for at, other in enumerate(in_turn) for one in in_turn[:at]) <= 1
    monkeypatch.setattr(greedy, "_CHUNK_BYTES", 300)
    assert removed(rows, keep=keep, threads=1) == (kept, gone)


def test_a_chain_of_small_edits_loses_nothing_distinct():
    chance = random.Random(0)
    rows = [prose(chance, 60)]
    for _ in range(150):
        rows.append(edited(chance, rows[-1], 1))
    kept = docsim.unique(rows)
    assert 8 < len(kept) < 40
    assert all(any(oracle.score(one, row) >= 0.8 for one in kept) for row in rows)


def test_a_large_family_leaves_one_row(summary):
    rows = [f"{PAGE}, under the number {number}." for number in range(20_000)]
    assert docsim.unique(rows, summary=summary.path) == rows[:1]
    assert summary["families"][0]["removed"] == summary["counts"]["near_duplicates"] == 19_999


def test_rows_on_one_template_stay_and_their_copies_go():
    chance = random.Random(0)
    rows = [f"{PAGE} {prose(chance, 20)}" for _ in range(3000)]
    assert docsim.unique([*rows, *(f"{row} again" for row in rows[::10]), *rows[::7]]) == rows


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("What is the capital of France?", "What is the capital of Spain?"),
        ("2 + 3", "2 - 3"),
        ("It is -5 degrees", "It is 5 degrees"),
        ("What is 10²?", "What is 102?"),
        ("Add 1½ cups", "Add 11/2 cups"),
        ("p = .5", "p = 5"),
        ("return a[1:]", "return a[:1]"),
        ("Mix them 1:5", "Mix them 1.5"),
        ("print(x-y)", "print(x, y)"),
        ("Find f'(x)", "Find f(x)"),
        ("What is 5!", "What is 5"),
        ("Great 👍", "Great 👎"),
        ("???", "..."),
        ("to be or not to be", "to be"),
        ("má", "mà"),
        (CODE, CODE.replace("<", ">")),
        (CODE.replace("<", "=="), CODE.replace("<", "!=")),
        *(
            (text, text.replace("was", change))
            for text in ["The film was good and I would recommend it to all of my friends and my family this summer"]
            for change in ("was not", "wasn’t", "was never", "was 100%", "was twice as")
        ),
        (
            "这部电影很好看我会在这个夏天把它推荐给我所有的朋友和家人还有我的同事们",
            "这部电影很好看我不会在这个夏天把它推荐给我所有的朋友和家人还有我的同事们",
        ),
        (PAGE, f"{PAGE} {PAGE}"),
        tuple(" ".join(random.Random(seed).choices("01", k=400)) for seed in (1, 2)),
    ],
)
def test_rows_that_say_something_else_stay(one, other):
    assert docsim.unique([one, other]) == [one, other]


@pytest.mark.parametrize(
    ("one", "other", "reason"),
    [
        ("a", "a", "the same text"),
        ("?", "?", "the same text"),
        ("None", "None", "the same text"),
        ("Don’t stop, Zoë!", "dont  STOP zoe\u0308", "the same text but for case, spacing or punctuation"),
        (CODE, CODE.replace("    ", "\t").replace(" - ", " -  "), "the same text but for case, spacing or punctuation"),
        (PAGE, PAGE.replace("master", "captain"), "97% of the two texts is shared"),
    ],
)
def test_a_reason_says_how_alike_they_are(one, other, reason, removed):
    kept, [row] = removed([one, other])
    assert (kept, row["id"], row["duplicate_of"], row["reason"]) == ([one], "1", "0", reason)


def test_rows_without_text_stay(summary):
    rows = ["", None, " ", "", "word"]
    assert docsim.unique(rows, summary=summary.path) == rows and summary["counts"]["without_text"] == 4
    assert docsim.unique([]) == []


@pytest.mark.kernels
def test_against_removes_what_holds_a_test_row_and_nothing_else(removed):
    tests = [QUESTION, PAGE, "Yes, of course"]
    chance = random.Random(0)
    stay = [prose(chance, 50)] * 2 + [QUESTION.replace("river", "road"), "Yes, of course I will", PAGE[:120]]
    go = [
        f"{prose(chance, 300)} Q: {QUESTION.upper()} {prose(chance, 300)}",
        f"{prose(chance, 99)} {PAGE.replace('cargo', 'load')} {prose(chance, 99)}",
        PAGE[:190],
        "yes of course",
    ]
    with pytest.warns(docsim.DocsimWarning, match="1 row of under 6 words"):
        kept, gone = removed(go + stay, against=tests)
    assert kept == stay
    assert [row["duplicate_of"] for row in gone] == ["0", "1", "1", "2"]
    assert gone[0]["reason"] == "a test row: 100% of its text is inside this row"


@pytest.mark.kernels
def test_each_of_many_questions_with_one_beginning_is_found(removed):
    chance = random.Random(1)
    tests = [f"What is the name of the {prose(chance, chance.randrange(2, 30))}?" for _ in range(400)]
    rows = [f"{prose(chance, number % 7)} {test} {prose(chance, number % 5)}" for number, test in enumerate(tests)]
    kept, gone = removed([*rows, "What is the name of the ship?"], against=tests)
    assert len(kept) == 1 and all(row["id"] == row["duplicate_of"] for row in gone)


def test_the_summary_has_pairs_on_both_sides_of_the_threshold(summary):
    rows = [
        PAGE,
        PAGE.replace("master", "captain"),
        PAGE[:170] + " and files the rest away in a drawer below the stairs",
    ]
    docsim.unique(rows, min_score=0.82, summary=summary.path)
    [above], [below] = summary["just_removed"], summary["just_kept"]
    assert "captain" in above["text"] and "master" in above["other_text"] and 0.72 <= below["score"] < 0.82
    assert (summary["removed_from_score"]["0.95"], summary["removed_from_score"]["1.0"]) == (1, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "last"}, "first, longest"),
        ({"min_score": 0.2}, "from 0.5 to 1"),
        ({"against": [""]}, "no row with text"),
        ({"against": [PAGE], "keep": "longest"}, "would not be used"),
        ({"output": "out.csv"}, "for input from files"),
        ({"title_column": ["a", "b"]}, "Only `text_column` takes several"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(docsim.DocsimError, match=message):
        docsim.unique([PAGE], **options)
