"""Look-alike letters and invisible characters. The samples are model-written."""

import random
import re

import pyarrow as pa
import pytest

from docsim.records import TEXT
from docsim.text.disguise import may_be_disguised, undisguise
from docsim.text.folding import fold

ENGLISH = "A survey of coral colonies kept pace with the heat, as a copy of each Report shows. Branching corals died."
RUSSIAN = "Рыбаки с острова ушли в море, а сор и роса остались на старом причале около маяка."
GREEK = "Το λιμάνι του νησιού γέμισε άμμο και οι ψαράδες έφυγαν προς τον βορρά."


def swapped(text, old, new):
    return text.translate(str.maketrans(old, new))


def shifted(text, first):
    return re.sub("[a-z]", lambda letter: chr(first + ord(letter[0]) - ord("a")), text)


@pytest.mark.parametrize(
    ("plain", "disguised"),
    [
        (ENGLISH, swapped(ENGLISH, "e", "е")),
        (ENGLISH, swapped(ENGLISH, "aceopsxyiAB", "асеорѕхуіАВ")),
        (ENGLISH, swapped(ENGLISH, "oAB", "οΑΒ")),
        (ENGLISH, swapped(ENGLISH, "a", "α")),
        (ENGLISH, swapped(ENGLISH, "aonh", "аοոһ")),
        (ENGLISH, swapped(ENGLISH, "a", "ɑ")),
        (ENGLISH, ENGLISH.replace("pace", "расе").replace("copy", "сору")),
        (ENGLISH, ENGLISH.replace("coral ", "cоral ")),
        (ENGLISH, shifted(ENGLISH, 0xFF41)),
        (ENGLISH, shifted(ENGLISH, 0x1D5BA)),
        (RUSSIAN, swapped(RUSSIAN, "аеорсР", "aeopcP")),
        (GREEK, swapped(GREEK, "οΤ", "oT")),
    ],
)
def test_look_alikes(plain, disguised):
    text, words = undisguise(disguised)
    assert text == plain
    changed = [word.span() for word in re.finditer(r"\w+", plain) if disguised[slice(*word.span())] != word[0]]
    assert words == [(*span, "look-alike") for span in changed]


@pytest.mark.parametrize(
    "mark", [*"\u200b\u200c\u200d\u200e\u202c\u2060\u2063\u2066\u3164\ufeff\U000e0041", "\u200b\u200b"]
)
@pytest.mark.parametrize("where", [" ", r"(?<=\w)(?=\w)", r"(?<=\b\w{3})(?=\w\w)"])
@pytest.mark.parametrize("plain", [ENGLISH, RUSSIAN])
def test_invisible_characters(plain, where, mark):
    disguised = re.sub(where, mark, plain)
    text, words = undisguise(disguised)
    assert len(text) == len(disguised)
    assert re.findall(r"[^\W\u3164]+", fold(text)) == re.findall(r"\w+", fold(plain))
    assert {kind for *_, kind in words} == {"invisible"}


def test_several_disguises_at_once():
    disguised = re.sub(r"(?<=\w)(?=o)", "\u200d", swapped(ENGLISH, "e", "е")).replace(" ", "\u200b")
    assert re.findall(r"\w+", fold(undisguise(disguised)[0])) == re.findall(r"\w+", fold(ENGLISH))
    assert fold(undisguise("港口\u200b已经\u200b淤塞")[0]) == "港口已经淤塞"


@pytest.mark.parametrize(
    "text",
    [
        RUSSIAN,
        GREEK,
        "В XX веке pH воды и Na измеряли прибором Apex, а IT-отдел писал на C и Java, см. рис. 2a.",
        "The Russian words «сор» and причал, and the СССР, beside the Greek ο λόγος and και.",
        "An α-helix binds NF-κB, IκBα, TNFα, PPARγ, Gαq, αvβ3 and Aβ42 at 5 μm, with νmax, ΔΔCt, hν and kΩ.",
        "Let 𝑓(𝑥) = 𝑎𝑥 + 𝑏 in ℝ, with sin\u2061x, a\u2062b and 𝑂(𝑛 log 𝑛).",
        "ภาษา\u200bไทย\u200bไม่มี\u200bช่องว่าง",
        "من می\u200cخواهم کتاب\u200cها را بخوانم\u200f.",
        "क्\u200dष and 👩\u200d🔬 and 🏴\U000e0067\U000e0062\U000e007f here",
        "\ufeffDonau\u00addampf\u00adschiff at http://\u200bexample.\u200borg/\u200bboats, naïve café",
        "この論文では Ｗｉｎｄｏｗｓ と Ｌｉｎｕｘ と Ｐｙｔｈｏｎ を使う。",
        "It is said [ˈfɑːðə], [ɡɑːdən], [stɑːt] or [pɑrti], [mɑrket] and [hɑrbor].",
        "\ud800 é",
    ],
)
def test_honest_text_reads_as_before(text):
    assert undisguise(text) == (text, [])


def test_honest_scripts_stay_amid_a_disguise():
    honest = " TNFα and an α-helix in the причал около моря."
    assert undisguise(swapped(ENGLISH, "ae", "αе") + honest)[0] == ENGLISH + honest


def test_honest_records_never_reach_python():
    assert not may_be_disguised(pa.array([ENGLISH, RUSSIAN, GREEK, "NF-κB “and” TNFα", "", None], TEXT)).any()


def test_offsets_hold_for_any_text():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(
            chance.choices("aeoc жеоα οβ𝐚ａ港1.\u200b\u200d\u00ad\u0301\u3164\u2062", k=chance.randrange(60))
        )
        plain, words = undisguise(text)
        edges = [edge for start, end, _ in words for edge in (start, end)]
        assert (len(plain), edges) == (len(text), sorted(edges))
