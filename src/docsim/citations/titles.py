"""A title without what databases add to it, and how two titles differ."""

import re
from collections.abc import Iterator
from enum import Enum
from itertools import accumulate, product
from typing import NamedTuple

from rapidfuzz.distance import OSA, Indel, Levenshtein, Prefix

from docsim.citations.words import GREEK_LETTERS, one_spelling, words_of
from docsim.text.markup import plain_text

_LANGUAGE = (
    "(?:chinese|japanese|korean|german|french|spanish|portuguese|italian|russian|polish|dutch|turkish|czech|danish"
    "|swedish|norwegian|finnish|hungarian|persian|arabic|hebrew|greek|ukrainian|romanian|serbian|croatian|bulgarian"
    "|slovak|slovene|lithuanian|icelandic|thai)"
)
_LANGUAGE_NOTE = re.compile(
    rf"(?-i:\bLA: ?)[a-z]{{2,12}}\b\W*$|\[(?:article in |in )?{_LANGUAGE}(?: language)?\]"
    rf"|\((?:article )?in {_LANGUAGE}\)|\(author'?s transl\)",
    re.I,
)
_NOTE = re.compile(
    r"\((?:provisional abstract|structured abstract|brief record|(?:cochrane )?review|(?:meeting )?abstract)\)"
    r"|(?<=[<>]) ?or ?=|^(?:retracted(?: article)?|withdrawn):|\((?:reprinted from|retracted article)\b.*",
    re.I,
)
# What stands in brackets after a title: [Review] [45 refs], [Erratum appears in ...], or the title in another language.
_LAST_BRACKETS = re.compile(r"(?<=[^\s.;])[\s.;]*\[([^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*)\][\s.]*$")
_OWN_NOTE = re.compile(
    r"erratum|corrigendum|correction|retraction|comment(?:ary)?|(?:\S+ )?reply|part \w+|(?:study )?protocol", re.I
)
_REMARK = re.compile(r"\b(?:errat|correct|retract|comment|publish|reprint|republi|abstract|refs|see )|\d{4}", re.I)
_TWO_TITLES = re.compile(r"\s=\s(?=\D\S*\s\S+\s)|ORIGINAL \(NON-ENGLISH\) TITLE|(?<=\S{3}\])\.? (?=\S+ \S+ \S)")
_ASIDE = re.compile(r"\([^()\d]{4,30}\)")
_SUBTITLE = re.compile(r"[:;?!.(\[=]|\s[-–—/]|[–—]|--")
_NOTICES = {
    "correction": r"^(?:\w+ )?(?:erratum|errata|corrigend|addendum)|^(?:author |publisher )?correction(?! of| for)"
    r"|\b(?:erratum|corrigendum|correction)$|\bvol \d+ (?:pg|art no) \w+ \d{4}$",
    "retraction": r"^retraction\b|^notice of retraction|^expression of concern|\bretraction(?: of vol .*)?$",
    "reply": r"^(?:\w+ )?(?:s )?(?:reply|rejoinder)\b|^(?:\w+ )?response to (?:letter|comment)"
    r"|\b(?:reply|response|rejoinder)$",
    "comment": r"^(?:\w+ )?comment(?:s|ary)? (?:on|to)\b|^re |^letter\b|\b(?:comment(?:s|ary)?|discussion)$",
}
_NOTICE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _NOTICES.items()))
_PART = re.compile(r"\b(?:part|pt|teil|partie|parte) (\d+|[a-f])\b")
_FURTHER_REPORT = re.compile(r"protocol|design|rationale|baseline|follow|update|pilot|secondary|sub ?study|revisit|\d")
_NEGATION = re.compile(r"\b(?:no|not|non|without|never)\b")
_SETTING = "(?:in|among|at|with|versus|vs)(?: the)?"
_SETTING_END, _BOUNDARY = re.compile(rf"\b{_SETTING} $"), re.compile(r"\b")
_FOREIGN = frozenset(
    "der das und fur zum zur bei von le les des du dans chez sur el los las del con por em da dos della nella".split()
)
_SMALL_WORDS = frozenset("a an the s and of".split())
_LETTERED = frozenset("hepatitis vitamin influenza type group class part phase serogroup toxin protein factor".split())
_CLOSE_LETTERS = 0.85
_SHORTEST_PART = 20  # Letters that a title needs, to count as a piece of another.
_CUT_LETTERS = 90  # A database that cuts titles off leaves at least this many.


