"""The languages that docsim knows, with their stop words and stemmers."""

import os
from collections.abc import Collection
from functools import cache

import pyarrow as pa
import Stemmer
import stop_words
import stopwordsiso

from docsim.reading.encoding import file_lines
from docsim.records import TEXT
from docsim.settings import PathLike, check_choice
from docsim.text.folding import fold
from docsim.text.words import split_words

# Where detection cannot choose between two languages, the earlier one wins. An index stores positions in this list,
# so a new language goes at its end.
_NAMES_AND_CODES = """
english:en spanish:es french:fr german:de portuguese:pt russian:ru italian:it dutch:nl polish:pl turkish:tr
indonesian:id arabic:ar persian:fa hindi:hi swedish:sv danish:da norwegian:no finnish:fi czech:cs hungarian:hu
romanian:ro greek:el catalan:ca serbian:sr lithuanian:lt estonian:et basque:eu irish:ga armenian:hy esperanto:eo
ukrainian:uk bulgarian:bg slovak:sk slovenian:sl latvian:lv hebrew:he bengali:bn urdu:ur nepali:ne tamil:ta yiddish:yi
chinese:zh japanese:ja korean:ko thai:th none:none
"""
_CODES = dict(entry.split(":") for entry in _NAMES_AND_CODES.split())
LANGUAGES = list(_CODES)
_STEMMED = frozenset(Stemmer.algorithms())
_WITHOUT_LIST = {"chinese", "japanese", "korean", "thai", "none"}  # Their lists hold words, but their terms are pairs.

# The packaged English lists drop words such as "computer", "system" and "research". This one holds the closed word
# classes only: determiners, pronouns, prepositions, conjunctions, auxiliaries, their adverbs, and what is left of
# a contraction.
_ENGLISH = """
a an the this that these those each every either neither some any no all both few many much more most other another
such own same several
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
it its itself they them their theirs themselves who whom whose which what whatever whichever
about above across after against along among around as at before behind below beside besides between beyond by despite
down during except for from in into of off on onto out over per since through throughout to toward towards under until
up upon via with within without
and but or nor so yet if because although though while whereas whether unless than when where why how whereby
am is are was were be been being have has had having do does did doing can cannot could may might must shall should
will would
not also again already always else even ever further furthermore hence here however just moreover never now often once
only quite rather still then there thereby therefore thus too very
s t d ll m re ve don doesn didn isn aren wasn weren hasn haven hadn couldn shouldn wouldn
"""


def language_number(name: str) -> int | None:
    """The position in LANGUAGES of a language's name or code. None for `auto`."""
    name = {code: full for full, code in _CODES.items()}.get(str(name).lower(), str(name).lower())
    check_choice("language", name, ["auto", *sorted(LANGUAGES)])
    return None if name == "auto" else LANGUAGES.index(name)


@cache
def built_in_stop_words(language: str) -> frozenset[str]:
    """Folded stop words. Where both packaged lists cover a language, only the words on which they agree."""
    if language == "english":
        return frozenset(_ENGLISH.split())
    if language in _WITHOUT_LIST:
        return frozenset()
    words = stopwordsiso.stopwords("hr" if language == "serbian" else _CODES[language])
    if language in stop_words.AVAILABLE_LANGUAGES:
        # Single letters are elisions (l', d'), which the second list keeps attached to their word.
        words = {word for word in words if len(word) == 1 or word == "qu"} | (
            words & set(stop_words.get_stop_words(language))
        )
    return frozenset(fold(word) for word in words if not word.isdigit())


def custom_stop_words(given: PathLike | Collection[str]) -> frozenset[str]:
    """The folded words of a collection, or of a file in which `#` begins a comment."""
    if isinstance(given, str | os.PathLike):
        given = [line.partition("#")[0] for line in file_lines(given, "the stop words")]
    return frozenset(map(fold, split_words(pa.array(list(given), TEXT)).spellings.to_pylist()))


def stem(words: pa.Array, language: str) -> pa.Array:
    """Snowball stems. The words stay as they are in a language that has no stemmer."""
    return pa.array(stem_list(words.to_pylist(), language), TEXT) if language in _STEMMED else words


def stem_list(words: list[str], language: str) -> list[str]:
    if language not in _STEMMED:
        return words
    stems = Stemmer.Stemmer(language, 0).stemWords(words)  # One stemmer must not serve two threads.
    return [stem or word for stem, word in zip(stems, words, strict=True)]


def stemmer_version() -> str:
    return Stemmer.version()
