"""What filters cost, in an index and in a batch: `python -m benchmarks.filters [--records 180000]`.

The records are arXiv's. They have no authors and no journals, so those are made up: authors keep to a category, and
one journal has 99% of the records. A record has one of 100 shelves, whatever it is about.
"""

import argparse
import random
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

import docsim
from benchmarks.data import DATA, work_file
from benchmarks.timing import THREADS, print_header, print_row

_SYLLABLES = [first + second for first in "bdgklmnprstvz" for second in ("a", "en", "i", "or", "u")]
# Each gives the settings for the query with a number, so that a value can be new each time.
FILTERS: dict[str, Callable[[int], dict[str, Any]]] = {
    "none": lambda _: {},
    "since 2020": lambda _: {"from_year": 2020},
    "one shelf of 100, another each time": lambda number: {"only": f"shelf=s{number % 100}"},
    "one category": lambda _: {"only": "categories=cs.CL"},
    "other authors": lambda _: {"differ": "authors"},
    "another journal, which 1% are": lambda _: {"differ": "journal"},
    "no copies": lambda _: {"max_score": 0.9},
    "since 2020, other authors, another journal, no copies": lambda _: {
        "from_year": 2020,
        "differ": ["authors", "journal"],
        "max_score": 0.9,
    },
}


def records_with_metadata(count: int) -> list[dict[str, Any]]:
    lines, chance = pa.input_stream(DATA / "arxiv.jsonl.zst").read().splitlines(), random.Random(0)
    records = list(map(orjson.loads, chance.sample(lines, min(count, len(lines)))))

    def name(seed: str) -> str:
        own = random.Random(seed)
        return " ".join("".join(own.choices(_SYLLABLES, k=length)).title() for length in (2, 3))

    for record in records:
        people = (
            f"{record['categories'][:1]} {chance.randrange(count // 30 + 1)}" for _ in range(chance.randint(1, 7))
        )
        record["authors"], record["shelf"] = list(map(name, people)), f"s{chance.randrange(100)}"
        record["journal"] = "Preprints" if chance.random() < 0.99 else "Letters"
    return records


def time_queries(index: docsim.Index, asked: list[dict[str, str]], similarity: str) -> None:
    """The filters take turns, in an order that changes, so that none gains by a warm cache or a quiet machine."""
    seconds, links = ({name: [] for name in FILTERS} for _ in range(2))
    for number, one in enumerate([asked[-1], *asked]):
        for name in random.Random(number).sample(list(FILTERS), len(FILTERS)):
            started = time.thread_time()
            links[name].append(len(index.related(**one, similarity=similarity, **FILTERS[name](number))))
            seconds[name].append(time.thread_time() - started)
    print_header(f"Query by {next(iter(asked[0]))}, {similarity}", "Median, ms", "Times unfiltered", "Mean links")
    for name in FILTERS:
        own, plain = np.median(seconds[name][1:]), np.median(seconds["none"][1:])
        print_row(name, f"{1000 * own:.2f}", f"{own / plain:.2f}", f"{np.mean(links[name]):.1f}")


def time_batch(table: pa.Table) -> None:
    print_header("Batch", "CPU seconds", "Links a record")
    for name, settings in FILTERS.items():
        docsim.links(table[:300], **settings(0))
        started = time.process_time()
        links = docsim.links(table, threads=THREADS, **settings(0))
        print_row(name, f"{time.process_time() - started:.1f}", f"{len(links) / len(table):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=180_000)
    parser.add_argument("--queries", type=int, default=500)
    parser.add_argument("--no-batch", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", docsim.DocsimWarning)
    table = pa.Table.from_pylist(records := records_with_metadata(options.records))
    index = docsim.Index.build(table, work_file("filters.index"), with_=["categories", "shelf"], threads=THREADS)
    arrays = orjson.loads((index.path / "manifest.json").read_bytes())["segments"][0]["arrays"]
    size = sum(
        np.dtype(kind).itemsize * length for name, (kind, _, length) in arrays.items() if name.startswith("trait")
    )
    print(f"The filter columns take {size / 1e6:.1f} MB of the index's {index.info()['bytes'] / 1e6:.1f} MB.")
    some = records[: options.queries]
    time_queries(index, [{"id": record["id"]} for record in some], "terms")
    time_queries(index, [{"text": record["abstract"]} for record in some], "terms")
    time_queries(index, [{"id": record["id"]} for record in some[: len(some) // 10 + 1]], "context")
    if not options.no_batch:
        time_batch(table)


if __name__ == "__main__":
    main()