class Title(NamedTuple):
    letters: str  # The words, joined, since spaces and hyphens come and go.
    words: tuple[str, ...]
    breaks: frozenset[int]  # The numbers of letters after which a subtitle may begin.
    notice: str  # The kind of notice about another work that it marks this as.
    part: str
    core: str  # The letters, less any short aside in brackets.


class Titles(Enum):
    """The most alike first."""

    SAME = "the same title"
    SLIP = "the same title but for a letter or two"
    SHORTENED = "the same title but for a subtitle"
    ASIDE = "the same title but for words in brackets"
    EXTENDED = "the same title but for added words"
    CLOSE = "nearly the same title"
    DIFFERENT = "different titles"
    MISSING = "no title to compare"


class Likeness(NamedTuple):
    kind: Titles
    unlike: tuple[tuple[str, str], ...] = ()  # The words of each, at every place where they differ.
    conflict: str | None = None  # What marks them as the titles of different works.
    is_pointed: bool = (
        False  # They differ as two reports of one team do: in a number, a negation, a setting or a stage.
    )


_RANKS = {kind: rank for rank, kind in enumerate(Titles)}


def read_titles(written: str) -> tuple[tuple[Title, ...], bool]:
    """The title, then any other that the record gives for the work; and whether it shows signs of translation."""
    text, notes = _LANGUAGE_NOTE.subn(" ", _NOTE.sub(" ", plain_text(written[:2000])))
    own, others = "", []
    while "]" in text and (last := _LAST_BRACKETS.search(text)):
        text = text[: last.start()]
        if _OWN_NOTE.fullmatch(last[1]):
            own = f"[{last[1]}]{own}"
        elif last[1].count(" ") >= 3 and not _REMARK.search(last[1]):
            others.append(last[1])
    if len(halves := _TWO_TITLES.split(text)) == 2 and ("]" not in halves[0] or text.startswith("[")):
        others += halves
    titles = tuple(title for one in (text, *others) if (title := _title(one + own)).letters)
    return titles, bool(notes or others or re.fullmatch(r"\s*\[.*\]\W*", text))


def _title(text: str) -> Title:
    parts = [list(map(one_spelling, words_of(part))) for part in _SUBTITLE.split(text)]
    words = tuple(word for some in parts for word in some)
    notice, part = _NOTICE.search(spaced := " ".join(words)), _PART.search(spaced)
    breaks = frozenset(accumulate(len("".join(some)) for some in parts))
    core = "".join(map(one_spelling, words_of(_ASIDE.sub(" ", text))) if "(" in text else words)
    return Title("".join(words), words, breaks, (notice and notice.lastgroup) or "", part[1] if part else "", core)


