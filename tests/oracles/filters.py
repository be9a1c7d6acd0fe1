"""Filtered links, slowly, from the scores of all pairs."""

from collections import defaultdict

import docsim

TEXT_FIELDS = ("title", "abstract", "keywords", "text")


def values(record, field):
    """For a person, the tests' records also have `people`: who they really are."""
    value = record.get("people" if field == "authors" else field)
    items = value if isinstance(value, list) else [] if value is None else [value]
    return {" ".join(str(item).lower().split()) for item in items}


def passes(record, other, from_year=None, to_year=None, only=None, differ=(), max_score=1):
    year = other.get("year")
    if (from_year or to_year) and not (year and (from_year or 0) <= year <= (to_year or 9999)):
        return False
    if max_score < 1 and all((record.get(name) or "") == (other.get(name) or "") for name in TEXT_FIELDS):
        return False
    has_all = all(values(other, field) & values({field: wanted}, field) for field, wanted in (only or {}).items())
    return has_all and not any(values(record, field) & values(other, field) for field in differ)


def all_scores(records, **options):
    scores = defaultdict(dict)
    for link in docsim.links(records, top_links=500, **options).to_pylist():
        scores[link["id"]][link["other_id"]] = link["score"]
    return scores


def plain_filtered_links(records, filters, *, top_links, candidates, refine, min_score, **options):
    """The best `candidates` that pass are scored. While `max_score` leaves too few, four times as many are."""
    by_id, most, links = {record["id"]: record for record in records}, filters.get("max_score", 1), []
    cut = all_scores(records, refine=False, **options)
    final = all_scores(records, **options) if refine else cut
    for id, others in cut.items():
        passing, count = [other for other in others if passes(by_id[id], by_id[other], **filters)], candidates
        while True:
            kept = sorted((-final[id][other], other) for other in passing[:count] if final[id][other] <= most)
            if len(kept) >= top_links or count > len(passing):
                break
            count *= 4
        links += [
            {"id": id, "other_id": other, "score": -score, "rank": rank}
            for rank, (score, other) in enumerate(kept[:top_links], 1)
            if -score >= min_score
        ]
    return links
