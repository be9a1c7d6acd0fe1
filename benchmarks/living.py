"""Stored links through ten days of changes: `python -m benchmarks.living [--similarity NAME] [--records N]`.

An index of the first nine tenths of arXiv takes the rest in ten adds, and loses some records after each.
"""

import argparse
import shutil
import statistics
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.data import arxiv, work_file
from benchmarks.timing import THREADS, docsim, print_header, print_row, run_once

_DAYS = 10
_REMOVED_SHARE = 0.05  # Of a day's new records.


class Cost(NamedTuple):
    """In seconds: of whole processes, and of their runs, which leave out the start of Python and the imports."""

    process: float
    run: float

    def plus(self, other: "Cost") -> "Cost":
        return Cost(self.process + other.process, self.run + other.run)


def timed(*arguments: object) -> Cost:
    summary = work_file("living.json")
    usage = run_once(docsim(*arguments, "--threads", THREADS, "--summary", summary))
    return Cost(usage.seconds, orjson.loads(summary.read_bytes())["seconds"]["total"])


def export(index: Path, since: int | None = None) -> tuple[pa.Table, int, Cost]:
    cost = timed(
        "index",
        "links",
        index,
        *(() if since is None else ("--since", since)),
        "-o",
        file := work_file("living.parquet"),
    )
    table = pq.read_table(file)
    return table, int(table.schema.metadata[b"generation"]), cost


def applied(copy: pa.Table, changes: pa.Table) -> pa.Table:
    """What an operator's database does with a change set."""
    kept = copy.filter(pc.invert(pc.is_in(copy["id"], changes["id"].unique())))
    new = changes.filter(changes["other_id"].is_valid()).cast(copy.schema)
    return pa.concat_tables([kept, new]).sort_by([("id", "ascending"), ("rank", "ascending")])


def share_in(links: pa.Table, others: pa.Table) -> float:
    return len(links.join(others, ["id", "other_id"], join_type="left semi")) / len(links)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--similarity", default="terms")
    parser.add_argument("--records", type=int, default=200_000)
    parser.add_argument("--shuffle", action="store_true", help="The new records are like the old, and not the latest.")
    options, random = parser.parse_args(), np.random.default_rng(0)
    lines = arxiv().read_bytes().splitlines(keepends=True)[: options.records]
    lines = [lines[at] for at in random.permutation(len(lines))] if options.shuffle else lines
    ids, day_size = [orjson.loads(line)["id"] for line in lines], len(lines) // _DAYS**2
    first = len(lines) - _DAYS * day_size
    index, records, removals = work_file("living.index"), work_file("living.jsonl"), work_file("living.txt")
    method = "--similarity", options.similarity

    def build(folder: Path) -> Cost:
        records.write_bytes(b"".join(lines[:first]))
        shutil.rmtree(folder, ignore_errors=True)
        return timed("index", "build", records, "--links", *method, "-o", folder)

    build(index)  # Not timed: it compiles, and fills the cache of embeddings.
    copy, generation, _ = export(index)
    live, adds, removes, changed, are_equal = dict.fromkeys(range(first)), [], [], [], []
    builds = []
    for day, start in enumerate(range(first, len(lines), day_size)):
        if day % 4 == 1:  # Among the adds, since the machine's speed drifts.
            builds.append(build(work_file("living-again.index")))
        records.write_bytes(b"".join(lines[start : start + day_size]))
        live |= dict.fromkeys(range(start, start + day_size))
        add = timed("index", "add", index, records)
        changes, generation, cost = export(index, generation)
        adds.append(add.plus(cost))
        changed.append(len(changes["id"].unique()) / len(live))
        copy = applied(copy, changes)

        gone = random.choice(list(live), int(_REMOVED_SHARE * day_size), replace=False).tolist()
        removals.write_text("".join(f"{ids[at]}\n" for at in gone))
        live = dict.fromkeys(live.keys() - gone)
        remove = timed("index", "remove", index, "--ids-from", removals)
        changes, generation, cost = export(index, generation)
        removes.append(remove.plus(cost))
        are_equal.append((copy := applied(copy, changes)).equals(export(index)[0]))

    records.write_bytes(b"".join(lines[at] for at in sorted(live)))
    timed("links", records, *method, "-o", work_file("living.parquet"))
    rerun, new_ids = pq.read_table(work_file("living.parquet")), pa.array(ids[first:])
    old_to_new = rerun.filter(pc.and_not(pc.is_in(rerun["other_id"], new_ids), pc.is_in(rerun["id"], new_ids)))
    timed("index", "compact", index)
    compacted = applied(copy, export(index, generation)[0])

    print_header(f"{first:,} records and {_DAYS} adds of {day_size:,}, by {options.similarity}", "Result")
    print_row("The copy equals the full export", f"{sum(are_equal)} of {_DAYS} days")
    print_row("Stored links that a rerun has", f"{share_in(copy, rerun):.2%}")
    print_row("The rerun's links from old records to new ones that are stored", f"{share_in(old_to_new, copy):.2%}")
    print_row("Lists in the change set of an add", f"{statistics.median(changed):.1%}")
    print_row("After `compact`, the copy equals the rerun", compacted.equals(rerun))
    print_header("Median", "Whole processes", "Without their starts")
    built = list(map(statistics.median, zip(*builds, strict=True)))
    print_row("Building with links", *(f"{seconds:.2f} s" for seconds in built))
    for name, costs in (("An add with its change set", adds), ("A removal with its change set", removes)):
        medians = map(statistics.median, zip(*costs, strict=True))
        print_row(name, *(f"{own:.2f} s, {own / whole:.1%}" for own, whole in zip(medians, built, strict=True)))


if __name__ == "__main__":
    main()
