"""Values that stand for no value."""

import pyarrow as pa
import pyarrow.compute as pc

_PART = r"(abstract|summary|title|description|keywords?|text|full text)"
_GONE = r"(available|provided|found|supplied|given|submitted|included|required|applicable)"
_PHRASES = [
    rf"(an? |the )?{_PART}( (is |was )?(not {_GONE}|unavailable|missing|here|goes here))( for this \w+)?",
    rf"(there is |this \w+ has )?no {_PART}(( is| was)? {_GONE})?( for this \w+| in original)?",
    rf"this \w+ does not have an? {_PART}",
    rf"(please )?(enter|insert|add|type) (your |the |an? )?{_PART} here",
    rf"not {_GONE}|unavailable|untitled|abstract|n/?a|n\.a|nan|null|none|undefined",
    r"#(name\?|(value|ref|num|null|div/0)!)",  # What a spreadsheet leaves of a text that it took for a formula.
    r"(pas de|sans) r[ée]sum[ée]|r[ée]sum[ée] non disponible|sin resumen|sem resumo|kein abstract( vorhanden)?",
]
# Punctuation, tags and the heading "Abstract" around a phrase do not hide it.
# Ranges stand in for Unicode's classes, which take longer to compile than a batch takes to match.
_TRIMMING = r"(<[^<>]*>|&nbsp;|[\x00-/:;=-@\[-`{-\xbf\x{2000}-\x{206f}])*"
_PLACEHOLDER = rf"(?i)^{_TRIMMING}(abstract{_TRIMMING})?({'|'.join(_PHRASES)}){_TRIMMING}$"
_BLANK = r"^[\x00-\x20\x7f-\xa0\x{2000}-\x{200f}\x{3000}\x{feff}]*$"


def without_placeholders(values: pa.Array) -> tuple[pa.Array, int]:
    """Turn blanks and whole-value placeholders such as "[No abstract available]" to null, and count the latter."""
    missing = pc.match_substring_regex(values, f"{_BLANK}|{_PLACEHOLDER}")
    if not missing.true_count:
        return values, 0
    blank = pc.match_substring_regex(values.filter(missing), _BLANK)
    return pc.if_else(missing, pa.scalar(None, values.type), values), blank.false_count
