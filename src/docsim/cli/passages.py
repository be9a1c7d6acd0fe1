"""Shared passages for a terminal."""

import re
from collections import Counter
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from docsim.cli.messages import printable
from docsim.cli.tables import cell, document
from docsim.errors import counted
from docsim.html.marking import Excerpt
from docsim.html.views import Notes, check_view, comparison_view
from docsim.index.check import Report
from docsim.index.searcher import Searcher
from docsim.overlap.passages import Comparison

_CONTEXT = 40


def draw_comparison(comparison: Comparison, names: tuple[str, str], texts: tuple[str, str]) -> None:
    console, view = Console(highlight=False), comparison_view(comparison, names, texts)
    shares = f"{comparison['covered']:.0%} of {names[0]} and {comparison['other_covered']:.0%} of {names[1]}"
    console.print(
        cell(f"Score {comparison['score']:.3f}: {counted(len(comparison['passages']), 'passage')}, {shares}.")
    )
    if kinds := Counter(section["kind"] for section in comparison["sections"]):
        console.print(f"Sections: {', '.join(f'{count:,} {kind}' for kind, count in sorted(kinds.items()))}.")
    for name, notes in zip(names, view["notes"], strict=True):
        _draw_notes(console, notes, f" in {name}")
    if excerpts := view["excerpts"](_CONTEXT):
        console.print(_side_by_side(names, excerpts))


def draw_report(report: Report, text: str, searcher: Searcher) -> None:
    console, view = Console(highlight=False), check_view(report, text, searcher, _CONTEXT)
    reworded = f", of which {report['reworded']:.3f} is reworded from its sources" if report["reworded"] else ""
    console.print(Text.assemble(cell(report["id"], "bold"), f": novelty {report['novelty']:.3f}{reworded}"))
    console.print("Novelty is the share of it that is not copied from an indexed document.")
    if skipped := report["skipped"]:
        console.print(f"Not checked: the bibliography, characters {skipped[0]:,} to {skipped[1]:,}.")
    _draw_notes(console, view["notes"])
    for source in view["sources"]:
        reworded = f" and a further {source['reworded']:.1%} reworded" if source["reworded"] else ""
        itself = ". It is this document itself: --exclude leaves it out." * (source["id"] in report["same_as"])
        shares = f"{source['covered']:.1%} of this document{reworded}, {source['other_covered']:.1%} of the source"
        console.print(Text.assemble("\n", document(source), "\n", cell(shares + itself)))
        console.print(_side_by_side(("this document", "source"), source["excerpts"]))
    if report["sources_left_out"]:
        left_out = counted(report["sources_left_out"], "more source")
        console.print(f"\n{left_out} of the same passages: raise --top-sources to see them.")
    console.print("" if report["sources"] else "No indexed document shares a passage with it.")
    console.print(
        f"Its phrasing is commoner in the collection than that of {report['percentile']:.0f}% of the documents. "
        "That says nothing of copying.\n"
    )


def _draw_notes(console: Console, notes: Notes, where: str = "") -> None:
    for heading, phrases in ("Not counted", notes.left_out), ("Read as plain words", notes.disguised):
        if phrases:
            console.print(cell(f"{heading}{where}: {'; '.join(phrases.values())}."))


def _side_by_side(names: tuple[str, str], excerpts: Iterable[Iterable[Excerpt]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, leading=1, expand=True)
    for name in names:
        table.add_column(cell(name), overflow="fold", ratio=1)
    for both in excerpts:
        table.add_row(*map(_drawn, both))
    return table


def _drawn(excerpt: Excerpt) -> Text:
    """In brackets, and what is left out in braces, which outlast a pipe. A word that differs is underlined."""

    def shown(part: str, style: str) -> Text:
        return Text(printable(re.sub(r"\s+", " ", part)), style)

    parts: list[Text] = []
    for stretch in excerpt.stretches:
        if stretch.left_out:
            parts.append(shown(f"{{{stretch.left_out}: {''.join(piece.text for piece in stretch.pieces)}}}", "dim"))
        else:
            parts += [shown(one.text, "black on yellow" if one.is_same else "underline") for one in stretch.pieces]
    (start, end), kind = excerpt.marked.end.span, excerpt.marked.kind
    place = Text(f"characters {start:,} to {end:,}{f', {kind}' if kind else ''}\n", "cyan")
    return Text.assemble(place, shown(excerpt.before, "dim"), "[", *parts, "]", shown(excerpt.after.rstrip(), "dim"))
