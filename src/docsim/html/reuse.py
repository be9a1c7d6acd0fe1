"""The report of `reuse`: who shares with whom, and a page for each document."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from docsim.corpus.job import Job
from docsim.html.reuse_pages import Pages
from docsim.html.reuse_picture import Link, draw_groups, standing_out
from docsim.html.typesetting import as_plain
from docsim.overlap.reused.pipeline import Reuse
from docsim.runtime import Array, how_many
from docsim.settings import ReuseSettings

MOST_PAIRS = 2000
MOST_DOCUMENTS = 500
_LONGEST_TITLE = 200


def reuse_view(found: Reuse, job: Job[ReuseSettings]) -> dict[str, Any]:
    catalogue, count = found.corpus.catalogue, _pairs_that_fit(found.pairs.ends)
    ends = found.documents[found.pairs.ends[:count]]
    paired = list(dict.fromkeys(ends.ravel().tolist()))
    with_page = [document for document in paired if catalogue.is_query[document]]
    alone = catalogue.is_query.copy()
    alone[found.documents[found.pairs.ends]] = False
    if how_many(catalogue.is_query) <= MOST_DOCUMENTS:
        with_page += np.flatnonzero(alone).tolist()
    named = np.unique(np.array(paired + with_page, np.int64))
    names = dict(zip(named.tolist(), catalogue.ids.take(named).to_pylist(), strict=True))
    own = {name for document, name in names.items() if catalogue.is_query[document]}
    for document, name in names.items():  # The two sides may use one id for different documents.
        names[document] += " (against)" * (name in own and not catalogue.is_query[document])
    titles = found.corpus.fields.take(["title"], named)[0].to_pylist()
    links = [Link(*row) for row in np.column_stack([ends, found.measures.words[:count]]).tolist()]
    warnings, own_warnings = _warnings(job), defaultdict(list)
    for label, message in warnings:  # A page is printed alone, and must say if some of its file was not read.
        own_warnings[label].append(message)
    with job.run.stage("report"):
        pages = Pages(found, count, with_page)
    return {
        "date": datetime.now(UTC),
        "inputs": _inputs(job),
        "settings": job.settings,
        "ignored": [query.id for query in found.cleaner.ignored],
        "language": (text := job.analyser.describe())["language"],
        "has_own_stop_words": text["stop_words"] is not None,
        "counts": job.run.counts,
        "without_text": job.run.no_part["no_text"] + job.run.no_part["no_terms"],
        "warnings": [message for _, message in warnings],
        "own_warnings": own_warnings,
        "names": names,
        "titles": {document: as_plain(title)[:_LONGEST_TITLE] for document, title in zip(names, titles, strict=True)},
        "links": links,
        "measures": found.measures,
        "groups": draw_groups(links, names),
        "strong": (strong := standing_out(links)),
        "strong_groups": draw_groups(strong, names),
        "pages": pages.pages,
        "with_page": set(with_page),
        "excerpts": pages.excerpts,
        "queries": how_many(catalogue.is_query),
        "alone": how_many(alone),
    }


def _pairs_that_fit(ends: Array) -> int:
    firsts = np.sort(np.unique(ends[:MOST_PAIRS], return_index=True)[1])
    return int(firsts[MOST_DOCUMENTS]) // 2 if len(firsts) > MOST_DOCUMENTS else len(ends[:MOST_PAIRS])


def _inputs(job: Job[Any]) -> list[list[str]]:
    """Each side's files, by their names alone: a report is sent to others."""
    return [
        [getattr(part, "label", "data given in Python") for side, part in job.plan.parts if side == wanted]
        for wanted in range(1 + job.plan.two_sided)
    ]


def _warnings(job: Job[Any]) -> list[tuple[str | None, str]]:
    """Each with the label of the file that it is about. That takes the place of its path, as a report is sent on."""
    labels, found = {file.name: file.label for file in job.plan.files}, []
    for message in job.run.warnings:
        beginnings = (message[: mark.start()] for mark in re.finditer("[:, ]", message))
        path = max(labels.keys() & beginnings, key=len, default="")
        found.append((labels.get(path), labels.get(path, "") + _without_folders(message.removeprefix(path), job)))
    return found


def _without_folders(message: str, job: Job[Any]) -> str:
    for folder in sorted({str(Path(file.name).parent) for file in job.plan.files} - {".", "/"}, key=len, reverse=True):
        message = message.replace(f"{folder}/", "")
    return message
