"""This version beside a released one: `python -m benchmarks.release --old PYTHON [same] [speed] [--jobs NAME...]`.

`same` exits with 1 unless both give the same bytes. It leaves out what was corrected on purpose: the order of
`phrases`, junk in explanations, `dedupe`, what `duplicates` says of metadata, the further sources of `check`, and the
phrase counts behind `novelty`'s last two columns, which a disguised word changes.

`speed` runs the two in turn, so that both meet the same machine.
"""

import argparse
import csv
import json
import shutil
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, islice, pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import orjson
from isal import igzip

from benchmarks.data import DATA, REAL, arxiv, read_records, text_of, work_file
from benchmarks.timing import THREADS, Usage, print_header, print_row, run_once

_EXAMPLE = Path(__file__).parents[1] / "examples" / "papers.jsonl"
_ARXIV, _REUTERS, _TALN = (DATA / name for name in ("arxiv.jsonl.zst", "reuters21578.jsonl.gz", "taln_fr_en.jsonl.gz"))
_LIBRARY = DATA / "duplicates" / "digital_work" / "docs.jsonl.gz"
_TIGHT = "--memory", "450MB"
_QUERIES = 300
_DUMP_PARTS, _RECORDS_PER_PART = 4, 2500


@dataclass(frozen=True, eq=False)
class Version:
    python: str
    folder: Path  # For what it writes.
    environment: dict[str, str]

    def run(self, *arguments: object, **environment: str) -> Usage:
        return run_once([self.python, *map(str, arguments)], **self.environment | environment)

    def docsim(self, *arguments: object, **environment: str) -> Usage:
        return self.run("-m", "docsim", *arguments, **environment)

    def call(self, function: Callable[..., Any], *arguments: object) -> tuple[Any, Usage]:
        """What a function of this module returns in this version's Python, given the arguments as strings."""
        result = self.folder / "result.json"
        program = (
            f"import json, pathlib, sys; from benchmarks.release import {function.__name__} as function; "
            "pathlib.Path(sys.argv[1]).write_text(json.dumps(function(*sys.argv[2:])))"
        )
        usage = self.run("-c", program, result, *arguments)
        return json.loads(result.read_text()), usage


# The next four run in either version's Python, so they use only what was released.


def location() -> str:
    import docsim

    return str(Path(docsim.__file__).resolve().parent)


def _questions(folder: str) -> dict[str, list[Callable[[], Any]]]:
    """Only questions that stay valid after the changes in `same_index`, which removes records from the start."""
    import docsim

    index, records = docsim.Index(folder), list(islice(read_records(REAL), 1000, 1000 + 30 * _QUERIES, 30))
    # Half of one record and all of the next: a new text, with two sources.
    texts = [f"{text_of(one)[:400]} {text_of(other)}" for one, other in pairwise(records)]
    return {
        "related-id": [partial(index.related, id=record["id"], explain=True) for record in records],
        "related-text": [partial(index.related, text, explain=True) for text in texts],
        "check": [partial(index.check, text) for text in texts],
    }


def answers(folder: str) -> dict[str, list[Any]]:
    def plain(answer: Any) -> Any:
        if not isinstance(answer, dict):
            return answer.drop_columns("explanation").to_pylist()
        best = [[one[name] for name in ("id", "covered", "other_covered")] for one in answer["sources"][:1]]
        return [answer[name] for name in ("novelty", "collection_similarity", "percentile")] + best

    return {kind: [plain(ask()) for ask in questions] for kind, questions in _questions(folder).items()}


def seconds_a_query(folder: str, kind: str) -> tuple[float, float]:
    """Wall and CPU time, as means. The first round, which loads kernels and maps the files, is not timed."""
    questions = _questions(folder)[kind]
    for _ in range(2):
        wall, cpu = time.perf_counter(), time.process_time()
        for ask in questions:
            ask()
    return (time.perf_counter() - wall) / len(questions), (time.process_time() - cpu) / len(questions)


@cache
def released_index(old: Version) -> Path:
    old.docsim("index", "build", REAL, "-o", old.folder / "released.index")
    return old.folder / "released.index"


# The same results.

# A Path without a folder is a file to write, and to compare.
_OUT = "-o", Path("out.csv")
_COMMANDS: dict[str, Sequence[object]] = {
    "links": ["links", REAL, *_OUT],
    "links-arxiv": ["links", _ARXIV, "-o", Path("out.parquet")],
    "links-languages": ["links", _TALN, *_OUT],
    "links-no-refine": ["links", REAL, "--no-refine", *_OUT],
    "links-reuters": ["links", _REUTERS, "-o", Path("out.jsonl")],
    "links-openaire": ["links", REAL, "--preset", "openaire", *_OUT],
    "links-against": ["links", _TALN, "--against", REAL, *_OUT],
    "links-tight": ["links", REAL, *_TIGHT, *_OUT],
    "duplicates": ["duplicates", REAL, *_OUT],
    "duplicates-no-verify": ["duplicates", _REUTERS, "--no-verify", *_OUT],
    "duplicates-groups": [
        "duplicates",
        DATA / "duplicates/planted_acl/docs.jsonl.gz",
        *_OUT,
        "--groups",
        Path("g.csv"),
    ],
    "novelty": ["novelty", REAL, _REUTERS, "--prefix-ids", *_OUT],
    "phrases": ["phrases", REAL, *_OUT],
}


