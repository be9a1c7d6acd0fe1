"""How often a search has a known paper among its first 3, and how soon: `python -m benchmarks.search [--records N]`.

The papers are real records with authors and DOIs. Grown records fill the index up to its size.
"""

import argparse
import math
import re
import shutil
import time
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, islice
from random import Random
from typing import Any

import numpy as np
import orjson

import docsim
from benchmarks.data import DATA, REAL, read_records, work_file
from benchmarks.grow import grow
from benchmarks.timing import print_header, print_row
from docsim.index.searcher import Searcher
from docsim.text.languages import built_in_stop_words
from docsim.text.markup import plain_text

Record = dict[str, Any]
_SETS = [
    *(f"duplicates/{name}/docs" for name in ("cytology", "dblp_acm", "diabetes", "digital_work", "tafenoquine")),
    "related/vis/docs",
    "taln_fr_en",
    "acl_title_only",
]
_PAGE, _FIRST = 20, 3


def real_records() -> Iterator[Record]:
    for name in _SETS:
        for record in docsim.read(DATA / f"{name}.jsonl.gz").to_pylist():
            yield record if record["id"].startswith("10.") else record | {"id": f"{name}:{record['id']}"}


def words(paper: Record) -> list[str]:
    return plain_text(paper["title"]).split()


def unaccented(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter))


def plain_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unaccented(plain_text(text)).lower())


def long_words(paper: Record) -> list[str]:
    return [word for word in re.findall(r"[^\W\d]{5,}", " ".join(words(paper))) if not is_stop_word(word)]


def is_stop_word(word: str) -> bool:
    return word.lower() in built_in_stop_words("english")


def names(paper: Record) -> list[tuple[str, str]]:
    """Given and family names, of the authors that are written in a way that tells them apart."""
    forms = r"([^,]{2,}), (\w[^,]*)|(\w\w+) ([A-Z. ]+)|([^,]+) (\w\w+)"  # Smith, John; Smith J; John Smith
    found = filter(None, (re.fullmatch(forms, name) for name in paper["authors"] or []))
    return [(one[2] or one[4] or one[5], one[1] or one[3] or one[6]) for one in found]


def doi(paper: Record) -> str | None:
    return paper["doi"] or (paper["id"] if paper["id"].startswith("10.") else None)


def whole(paper: Record, random: Random) -> str:
    return " ".join(words(paper))


