"""A folder of small text files beside the same texts in one JSON Lines file: `python -m benchmarks.small_files`."""

import json
import shutil
from itertools import islice

from benchmarks.data import REAL, read_records, text_of, work_file
from benchmarks.timing import THREADS, docsim, measure, print_header, print_row

_FILES = 10_000


def main() -> None:
    folder, lines = work_file("small-files"), work_file("small-files.jsonl")
    folder.mkdir(exist_ok=True)
    texts = {f"{number:05}.txt": text_of(record) for number, record in enumerate(islice(read_records(REAL), _FILES))}
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    lines.write_text("".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in texts.items()), "utf-8")
    print_header("Command", f"{len(texts):,} files", "JSON Lines", "Ratio")
    for command in ("convert", "links", "duplicates"):
        files, one = (
            measure(docsim(command, source, "-o", work_file(f"small-{command}.parquet"), "--threads", THREADS), 5)
            for source in (folder, lines)
        )
        print_row(command, f"{files.seconds:.2f} s", f"{one.seconds:.2f} s", f"{files.seconds / one.seconds:.1f}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