def _without_verdicts(table: bytes) -> list[dict[str, str]]:
    return [row | {"verdict": "", "reason": ""} for row in csv.DictReader(table.decode().splitlines())]


_COMPARED: dict[str, Callable[[bytes], object]] = {
    **dict.fromkeys(("duplicates", "duplicates-no-verify", "duplicates-groups"), _without_verdicts),
    "phrases": lambda table: sorted(table.splitlines()),
    "novelty": lambda table: [line.rsplit(b",", 2)[0] for line in table.splitlines()],
}


def same_files(name: str, old: Version, new: Version) -> Iterator[tuple[str, bool]]:
    files = [one for one in _COMMANDS[name] if isinstance(one, Path) and one.parent == Path()]
    for version in (old, new):
        for file in files:
            (version.folder / file).unlink(missing_ok=True)
        version.docsim(*(version.folder / one if one in files else one for one in _COMMANDS[name]))
    for file in files:
        before, now = ((version.folder / file).read_bytes() for version in (old, new))
        yield str(file), _COMPARED.get(name, bytes)(before) == _COMPARED.get(name, bytes)(now)


def same_index(old: Version, new: Version) -> Iterator[tuple[str, bool]]:
    """Each version asks, and then changes, its own copy of an index that the old one built."""
    gone = [record["id"] for record in islice(read_records(REAL), 500)]
    for version in (old, new):
        shutil.copytree(released_index(old), version.folder / "copy.index")
    for state, change in {"as built": (), "after add": ("add", _TALN), "after remove": ("remove", *gone)}.items():
        found = []
        for version in (old, new):
            if change:
                version.docsim("index", change[0], version.folder / "copy.index", *change[1:])
            found.append(version.call(answers, version.folder / "copy.index")[0])
        for kind in found[0]:
            yield f"{kind}, {state}", json.dumps(found[0][kind]) == json.dumps(found[1][kind])


_SAME = {name: partial(same_files, name) for name in _COMMANDS} | {"index": same_index}


def same(names: Sequence[str], old: Version, new: Version) -> bool:
    print_header("Job", "Result", "Old and new")
    all_same = True
    for name in names:
        for result, is_same in _SAME[name](old, new):
            print_row(name, result, "same" if is_same else "**DIFFERENT**")
            all_same &= is_same
    return all_same


# The same speed.


class Sample(NamedTuple):
    usage: Usage
    shuffled_bytes: int = 0


Runner = Callable[[Version, Version], Sample]  # Takes the version to measure, and the old one.


class Job(NamedTuple):
    run: Runner
    share: float = 1  # Of the repeats: long jobs vary less than short ones, and cost more.
    warm: Runner | None = None  # Where something shorter than the job itself compiles the same kernels.


def command(name: str, *arguments: object, output: str = "out.parquet") -> Runner:
    return lambda version, _: Sample(
        version.docsim(*name.split(), *arguments, "-o", version.folder / output, "--threads", THREADS)
    )


def queries(kind: str) -> Runner:
    def run(version: Version, old: Version) -> Sample:
        (wall, cpu), usage = version.call(seconds_a_query, released_index(old), kind)
        return Sample(Usage(wall, cpu, usage.peak_mb))

    return run


def on_spark(name: str, source: Path) -> Runner:
    """The CPU time and the memory are those of the driver's Python alone."""

    def run(version: Version, _: Version) -> Sample:
        summary, spark = version.folder / "summary.json", ("--engine", "spark", "--master", f"local[{THREADS}]")
        output = "-o", version.folder / f"{name}-parts", "--summary", summary
        usage = version.docsim(name, source, *output, *spark, PYSPARK_PYTHON=version.python)
        return Sample(usage, json.loads(summary.read_text())["counts"]["shuffled_bytes"])

    return run


def convert_dump(version: Version, old: Version) -> Sample:
    """Records of a real API page, repeated under new ids, as a tar archive of gzipped JSON Lines."""
    archive, part = old.folder / "dump.tar", old.folder / "part.json.gz"
    if not archive.exists():
        records = enumerate(cycle(json.loads((DATA / "exports" / "openalex_api_page.json").read_bytes())["results"]))
        with tarfile.open(archive, "w") as tar:
            for number in range(_DUMP_PARTS):
                lines = (orjson.dumps(record | {"id": f"W{n}"}) for n, record in islice(records, _RECORDS_PER_PART))
                part.write_bytes(igzip.compress(b"\n".join(lines)))
                tar.add(part, f"part-{number}.json.gz")
    return command("convert", archive)(version, old)


def on_arxiv(name: str, **options: str) -> Callable[[Version, Version], Sample]:
    """The corpus is unpacked only if the job is run."""
    return lambda version, old: command(name, arxiv(), **options)(version, old)


