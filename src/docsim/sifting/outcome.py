"""What became of the rows: those removed with their reasons, and examples by which to judge the threshold."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.records import TEXT, Result, required
from docsim.runtime import Array, Run, as_mask, how_many, joined, ranges
from docsim.sifting.scoring import ONE

NEAR_MISS = ONE // 10  # A kept row is noted if it is this close to the threshold.
REMOVED = pa.schema(required(id=pa.string(), duplicate_of=pa.string(), score=pa.float64(), reason=pa.string()))
KINDS = ("identical", "same_tokens", "near_duplicates", "containing")
_IDENTICAL, _SAME_TOKENS, _NEAR, _CONTAINING = range(4)
_REASONS = ["the same text", "the same text but for case, spacing or punctuation", "% of the two texts is shared"]
_COLUMNS = {"row": pa.int64(), "id": TEXT, "duplicate_of": TEXT, "score": pa.int64(), "kind": pa.int8()}
_FAMILIES, _PAIRS = 5, 3
_EXCERPT, _LEAD = 160, 40
_ROWS_AT_ONCE = 1 << 12
_BANDS = (0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5)

Example = dict[str, Any]


class Verdicts(NamedTuple):
    """Rows with the best match that was found for each."""

    rows: Array
    others: Array
    scores: Array
    is_part: Array  # The score is the share of the other that the row holds.

    @staticmethod
    def none() -> "Verdicts":
        return Verdicts(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, bool))

    @staticmethod
    def joined(parts: Sequence["Verdicts"]) -> "Verdicts":
        every = Verdicts._make(map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(every.rows)
        return Verdicts._make(column[order] for column in every)


class Column(Protocol):
    def take(self, rows: Array, /) -> pa.Array: ...


class Outcome(NamedTuple):
    """Plain data, which is merged from the parts of a table. Each example has its `row`, to break ties."""

    removed: pa.Table
    families: list[Example]
    above: list[Example]  # The removed rows with the lowest scores,
    below: list[Example]  # and the kept ones with the highest.
    without_text: int = 0

    def renumbered(self, number: Callable[[Any], Any]) -> "Outcome":
        rows = pa.array(number(self.removed["row"].to_numpy()), pa.int64())
        examples = ([one | {"row": int(number(one["row"]))} for one in some] for some in self[1:4])
        return Outcome._make([self.removed.set_column(0, "row", rows), *examples, self.without_text])


def outcome_of(found: Verdicts, min_score: int, own: tuple[Column, Column], others: tuple[Column, Column]) -> Outcome:
    """`own` and `others` have the ids and the texts of the two ends."""
    gone, kept = np.flatnonzero(found.scores >= min_score), np.flatnonzero(found.scores < min_score)
    kinds = np.select([found.is_part, found.scores < ONE], [_CONTAINING, _NEAR], _SAME_TOKENS).astype(np.int8)
    equal = np.flatnonzero(kinds == _SAME_TOKENS)
    for some in (equal[start:stop] for start, stop in ranges(len(equal), _ROWS_AT_ONCE)):
        kinds[some[as_mask(pc.equal(own[1].take(found.rows[some]), others[1].take(found.others[some])))]] = _IDENTICAL
    ids = own[0].take(found.rows[gone]), others[0].take(found.others[gone])
    removed = pa.table([found.rows[gone], *ids, found.scores[gone], kinds[gone]], pa.schema(_COLUMNS))

    def read(side: tuple[Column, Column], row: int) -> list[str]:
        return [column.take(np.array([row]))[0].as_py() for column in side]

    def pair(at: int) -> Example:
        (id, text), (other_id, other) = read(own, found.rows[at]), read(others, found.others[at])
        start = _find(text, other) if found.is_part[at] else max(_first_difference(text, other) - _LEAD, 0)
        texts = {"text": _excerpt(text, start), "other_text": _excerpt(other, 0 if found.is_part[at] else start)}
        return {
            "row": int(found.rows[at]),
            "id": id,
            "other_id": other_id,
            "score": int(found.scores[at]) / ONE,
        } | texts

    def family(row: int, size: int) -> Example:
        id, text = read(others, row)
        return {"row": row, "id": id, "removed": size, "text": _excerpt(text, 0)}

    heads, sizes = np.unique(found.others[gone], return_counts=True)
    families = [family(int(heads[at]), int(sizes[at])) for at in np.argsort(-sizes, kind="stable")[:_FAMILIES]]
    unsure = gone[found.scores[gone] < ONE]
    above = unsure[np.argsort(found.scores[unsure], kind="stable")[:_PAIRS]]
    below = kept[np.argsort(-found.scores[kept], kind="stable")[:_PAIRS]]
    return Outcome(removed, families, list(map(pair, above)), list(map(pair, below)))


def merged(outcomes: Iterable[Outcome]) -> Outcome:
    parts = list(outcomes)

    def first(name: str, key: str, sign: int, count: int) -> list[Example]:
        every = (one for part in parts for one in getattr(part, name))
        return sorted(every, key=lambda one: (sign * one[key], one["row"]))[:count]

    return Outcome(
        pa.concat_tables([pa.schema(_COLUMNS).empty_table(), *(part.removed for part in parts)]).sort_by("row"),
        first("families", "removed", -1, _FAMILIES),
        first("above", "score", 1, _PAIRS),
        first("below", "score", -1, _PAIRS),
        sum(part.without_text for part in parts),
    )


def report(outcome: Outcome, rows: int, run: Run) -> None:
    """Put the counts and the examples in the run's summary."""
    kinds, scores = outcome.removed["kind"].to_numpy(), outcome.removed["score"].to_numpy()
    run.counts.update(removed=len(kinds), kept=rows - len(kinds), without_text=outcome.without_text)
    run.counts.update(dict(zip(KINDS, np.bincount(kinds, minlength=len(KINDS)).tolist(), strict=True)))
    reaching = {str(least): how_many(scores >= round(least * ONE)) for least in (1.0, *_BANDS)}
    run.details["removed_from_score"] = reaching
    for name, examples in zip(("families", "just_removed", "just_kept"), outcome[1:4], strict=True):
        run.details[name] = [{key: value for key, value in one.items() if key != "row"} for one in examples]


