"""Sections on PAN 2013's text alignment task: `python -m benchmarks.sections [--old PYTHON] [PART...]`."""

import argparse
import csv
import math
import subprocess
import sys
import time
import warnings
from collections import Counter, defaultdict
from statistics import mean, median
from typing import Any

import docsim
from benchmarks.data import DATA, REAL, read_records, text_of, work_file
from benchmarks.timing import print_header, print_row

Span = list[int]  # start, end, other start, other end
PAN = DATA / "reuse" / "pan13"


def read_pan() -> tuple[dict[str, str], list[dict[str, Any]]]:
    return {one["id"]: one["text"] for one in read_records(PAN / "docs.jsonl.gz")}, list(
        read_records(PAN / "pairs.jsonl.gz")
    )


def as_spans(found: list[Any]) -> list[Span]:
    return [[one["start"], one["end"], one["other_start"], one["other_end"]] for one in found]


def _met(span: Span, others: list[Span]) -> tuple[float, int]:
    """The share of its characters in those that overlap it in both texts, and their number."""
    met = [one for one in others if span[0] < one[1] and one[0] < span[1] and span[2] < one[3] and one[2] < span[3]]
    covered = 0
    for side in (0, 2):
        reached = span[side]
        for start, end in sorted((one[side], min(one[side + 1], span[side + 1])) for one in met):
            covered, reached = covered + max(end - max(start, reached), 0), max(reached, end)
    return covered / (span[1] - span[0] + span[3] - span[2]), len(met)


def plagdet(pairs: list[tuple[list[Span], list[Span]]]) -> tuple[float, float, float, float]:
    """With recall, precision and granularity, from each pair's cases and detections. Potthast et al. 2010."""
    cases = [_met(case, found) for cases, found in pairs for case in cases]
    recall = mean(share for share, _ in cases)
    precision = mean([_met(one, cases)[0] for cases, found in pairs for one in found] or [0])
    granularity = mean([count for _, count in cases if count] or [1])
    return (
        2 * recall * precision / (recall + precision or 1) / math.log2(1 + granularity),
        recall,
        precision,
        granularity,
    )


def seconds_to_compare() -> float:
    """Also run by a release, so it uses only what that has."""
    texts, pairs = read_pan()
    docsim.compare(texts[pairs[0]["id"]], texts[pairs[0]["id"]][100:])
    started = time.process_time()
    for pair in pairs[::3]:
        docsim.compare(texts[pair["id"]], texts[pair["other_id"]])
    return time.process_time() - started


def compare(old: str | None) -> None:
    (texts, pairs), by_kind, passages = read_pan(), defaultdict(list), []
    for pair in pairs:
        found = docsim.compare(texts[pair["id"]], texts[pair["other_id"]])
        passages.append((pair["cases"], as_spans(found["passages"])))
        for kind in (pair["kind"], "all"):
            by_kind[kind].append((pair["cases"], found["sections"]))
    print_header("Pairs", "plagdet", "Recall", "Precision", "Granularity", "Sections")
    for kind, some in by_kind.items():
        measures = plagdet([(cases, as_spans(found)) for cases, found in some]) if any(one for one, _ in some) else ()
        kinds = Counter(one["kind"] for _, found in some for one in found)
        print_row(kind, *(f"{value:.3f}" for value in measures), *[""] * (4 - len(measures)), dict(kinds))
    print_row("all, by passages", *(f"{value:.3f}" for value in plagdet(passages)), "")
    if old:
        program = "from benchmarks.sections import seconds_to_compare as seconds; print(seconds())"
        times = [
            [float(subprocess.check_output([one, "-c", program])) for one in (old, sys.executable)] for _ in range(3)
        ]
        before, now = map(median, zip(*times, strict=True))
        print(f"\nA third of the pairs take {now:.1f} s, and {before:.1f} s in the release: {now / before:.2f} times.")


def topics(_: object) -> None:
    print_header("Pairs", "Count", "With a section")
    folder = DATA / "reuse" / "clough"
    texts, by_label = {one["id"]: one["text"] for one in read_records(folder / "docs.jsonl.gz")}, defaultdict(list)
    with (folder / "pairs.csv").open() as file:
        for one, other, _, label in list(csv.reader(file))[1:]:
            by_label[f"Clough and Stevenson, {label}"].append((one, other))
    texts |= {one["id"]: text_of(one) for one in read_records(REAL)}
    authors = {one["id"]: set(one.get("authors") or []) for one in read_records(REAL)}
    for link in docsim.links(REAL, top_links=1).to_pylist()[::20]:
        team = "a shared author" if authors[link["id"]] & authors[link["other_id"]] else "other authors"
        by_label[f"An ACL abstract and its best link, by {team}"].append((link["id"], link["other_id"]))
    for label, pairs in by_label.items():
        print_row(label, len(pairs), sum(bool(docsim.compare(texts[a], texts[b])["sections"]) for a, b in pairs))


def check(_: object) -> None:
    """Each case is checked inside its whole document, against all the sources."""
    (texts, pairs), found, times = read_pan(), defaultdict(list), []
    sources = [{"id": id, "text": text} for id, text in texts.items() if id.startswith("source")]
    index, reports = docsim.Index.build(sources, work_file("pan.index")), {}
    for pair in pairs:
        if pair["cases"] and pair["kind"] != "no-obfuscation":
            if pair["id"] not in reports:
                started = time.perf_counter()
                reports[pair["id"]] = {one["id"]: one for one in index.check(texts[pair["id"]])["sources"]}
                times.append(time.perf_counter() - started)
            source = reports[pair["id"]].get(pair["other_id"], {"sections": []})
            has_run = docsim.novelty([texts[pair["id"]]], against=[texts[pair["other_id"]]])["novelty"][0].as_py() < 1
            outcome = "id" in source, any(_met(case, as_spans(source["sections"]))[1] for case in pair["cases"])
            for name in [pair["kind"], *["those with no run of 8 terms"] * (not has_run)]:
                found[name].append(outcome)
    print_header("Pairs", "Count", "Source listed", "With the section")
    for name, outcomes in found.items():
        print_row(name, len(outcomes), *(f"{mean(column):.3f}" for column in zip(*outcomes, strict=True)))
    print(f"\nThe median check takes {1000 * median(times):.0f} ms, against {len(sources):,} sources.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (compare, topics, check)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--old", metavar="PYTHON", help="A Python that has a release installed, to time beside.")
    warnings.simplefilter("ignore", docsim.DocsimWarning)
    for part in (given := parser.parse_args()).parts:
        parts[part](given.old)