def first_run(version: Version, _: Version) -> Sample:
    with tempfile.TemporaryDirectory(dir=version.folder) as empty:
        return Sample(version.docsim("links", _EXAMPLE, "--top-links", "2", "--explain", NUMBA_CACHE_DIR=empty))


_SPEED = {
    "links": Job(command("links", REAL)),
    "links-no-refine": Job(command("links", REAL, "--no-refine")),
    "links-arxiv": Job(command("links", _ARXIV), 0.5, command("links", REAL)),
    "links-arxiv-no-refine": Job(command("links", _ARXIV, "--no-refine"), 0.5, command("links", REAL, "--no-refine")),
    "links-tight": Job(command("links", REAL, *_TIGHT)),
    "duplicates": Job(command("duplicates", REAL)),
    "duplicates-arxiv": Job(on_arxiv("duplicates"), 0.5, command("duplicates", REAL)),
    "novelty": Job(command("novelty", REAL)),
    "phrases": Job(command("phrases", REAL)),
    "dedupe": Job(command("dedupe", _LIBRARY)),
    "index": Job(command("index build", REAL, output="out.index")),
    "index-arxiv": Job(
        on_arxiv("index build", output="out.index"), 0.5, command("index build", REAL, output="out.index")
    ),
    **{kind: Job(queries(kind)) for kind in ("related-id", "related-text", "check")},
    "convert": Job(convert_dump),
    "spark-links": Job(on_spark("links", _REUTERS), 0.5, on_spark("links", _EXAMPLE)),
    "spark-duplicates": Job(on_spark("duplicates", _REUTERS), 0.5, on_spark("duplicates", _EXAMPLE)),
    "help": Job(lambda version, _: Sample(version.docsim("--help")), 5),
    "example": Job(command("links", _EXAMPLE), 2),
    "first-run": Job(first_run, 0.5, command("links", _EXAMPLE)),
}


def speed(names: Sequence[str], old: Version, new: Version, repeats: int) -> None:
    columns = [f"{what}{side}" for what in ("Wall", "CPU", "Peak") for side in (", old", ", new", ", new / old")]
    print_header("Job", "Runs", *columns, "Shuffled bytes, old and new")
    for name in names:
        job, samples = _SPEED[name], {old: list[Sample](), new: list[Sample]()}
        for version in (old, new):
            (job.warm or job.run)(version, old)
        # Old, new, new, old: a machine that is getting faster or slower favours neither.
        for version in islice(cycle([old, new, new, old]), 2 * max(1, round(repeats * job.share))):
            samples[version].append(job.run(version, old))
        cells = []
        for field, show in zip(Usage._fields, (_duration, _duration, "{:,.0f} MB".format), strict=True):
            before, after = (median(getattr(one.usage, field) for one in runs) for runs in samples.values())
            cells += [show(before), show(after), f"{after / before:.3f}"]
        shuffled = [f"{runs[0].shuffled_bytes:,}" for runs in samples.values() if runs[0].shuffled_bytes]
        print_row(name, len(samples[old]), *cells, " and ".join(shuffled))


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="same|speed", help="Default: both.")
    parser.add_argument("--old", required=True, metavar="PYTHON", help="A Python that has the release installed.")
    jobs = f"Default: all. For same: {', '.join(_SAME)}. For speed: {', '.join(_SPEED)}."
    parser.add_argument("--jobs", nargs="+", metavar="NAME", help=jobs)
    parser.add_argument("--repeats", type=int, default=4, help="Runs of each version; long jobs get half as many.")
    given = parser.parse_args()
    known = {"same": _SAME, "speed": _SPEED}
    for part in set(given.parts) - known.keys():
        parser.error(f"there is no part {part!r}")
    chosen = {part: [n for n in known[part] if n in (given.jobs or known[part])] for part in given.parts or known}
    for name in set(given.jobs or ()).difference(*chosen.values()):
        parser.error(f"there is no job {name!r} in {' or '.join(chosen)}")

    with tempfile.TemporaryDirectory(dir=work_file("")) as scratch:
        # Both keep compiled code in the same kind of place, whatever may be written where they are installed.
        caches = {"NUMBA_CACHE_DIR": str(work_file("kernels")), "PYTHONPYCACHEPREFIX": str(work_file("bytecode"))}
        shared = caches | {"PYTHONDONTWRITEBYTECODE": ""}
        old = Version(given.old, Path(scratch, "old"), shared | {"PYTHONPATH": ""})
        new = Version(sys.executable, Path(scratch, "new"), shared)
        old.folder.mkdir()
        new.folder.mkdir()
        places = [version.call(location)[0] for version in (old, new)]
        if places[0] == places[1]:
            parser.error(f"both Pythons import docsim from {places[0]}, so there is nothing to compare")
        print(f"Old: {places[0]}\nNew: {places[1]}")
        all_same = not chosen.get("same") or same(chosen["same"], old, new)
        if chosen.get("speed"):
            speed(chosen["speed"], old, new, given.repeats)
    sys.exit(0 if all_same else 1)


if __name__ == "__main__":
    main()
