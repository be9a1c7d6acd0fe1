"""The words of paired documents. The phrase index has only terms, so these few documents are read a second time."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.overlap.leaving_out import Cleaner
from docsim.overlap.phrase_index import MIN_LETTERS
from docsim.overlap.runs import Runs
from docsim.records import FIELD_GAP, FIELDS, TEXT_FIELDS, as_text
from docsim.runtime import Array, Ragged, as_mask, bounds_of, digest, text_buffers
from docsim.runtime.keys import distinct, first_of, pair, second_of
from docsim.text import detection
from docsim.text.analyser import Analyser
from docsim.text.folding import fold_spellings
from docsim.text.languages import LANGUAGES, stem
from docsim.text.markup import plain_text_with_sources, strip_markup
from docsim.text.words import Words, split_words

SEED = 5  # Terms.
# The columns of a word: hashes of its folded spelling and of its term (0 for a stop word), its mark, and the pair of
# its start and end in the document's text.
SPELLING, TERM, MARK, SPAN = range(4)
# A mark above zero names the seed that begins there: a run of SEED terms, none stock, that another text has.
PLAIN, STOCK, BLANK = 0, -1, -2


class Wording(NamedTuple):
    """How a run made terms of its texts, so that they come out the same again."""

    analyser: Analyser  # With the collection's main language.
    cleaner: Cleaner


def mark_seeds(runs: Runs, spans: Array, is_term: Array, names: Array | None = None) -> Ragged:
    """The marks of some texts' terms. `is_term` tells those among their places, and `names` has the runs' names."""
    (numbers, bounds), (counts, _) = (Ragged.gather(values, *spans.T) for values in (runs.numbers, runs.counts))
    own_before = bounds_of(np.append(counts, np.zeros(SEED - 1, counts.dtype)))
    is_seed = (numbers >= 0) & (own_before[SEED:] - own_before[:-SEED] == SEED)
    marks = np.where(counts, PLAIN, STOCK)
    marks[is_seed] = numbers[is_seed] + 1 if names is None else names[numbers[is_seed]]
    return Ragged(marks, bounds).where(is_term)


def words_of(records: pa.Table, marks: Array, wording: Wording) -> Ragged:
    """A row for each word of each record. `marks` has those of their terms, end to end."""
    given = records.combine_chunks().to_batches()[0]
    raw, cleaned = _fields(given), _fields(wording.cleaner.clean_table(given)[0])
    plain = strip_markup(cleaned)
    words = split_words(plain, with_spans=True)
    folded, bounds = fold_spellings(words.spellings), words.bounds[::FIELDS].copy()
    spans = _in_characters(words, plain, cleaned)
    rows = np.zeros((len(words.tokens), 4), np.int64)
    rows[:, SPELLING] = digest(folded).view(np.int64)[words.tokens]
    rows[:, TERM] = _terms(words.tokens, bounds, folded, wording.analyser)
    rows[rows[:, TERM] != 0, MARK] = marks
    rows[_between_stock(Ragged(rows, bounds)), MARK] = STOCK
    rows[_blanks(words, spans, raw, cleaned), MARK] = BLANK

    lengths = pc.utf8_length(raw).to_numpy().reshape(-1, FIELDS)
    lengths = lengths + len(FIELD_GAP) * (lengths > 0)
    offsets = (np.cumsum(lengths, axis=1) - lengths).ravel().repeat(np.diff(words.bounds))
    rows[:, SPAN] = pair(offsets + spans[:, 0], offsets + spans[:, 1])
    return Ragged(rows, bounds)


def _fields(records: pa.RecordBatch) -> pa.Array:
    """FIELDS consecutive strings for each record."""
    order = np.arange(FIELDS * len(records)).reshape(FIELDS, -1).T.ravel()
    return pa.concat_arrays([as_text(records[name]).fill_null("") for name in TEXT_FIELDS]).take(order)


def _terms(tokens: Array, bounds: Array, folded: pa.Array, analyser: Analyser) -> Array:
    languages = np.full(len(bounds) - 1, analyser.language or 0)
    if analyser.language is None:
        masks = analyser.detector.languages_of(folded)
        evidence = detection.weigh_evidence(tokens, bounds, np.ones(len(languages), bool), masks)
        languages = detection.record_languages(evidence, analyser.main_language or 0)
    is_long = (pc.utf8_length(folded).to_numpy() >= MIN_LETTERS) | as_mask(pc.utf8_is_digit(folded))
    terms, of_token = np.zeros(len(tokens), np.int64), languages.repeat(np.diff(bounds))
    for number in distinct(languages).tolist():
        language, own = LANGUAGES[number], of_token == number
        is_used = np.bincount(tokens[own], minlength=len(folded)) > 0
        is_term, table = is_used & is_long & ~analyser.are_stop_words(folded, language), np.zeros(len(folded), np.int64)
        table[is_term] = digest(stem(folded.filter(is_term), language)).view(np.int64) | 1
        terms[own] = table[tokens[own]]
    return terms


def _in_characters(words: Words, plain: pa.Array, marked_up: pa.Array) -> Array:
    """From bytes of the fields without their markup, to characters of the fields with it."""
    spans, (content, bounds) = words.spans.astype(np.int64), text_buffers(plain)
    inside_characters, starts = np.flatnonzero(content & 0xC0 == 0x80), bounds[:-1].repeat(np.diff(words.bounds))
    spans -= np.searchsorted(inside_characters, spans + starts[:, None])
    spans += np.searchsorted(inside_characters, starts)[:, None]
    for field in np.flatnonzero(as_mask(pc.not_equal(plain, marked_up))).tolist():
        own, (_, sources) = (
            spans[slice(*words.bounds[field : field + 2])],
            plain_text_with_sources(marked_up[field].as_py()),
        )
        own[:, 0], own[:, 1] = sources[own[:, 0], 0], sources[own[:, 1] - 1, 1]
    return spans


def _between_stock(words: Ragged) -> Array:
    """The words from one term of stock text up to the next, where that is stock too."""
    places = np.flatnonzero(words.values[:, TERM])
    is_stock, owners = words.values[places, MARK] == STOCK, words.owners[places]
    leads_on = np.append(is_stock[:-1] & is_stock[1:] & (owners[:-1] == owners[1:]), False)
    return np.append(False, leads_on)[np.cumsum(words.values[:, TERM] != 0)]


def _blanks(words: Words, spans: Array, raw: pa.Array, cleaned: pa.Array) -> list[int]:
    """The numbers that the cleaner wrote in place of left-out text. They are no words of the document."""
    is_number, found = as_mask(pc.ascii_is_decimal(words.spellings)), []
    for field in np.flatnonzero(as_mask(pc.not_equal(raw, cleaned))).tolist():
        first, last = words.bounds[field : field + 2].tolist()
        before, after = raw[field].as_py(), cleaned[field].as_py()
        numbers = (np.flatnonzero(is_number[words.tokens[first:last]]) + first).tolist()
        found += [at for at in numbers if before[slice(*spans[at])] != after[slice(*spans[at])]]
    return found


def characters(words: Array, firsts: Array, lasts: Array) -> Array:
    """The start and the end of each of these ranges of words, as two columns."""
    return np.column_stack([first_of(words[firsts, SPAN]), second_of(words[lasts, SPAN])])
