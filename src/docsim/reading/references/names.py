"""An author's name in its parts, from whichever order a source wrote them in."""

import re
from typing import NamedTuple

# Words that no person's name has. Those that are family names too, such as Bank and Board, are left out.
GROUP_WORDS = r"""groups?|groupe|grupo|gruppo|\w*gruppe|consorti\w+|collaborat\w+|committee|investigators|trialists
    |contributors|team|network|society|soci[ée]t[ée]|\w*gesellschaft|associations?|organi[sz]ations?|institut\w*
    |universi\w+|college|academy|agency|administration|commission|council|cent(?:er|re)s?|department|ministry|office
    |foundation|federation|alliance|initiative|project|program(?:me)?|study|panel|task\ ?force|working\ party|hospital
    |laborator\w+|bureau|services?|national|international|nations|world|corporation|company|inc|ltd|llc|gmbh"""
_GROUP = re.compile(rf"(?ix) \b(?:{GROUP_WORDS})\b | (?-i:\ (?:of|for|and|the|on|&)\ )")
_MARKED = re.compile(r"[^,]+,(?:,.*)?")
_SUFFIX = re.compile(r"(?:[JS]n?r|JR(?=\.)|II|III|IV|2nd|3rd|[4-9]th)\.?")
_PARTICLES = frozenset("van von vander vanden de del della der den di da dos du la le ter ten el al st.".split())


class Name(NamedTuple):
    family: str  # With its particle. For a group, the whole name.
    given: str = ""
    suffix: str = ""
    is_group: bool = False


OTHERS = Name("et al.", is_group=True)


def parse_name(written: str, *, is_group: bool = False) -> Name:
    """From `Smith, Jane, Jr.`, `Smith, Jr., Jane`, `Smith JA Jr` or `Jane van Smith Jr.`."""
    written, is_marked = unmarked(" ".join(written.split()))
    if re.fullmatch(r"(?i)et\.? al\.?|(?:and )?others", written):
        return OTHERS
    if is_group or is_marked or _sounds_like_group(written):
        return Name(written, is_group=True)
    parts = [part.strip() for part in written.split(",") if part.strip()] or [written]
    # After a single word and a comma, `IV` is someone's initials.
    may_have_suffix = len(parts) > 2 or (" " in parts[0] and not parts[-1].isupper()) or parts[-1] == "III"
    suffix = next((part for part in reversed(parts[1:]) if may_have_suffix and _SUFFIX.fullmatch(part)), "")
    if suffix:
        parts.remove(suffix)
    if len(parts) == 1:
        words, own_suffix = _without_suffix(parts[0], least=2)
        family, given = _family_and_given(words)
    else:
        words, own_suffix = _without_suffix(", ".join(parts[1:]), least=1)
        family_words, family_suffix = _without_suffix(parts[0], least=1)
        family, given, own_suffix = " ".join(family_words), " ".join(words), own_suffix or family_suffix
        if len(given) > 1 and given.isalpha() and not family.isupper() and _is_initials(given, in_capitals=True):
            given = _spaced(given)  # Smith, JA
    suffix = suffix or own_suffix
    return Name(family, given, f"{suffix}." if suffix.endswith("r") else suffix)


def marked(name: Name) -> str:
    """As RIS has it. EndNote knows a group by a comma at its end, or by a doubled one if the name has commas."""
    if name.is_group:
        return name.family.replace(",", ",,", 1) if "," in name.family else f"{name.family},"
    return ", ".join(filter(None, (name.family, name.given, name.suffix)))


def unmarked(written: str) -> tuple[str, bool]:
    """The name without EndNote's mark of a group, and whether it had that."""
    if _MARKED.fullmatch(written):
        return written.replace(",,", ",", 1).rstrip(", "), True
    return written, False


def author_fields(written: list[str]) -> dict[str, list[str]]:
    """A row's `authors` and `group_authors`, from names that may have EndNote's mark."""
    names = list(map(unmarked, written))
    return {"authors": [name for name, _ in names], "group_authors": [name for name, is_group in names if is_group]}


def ends_in_initials(written: str) -> bool:
    """Whether this is a person as PubMed writes one: `Smith JA`."""
    words, _ = _without_suffix(written, least=2)
    return 1 < len(words) < 7 and words[-1].isupper() and len(words[-1]) < 6 and not _sounds_like_group(written)


def _sounds_like_group(written: str) -> bool:
    """Any one word may be a family name, as in `Hospital, Anna` and `Study E`."""
    family = re.match(r"\w+(?:,| (?=[A-Z.]{1,2}$))", written)
    return bool(_GROUP.search(written, family.end() if family else 0))


def _without_suffix(text: str, least: int) -> tuple[list[str], str]:
    words = text.split()
    is_initials = words[-1:] in (["II"], ["IV"]) and words[0].lower() in _PARTICLES and not words[-2].isupper()
    if len(words) > least and _SUFFIX.fullmatch(words[-1]) and not is_initials:
        return words[:-1], words[-1]
    return words, ""


def _family_and_given(words: list[str]) -> tuple[str, str]:
    if len(words) < 2:
        return " ".join(words), ""
    in_capitals = all(word.isupper() for word in words)
    end = len(words)
    while end > 1 and _is_initials(words[end - 1], in_capitals):
        end -= 1
    if end < len(words) and "." not in words[0][:2]:
        return " ".join(words[:end]), _spaced(" ".join(words[end:]))
    if words[0].isupper() and not in_capitals and words[0].isalpha() and not _is_initials(words[0], False):
        return words[0], " ".join(words[1:])  # WANG Xiaoming
    particles = (at for at, word in enumerate(words[1:-1], 1) if word.islower() or word.lower() in _PARTICLES)
    start = next(particles, len(words) - 1)
    if start > 1 and words[start] in ("y", "i", "e"):  # Ortega y Gasset
        start -= 1
    given = (_spaced(word) if _is_initials(word, in_capitals) else word for word in words[:start])
    return " ".join(words[start:]), " ".join(given)


def _is_initials(word: str, in_capitals: bool) -> bool:
    """In a name that is all capitals, three letters with a vowel are taken for a word."""
    letters = re.sub(r"[.-]", "", word)
    if not (letters.isalpha() and letters.isupper()):
        return False
    is_dotted = all(len(piece) < 2 for piece in re.split(r"[.-]", word))
    return is_dotted or len(letters) <= (2 if in_capitals else 3) or not re.search(r"[AEIOUY]|[^A-Z]", letters)


def _spaced(initials: str) -> str:
    """`J. A.` for `JA`, which EndNote and BibTeX would take for one given name."""
    return re.sub(r"\.(?=\w)", ". ", re.sub(r"(\w)\.? ?", r"\1.", initials))
