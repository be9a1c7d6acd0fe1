"""The file in which a reviewer settles the doubtful pairs."""

from pathlib import Path

import pyarrow as pa

from docsim.deduplication.candidates import Pair, ordered
from docsim.deduplication.decisions import ContradictionError, Decision, Decisions
from docsim.deduplication.library import Library
from docsim.errors import InputError, UsageError
from docsim.reading.tables import read_plain_table
from docsim.records import Result
from docsim.runtime import Run
from docsim.settings import PathLike

_SHOWN = ("title", "authors", "year", "journal", "volume", "issue", "pages", "doi", "abstract")
_MARKS = {
    **dict.fromkeys(["yes", "y", "1", "true", "x", "duplicate", "same", "remove"], True),
    **dict.fromkeys(["no", "n", "0", "false", "different", "distinct", "not duplicate", "keep"], False),
}
_LONGEST_CELL = 2000


def review_rows(library: Library, doubts: dict[Pair, str], decisions: Decisions) -> Result:
    """The open pairs side by side, and then the decided ones, so that no mark is lost when the file is written anew."""

    def in_order(reasons: dict[Pair, str]) -> list[tuple[str | None, list[int], str]]:
        pairs = {pair: sorted(pair, key=library.id_order) for pair in reasons}
        marks = {pair: "yes" if decisions[pair].is_same else "no" for pair in pairs if pair in decisions}
        order = sorted(pairs, key=lambda pair: list(map(library.id_order, pairs[pair])))
        return [(marks.get(pair), pairs[pair], reasons[pair]) for pair in order]

    rows = in_order(doubts) + in_order(dict.fromkeys(decisions, "decided by the reviewer"))
    columns: dict[str, list[str | None]] = {"decision": [mark for mark, _, _ in rows]}
    for field in ("id", *_SHOWN):
        for end, side in enumerate(("", "other_")):
            columns[side + field] = [_cell(library.records[pair[end]].fields[field]) for _, pair, _ in rows]
        if field == "id":
            columns["reason"] = [reason for _, _, reason in rows]
    return Result.of(pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))))


def read_decisions(path: PathLike, library: Library, run: Run) -> Decisions:
    """Each marked pair, and whether it is one work."""
    table = read_plain_table("decisions", Path(path), run)
    if len(table) and not all(name in table for name in ("decision", "id", "other_id")):
        raise InputError(f"{path}: decisions need the columns decision, id and other_id, as `review` writes them.")
    decisions: Decisions = {}
    columns = (table.text(name).to_pylist() for name in ("decision", "id", "other_id", "title", "other_title"))
    for row, (mark, *ends) in enumerate(zip(*columns, strict=True)):
        if mark is None:
            continue
        if mark.lower() not in _MARKS:
            raise InputError(f"{table.place(row)}: the decision {mark[:40]!r} is not understood. Write yes or no.")
        for id, title in (ends[::2], ends[1::2]):
            if id not in library.numbers or not _is_titled(library.records[library.numbers[id]].fields["title"], title):
                raise InputError(
                    f"{table.place(row)}: the input has no record {id!r} with this title. "
                    "Give the same files, unchanged, as when the review file was written."
                )
        pair = ordered(library.numbers[ends[0]], library.numbers[ends[1]])
        decision = Decision(_MARKS[mark.lower()], table.place(row))
        if pair[0] == pair[1]:
            raise InputError(f"{decision.place}: both ids are {ends[0]!r}. A decision is on two records.")
        if (first := decisions.setdefault(pair, decision)).is_same != decision.is_same:
            raise InputError(
                f"{decision.place}: {_names(pair, library)} are marked both yes and no. See {first.place}."
            )
    return decisions


def contradiction_error(found: ContradictionError, decisions: Decisions, library: Library) -> InputError:
    marks = [
        f"{decisions[pair].place} says {'yes' if decisions[pair].is_same else 'no'} to {_names(pair, library)}"
        for pair in found.pairs
    ]
    by_rule = "; ".join(_names(pair, library) for pair in found.by_rule)
    advice = f" By the rules, these are one work: {by_rule}. Change a decision, or add a no for one of those."
    return InputError(
        f"These decisions contradict each other: {'; '.join(marks)}.{advice if by_rule else ' Change one.'}"
    )


def _names(pair: Pair, library: Library) -> str:
    return " and ".join(repr(library.id(number)) for number in sorted(pair, key=library.id_order))


def check_unmarked(path: PathLike, run: Run) -> None:
    """Refuse to write over a review file whose marks this run does not carry on."""
    if Path(path).is_file():
        marks = read_plain_table("review", Path(path), run).text("decision")
        if marks.null_count < len(marks):
            raise UsageError(
                f'{path} holds a reviewer\'s decisions. Apply them with `decisions="{path}"`, or name another file.'
            )


def _cell(value: object) -> str | None:
    return None if value is None else ("; ".join(value) if isinstance(value, list) else str(value))[:_LONGEST_CELL]


def _is_titled(title: str | None, shown: str | None) -> bool:
    """Whether a row still means this record. Only ASCII letters count, since a spreadsheet may spoil the others."""

    def letters(text: str | None) -> str:
        return "".join(letter for letter in text or "" if letter.isascii() and letter.isalpha())[:40]

    return shown is None or not (title or "").isascii() or letters(title) == letters(shown)
