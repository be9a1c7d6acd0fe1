"""`phrases`, from records to rows."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.corpus.job import Job
from docsim.errors import UsageError
from docsim.overlap.descriptions import Describer, phrase_weight
from docsim.overlap.phrase_index import PhraseIndex, index_phrases, read_terms
from docsim.overlap.texts import gather_texts
from docsim.overlap.trie import LENGTH, PARENT, TERM
from docsim.records import TEXT, Result, required
from docsim.runtime import Array, as_mask, bounds_of, ranges, rewrite
from docsim.settings import PhraseSettings
from docsim.text.junk import are_debris, are_junk, are_numbers
from docsim.text.words import UNSPACED_PATTERN

_SCHEMA = pa.schema(required(phrase=pa.string(), count=pa.int64(), documents=pa.int64(), weight=pa.float64()))
_ROWS_PER_BATCH = 1 << 17
_OVERLAP = re.compile(rf"({UNSPACED_PATTERN}[\u0e31-\u0e3a\u0e47-\u0e4e]*) \1")


def list_phrases(job: Job[PhraseSettings], id: str | None) -> Result:
    """The collection's important phrases, or the description of the document `id`: best first, and junk last."""
    settings, run, (corpus, terms) = job.settings, job.run, read_terms(job)
    index = index_phrases(gather_texts(terms, corpus.catalogue.is_target, run), terms, settings, run)
    describer, tree = Describer(index, run), index.trie.by_node(_links, np.int32, run, LENGTH + 1)
    if id is None:
        nodes = np.flatnonzero(describer.counts)
        tf = describer.counts[nodes]
    else:
        _, _, nodes, tf = describer.unordered(_text_of(index, corpus.catalogue.ids, id))
    counts, documents = describer.counts[nodes], describer.df[nodes]
    weights = phrase_weight(tf, documents, index.documents)
    words = terms.readable()
    is_junk = _are_junk_phrases(tree, nodes, words)
    order = np.lexsort((describer.hashes[nodes], -(counts if settings.rank_by == "count" else weights), is_junk))
    run.counts["rows"] = len(order)
    if not len(order):
        run.warn(f"No phrases: none occurs `min_count` ({settings.min_count}) times. `min_count=1` lists them all.")

    def batches() -> Iterator[pa.RecordBatch]:
        def rows(span: tuple[int, int]) -> pa.RecordBatch:
            some = order[slice(*span)]
            phrases = _spell(tree, nodes[some], words)
            return pa.record_batch([phrases, counts[some], documents[some], weights[some].round(6)], schema=_SCHEMA)

        yield from run.stream("write", rows, ranges(len(order), _ROWS_PER_BATCH))

    return Result(_SCHEMA, batches())


def _text_of(index: PhraseIndex, ids: pa.Array, id: str) -> Array:
    document = pc.index(ids, id).as_py()
    if document < 0:
        example = f" The ids look like {ids[0].as_py()!r}." if len(ids) else ""
        raise UsageError(f"`id` {id!r} is not in the input.{example}")
    text = index.texts.of_document[document : document + 1]
    return text[text >= 0]


def _links(nodes: Array, first: int) -> Array:
    """The columns up to LENGTH, with parents numbered through the whole trie."""
    links = nodes[:, : LENGTH + 1].copy()
    links[links[:, PARENT] >= 0, PARENT] += first
    return links


def _are_junk_phrases(nodes: Array, chosen: Array, words: pa.Array) -> Array:
    """A number tells something only after the word that it belongs to: covid 19, type 2 diabetes."""
    is_telling, is_debris, is_number = ~are_junk(words), are_debris(words), are_numbers(words)
    is_junk = np.empty(len(chosen), bool)
    for start, stop in ranges(len(chosen), _ROWS_PER_BATCH):
        terms, bounds = _terms_of(nodes, chosen[start:stop])
        firsts = bounds[:-1]
        is_junk[start:stop] = (
            ~np.logical_or.reduceat(is_telling[terms], firsts)
            | np.logical_or.reduceat(is_debris[terms], firsts)
            | is_number[terms[firsts]]
            | (np.add.reduceat(is_number[terms], firsts) > 1)  # A date, or a row of a table.
        )
    return is_junk


def _terms_of(nodes: Array, chosen: Array) -> tuple[Array, Array]:
    """The phrases' terms end to end, and the bounds between phrases."""
    bounds = bounds_of(nodes[chosen, LENGTH])
    terms, places = np.empty(bounds[-1], np.int32), bounds[1:] - 1
    while len(chosen):
        terms[places] = nodes[chosen, TERM]
        chosen = nodes[chosen, PARENT]
        chosen, places = chosen[chosen >= 0], places[chosen >= 0] - 1
    return terms, bounds


def _spell(nodes: Array, chosen: Array, words: pa.Array) -> pa.Array:
    terms, bounds = _terms_of(nodes, chosen)
    phrases = pc.binary_join(pa.LargeListArray.from_arrays(bounds, words.take(terms)), pa.scalar(" ", TEXT))
    # Character pairs overlap: 自然 然语 语言 reads 自然语言.
    return rewrite(phrases, ~as_mask(pc.string_is_ascii(phrases)), lambda phrase: _OVERLAP.sub(r"\1", phrase))
