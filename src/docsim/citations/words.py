"""The words of a title, a name or a journal, in a form that is the same in every database."""

import re
from functools import lru_cache

from docsim.text.folding import fold

_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0dff\u0e31-\u0e4e])+")
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho".split()
GREEK_LETTERS = dict(zip("αβγδεζηθικλμνξοπρστωχ", [*_GREEK, "sigma", "tau", "omega", "chi"], strict=True))
_ONE_FORM = str.maketrans(
    {"&": " and ", "+": " plus "}
    | GREEK_LETTERS
    # Persian and Urdu keyboards have their own code points for yeh, kaf and heh, and for the digits.
    | dict(zip("يىېكڪةۀەہ", "یییککهههه", strict=True))
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0) for digit in range(10)}
)
_LOWER_OR_SPACE = bytes(ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else 32 for code in range(256))
_SIGNS = re.compile(r"[®™©]|\((?:R|TM)\)")
_NUMERALS = {
    word: str(number)
    for words in ("i ii iii iv v vi vii viii ix x", "one two three four five six seven eight nine ten")
    for number, word in enumerate(words.split(), 1)
}
# Each turns a British and an American spelling into one string, which need be neither.
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in {
        r"[ao]e(?=..)": "e",
        r"(?<=..)our(?=(?:s|al|ally|ed|ing|abl[ey]|ites?|hoods?|igen\w+|ism|ous|ful|less)?$)": "or",
        r"(?<=[iy])z": "s",
        r"(?<=...)ll": "l",
        r"(?<=[tb])re(?=s?$)": "er",
        r"(?<=cent)red$": "ered",
        r"(?<=og)ue(?=s?$)|(?<=gram)me(?=s?$)|(?<=g)e(?=ing$|ments?$)": "",
        r"(?<=sul)ph": "f",
        r"(?<=[fc]en)c(?=es?$)": "s",
        r"^leuco": "leuko",
    }.items()
]


def words_of(text: str) -> list[str]:
    if text.isascii() and "(" not in text and "&" not in text and "+" not in text:
        return ascii_words(text)
    return _WORD.findall(fold(_SIGNS.sub(" ", text)).translate(_ONE_FORM))


def ascii_words(text: str) -> list[str]:
    """Many times quicker. It takes any other character for a space."""
    return text.encode("ascii", "replace").translate(_LOWER_OR_SPACE).decode().split()


@lru_cache(maxsize=1 << 17)
def one_spelling(word: str) -> str:
    """`II` and `two` are 2, and `haemolytic` is `hemolytic`."""
    if len(word) < 5:
        return _NUMERALS.get(word, "gray" if word == "grey" else word)
    for pattern, plain in _SPELLINGS:
        word = pattern.sub(plain, word)
    return _NUMERALS.get(word, word)


def abbreviates(short: str, full: str) -> bool:
    letters = iter(full)
    return short[0] == full[0] and all(letter in letters for letter in short)
