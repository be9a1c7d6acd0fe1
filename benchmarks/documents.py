"""How much of an article's body is found in its PDF: `python -m benchmarks.documents`.

The body is from the publisher's XML, and the share is `covered` of `docsim.compare`.
"""

import time

import docsim
from benchmarks.data import DATA
from benchmarks.timing import print_header, print_row

TARGET = 0.99


def main() -> None:
    files = sorted((DATA / "documents").glob("*.pdf"))
    docsim.read(files[0])  # So that no file's time includes the imports.
    print_header("Article", "Body covered", f"Reaches {TARGET:.0%}", "Seconds to read")
    for file in files:
        start = time.perf_counter()
        [text] = docsim.read(file)["text"].to_pylist()
        seconds = time.perf_counter() - start
        covered = docsim.compare(file.with_suffix(".body.txt"), text)["covered"]
        print_row(file.stem, f"{covered:.2%}", "yes" if covered >= TARGET else "no", f"{seconds:.2f}")


if __name__ == "__main__":
    main()
