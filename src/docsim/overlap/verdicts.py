"""What a match amounts to, and why, in words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.citations.citation import CITED_FIELDS, cite
from docsim.citations.judge import Finding, judge
from docsim.corpus.wording import MARKS
from docsim.overlap.matches import CONTAINED_TERMS, Matches
from docsim.records import TEXT
from docsim.runtime import Array, as_mask, joined
from docsim.settings import DuplicateSettings

VERDICTS = ["duplicate", "contained", "possible"]
DUPLICATE, CONTAINED, POSSIBLE, UNRELATED = range(4)
TELLING_TERMS = 5  # Texts shorter than this match by chance: "Editorial", "Book review".
_SAME_TEXT_SCORE = 0.9
JUDGED_FIELDS = (*CITED_FIELDS, MARKS)
_DECIDING_FIELDS = ("authors", "year", "doi", "journal", "volume", "pages")


def text_verdicts(matches: Matches, settings: DuplicateSettings) -> Array:
    is_short = matches.terms < TELLING_TERMS
    return np.select([matches.score < settings.min_score, is_short], [CONTAINED, POSSIBLE], DUPLICATE)


def say_otherwise(matches: Matches, records: pa.Table) -> Array:
    """Which pairs are short texts that share all their terms, but not their negations and numbers."""
    marks = records[MARKS].combine_chunks()
    return (matches.are_copies | (matches.score == 1)) & as_mask(pc.not_equal(*map(marks.take, matches.ends.T)))


def text_reasons(
    matches: Matches, verdicts: Array, group_sizes: Array, are_otherwise: Array, settings: DuplicateSettings
) -> pa.Array:
    def number(values: Array) -> pa.Array:
        return pa.array(values.astype(np.int64))

    def percent(share: Array) -> pa.Array:
        return joined(number(np.floor(np.nan_to_num(share) * 100 + 1e-9)), "%")

    def either(condition: Array, if_true: pa.Array | str, if_false: pa.Array | str) -> pa.Array:
        choices = (pa.scalar(text, TEXT) if isinstance(text, str) else text for text in (if_true, if_false))
        return pc.if_else(pa.array(condition), *choices)

    if settings.verify:
        first_inside = matches.contained[:, 0]
        inside = either(
            first_inside, " of the first text is inside the second", " of the second text is inside the first"
        )
        containment = joined(percent(np.where(first_inside, matches.covered[:, 0], matches.covered[:, 1])), inside)
        reasons = joined(percent(matches.score), " of the two texts is shared")
        reasons = either(matches.score < settings.min_score, containment, reasons)
    else:
        reasons = joined(
            percent(matches.jaccard), " of their important phrases are shared; the texts were not compared"
        )
    reasons = either(matches.are_copies, "the texts have the same terms in the same order", reasons)
    reasons = either(are_otherwise, "the texts share their terms, but differ in a negation or a number", reasons)
    huge = joined("; a group of ", number(group_sizes), " copies is paired through its representative only")
    short = either((matches.terms < TELLING_TERMS) & (verdicts == POSSIBLE), ", but they are too short to tell", "")
    return joined(reasons, short, either(group_sizes > 0, huge, ""))


def is_same_text(matches: Matches) -> Array:
    """Whether a pair shares nearly all of a text that is longer than a title."""
    return (matches.score >= _SAME_TEXT_SCORE) & (matches.terms >= CONTAINED_TERMS)


def weigh_metadata(matches: Matches, verdicts: Array, records: pa.Table) -> tuple[Array, pa.Array]:
    """The verdicts once the metadata is heard, where both records have any, and what it adds to each reason.

    Long texts that match stay in the result whatever it says: the same text under other authors is worth a look.
    """
    has_metadata = np.any([as_mask(records[name].combine_chunks().is_valid()) for name in _DECIDING_FIELDS], axis=0)
    rows = np.flatnonzero(has_metadata[matches.ends].all(axis=1) & (verdicts != CONTAINED))
    documents, positions = np.unique(matches.ends[rows], return_inverse=True)
    citations = list(map(cite, records.select(CITED_FIELDS).take(documents).to_pylist()))
    verdicts, notes, same_text = verdicts.copy(), [""] * matches.size, is_same_text(matches)
    for row, (one, other) in zip(rows.tolist(), positions.reshape(-1, 2).tolist(), strict=True):
        judgement = judge(citations[one], citations[other], bool(same_text[row]))
        notes[row] = "; " + judgement.reason
        if judgement.finding is Finding.SAME:
            verdicts[row] = DUPLICATE
        elif judgement.has_conflict:
            is_chance = (
                verdicts[row] == POSSIBLE
                and matches.terms[row] < TELLING_TERMS
                and judgement.finding is Finding.DIFFERENT
            )
            verdicts[row] = UNRELATED if is_chance else POSSIBLE
    return verdicts, pa.array(notes, TEXT)
