"""What a result was made from, and without: a report that is filed must say so itself."""

import re
from collections.abc import Sequence
from datetime import datetime
from textwrap import shorten
from typing import NamedTuple

from docsim.errors import counted
from docsim.index.searcher import Searcher
from docsim.overlap.leaving_out import Cleaner
from docsim.records import Query
from docsim.runtime import Run
from docsim.settings import LeaveOutSettings

# A reader's warning begins with the file's path, and then a colon or the place in it.
_FOLDER = re.compile(r"^(?:(?![:,] ).)*[/\\](?=[^/\\]*\.\w+[:,] )|^/\S*/")
_ITSELF = " is itself in the index, as "  # That warning has a note of its own, beside each document that it is about.


class Scope(NamedTuple):
    date: str
    ignored: list[str]
    skip_quotes: bool
    skip_references: bool
    warnings: list[str]
    collection: str | None = None
    excluded: Sequence[tuple[str, str | None]] = ()  # Ids with their titles.

    @staticmethod
    def of(settings: LeaveOutSettings | Cleaner, ignored: Sequence[Query], run: Run) -> "Scope":
        names = [
            f"the text “{shorten(one.text, 60, placeholder=' …')}”" if one.id == "text" else one.id for one in ignored
        ]
        return Scope(now(), names, settings.skip_quotes, settings.skip_references, shareable_warnings(run))

    def against(self, searcher: Searcher, excluded: list[str], name: str | None = None) -> "Scope":
        """The collection has the name of its folder, unless it is given one."""
        size, generation = counted(searcher.size, "document"), searcher.info()["generation"]
        ids = list(dict.fromkeys(map(str, excluded)))
        return self._replace(
            collection=f"{name or searcher.folder.resolve().name}: {size}, generation {generation}",
            excluded=list(zip(ids, searcher.titles(ids), strict=True)),
            warnings=[one for one in self.warnings if one != searcher.stemmer_problem and _ITSELF not in one],
        )


def now() -> str:
    moment = datetime.now().astimezone()
    return f"{moment:%Y-%m-%d %H:%M} {moment.tzname()}"


def shareable_warnings(run: Run) -> list[str]:
    """With the inputs' names for their paths, since a report is sent to others."""
    return [_FOLDER.sub("", warning) for warning in run.warnings]
