import random
import unicodedata

import pyarrow as pa
import pytest

import docsim
from docsim.text.folding import fold
from docsim.text.markup import plain_text, strip_markup
from docsim.text.words import split_words
from tests.oracles.text import plain_words

ENGLISH = "The cats are chasing the mice in the garden, and they have not caught any of them."
FRENCH = "Les chats poursuivent les souris dans le jardin, mais ils ne sont pas très rapides pour elles."
RUSSIAN = "Кошки гоняются за мышами в саду, но они не так быстры, и мы это уже знаем."


def words_of(*texts):
    words = split_words(pa.array(texts, pa.large_string()))
    spellings = words.spellings.take(words.tokens).to_pylist()
    return [spellings[start:stop] for start, stop in zip(words.bounds, words.bounds[1:], strict=False)]


def shared_words(*texts, **options):
    link = docsim.links(texts, explain=True, min_terms=1, **options).to_pylist()[0]
    return {word["word"] for word in link["explanation"]}


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(10))
def test_the_scanner_agrees_with_the_plain_one(seed):
    chance = random.Random(seed)
    pieces = [*"abZ09  .-_\n\0é\u0301ßЖहिंदी中文かな한글ไทยั😀—\u00ad𠀀", "a" * 7, "b" * 15, "Long" * 9]
    texts = ["".join(chance.choices(pieces, k=chance.randint(0, 60))) for _ in range(200)]
    lowered = [[word.encode().lower().decode() for word in plain_words(text)] for text in texts]
    assert words_of(*texts) == lowered


@pytest.mark.kernels
def test_more_words_than_the_first_table_holds():
    words = [f"{'x' * (number % 20)}{number}" for number in range(100_000)]
    assert words_of(" ".join(words), None, "a b") == [words, [], ["a", "b"]]


@pytest.mark.kernels
def test_long_words_that_differ_in_one_letter_at_any_place():
    words = [
        f"{'a' * at}{letter}{'a' * (size - at)}"
        for size in (*range(26), 62, 63, 64)
        for at in range(size + 1)
        for letter in "bé"
    ]
    found = split_words(pa.array([" ".join(words), "\u2014".join(words)], pa.large_string()))
    assert found.spellings.to_pylist() == words
    assert found.tokens.tolist() == 2 * list(range(len(words)))


def test_marks_stay_and_unspaced_scripts_give_pairs():
    assert words_of("हिन्दी भाषा", "自然语言 BERT模型", "水") == [
        ["हिन्दी", "भाषा"],
        ["自然", "然语", "语言", "bert", "模型"],
        ["水"],
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café NAÏVE Straße", "cafe naive strasse"),
        ("ﬁnancial ＭＯＤＥＬ", "financial model"),
        ("co\u00adoperation Łódź", "cooperation lodz"),
        ("한국어 문서 がぎ", unicodedata.normalize("NFD", "한국어 문서 がぎ")),
        ("ｶﾞｽ会社", "ガス会社"),
        ("ΟΔΟΣ ёлка", "οδός елка"),
        ("<jats:p>H<sub>2</sub>O &amp; caf&eacute;</jats:p>", "H2O café"),
    ],
)
def test_spellings_of_one_text_are_identical(one, other):
    assert docsim.links([one, other])["score"].to_pylist() == [1, 1]


def test_marks_that_spell_a_word_are_kept():
    assert fold("किला") != fold("कला") and fold("мой") != fold("мои")


@pytest.mark.parametrize(
    "text",
    ["p < 0.05 and n > 30", "p<0.05, d>1", "if a<b and c>d", "x<y, z>w", "AT&T R&D &copy", "OIL <SRD> UP", "<3 &nope;"],
)
def test_what_is_not_markup_stays(text):
    assert plain_text(text) == text


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("<p>one</p><p>two<br/>three</p>", "one two three"),
        ('<a href="x?a=1&amp;b=2">link</a> p &lt; 0.05', "link p < 0.05"),
        ("&lt;p&gt;escaped&lt;/p&gt; &amp;amp; twice", "escaped & twice"),
        ("<jats:title>Abstract</jats:title><jats:p>a<jats:italic>b</jats:italic></jats:p>", "ab"),
        ("<style>p {}</style>x<!-- y -->z<own>tag</own>", "x z tag"),
    ],
)
def test_markup_goes(marked, plain):
    assert " ".join(strip_markup(pa.array(["", marked], pa.large_string()))[1].as_py().split()) == plain


@pytest.mark.parametrize("piece", ["<!--", "<a b='", "<script>", "<a b ", "&amp;", "<"])
def test_unclosed_markup_is_linear(piece):
    assert plain_text("kept " + piece * 200_000).startswith("kept")


def test_each_record_gets_its_own_language(summary):
    docsim.links([ENGLISH, ENGLISH, FRENCH, FRENCH, FRENCH, RUSSIAN, "Jardins"], summary=summary.path)
    assert summary["languages"] == {"english": 2, "french": 4, "russian": 1}


def test_stemming_follows_the_language():
    assert shared_words("chevaux", "cheval", language="fr") == {"cheval"}
    assert shared_words("the running dogs", "the dog runs", language="none") == {"the"}
    assert len(shared_words("the running dogs", "the dog runs")) == 2


def test_content_words_are_not_stop_words():
    assert shared_words(*["the computer system research"] * 2) == {"computer", "system", "research"}


def test_own_stop_words_replace_the_built_in_ones(tmp_path):
    (tmp_path / "stop.txt").write_text("\ufeffCafé # a comment about tea\n")
    assert shared_words(*["the cafe tea"] * 2, stop_words=tmp_path / "stop.txt") == {"the", "tea"}
    with pytest.raises(docsim.InputError, match="absent"):
        docsim.links([], stop_words=tmp_path / "absent")
