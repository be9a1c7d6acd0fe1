"""`unique` on arXiv: `python -m benchmarks.unique [--peers NAME...] [planted] [family] [against] [scale] [spark]`."""

import argparse
import filecmp
import json
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path
from random import Random
from typing import Any

import orjson
import pyarrow as pa

from benchmarks.data import DATA, read_records, work_file
from benchmarks.peer_unique import THRESHOLDS, removals
from benchmarks.timing import THREADS, Timing, docsim, measure, module, print_header, print_row

Record = dict[str, Any]
_COPIES, _HALVES, _QUESTIONS = 20_000, 5_000, 5_000
_KEPT, _REMOVED, _SUMMARY = (work_file(f"unique-{name}") for name in ("kept.jsonl", "removed.jsonl", "summary.json"))


@cache
def _arxiv() -> list[Record]:
    with pa.input_stream(DATA / "arxiv.jsonl.zst") as file:
        return [
            {"id": one["id"], "text": f"{one['title']}. {one['abstract']}"}
            for one in map(orjson.loads, file.read().splitlines())
        ]


def _write(name: str, records: Iterable[Record]) -> Path:
    with (path := work_file(f"unique-{name}.jsonl")).open("wb") as file:
        file.writelines(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
    return path


def _unique(source: Path, *flags: object, repeats: int = 3) -> tuple[Timing, dict[str, Any]]:
    command = docsim(
        "unique", source, "-o", _KEPT, "--removed", _REMOVED, "--summary", _SUMMARY, "--threads", THREADS, *flags
    )
    if repeats > 1:
        measure(command)  # Compile, if that is still to do.
    return measure(command, repeats), json.loads(_SUMMARY.read_text())


def _replaced(share: float) -> Callable[[str, str, Random], str]:
    def replace(text: str, other: str, chance: Random) -> str:
        others = other.split()
        return " ".join(chance.choice(others) if chance.random() < share else word for word in text.split())

    return replace


def _shuffled(text: str, _: str, chance: Random) -> str:
    return ". ".join(chance.sample(sentences := text.split(". "), len(sentences)))


_EDITS: dict[str, Callable[[str, str, Random], str]] = {
    "exact": lambda text, *_: text,
    "case and spacing": lambda text, *_: text.upper().replace(" ", "  "),
    "2% of the words replaced": _replaced(0.02),
    "5%": _replaced(0.05),
    "10%": _replaced(0.1),
    "sentences shuffled": _shuffled,
    "the last fifth cut": lambda text, *_: text[: len(text) * 4 // 5],
    "a fifth added": lambda text, other, _: f"{text} {other[: len(text) // 5]}",
}


def _planted() -> list[Record]:
    """With copies, and with rows that are no copies: half of one text, and half of another."""
    chance, real = Random(0), _arxiv()
    records = [one | {"family": number} for number, one in enumerate(real)]
    for number in range(_COPIES + _HALVES):
        one, other, kind = (
            records[chance.randrange(len(real))],
            chance.choice(real)["text"],
            [*_EDITS][number % len(_EDITS)],
        )
        if number < _COPIES:
            made = {"text": _EDITS[kind](one["text"], other, chance), "family": one["family"]}
        else:
            made = {"text": one["text"][: len(one["text"]) // 2] + other[len(other) // 2 :], "family": -number}
        records.append({"id": f"planted-{number}"} | made)
    chance.shuffle(records)
    return records


def _pair_scores(removed: dict[int, int], families: list[int]) -> tuple[float, float, float]:
    """F1, precision and recall over the pairs within a kept row's family."""

    def pairs(labels: Iterable[object]) -> int:
        return sum(size * (size - 1) // 2 for size in Counter(labels).values())

    heads = [removed.get(row, row) for row in range(len(families))]
    right, found, true = pairs(zip(heads, families, strict=True)), pairs(heads), pairs(families)
    return 2 * right / (found + true), right / max(found, 1), right / true


def planted(peers: list[str]) -> None:
    records = _planted()
    families, number_of = [one.pop("family") for one in records], {one["id"]: at for at, one in enumerate(records)}
    source, pairs_file = _write("planted", records), work_file("unique-pairs.json")

    def scored(*flags: object, repeats: int = 1) -> tuple[Timing, tuple[float, ...]]:
        time = _unique(source, *flags, repeats=repeats)[0]
        removed = {number_of[row["id"]]: number_of[row["duplicate_of"]] for row in read_records(_REMOVED)}
        return time, _pair_scores(removed, families)

    print_header("Tool", "F1", "Precision", "Recall", "Best F1, at", "Time, peak memory", "Times docsim's")
    (ours, scores), best = scored(repeats=3), max((scored("--min-score", at)[1][0], at) for at in (0.6, 0.7, 0.8, 0.9))
    print_row("docsim", *(f"{one:.3f}" for one in scores), "{:.3f}, {}".format(*best), ours, "")
    for peer in peers:
        time = measure(module("peer_unique", peer, source, _KEPT, pairs_file), 3 if peer == "rensa" else 1)
        pairs = json.loads(pairs_file.read_text())
        tried = [at / 100 for at in (range(90, 100) if peer == "semhash" else range(30, 95, 5))]
        best = max((_pair_scores(removals(pairs, at), families)[0], at) for at in tried)
        cells = [f"{one:.3f}" for one in _pair_scores(removals(pairs, THRESHOLDS[peer]), families)]
        print_row(peer, *cells, "{:.3f}, {}".format(*best), time, f"{time.seconds / ours.seconds:.1f}")


def family(_: object) -> None:
    chance, real = Random(0), _arxiv()[:100_000]
    size = sum(len(one["text"]) for one in real) // len(real)
    words = next(one["text"] for one in real if len(one["text"]) == size).split()

    def near_copy() -> str:
        changed = {chance.randrange(len(words)): f"x{chance.randrange(10**6)}" for _ in range(2)}
        return " ".join(changed.get(at, word) for at, word in enumerate(words))

    print_header("100,000 rows", "Kept", "Time, peak memory")
    for name, rows in {"different": real, "near-copies": [one | {"text": near_copy()} for one in real]}.items():
        time, summary = _unique(_write("family", rows), repeats=5)
        print_row(name, f"{summary['counts']['kept']:,}", time)


def against(_: object) -> None:
    """The questions are 8 to 20 words from abstracts outside the table. Half are planted, in another letter case."""
    chance, real = Random(0), _arxiv()
    rows, questions = [dict(one) for one in real[2 * _QUESTIONS :]], []
    for number, one in enumerate(real[: 2 * _QUESTIONS]):
        words, count = one["text"].split(), chance.randint(8, 20)
        start = chance.randrange(max(len(words) - count, 1))
        questions.append({"id": number, "text": " ".join(words[start : start + count]) + "?"})
    hosts = chance.sample(rows, _QUESTIONS)
    for row, question in zip(hosts, questions, strict=False):
        words = row["text"].split()
        words.insert(chance.randrange(len(words)), question["text"].upper())
        row["text"] = " ".join(words)
    time = _unique(_write("training", rows), "--against", _write("questions", questions))[0]
    removed, wanted = (
        {one["id"]: int(one["duplicate_of"]) for one in read_records(_REMOVED)},
        {one["id"] for one in hosts},
    )

    def plain(text: str) -> str:
        return " ".join(re.findall(r"[^\W_]+", text.lower()))

    others = [
        (row["text"], questions[removed[row["id"]]]["text"])
        for row in rows
        if row["id"] in removed and row["id"] not in wanted
    ]
    whole = sum(plain(question) in plain(text) for text, question in others)
    print_header("Rows", "Planted", "Found", "Others with a question word for word", "Others", "Time, peak memory")
    print_row(f"{len(rows):,}", len(hosts), len(wanted & removed.keys()), whole, len(others) - whole, time)


def _grown(count: int) -> Iterator[Record]:
    """arXiv again and again, with its letters exchanged each time but for those of short words. A tenth are copies."""
    chance, real, letters = Random(0), _arxiv(), "bcdfghjklmnpqrstvwxz"
    pieces = [re.split(r"\b(\w{1,3}(?: \w{1,3})*)\b", one["text"]) for one in real]
    for turn in range(count // len(real) + 1):
        table = str.maketrans(letters, "".join(chance.sample(letters, len(letters))))
        texts = []
        for own in pieces:
            own = own.copy()
            own[::2] = "\0".join(own[::2]).translate(table).split("\0")
            texts.append("".join(own))
        copies = [f"{text} Copied." for text in chance.sample(texts, len(texts) // 9)]
        yield from ({"id": f"{turn}.{number}", "text": text} for number, text in enumerate(chain(texts, copies)))


def scale(_: object) -> None:
    print_header("Rows", "Removed", "Time, peak memory", "Written to the work folder")
    for count in (1_000_000, 10_000_000):
        time, summary = _unique(source := _write("grown", islice(_grown(count), count)), "--memory", "8GB", repeats=1)
        print_row(
            f"{count:,}", f"{summary['counts']['removed']:,}", time, f"{summary['memory']['spilled'] / 2**30:.1f} GB"
        )
        for file in (source, _KEPT):
            file.unlink()


def spark(_: object) -> None:
    source, parts = _write("planted", _planted()), work_file("unique-parts")
    ours, theirs = (
        _unique(source)[0],
        measure(docsim("unique", source, "-o", parts, "--engine", "spark", "--threads", THREADS)),
    )
    print_header("One machine", "Spark", "The same bytes")
    print_row(f"{ours.seconds:.1f} s", f"{theirs.seconds:.1f} s", filecmp.cmp(_KEPT, next(parts.glob("part-*")), False))
    shutil.rmtree(parts)


if __name__ == "__main__":
    known = {part.__name__: part for part in (planted, family, against, scale, spark)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(known))
    parser.add_argument("--peers", nargs="*", choices=list(THRESHOLDS), default=["rensa", "datasketch", "semhash"])
    for part in (given := parser.parse_args()).parts:
        known[part](given.peers)
