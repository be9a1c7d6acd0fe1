"""The words that a search compares: folded, but with no stemming and no stop words, so alike in every language.

Stored tables hold these words. A change to what this module gives is a change of the index format.
"""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.citations.words import GREEK_LETTERS
from docsim.records import TEXT
from docsim.runtime import rewrite, text_buffers
from docsim.text.folding import fold
from docsim.text.markup import plain_text
from docsim.text.words import Words, split_words

_NOT_ASCII, _SIGNS = re.compile(r"[^\0-\x7f]+"), re.compile("[®™©]")
_TEX = re.compile(
    r"""\\["'^`~=.]|\\[cdvuHkr](?:(?=\{)|\ )  # TeX's accents,
    |\\(?=(?:[oOlLi]|ss|ae|oe)\b)  # its letters,
    |\\(?:text[a-z]{0,6}|math[a-z]{2,4}|emph|em|rm|it|bf|sc|tt)\b  # and its fonts""",
    re.VERBOSE,
)
_ONE_FORM = (
    {"&": " and ", "ʼ": " ", "ʻ": " ", "ʾ": "", "ʿ": ""}
    # Arabic, Persian and Urdu keyboards have their own code points for yeh, kaf and heh, and for the digits.
    | dict(zip("يىېكڪةۀەہ", "یییککهههه", strict=True))
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0) for digit in range(10)}
    | GREEK_LETTERS
)
# A Greek letter is spelled out where it is a symbol, and not in a Greek word.
_VARIANT = re.compile(
    f"[{''.join(_ONE_FORM.keys() - GREEK_LETTERS.keys())}]|[{''.join(GREEK_LETTERS)}](?<![α-ω].)(?![α-ω])"
)


def split_folded(texts: pa.Array) -> Words:
    """A null text has no words."""
    texts = texts.fill_null("")
    content, bounds = text_buffers(texts)
    is_special = content > 127
    for byte in b"<&\\{}":
        is_special |= content == byte
    special = np.flatnonzero(is_special)
    return split_words(rewrite(texts, np.diff(np.searchsorted(special, bounds)) > 0, _folded))


def words_of(text: str) -> list[str]:
    if (text := _folded(text)).isascii():  # The same, and much sooner.
        return re.findall("[a-z0-9]+", text)
    words = split_words(pa.array([text], TEXT))
    spellings = words.spellings.to_pylist()
    return [spellings[token] for token in words.tokens.tolist()]


def run_together(words: Words) -> pa.Array:
    """Each text's words with nothing between, so that `pre-training` and `pretraining` are one."""
    lists = pa.LargeListArray.from_arrays(words.bounds, words.spellings.take(words.tokens))
    return pc.binary_join(lists, pa.scalar("", TEXT))


def _folded(text: str) -> str:
    text = plain_text(text).replace("&", " and ")
    if "\\" in text:
        text = _TEX.sub("", text)
    text = text.replace("{", "").replace("}", "")
    return (text if text.isascii() else _NOT_ASCII.sub(lambda run: _folded_run(run[0]), text)).lower()


@lru_cache(maxsize=4096)  # In Latin script, a few accented letters and dashes are nearly all of the runs.
def _folded_run(run: str) -> str:
    return _VARIANT.sub(lambda found: _ONE_FORM[found[0]], fold(_SIGNS.sub("", run)))
