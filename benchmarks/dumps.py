"""Records a second from scholarly dumps: `python -m benchmarks.dumps [--old PYTHON]`.

Each dump is the records of a real API page, repeated under new ids, as a tar archive of gzipped JSON Lines.
The times are those of the whole of `docsim convert`, with its start and its output.
"""

import argparse
import io
import json
import sys
import tarfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import orjson
from isal import igzip

from benchmarks.data import DATA, work_file
from benchmarks.timing import THREADS, Usage, print_header, print_row, run_once

_RECORDS_PER_PART = 10_000
_DUMPS = {
    "OpenAIRE Graph": ("openaire_api_page.json", "id"),
    "OpenAlex": ("openalex_api_page.json", "id"),
    "Crossref": ("crossref_api_page.json", "DOI"),
}


def write_dump(archive: Path, name: str, parts: int, records_per_part: int = _RECORDS_PER_PART) -> int:
    """Return its size once unpacked."""
    file, key = _DUMPS[name]
    page = json.loads((DATA / "exports" / file).read_bytes())
    records, size = cycle(page["results"] if "results" in page else page["message"]["items"]), 0
    with tarfile.open(archive, "w") as tar:
        for part in range(parts):
            some = enumerate(islice(records, records_per_part))
            lines = b"\n".join(orjson.dumps(record | {key: f"10.1/{part}.{n}"}) for n, record in some)
            member, content = tarfile.TarInfo(f"part-{part}.json.gz"), igzip.compress(lines)
            member.size, size = len(content), size + len(lines)
            tar.addfile(member, io.BytesIO(content))
    return size


def _convert(archive: Path, records: int, old: str | None) -> Usage:
    """By this version, or by the one in the Python `old`."""
    summary = work_file("summary.json")
    options = "-o", work_file("dump.parquet"), "--summary", summary, "--threads", THREADS
    command = [old or sys.executable, "-m", "docsim", "convert", *map(str, (archive, *options))]
    # Both keep compiled code in the same kind of place, whatever may be written where they are installed.
    caches = {"NUMBA_CACHE_DIR": str(work_file("kernels")), "PYTHONPYCACHEPREFIX": str(work_file("bytecode"))}
    usage = run_once(command, **caches, PYTHONDONTWRITEBYTECODE="", **({"PYTHONPATH": ""} if old else {}))
    if (read := json.loads(summary.read_text())["counts"]["read"]) != records:
        raise RuntimeError(f"{command[0]} read {read:,} of {records:,} records")
    for file in (summary, work_file("dump.parquet")):
        file.unlink()
    return usage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", metavar="PYTHON", help="A Python that has a release installed, to run in turn.")
    parser.add_argument("--records", type=int, default=40_000, help="In each dump, in parts of 10,000.")
    parser.add_argument("--repeats", type=int, default=3, help="Runs of each version; the median counts.")
    given = parser.parse_args()
    archive, parts = work_file("dump.tar"), given.records // _RECORDS_PER_PART
    records, versions = parts * _RECORDS_PER_PART, [given.old, None] if given.old else [None]
    beside = ["Old, records a second", "Old, peak memory", "Times as fast", "In CPU time"] if given.old else []
    print_header("Dump", "KB a record", "Records a second", "MB a second", "Peak memory", *beside)
    for name in _DUMPS:
        write_dump(archive, name, 1, 4)
        for version in versions:  # To compile.
            _convert(archive, 4, version)
        size, runs = write_dump(archive, name, parts), {version: list[Usage]() for version in versions}
        # Old, new, new, old: a machine that is getting faster or slower favours neither.
        for version in islice(cycle(versions + versions[::-1]), given.repeats * len(versions)):
            runs[version].append(_convert(archive, records, version))
        *old, new = (Usage(*map(median, zip(*usages, strict=True))) for usages in runs.values())
        cells = [f"{records / new.seconds:,.0f}", f"{size / 2**20 / new.seconds:.0f}", f"{new.peak_mb:.0f} MB"]
        for before in old:
            cells += [f"{records / before.seconds:,.0f}", f"{before.peak_mb:.0f} MB"]
            cells += [f"{before.seconds / new.seconds:.1f}", f"{before.cpu_seconds / new.cpu_seconds:.1f}"]
        print_row(name, f"{size / records / 1024:.1f}", *cells)
    archive.unlink()


if __name__ == "__main__":
    main()
