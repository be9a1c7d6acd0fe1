"""The file in which a reviewer settles the doubtful pairs."""

from pathlib import Path

import pyarrow as pa

from docsim.deduplication.candidates import Pair, ordered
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


def review_rows(library: Library, doubts: dict[Pair, str], decisions: dict[Pair, bool]) -> Result:
    """The open pairs side by side, and then the decided ones, so that no mark is lost when the file is written anew."""
    rows = [(None, pair, reason) for pair, reason in sorted(doubts.items())]
    decided = [("yes" if same else "no", pair, "decided by the reviewer") for pair, same in sorted(decisions.items())]
    columns: dict[str, list[str | None]] = {"decision": [mark for mark, _, _ in [*rows, *decided]]}
    for field in ("id", *_SHOWN):
        for end, side in enumerate(("", "other_")):
            columns[side + field] = [
                _cell(library.records[pair[end]].fields[field]) for _, pair, _ in [*rows, *decided]
            ]
        if field == "id":
            columns["reason"] = [reason for _, _, reason in [*rows, *decided]]
    return Result.of(pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))))


def read_decisions(path: PathLike, library: Library, run: Run) -> dict[Pair, bool]:
    """Each marked pair, and whether it is one work."""
    table = read_plain_table("decisions", Path(path), run)
    if len(table) and not all(name in table for name in ("decision", "id", "other_id")):
        raise InputError(f"{path}: decisions need the columns decision, id and other_id, as `review` writes them.")
    decisions: dict[Pair, bool] = {}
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
        if decisions.setdefault(pair, _MARKS[mark.lower()]) != _MARKS[mark.lower()]:
            raise InputError(f"{table.place(row)}: this pair is marked both yes and no.")
    return decisions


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
