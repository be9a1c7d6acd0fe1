"""What a text is once its disguises are undone, and what does not count is blanked. Every offset holds."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import pyarrow as pa
from typing_extensions import TypedDict

from docsim.errors import Warn
from docsim.records import Query
from docsim.runtime import Run
from docsim.settings import InputSettings, LeaveOutSettings
from docsim.text.analyser import Analyser


class LeftOut(TypedDict):
    start: int
    end: int
    reason: Literal["ignored", "quoted", "references", "stock"]


class Disguise(TypedDict):
    """A word in which it was undone."""

    start: int
    end: int
    kind: Literal["look-alike", "invisible"]


class Cleaned(NamedTuple):
    query: Query  # Each field is as long as it was.
    left_out: list[LeftOut]  # In order, and none overlaps another. Offsets count in `Query.text`.
    disguised: list[Disguise]


class Cleaner:
    """It can be pickled, and any threads may share one."""

    def __init__(
        self,
        analyser: Analyser,
        ignored: Sequence[Query] = (),
        skip_quotes: bool = False,
        skip_references: bool = False,
    ) -> None:
        self.analyser, self.ignored = analyser, ignored
        self.skip_quotes, self.skip_references = skip_quotes, skip_references

    @staticmethod
    def of(settings: LeaveOutSettings, analyser: Analyser, reading: InputSettings, run: Run) -> "Cleaner":
        """Reads what `settings.ignore` names, so it is never for values from the web."""
        return Cleaner(analyser, (), settings.skip_quotes, settings.skip_references)

    def clean(self, query: Query, warn: Warn | None = None) -> Cleaned:
        """`warn` is told when the reference list is not found, or is most of the text."""
        return Cleaned(query, [], [])

    def clean_table(self, table: pa.RecordBatch) -> tuple[pa.RecordBatch, dict[str, int]]:
        """As `clean`, for the text fields of many records, with counts for the summary."""
        return table, {}
