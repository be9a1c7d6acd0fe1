"""What became of a reading list: its counts, its warnings, and the error when nothing in it is of use."""

from docsim.errors import UsageError, counted
from docsim.index.filtering import Sieve
from docsim.index.recommend.finding import Found
from docsim.index.snapshot import Snapshot
from docsim.linking.conditions import name_filters, nobody_has
from docsim.runtime import Run
from docsim.settings import RecommendSettings

_NAMED = 10


def of_items(snapshot: Snapshot, liked: Found, rejected: Found, run: Run) -> None:
    if not liked.items:
        raise UsageError("The reading list is empty. Give at least one record, id, DOI or title.")
    if not liked.works:
        raise UsageError(f"There is nothing to go by. {_of_no_use(liked, 'item')}")
    for name, noun, found in (("items", "item", liked), ("rejected", "rejected item", rejected)):
        counts = {name: found.items, f"{name}_in_index": found.in_index, f"{name}_of_no_use": len(found.of_no_use)}
        run.counts.update(counts)
        if found.of_no_use:
            run.warn(_of_no_use(found, noun))
    if lacking := run.counts["without_vector"]:
        first = run.details["first_without_vector"]
        run.warn(f"{counted(lacking, 'item')} without a vector, such as {first[:100]!r}: only the words count there.")
    if snapshot.stemmer_problem and liked.in_index < liked.items:
        run.warn(snapshot.stemmer_problem)


def of_result(count: int, sieve: Sieve, settings: RecommendSettings, run: Run) -> None:
    run.counts["recommendations"] = count
    for field in sieve.empty_fields():
        run.warn(nobody_has(field))
    if not count:
        passing = f" and passes {filters}" if (filters := name_filters(settings)) else ""
        run.warn(f"No recommendations: no other record is like the list{passing}.")


def _of_no_use(found: Found, noun: str) -> str:
    names = ", ".join(repr(name[:100]) for name in found.of_no_use[:_NAMED]) + ", ..." * (len(found.of_no_use) > _NAMED)
    return (
        f"{counted(len(found.of_no_use), noun)} of no use: {names}. An item needs the id or DOI of a record of the "
        "index, or a title or text with some of the index's words."
    )
