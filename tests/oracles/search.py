"""The marks of a query's words in one record, read off the record. Its words are plain, and parted by spaces."""

from docsim.index.search import matching as marks
from docsim.index.search.table import LATER


def begins_alike(word, others, at):
    return 0 <= at < len(others) and word is not None and ord(word[0]) % 31 == ord(others[at][0]) % 31


def marks_of(record, words, at):
    """The last word may be unfinished."""

    def is_it(word):
        return word == words[at] or (at == len(words) - 1 and word.startswith(words[at]))

    found, title = 0, record["title"].split()
    for position, (word, following) in enumerate(zip(title, [*title[1:], None], strict=False)):
        if is_it(word):
            found |= marks.IN_TITLE | marks.AS_TYPED * (word == words[at]) | marks.ENDS_TITLE * (following is None)
            found |= marks.IN_PLACE * (min(position, LATER) == min(at, LATER))
            found |= marks.FOLLOWED * begins_alike(following, words, at + 1)
    for number, (given, family) in enumerate(map(str.split, record["authors"])):
        for word, other in ((given, family), (family, given)):
            if is_it(word) and len(word) > 1:
                found |= marks.IN_NAME | marks.AS_TYPED * (word == words[at]) | marks.IN_PLACE * (number == 0)
                found |= marks.NAMES_BEFORE * begins_alike(other, words, at - 1)
                found |= marks.NAMES_AFTER * begins_alike(other, words, at + 1)
    return found
