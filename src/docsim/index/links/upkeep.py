"""Brings the stored links up to date, within the commit that changes the records."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from docsim.errors import InputError
from docsim.index.links.mending import mend
from docsim.index.links.rerun import history, rerun
from docsim.index.links.scanning import TooMuchWorkError
from docsim.index.snapshot import Snapshot
from docsim.index.store.commit import Commit
from docsim.index.store.manifest import LinksEntry, Manifest, read_manifest
from docsim.linking.rank import Ranking
from docsim.runtime import Run

_FEWEST_TO_MEND = 10_000  # Documents. In a smaller index, computing all links takes no longer.
_MOST_MENDED = 0.2  # Of the documents. The pools then lie too far back, and the layers take more room than the links.


def with_links(commit: Commit, manifest: Manifest, run: Run) -> Manifest:
    """For a manifest whose other files are finished. The one before it is still on disk."""
    if not manifest["settings"].get("links"):
        with suppress(InputError):
            if "links" in read_manifest(commit.folder):
                run.warn("The index that this replaces had stored links, and the new one has none. Use `links=True`.")
        return manifest
    entry = manifest.get("links")  # A build or a compaction has none yet.
    before = Snapshot.open(commit.folder) if entry else _earlier_links(commit)
    after = Snapshot(commit.folder, manifest, before)
    settings = after.settings
    ranking = Ranking(settings.for_links(similarity=settings.similarity), manifest["documents"])
    with _keeping_counts(run):
        if before and entry and _is_small_change(manifest, entry, ranking):
            with suppress(TooMuchWorkError):
                lists, pools = mend(commit, before, after, ranking, run)
                return manifest | {
                    "links": entry | {"lists": [*entry["lists"], lists], "pools": [*entry["pools"], pools]}
                }
        lists, all_pools = rerun(commit, after, history(before, after, not entry), not entry, ranking, run)
    since = before.manifest["links"]["since"] if before else manifest["generation"]
    return manifest | {"links": LinksEntry(since=since, changes=manifest["changes"], lists=[lists], pools=all_pools)}


def _is_small_change(manifest: Manifest, entry: LinksEntry, ranking: Ranking) -> bool:
    """With context, a record moves the vectors of its neighbours, and those move nearly every list."""
    count, changes = manifest["documents"], manifest["changes"] - entry["changes"]
    return not ranking.has_context and count >= _FEWEST_TO_MEND and changes <= _MOST_MENDED * count


def _earlier_links(commit: Commit) -> Snapshot | None:
    """The index that a build replaces, if its links can be read. Otherwise the change sets begin anew."""
    with suppress(InputError):
        before = Snapshot.open(commit.folder)
        for layer in [before.state, *before.links]:
            layer.verify()
        for segment in before.segments:
            segment.strings("ids")
        return before if before.links else None
    return None


@contextmanager
def _keeping_counts(run: Run) -> Iterator[None]:
    """The summary is of the records that were read, and not of those that were weighed again."""
    counts, no_part = run.counts.copy(), run.no_part.copy()
    yield
    run.counts, run.no_part = counts, no_part
