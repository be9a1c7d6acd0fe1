"""Results as the templates and the terminal show them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from docsim.errors import counted
from docsim.html.alignment import Match, Wording, find_matches, stock_in_source, with_repeats
from docsim.html.marking import CONTEXT, Marked, Marker
from docsim.html.typesetting import by_character
from docsim.index.check import Report
from docsim.index.searcher import Searcher
from docsim.overlap.leaving_out import Disguise, LeftOut
from docsim.overlap.passages import Comparison
from docsim.text.words import UNSPACED_PATTERN

_WORD = re.compile(rf"{UNSPACED_PATTERN}|\w(?:(?!{UNSPACED_PATTERN})\S)*")
_REASONS = {
    "ignored": "of ignored text",
    "quoted": "in quotations",
    "references": "in the reference list",
    "stock": "of stock text (phrases that many documents have)",
}
_DISGUISES = {"look-alike": "look-alike letters from another script", "invisible": "invisible characters"}


class Notes(NamedTuple):
    """What a reader must know of one text to read its figures. Each is a phrase, by its reason or kind."""

    left_out: dict[str, str]
    disguised: dict[str, str]


def notes_on(text: str, left_out: Sequence[LeftOut], disguised: Sequence[Disguise]) -> Notes:
    words = Counter[str]()
    for one in left_out:
        words[one["reason"]] += len(_WORD.findall(text, one["start"], one["end"]))
    kinds = Counter[str](one["kind"] for one in disguised)
    return Notes(
        {reason: f"{counted(words[reason], 'word')} {name}" for reason, name in _REASONS.items() if reason in words},
        {kind: f"{counted(kinds[kind], 'word')} with {name}" for kind, name in _DISGUISES.items() if kind in kinds},
    )


def comparison_view(comparison: Comparison, names: tuple[str, str], texts: tuple[str, str]) -> dict[str, Any]:
    """For the macro `side_by_side`. `excerpts()` gives each match in both texts, for `excerpt_table`."""
    sides = (
        (texts[0], comparison["left_out"], comparison["disguised"]),
        (texts[1], comparison["other_left_out"], comparison["other_disguised"]),
    )
    wordings = [Wording(text, left_out) for text, left_out, _ in sides]
    matches = find_matches(with_repeats(comparison["passages"], *wordings), comparison["sections"], *wordings)
    marks = [_marked(match, number) for number, match in enumerate(matches, 1)]
    markers = [Marker(*side) for side in sides]
    return {
        **comparison,
        "names": names,
        "sides": [marker.whole([both[side] for both in marks], True) for side, marker in enumerate(markers)],
        "notes": [notes_on(*side) for side in sides],
        "excerpts": lambda context=CONTEXT: [list(map(Marker.excerpt, markers, both, [context] * 2)) for both in marks],
    }


def check_view(report: Report, text: str, searcher: Searcher, context: int = CONTEXT) -> dict[str, Any]:
    texts, sources, own_marks = searcher.texts(source["id"] for source in report["sources"]), [], []
    wording, marker = Wording(text, report["left_out"]), Marker(text, report["left_out"], report["disguised"])
    whole, stock = Wording(text), [(one["start"], one["end"]) for one in report["left_out"] if one["reason"] == "stock"]
    records = searcher.records(source["id"] for source in report["sources"])
    for number, (source, record) in enumerate(zip(report["sources"], records, strict=True), 1):
        other_wording = Wording(other_text := texts[source["id"]])
        matches = find_matches(source["passages"], source["sections"], wording, other_wording)
        marks = [_marked(match, number) for match in matches]
        other = Marker(
            other_text, stock_in_source(stock, matches, whole, other_wording), title=by_character(record["title"] or "")
        )
        excerpts = [(marker.excerpt(own, context), other.excerpt(others, context)) for own, others in marks]
        sources.append({**source, "record": record, "excerpts": excerpts})
        own_marks += [own for own, _ in marks]
    notes = notes_on(text, report["left_out"], report["disguised"])
    return {**report, "sources": sources, "stretches": marker.whole(own_marks), "notes": notes}


def _marked(match: Match, number: int) -> list[Marked]:
    return [Marked(number, match.kind, end) for end in match.ends]
