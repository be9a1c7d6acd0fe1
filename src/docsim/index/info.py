"""`index info`."""

from typing import Any, TypedDict

from docsim.index.snapshot import Snapshot
from docsim.index.store.manifest import FORMAT_VERSION, files_of

_MOST_DRIFT = 0.1
_MOST_SEGMENTS = 20


class Info(TypedDict):
    format_version: int
    generation: int
    documents: int
    terms: int
    phrases: int
    segments: int
    removed: int
    drift: float
    bytes: int
    compact: str | None
    settings: dict[str, Any]


def describe_index(snapshot: Snapshot) -> Info:
    manifest, text = snapshot.manifest, snapshot.manifest["text"]
    drift = manifest["changes"] / max(int(snapshot.firsts[1]), 1)
    reason = None
    if drift > _MOST_DRIFT:
        reason = f"the records added and removed come to {drift:.0%} of those that it was built with"
    elif len(snapshot.segments) > _MOST_SEGMENTS:
        reason = f"it has {len(snapshot.segments)} segments, and each slows a query"
    elif snapshot.stemmer_problem:
        reason = "another version of the stemmer is installed"
    return Info(
        format_version=FORMAT_VERSION,
        generation=manifest["generation"],
        documents=manifest["documents"],
        terms=snapshot.state.length("df"),
        phrases=snapshot.phrases.length("phrases"),
        segments=len(snapshot.segments),
        removed=snapshot.state.length("removed"),
        drift=round(drift, 6),
        bytes=sum(entry["size"] for entry in files_of(manifest)),
        compact=reason,
        settings={**manifest["settings"], "language": text["language"], "stop_words": text["stop_words"]},
    )
