"""Which record of a work is kept."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from docsim.deduplication.clusters import Clusters
from docsim.deduplication.library import Library, source_name
from docsim.errors import UsageError
from docsim.reading.references.reference import identify
from docsim.reading.source import Source
from docsim.settings import PathLike

_LISTED_SOURCES = 20


def preferences(library: Library, prefer: Sequence[PathLike]) -> list[int]:
    """For each record, the place in `prefer` of the first name for its file, its folder or its database."""
    databases = [identify(record)[1].casefold() if prefer else "" for record in library.records]
    places = [len(prefer)] * len(databases)
    for place, wanted in reversed(list(enumerate(prefer))):
        files = {id(source) for source in library.sources if _is_named(source, wanted)}
        meant = [
            at
            for at, record in enumerate(library.records)
            if id(record.source) in files or databases[at] == str(wanted).casefold()
        ]
        if not (meant and str(wanted)):
            names = [*map(source_name, library.sources), *sorted(set(databases) - {""})][:_LISTED_SOURCES]
            raise UsageError(f"`prefer` {str(wanted)!r} is no source of these records. They are: {', '.join(names)}.")
        for at in meant:
            places[at] = place
    return places


def _is_named(source: Source, wanted: PathLike) -> bool:
    path = Path(source.name)
    names = {
        name.casefold() for name in (source.name, source_name(source), path.name, path.stem, path.name.split(".")[0])
    }
    return str(wanted).casefold() in names or (
        Path(wanted).exists() and path.resolve().is_relative_to(Path(wanted).resolve())
    )


def keepers(library: Library, clusters: Clusters, preference: list[int]) -> list[int]:
    """For each record, the one that stands for its work: the library's, the preferred, the fullest, the first."""

    def rank(number: int) -> tuple[Any, ...]:
        by_id = library.id_order(number) if library.id(number) in library.given_ids else ()
        return not library.is_known(number), preference[number], _lacks(library.records[number].fields), by_id, number

    keeper = list(range(len(library.records)))
    for members in clusters.each():
        best = min(members, key=rank) if len(members) > 1 else members[0]
        for number in members:
            keeper[number] = best
    return keeper


def _lacks(fields: Mapping[str, Any]) -> tuple[bool, int, int]:
    """Least for the fullest. An abstract counts most, then the number of fields, then their length."""
    present = [value for name, value in fields.items() if value and name != "id"]
    return not fields["abstract"], -len(present), -sum(len(str(value)) for value in present)
