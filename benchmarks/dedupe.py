"""`dedupe` on the labelled sets: `python -m benchmarks.dedupe [--peer PYTHON] [quality] [left-out] [scale]`."""

import argparse
import csv
import json
from collections import Counter
from itertools import islice, product
from pathlib import Path
from random import Random
from unittest.mock import patch

import orjson

import docsim
from benchmarks import timing
from benchmarks.alterations import as_another_database
from benchmarks.data import DATA, REAL, read_records, work_file
from benchmarks.timing import THREADS, measure, print_header, print_row

SETS = ("diabetes", "stroke", "cytology", "digital_work", "dblp_acm", "tafenoquine")
# The thresholds of the method, and the values that they are chosen from.
_CHOICES = {"judge._SURE": (1, -2, 4), "judge._TELLING_BITS": (26, 16, 40), "habits._ALIAS_SHARE": (0.2, 0.05, 0.6)}


def score(kept: list[str], folder: Path) -> tuple[float, int]:
    """F1 over the records removed, and the false removals: the works that lost every record."""
    with (folder / "groups.csv").open() as file:
        group_of = {record["id"]: record["id"] for record in read_records(folder / "docs.jsonl.gz")}
        group_of |= {row["id"]: row["group"] for row in csv.DictReader(file)}
    sizes, left = Counter(group_of.values()), Counter(group_of[id] for id in kept)
    false_removals = len(sizes) - len(left)
    hits, misses = len(group_of) - len(kept) - false_removals, len(kept) - len(left)
    return 2 * hits / (2 * hits + misses + false_removals), false_removals


def quality(peer: str | None) -> None:
    output, review = work_file("kept.jsonl"), work_file("review.jsonl")
    beside = ["bib-dedupe F1", "False removals", "Time", "Speed-up"] if peer else []
    print_header("Set", "Records", "F1", "False removals", "Records to review", "Time", *beside)
    for folder in (DATA / "duplicates" / name for name in SETS):
        source = folder / "docs.jsonl.gz"
        command = timing.docsim("dedupe", source, "-o", output, "--review", review, "--threads", THREADS)
        measure(command)  # Compile, if that is still to do.
        ours, records = measure(command, 3), sum(1 for _ in read_records(source))
        doubtful = {pair[name] for pair in read_records(review) for name in ("id", "other_id")}
        f1, lost = score([record["id"] for record in read_records(output)], folder)
        cells = [f"{records:,}", f"{f1:.3f}", lost, f"{len(doubtful) / records:.1%}", f"{ours.seconds:.2f} s"]
        if peer:
            theirs = measure([peer, str(Path(__file__).with_name("peer_dedupe.py")), str(source), str(output)], 3)
            f1, lost = score(json.loads(output.read_text()), folder)
            cells += [f"{f1:.3f}", lost, f"{theirs.seconds:.1f} s", f"{theirs.seconds / ours.seconds:.1f}×"]
        print_row(folder.name, *cells)


def left_out(_: str | None) -> None:
    """For each set, the thresholds that do best on the other five: the fewest works lost, then the best F1."""
    scores: dict[tuple[float, ...], dict[str, tuple[float, int]]] = {}
    for values in product(*_CHOICES.values()):
        patches = [patch(f"docsim.citations.{name}", value) for name, value in zip(_CHOICES, values, strict=True)]
        for one in patches:
            one.start()
        folders = {name: DATA / "duplicates" / name for name in SETS}
        scores[values] = {
            name: score(docsim.dedupe(at / "docs.jsonl.gz")["id"].to_pylist(), at) for name, at in folders.items()
        }
        patch.stopall()
    print_header("Left out", "F1", "False removals", "Chosen on the others", "F1 of the worst choice")
    for name in SETS:
        others = {values: [one for key, one in found.items() if key != name] for values, found in scores.items()}
        best = min(others, key=lambda values: (sum(n for _, n in others[values]), -sum(f1 for f1, _ in others[values])))
        worst = min(found[name][0] for found in scores.values())
        print_row(name, f"{scores[best][name][0]:.3f}", scores[best][name][1], best, f"{worst:.3f}")


def scale(_: str | None) -> None:
    """ACL's papers, each in a made-up place and in one to three databases."""
    print_header("Records", "Works", "Kept", "Time", "Peak memory")
    source, output = work_file("references.jsonl"), work_file("kept.jsonl")
    for size in (10_000, 100_000):
        chance, records = Random(0), []
        for work, paper in enumerate(islice(read_records(REAL), size)):
            first = chance.randrange(100, 900)
            place = {"journal": f"Journal of {paper['title'].split()[-1]}", "volume": str(chance.randrange(1, 80))}
            paper |= place | {"pages": f"{first}-{first + 9}", "authors": paper.get("authors") or [], "work": work}
            records += [paper, *(as_another_database(paper, chance) for _ in range(chance.randrange(3)))]
            if len(records) >= size:
                break
        source.write_bytes(b"\n".join(orjson.dumps(one | {"id": at}) for at, one in enumerate(records[:size])))
        usage = measure(timing.docsim("dedupe", source, "-o", output, "--threads", THREADS))
        works, kept = len({one["work"] for one in records[:size]}), sum(1 for _ in read_records(output))
        print_row(
            f"{len(records[:size]):,}", f"{works:,}", f"{kept:,}", f"{usage.seconds:.1f} s", f"{usage.peak_mb:,.0f} MB"
        )


if __name__ == "__main__":
    parts = {"quality": quality, "left-out": left_out, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--peer", help="the Python of an environment that has bib-dedupe, which pins other versions")
    for part in (given := parser.parse_args()).parts:
        parts[part](given.peer)