def first_words(paper: Record, random: Random) -> str:
    """Half of the words, at least four, and a part of the next."""
    own = words(paper)
    *first, last = own[: max(len(own) // 2, 4) + 1]
    return " ".join([*first, last[: random.randint(1, max(len(last) - 1, 1))]])


def by_doi(paper: Record, random: Random) -> str:
    return random.choice(["", "doi:", "DOI: ", "https://doi.org/"]) + random.choice([str.upper, str])(doi(paper))


def family_and_word(paper: Record, random: Random) -> str:
    return f"{random.choice(names(paper))[1]} {max(long_words(paper), key=len)}"


def first_and_word(paper: Record, random: Random) -> str:
    return f"{names(paper)[0][1]} {max(long_words(paper), key=len)}"


def name_and_word(paper: Record, random: Random) -> str:
    given, family = random.choice(names(paper))
    name = random.choice([f"{given} {family}", f"{family}, {given}", f"{given[0]}. {family}", f"{family} {given[0]}"])
    return f"{name} {max(long_words(paper), key=len)}"


def citation(paper: Record, random: Random) -> str:
    authors = ", ".join(f"{family}, {given[0]}." for given, family in names(paper)[:6])
    place = ", ".join(filter(None, (paper[name] for name in ("journal", "volume", "pages"))))
    return f"{authors} ({paper['year']}). {whole(paper, random)}. {place}."


def mistyped(paper: Record, random: Random) -> str:
    at = random.randrange(len(word := random.choice(long_words(paper))) - 1)
    slip = random.choice([word[at + 1], word[at + 1] + word[at], "e" + word[at + 1], word[at] + word[at : at + 2]])
    return whole(paper, random).replace(word, word[:at] + slip + word[at + 2 :], 1)


def extra_word(paper: Record, random: Random) -> str:
    own = words(paper)
    own.insert(random.randint(0, len(own)), random.choice(["pdf", "paper", "the", "new", "study", "revisited"]))
    return " ".join(own)


def is_french(paper: Record) -> bool:
    return paper["language"] == "fr"


def is_chinese(paper: Record) -> bool:
    return bool(re.match(r"[\u4e00-\u9fff]{8}", paper["title"]))


# What a paper must have, and how it is asked for.
KINDS: dict[str, tuple[Callable[[Record], object], Callable[[Record, Random], str]]] = {
    "Whole title": (words, whole),
    "First words, the last unfinished": (words, first_words),
    "DOI": (doi, by_doi),
    "Family name and longest title word": (lambda paper: names(paper) and long_words(paper), family_and_word),
    "First author and longest title word": (lambda paper: names(paper) and long_words(paper), first_and_word),
    "Name in any form and that word": (lambda paper: names(paper) and long_words(paper), name_and_word),
    "Citation": (lambda paper: names(paper) and paper["year"], citation),
    "Title with a mistyped word": (long_words, mistyped),
    "Title with an extra word": (words, extra_word),
    "Title mostly of stop words": (lambda paper: np.mean([*map(is_stop_word, words(paper)), 0]) >= 0.5, whole),
    "French first words, no accents": (is_french, lambda paper, random: unaccented(first_words(paper, random))),
    "Chinese, the first 8 characters": (is_chinese, lambda paper, random: paper["title"][:8]),
    "Id": (words, lambda paper, random: paper["id"]),
}


def same_paper(hit: Record, paper: Record) -> bool:
    """The sets hold many papers twice, and no query can tell those records apart."""
    titles = {"".join(plain_words(one["title"] or "")) for one in (hit, paper)}
    return len(titles) == 1 or (doi(paper) is not None and doi(hit) == doi(paper))


def timed(ask: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return ask(*arguments, **keywords), 1000 * (time.perf_counter() - started)


def fitting_by_word(papers: list[Record]) -> dict[str, set[str]]:
    """For each word of a title or a name, the distinct titles that go with it."""
    titles = defaultdict(set)
    for paper in papers:
        own = plain_words(paper["title"])
        for word in {*own, *plain_words(" ".join(paper["authors"] or []))}:
            titles[word].add("".join(own))
    return titles


def report(index: docsim.Index, papers: list[Record], queries: int, show_misses: bool = False) -> None:
    searcher, random = Searcher(index.path), Random(0)
    searcher.warm_up()
    ids = [record["id"] for record in searcher.sample(5000)]
    titles = fitting_by_word(papers)
    times = "Median, ms", "99th percentile, ms", "Median / `related`"
    print_header("Query", "Queries", "In the first 3", "The same, of the clear queries", *times)
    for name, (fits, write) in KINDS.items():
        fitting, rows = list(filter(fits, papers)), []
        for paper in random.sample(fitting, min(queries, len(fitting))):
            hits, searching = timed(searcher.search, query := write(paper, random), _PAGE)
            is_found = any(same_paper(hit, paper) for hit in hits[:_FIRST])
            # No search can do better than chance where more than three papers have all of a query's words.
            having = sorted((titles.get(word, set()) for word in plain_words(query) if word[1:]), key=len)
            is_clear = not having or len(set.intersection(*having)) <= _FIRST
            rows.append((is_found, is_clear, searching, timed(index.related, id=random.choice(ids))[1]))
            if show_misses and not is_found:
                print(f"  {query!r} missed {paper['title']!r} for {[hit['title'] for hit in hits[:_FIRST]]}")
        if rows:
            found, clear, searching, relating = np.array(rows).T
            shares = f"{found.mean():.1%}", f"{found @ clear / max(clear.sum(), 1):.1%} of {clear.sum():.0f}"
            figures = np.median(searching), np.percentile(searching, 99), np.median(searching) / np.median(relating)
            print_row(name, str(len(rows)), *shares, *(f"{value:.1f}" for value in figures))


def main(size: int, queries: int, show_misses: bool) -> None:
    real, source, folder = list(real_records()), work_file("search.jsonl"), work_file("search-index")
    real = real if size >= len(real) else Random(0).sample(real, size)
    seeds = list(islice(read_records(REAL), size - len(real)))
    filling = grow(seeds, math.ceil((size - len(real)) / len(seeds))) if seeds else ()
    with source.open("wb") as file:
        file.writelines(orjson.dumps(record) + b"\n" for record in islice(chain(real, filling), size))
    index = docsim.Index.build(source, folder)
    print(f"{size:,} records, of which {len(real):,} are real. The index has {index.info()['bytes'] >> 20:,} MB.")
    report(index, [record for record in real if record["title"]], queries, show_misses)
    shutil.rmtree(folder)
    source.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=500, help="Of each kind.")
    parser.add_argument("--show-misses", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", docsim.DocsimWarning)  # Of records that have no links.
    main(arguments.records, arguments.queries, arguments.show_misses)
