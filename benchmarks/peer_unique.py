"""Other tools at `unique`'s job: `python -m benchmarks.peer_unique PEER IN OUT PAIRS`.

OUT gets the lines that stay at the peer's usual threshold, and PAIRS all its scored pairs, to try others with.
"""

import sys
from pathlib import Path
from typing import Any

import orjson

from benchmarks.data import text_of
from benchmarks.peer_duplicates import minhash_pairs

THRESHOLDS = {"rensa": 0.8, "datasketch": 0.8, "semhash": 0.9}
Pair = tuple[int, int, float]  # The earlier row, the later one, and their score.


def removals(pairs: list[Pair], threshold: float) -> dict[int, int]:
    """For each row that matches an earlier one which is kept, that one."""
    removed: dict[int, int] = {}
    for earlier, later, score in sorted(pairs, key=lambda pair: (pair[1], -pair[2])):
        if score >= threshold and earlier not in removed:
            removed.setdefault(later, earlier)
    return removed


def _semhash(records: list[dict[str, Any]]) -> list[Pair]:
    from semhash import SemHash

    rows = [{"row": number, "text": text_of(record)} for number, record in enumerate(records)]
    found = SemHash.from_records(rows, columns=["text"]).self_deduplicate(THRESHOLDS["semhash"])
    return [(one.duplicate_of["row"], one.record["row"], float(one.score)) for one in found.filtered]


def main(peer: str, source: Path, output: Path, pairs_file: Path) -> None:
    lines = source.read_bytes().splitlines(True)
    records = (orjson.loads(line) | {"id": number} for number, line in enumerate(lines))
    if peer == "semhash":
        pairs = _semhash(list(records))
    else:
        pairs = [(one["id"], one["other_id"], one["score"]) for one in minhash_pairs(peer, records).to_pylist()]
    removed = removals(pairs, THRESHOLDS[peer])
    output.write_bytes(b"".join(line for number, line in enumerate(lines) if number not in removed))
    pairs_file.write_bytes(orjson.dumps(pairs))


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
