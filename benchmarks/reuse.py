"""Quality and speed of `reuse`: `python -m benchmarks.reuse [quality] [speed]`."""

import argparse
import csv
from collections import defaultdict

import docsim
from benchmarks import timing
from benchmarks.data import DATA, read_records, work_file
from benchmarks.timing import THREADS, print_header, print_row, run_once


def quality() -> None:
    folder, found = DATA / "reuse" / "clough", defaultdict(list)
    listed = {frozenset((row["id"], row["other_id"])) for row in docsim.reuse(folder / "docs.jsonl.gz").to_pylist()}
    with (folder / "pairs.csv").open() as file:
        for pair in csv.DictReader(file):
            found[pair["category"]].append(frozenset((pair["a"], pair["b"])) in listed)
    print_header("Answers", "Paired with their source")
    for category, own in sorted(found.items()):
        print_row(category, f"{sum(own)} of {len(own)}")

    stories = ((record.get("text") or "").split() for record in read_records(DATA / "reuters21578.jsonl.gz"))
    sources = [words for words in stories if 120 < len(words) < 200][:100]
    print_header("One word replaced in", f"Found, of {len(sources)}", "Mean `covered`")
    for step in (15, 10, 8, 6, 4):
        edited = [["zzz" if at % step == step - 1 else word for at, word in enumerate(words)] for words in sources]
        data, against = (
            [{"id": str(n), "text": " ".join(one)} for n, one in enumerate(side)] for side in (edited, sources)
        )
        rows = [row for row in docsim.reuse(data, against=against).to_pylist() if row["id"] == row["other_id"]]
        print_row(step, len(rows), f"{sum(row['covered'] for row in rows) / len(sources):.2f}")


def speed() -> None:
    """The commands take turns, and each has its best of three, so neither compiling nor a busy machine decides."""
    commands = ["duplicates"], ["reuse"], ["reuse", "--memory", "700MB"]
    arguments = DATA / "arxiv.jsonl.zst", "-o", work_file("pairs.parquet"), "--threads", THREADS
    rounds = [[run_once(timing.docsim(*command, *arguments)) for command in commands] for _ in range(3)]
    print_header("Command", "Seconds", "CPU seconds", "Peak MB")
    for command, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds, cpu_seconds, peak = map(min, zip(*runs, strict=True))
        print_row(f"`{' '.join(command)}`", f"{seconds:.1f}", f"{cpu_seconds:.1f}", f"{peak:,.0f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for name in parser.parse_args().parts:
        parts[name]()
