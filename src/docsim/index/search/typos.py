"""The words that a mistyped one may have been meant as."""

from string import ascii_lowercase

from docsim.index.question import new_question
from docsim.index.search.matching import Spelling
from docsim.index.sequences import terms_of
from docsim.index.snapshot import Snapshot
from docsim.records import Query

_LENGTHS = range(4, 25)  # A shorter word is one slip from too many others.
_MOST_TYPOS = 2  # With more unknown words, a query is some other text.
_ALPHABET_SIZE = 128  # An alphabet lies within one such block of Unicode.


def corrections(snapshot: Snapshot, unknown: dict[int, str]) -> list[Spelling]:
    """For words that no title or name has, by their positions. One that an abstract has is spelled as it was meant."""
    words = {position: word for position, word in unknown.items() if len(word) in _LENGTHS and word.isalpha()}
    return [
        Spelling(position, other, is_typed=False)
        for position, word in (words.items() if len(words) <= _MOST_TYPOS else ())
        if terms_of(new_question(snapshot, Query.of(word)).tokens).max() >= len(snapshot.lexicon)
        for other in one_slip_from(word)
    ]


def one_slip_from(word: str) -> set[str]:
    """With a letter dropped, added, changed, or swapped with the next."""
    first = ord(max(word)) // _ALPHABET_SIZE * _ALPHABET_SIZE
    letters = list(filter(str.isalpha, map(chr, range(first, first + _ALPHABET_SIZE)))) if first else ascii_lowercase
    others: set[str] = set()
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        others.update((head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]))
        others.update(head + letter + rest for rest in (tail, tail[1:]) for letter in letters)
    return others - {word}
