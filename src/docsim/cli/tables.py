"""Results as tables for a terminal."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from docsim.cli.messages import printable

Row = dict[str, Any]
_SHOWN_WORDS = 6
_REUSE_NUMBERS, _RANK_NUMBERS = 31, 16  # Characters.


def cell(value: object, style: str = "") -> Text:
    """A value on one line, with nothing in it read as markup or as a control code."""
    return Text(printable(" ".join(str("" if value is None else value).split())), style)


def document(row: Row, side: str = "") -> Text:
    """An id and its title."""
    return Text.assemble(cell(row[side + "id"], "cyan"), "  ", cell(row.get(side + "title"))[:300])


def new_table(numbers: Sequence[str], texts: Sequence[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in numbers:
        table.add_column(name, justify="right", no_wrap=True)
    for name in texts:
        table.add_column(name, overflow="fold")
    return table


def _shown(link: Row, side: str) -> Text:
    """The columns that --with added for one end, less those that are empty."""
    values = {name: link[side + name] for name in link if f"other_{name}" in link and name not in ("id", "title")}
    texts = {name: "; ".join(value) if isinstance(value, list) else value for name, value in values.items()}
    return cell(" · ".join(f"{name}: {str(text)[:300]}" for name, text in texts.items() if text is not None), "dim")


def draw_links(rows: list[Row]) -> None:
    table = new_table(["rank", "score"], ["document"])
    for _, group in groupby(rows, lambda row: row["id"]):
        links = list(group)
        table.add_row("", "", Text.assemble(document(links[0]), style="bold"))
        if columns := _shown(links[0], ""):
            table.add_row("", "", columns)
        for link in links:
            if link["other_id"] is None:
                table.add_row("", "", cell("removed, or left without links", "dim"))
                continue
            other = document(link, "other_")
            if columns := _shown(link, "other_"):
                other = Text.assemble(other, "\n", columns)
            if words := link.get("explanation"):
                shown = ", ".join(f"{word['word']} {word['contribution']:.3f}" for word in words[:_SHOWN_WORDS])
                more = f", and {len(words) - _SHOWN_WORDS} more" if len(words) > _SHOWN_WORDS else ""
                other = Text.assemble(other, "\n", cell(shown + more, "dim"))
            table.add_row(str(link["rank"]), f"{link['score']:.3f}", other)
        table.add_section()
    Console().print(table)


def draw_recommendations(rows: list[Row]) -> None:
    table = new_table(["rank", "score"], ["document"])
    for row in rows:
        lines = [document(row)]
        shown = [name for name in row if name not in ("id", "score", "rank", "title", "because", "because_titles")]
        values = (("; ".join(map(str, one)) if isinstance(one := row[name], list) else one, name) for name in shown)
        lines += [cell(f"{name}: {value}"[:300]) for value, name in values if value is not None]
        for id, title in zip(row["because"], row["because_titles"], strict=True):
            lines.append(line := Text.assemble("  ", cell(f"like {title or id}", "dim")))
            line.truncate(max(Console().width - _RANK_NUMBERS, 20), overflow="ellipsis")
        table.add_row(str(row["rank"]), f"{row['score']:.3f}", Text("\n").join(lines))
    Console().print(table)


def draw_duplicates(rows: list[Row]) -> None:
    table = new_table(["score", "verdict"], ["documents"])
    for row in rows:
        pair = Text("\n").join([document(row), document(row, "other_"), cell(row["reason"], "dim")])
        table.add_row(f"{row['score']:.3f}", row["verdict"], pair, end_section=True)
    Console().print(table)


def draw_reuse(rows: list[Row]) -> None:
    table = new_table(["words", "longest", "covered"], ["documents"])
    for row in rows:
        covered = "\n".join(f"{row[side + 'covered']:.1%}" for side in ("", "other_"))
        pair = [document(row, side) for side in ("", "other_")]
        for line in pair:  # On one line each, or a share would not stand beside its document.
            line.truncate(
                max(Console().width - _REUSE_NUMBERS, len(row["id"]), len(row["other_id"])), overflow="ellipsis"
            )
        table.add_row(f"{row['words']:,}", f"{row['longest']:,}", covered, Text("\n").join(pair), end_section=True)
    Console().print(table)


def draw_novelty(rows: list[Row]) -> None:
    table = new_table(["novelty", "similarity", "percentile"], ["document"])
    for row in rows:
        table.add_row(
            f"{row['novelty']:.3f}", f"{row['collection_similarity']:.2e}", f"{row['percentile']:.1f}", document(row)
        )
    Console().print(table)


def draw_phrases(rows: list[Row]) -> None:
    table = new_table(["weight", "count", "documents"], ["phrase"])
    for row in rows:
        table.add_row(f"{row['weight']:.2f}", f"{row['count']:,}", f"{row['documents']:,}", cell(row["phrase"]))
    Console().print(table)


def draw_records(rows: list[Row]) -> None:
    table = new_table(["year"], ["record"])
    for row in rows:
        cited = ["; ".join((row["authors"] or [])[:3]), row["journal"], row["volume"], row["pages"], row["doi"]]
        opening = (row["abstract"] or row["text"] or "")[:160]
        lines = [document(row), cell(", ".join(filter(None, cited)), "dim"), cell(opening)]
        table.add_row(cell(row["year"]), Text("\n").join(line for line in lines if line), end_section=True)
    Console().print(table)
