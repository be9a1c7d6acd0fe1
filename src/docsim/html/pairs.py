"""Two documents of one collection side by side, with its stock text greyed: the view of a pair of `duplicates`."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from docsim.corpus.job import Job
from docsim.html.abridging import Blocks, abridge
from docsim.html.scope import now, shareable_warnings
from docsim.html.typesetting import as_plain
from docsim.html.views import comparison_view
from docsim.overlap.duplicates import Found
from docsim.overlap.fingerprints import own_places
from docsim.overlap.leaving_out import Cleaner, LeftOut
from docsim.overlap.passages import compare_texts
from docsim.overlap.phrase_index import MIN_LETTERS, SHARED_RUN
from docsim.records import Query
from docsim.runtime import Array
from docsim.text.analysed import analyse, locate_terms
from docsim.text.analyser import Analyser

MOST_PAIRS = 500
_LONGEST_TEXT = 20_000  # Of a pair's texts in a report on many, in characters.


def pairs_view(found: Found, job: Job[Any]) -> dict[str, Any]:
    @lru_cache(8)
    def blocks(document: Query) -> Blocks:
        return Blocks.of(shown_text(document), job.analyser, found.stock)

    def show(pair: tuple[dict[str, Any], Query, Query]) -> dict[str, Any]:
        row, one, other = pair
        is_cut = max(_size(one), _size(other)) > _LONGEST_TEXT
        texts = abridge(blocks(one), blocks(other), _LONGEST_TEXT) if is_cut else (shown_text(one), shown_text(other))
        return pair_view((one.id, other.id), texts, job.analyser, found.stock) | row | {"is_cut": is_cut}

    pairs = found.best(MOST_PAIRS)
    # On one thread, and a long text's pairs in a row, so that it is analysed once and alone.
    order = sorted(range(len(pairs)), key=lambda row: max(pairs[row][1:], key=_size).id)
    shown = {}
    with job.run.stage("report", len(pairs)) as stage:
        for row in order:
            shown[row] = show(pairs[row])
            stage.done += 1
    return {
        "pairs": [shown[row] for row in range(len(pairs))],
        "longest": _LONGEST_TEXT,
        "counts": job.run.counts,
        "files": [Path(file["file"]).name for file in job.run.details["files"]],  # A report is sent to others.
        "date": now(),
        "warnings": shareable_warnings(job.run),
    }


def shown_text(record: Query) -> str:
    """Its text, with a title that has no markup."""
    return record._replace(fields=(as_plain(record.fields[0]), *record.fields[1:])).text


def pair_view(ids: tuple[str, str], texts: tuple[str, str], analyser: Analyser, stock: Array) -> dict[str, Any]:
    comparison = compare_texts(*texts, analyser)
    if stock.any():
        passages = comparison["passages"]
        own, others = [(p["start"], p["end"]) for p in passages], [(p["other_start"], p["other_end"]) for p in passages]
        comparison["left_out"] = _stock_in(texts[0], own, analyser, stock)
        comparison["other_left_out"] = _stock_in(texts[1], others, analyser, stock)
    view = comparison_view(comparison, ids, texts)
    del view["excerpts"]  # It holds arrays as long as the texts.
    return view


def _stock_in(text: str, passages: Sequence[tuple[int, int]], analyser: Analyser, stock: Array) -> list[LeftOut]:
    """Stock text, however short, since no score counts it; and passages that have little else."""
    [document] = analyse([[Cleaner(analyser).clean(Query.of(text)).query.text]], analyser, True)
    located = locate_terms(document, MIN_LETTERS)
    is_own, (starts, ends) = own_places(located.terms, stock) > 0, located.spans[located.kept].T
    is_grey = np.zeros(len(text), bool)
    for start, end in passages:
        own = is_own[slice(*np.searchsorted(starts, (start, end)))]
        is_grey[start:end] |= own.sum() < min(SHARED_RUN, len(own))
    for first, stop in _stretches(~is_own):
        is_grey[starts[first] : ends[stop - 1]] = True
    return [LeftOut(start=start, end=end, reason="stock") for start, end in _stretches(is_grey)]


def _stretches(is_in: Array) -> list[list[int]]:
    return np.flatnonzero(np.diff(is_in, prepend=False, append=False)).reshape(-1, 2).tolist()


def _size(document: Query) -> int:
    return sum(map(len, document.fields))
