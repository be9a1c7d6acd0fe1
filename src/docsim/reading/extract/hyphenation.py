"""Words that the end of a line has divided."""

import re

_HYPHENS = "\\-\u00ad\u058a\u1400\u1806\u2010\u2011\u2e17\u2e40\ufe63\uff0d"
# By what it is not, because `\w` leaves out the marks that many scripts write their vowels with.
_LETTER = rf"[^\s\d\0-@\[-`{{-\xbf\u060c\u0964\u0965\u2000-\u2bff\u3000-\u303f\uff00-\uff20{_HYPHENS}]"
# These are compiled on first use, by `re`'s cache: every run loads this module.
_DIVIDED = rf"(?<!{_LETTER})({_LETTER}++)((?: ?[{_HYPHENS}]+\n+{_LETTER}++)+)"
_COMPOUND = rf"(?<!{_LETTER})({_LETTER}++)[{_HYPHENS}](?=({_LETTER}+))"
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_UNSPACED_BREAK = rf"\n(?<=.{{15}}{_UNSPACED}\n)(?={_UNSPACED})"  # A shorter line is a heading or a cell.


def join_divided_words(text: str) -> str:
    """The hyphen stays where it belongs to the word, as far as the rest of the text tells."""
    rest = re.sub(_DIVIDED, " ", text).casefold()
    words, compounds = set(re.findall(f"{_LETTER}+", rest)), set(re.findall(_COMPOUND, rest))

    def is_compound(before: str, after: str) -> bool:
        first, second = before.casefold(), after.casefold()
        if first + second in words:
            return False
        is_capitalised = after[0].isupper() != before[-1].isupper() and len(before) > 1
        are_words = min(len(first), len(second)) > 3 and first in words and second in words
        return (first, second) in compounds or is_capitalised or are_words

    def joined(match: re.Match[str]) -> str:
        word = match[1]
        for hyphen, part in re.findall(r"(.+?)\n+(" + _LETTER + "+)", match[2]):
            if hyphen == " -":  # A dash.
                word += f" -\n{part}"
            else:
                word += f"-{part}" if "\u00ad" not in hyphen and is_compound(word, part) else part
        return word

    return re.sub(_UNSPACED_BREAK, "", re.sub(_DIVIDED, joined, text)).replace("\u00ad", "")
