"""Shared passages for a terminal."""

import re

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from docsim.cli.messages import printable
from docsim.cli.tables import cell, document
from docsim.errors import counted
from docsim.index.check import Report
from docsim.overlap.passages import Comparison

_CONTEXT = 40
_WORD = re.compile(r"\w+")


def draw_comparison(comparison: Comparison, names: tuple[str, str], texts: tuple[str, str]) -> None:
    console = Console(highlight=False)
    shares = f"{comparison['covered']:.0%} of {names[0]} and {comparison['other_covered']:.0%} of {names[1]}"
    console.print(
        cell(f"Score {comparison['score']:.3f}: {counted(len(comparison['passages']), 'passage')}, {shares}.")
    )
    if not comparison["passages"]:
        return
    table = _side_by_side(names)
    for passage in comparison["passages"]:
        one, other = slice(passage["start"], passage["end"]), slice(passage["other_start"], passage["other_end"])
        table.add_row(_excerpt(texts[0], one, texts[1][other]), _excerpt(texts[1], other, texts[0][one]))
    console.print(table)


def draw_report(report: Report, text: str) -> None:
    console = Console(highlight=False)
    console.print(Text.assemble(cell(report["id"], "bold"), f": novelty {report['novelty']:.3f}"))
    console.print(
        f"Its phrasing is more common in the collection than that of {report['percentile']:.0f}% of the documents "
        f"(similarity {report['collection_similarity']:.1e}), which says nothing of copying."
    )
    if skipped := report["skipped"]:
        console.print(f"Not checked: the bibliography, characters {skipped[0]:,} to {skipped[1]:,}.")
    for source in report["sources"]:
        shares = f"{source['covered']:.1%} of this document, {source['other_covered']:.1%} of the source"
        console.print(Text.assemble("\n", document(dict(source)), "\n", cell(shares)))
        table = _side_by_side(("this document", "source"))
        for passage in source["passages"]:
            one, other = slice(passage["start"], passage["end"]), passage["other_text"]
            table.add_row(
                _excerpt(text, one, other), _excerpt(other, slice(0, len(other)), text[one], passage["other_start"])
            )
        console.print(table)
    if report["sources_left_out"]:
        left_out = counted(report["sources_left_out"], "more source")
        console.print(f"\n{left_out} of the same passages: raise --top-sources to see them.")
    console.print("" if report["sources"] else "No indexed document shares a passage with it.\n")


def _side_by_side(names: tuple[str, str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, leading=1, expand=True)
    for name in names:
        table.add_column(cell(name), overflow="fold", ratio=1)
    return table


def _excerpt(text: str, span: slice, counterpart: str, offset: int = 0) -> Text:
    """The passage in brackets, which outlast a pipe, amid a little context. A word that was edited is not marked."""

    def shown(part: str, style: str) -> Text:
        return Text(printable(re.sub(r"\s+", " ", part)), style)

    passage = shown(text[span], "black on yellow")
    common = set(_WORD.findall(printable(counterpart).casefold()))
    for word in _WORD.finditer(passage.plain):
        if word[0].casefold() not in common and len(word[0]) < 20:
            passage.stylize("default on default underline", *word.span())
    before, after = text[max(span.start - _CONTEXT, 0) : span.start], text[span.stop : span.stop + _CONTEXT]
    before = "…" + before.split(" ", 1)[-1] if span.start > _CONTEXT else before
    after = after.rsplit(" ", 1)[0] + "…" if span.stop + _CONTEXT < len(text) else after.rstrip()
    place = Text(f"characters {offset + span.start:,} to {offset + span.stop:,}\n", "cyan")
    return Text.assemble(place, shown(before, "dim"), "[", passage, "]", shown(after, "dim"))