def is_foreign(title: Title) -> bool:
    """Whether it is plainly not English."""
    return title.letters[len(title.letters) // 2] > "\u036f" or not _FOREIGN.isdisjoint(title.words)


def compare_titles(ones: tuple[Title, ...], others: tuple[Title, ...]) -> Likeness:
    """By the two that are most alike. The order of the arguments makes no difference."""
    found = (
        _compare(*sorted(two, key=lambda title: (len(title.letters), title.words))) for two in product(ones, others)
    )
    return min(found, key=lambda one: (_RANKS[one.kind], one.unlike), default=Likeness(Titles.MISSING))


def _compare(shorter: Title, longer: Title) -> Likeness:
    if shorter.letters == longer.letters:
        return Likeness(Titles.SAME)
    notice = f"one is a {shorter.notice or longer.notice}" if shorter.notice != longer.notice else None
    size, is_start = len(shorter.letters), longer.letters.startswith(shorter.letters)
    is_inside = is_start or (size >= _SHORTEST_PART and shorter.letters in longer.letters)
    is_aside = shorter.core == longer.core != ""
    if not (is_inside or is_aside) and Indel.normalized_similarity(shorter.letters, longer.letters) < _CLOSE_LETTERS:
        return Likeness(Titles.DIFFERENT, (), notice)
    unlike = tuple(_unlike(shorter.words, longer.words))
    conflict = notice or ("the titles have different numbers" if _numbers_differ(shorter, longer) else None)
    is_end = longer.letters.endswith(shorter.letters) and len(longer.letters) - size in longer.breaks
    if not unlike:
        kind = Titles.SAME
    elif shorter.part != longer.part:
        kind = Titles.CLOSE
    elif is_end or (is_start and (size in longer.breaks or size >= _CUT_LETTERS)):
        kind = Titles.SHORTENED
    elif is_aside and shorter.core == shorter.letters:
        kind = Titles.ASIDE
    elif len(unlike) <= 2 and all(_is_slip(*two) for two in unlike):
        kind = Titles.SLIP
    else:
        kind = Titles.EXTENDED if all(not own or _is_slip(own, other) for own, other in unlike) else Titles.CLOSE
    words = " ".join(word for two in unlike for word in two)
    is_pointed = bool(_FURTHER_REPORT.search(words)) or (
        kind not in (Titles.SHORTENED, Titles.ASIDE) and _narrows(unlike, shorter, longer)
    )
    return Likeness(kind, unlike, conflict, is_pointed)


def _follows_setting(words: str, title: str) -> bool:
    """A pattern with the words in it would have to be compiled for each pair."""
    starts = (start for start in range(len(title)) if title.startswith(words, start))
    return any(_SETTING_END.search(title, 0, start) and _BOUNDARY.match(title, start + len(words)) for start in starts)


def _narrows(unlike: tuple[tuple[str, str], ...], *titles: Title) -> bool:
    """Whether some of the words that differ are a negation, or say where or in whom."""
    return any(
        _NEGATION.search(own)
        or (own and _follows_setting(own, " ".join(title.words)))
        or re.match(rf"{_SETTING} ", own)
        for two in unlike
        for own, title in zip(two, titles, strict=True)
    )


def _unlike(words: tuple[str, ...], others: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Where the words differ by more than spaces, articles and plurals."""
    words, others = _without_small_words(words), _without_small_words(others)
    start = other_start = 0
    for block in Levenshtein.opcodes(words, others).as_matching_blocks():
        own, other = " ".join(words[start : block.a]), " ".join(others[other_start : block.b])
        letters, other_letters = own.replace(" ", ""), other.replace(" ", "")
        if letters != other_letters and (len(own) < 3 or letters.removesuffix("s") != other_letters.removesuffix("s")):
            yield own, other
        start, other_start = block.a + block.size, block.b + block.size


def _without_small_words(words: tuple[str, ...]) -> tuple[str, ...]:
    pairs = zip(("", *words), words, strict=False)
    return tuple(word for before, word in pairs if word not in _SMALL_WORDS or (len(word) == 1 and before in _LETTERED))


def _is_slip(own: str, other: str) -> bool:
    """A mistyped word, or a lost sign or Greek letter. Opposites differ early: `hypo`, `macro`, `asymptomatic`."""
    own, other = sorted((own.replace(" ", ""), other.replace(" ", "")), key=len)
    for letter in (*GREEK_LETTERS.values(), "plus"):
        if letter in other and own in (other.replace(letter, ""), other.replace(letter, letter[0])):
            return True
    alike = Prefix.similarity(own, other)
    if len(own) < 5 or alike < 2 or re.findall(r"\d", own) != re.findall(r"\d", other):
        return False
    return OSA.distance(own, other) <= 1 + (len(own) >= 9 and alike >= 5)


def _numbers_differ(one: Title, other: Title) -> bool:
    numbers, other_numbers = (set(re.findall(r"\d+", " ".join(title.words))) for title in (one, other))
    return bool(
        (one.part and other.part and one.part != other.part) or (numbers - other_numbers and other_numbers - numbers)
    )