def removed_rows(outcome: Outcome, has_tests: bool, run: Run) -> Result:
    if not has_tests and pc.any(pc.equal(outcome.removed["id"], outcome.removed["duplicate_of"])).as_py():
        run.warn(
            "Some rows in `removed` have the id of their kept row. If each file has its own, use `prefix_ids=True`."
        )

    def described(batch: pa.RecordBatch) -> pa.RecordBatch:
        kinds, scores = batch["kind"].to_numpy(), batch["score"].to_numpy()
        percent = pa.array(scores // (ONE // 100), mask=kinds < _NEAR).cast(TEXT).fill_null("")
        reasons = joined(percent, pa.array([*_REASONS, "% of its text is inside this row"]).take(kinds))
        reasons = joined("a test row: ", reasons) if has_tests else reasons
        return pa.record_batch([batch["id"], batch["duplicate_of"], scores / ONE, reasons], schema=REMOVED)

    return Result(REMOVED, map(described, outcome.removed.to_batches(1 << 16)))


def _first_difference(text: str, other: str) -> int:
    unlike = (at for at, (own, theirs) in enumerate(zip(text, other, strict=False)) if own.lower() != theirs.lower())
    return next(unlike, min(len(text), len(other)))


def _find(text: str, other: str) -> int:
    """About where `other` is in `text`."""
    pieces = (text.find(other[at : at + _LEAD // 2]) - at for at in range(0, _EXCERPT, _LEAD // 4))
    return next((start for start in pieces if start >= 0), 0)


def _excerpt(text: str, start: int) -> str:
    return (
        "..." * (start > 0) + " ".join(text[start : start + _EXCERPT].split()) + "..." * (start + _EXCERPT < len(text))
    )
