"""Gives each record of a collection its vector: the one that it came with, or else the model's."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.corpus.scanning import Corpus
from docsim.embedding.cache import Cache, open_cache, text_key
from docsim.embedding.centring import Embeddings, add_up, as_units, centre
from docsim.embedding.model import Encoded, Model, Witness, text_to_embed
from docsim.embedding.windows import MOST_WINDOWS
from docsim.errors import InputError, counted
from docsim.records import TEXT_FIELDS, as_text
from docsim.runtime import Array, Run, Spillable, how_many, ranges
from docsim.runtime.spill import table_from
from docsim.settings import ModelSettings, SimilaritySettings

_TEXTS_PER_TASK = {False: 16, True: 256}  # By whether the model is the user's object, which may have a GPU to fill.
_MODEL_BYTES, _THREAD_BYTES = 120 << 20, 24 << 20


class Units(NamedTuple):
    """The records' vectors in the order read, a batch at a time."""

    batches: list[Spillable]
    documents: list[Array]  # Each row's, or -1 for a repeat.
    dimensions: int  # 0 if no record has a vector.

    def totals(self, languages: Array, run: Run) -> Array:
        """As `add_up` gives them. `languages` has each document's."""
        nothing = add_up(np.empty((0, self.dimensions), np.int16), languages[:0])
        return sum(run.workers.map(lambda own: add_up(own[0], languages[own[1]]), self._loaded()), nothing)

    def centred(self, languages: Array, centres: Array, run: Run) -> Embeddings:
        """By document."""
        run.memory.require(len(languages) * self.dimensions, "the embeddings")
        values, squares = np.zeros((len(languages), centres.shape[1]), np.int8), np.zeros(len(languages), np.int32)

        def fill(own: tuple[Array, Array]) -> None:
            values[own[1]], squares[own[1]], _ = centre(own[0], languages[own[1]], centres)

        with run.stage("centre"):
            list(run.workers.map(fill, self._loaded() if self.dimensions else ()))
        return Embeddings(values, squares, languages)

    def _loaded(self) -> Iterator[tuple[Array, Array]]:
        for batch, documents in zip(self.batches, self.documents, strict=True):
            for start, stop in ranges(len(documents), 2048):
                is_own = documents[start:stop] >= 0
                yield batch.load(start, stop)[is_own], documents[start:stop][is_own]


def fields_to_embed(settings: SimilaritySettings) -> list[str]:
    """Those that `embed` needs the corpus to keep. With a model, only the records of an index bring a vector."""
    return [*TEXT_FIELDS * (settings.vectors_column is None), "vector"] * (settings.similarity == "meaning")


def embed(corpus: Corpus, model: Model | None, run: Run, witness: Witness | None = None) -> Units:
    """With a `witness`, the model must give its vector, and any other must be as long."""
    numbers = corpus.catalogue.numbers[: len(corpus.fields.batches)]
    length = _Length(corpus.catalogue.ids, witness)

    def brought(number: int) -> Array:
        return _unpack(table_from(corpus.fields.batches[number].load())["vector"], numbers[number], length)

    with run.stage("vectors given"):
        batches = [run.memory.hold(brought(number)) for number in range(len(numbers))]
    if model:
        _fill_in(batches, corpus, model, run, witness, length)
    for number, batch in enumerate(batches):
        if not batch.shape[1]:
            batches[number] = run.memory.hold(np.zeros((len(batch), length.value), np.int16))
    if not model:
        for batch, documents in zip(batches, numbers, strict=True):
            if len(lacking := documents[(documents >= 0) & ~batch.load().any(axis=1)]):
                run.details.setdefault("first_without_vector", corpus.catalogue.ids[lacking[0]].as_py())
                run.counts["without_vector"] += len(lacking)
    return Units(batches, numbers, length.value)


def warn_of_gaps(run: Run, settings: ModelSettings) -> None:
    """Of what `embed` has counted, in however many parts it ran."""
    if count := run.counts["without_vector"]:
        first, column = run.details.pop("first_without_vector", None), settings.vectors_column
        run.warn(
            f"The vector{f' in the column {column!r}' if column else ''} is missing, all zero or has NaN in "
            f"{counted(count, 'record')}"
            f"{f', such as {first[:200]!r}' if first else ''}. Only words can link those."
        )
    if count := run.counts["cut_texts"]:
        run.warn(
            f"The model saw only the beginning of {counted(count, 'text')}: {MOST_WINDOWS} times its window. "
            "The words of the whole text still count."
        )


def have_changed(vectors: pa.Array, stored: Array) -> Array:
    """Which records bring a vector that is not their stored unit."""
    lengths = pc.list_value_length(vectors).fill_null(0).to_numpy()
    changed, rows = lengths > 0, np.flatnonzero(lengths == stored.shape[1])
    values = vectors.take(rows).flatten().to_numpy(zero_copy_only=False).reshape(len(rows), stored.shape[1])
    changed[rows] = (as_units(values) != stored[rows]).any(axis=1)
    return changed


def mixed_lengths(one: str, length: int, other: str, other_length: int) -> InputError:
    return InputError(
        f"{one} has {counted(length, 'number')}, and {other} has {other_length:,}. All must come from one model."
    )


class _Length:
    """That of the first vector seen, which all others must have."""

    def __init__(self, ids: pa.Array, witness: Witness | None) -> None:
        self._ids = ids
        self.value, self._owner = (len(witness.unit), "the index's") if witness else (0, "")

    def check(self, lengths: Array, documents: Array) -> None:
        if not self.value and len(lengths):
            self.value, self._owner = int(lengths[0]), f"that of {self._ids[documents[0]].as_py()[:200]!r}"
        for row in np.flatnonzero(lengths != self.value)[:1]:
            own = f"The vector of {self._ids[documents[row]].as_py()[:200]!r}"
            raise mixed_lengths(own, int(lengths[row]), self._owner, self.value)


def _unpack(column: pa.ChunkedArray, documents: Array, length: _Length) -> Array:
    """Without columns, if no record has a vector."""
    lists = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    rows = np.flatnonzero((lengths > 0) & (documents >= 0))
    length.check(lengths[rows], documents[rows])
    units = np.zeros((len(documents), length.value if len(rows) else 0), np.int16)
    if len(rows):
        values = (lists if len(rows) == len(lists) else lists.take(rows)).flatten().to_numpy(zero_copy_only=False)
        units[rows] = as_units(values.reshape(len(rows), -1))
    return units


def _fill_in(
    batches: list[Spillable], corpus: Corpus, model: Model, run: Run, witness: Witness | None, length: _Length
) -> None:
    """Give each record that has text and no vector the model's, by way of the cache."""

    def texts_of(number: int, has_vector: bool) -> dict[int, str]:
        is_chosen = (batches[number].load().any(axis=1) == has_vector) & (corpus.catalogue.numbers[number] >= 0)
        rows = np.flatnonzero(is_chosen)[: 1 if has_vector else None]
        table = table_from(corpus.fields.batches[number].load()).select(list(TEXT_FIELDS)).take(rows)
        texts = map(text_to_embed, zip(*(as_text(column).to_pylist() for column in table.columns), strict=True))
        return {row: text for row, text in zip(rows.tolist(), texts, strict=True) if text}

    def missing(number: int) -> dict[bytes, str]:
        texts = {text_key(text): text for text in texts_of(number, False).values()}
        known = cache.get(list(texts))
        return {key: text for key, text in texts.items() if key not in known}

    numbers = range(len(batches))
    if not any(texts_of(number, False) for number in numbers):
        return
    with open_cache(model, run.warn) as cache:
        own = (
            Witness(text, batches[number].load()[row], "An index among the inputs has the vectors of its own model")
            for number in numbers
            for row, text in texts_of(number, True).items()
        )
        if witness := witness or next(own, None):
            model.check(witness)
        with run.stage("look in the cache"):
            counts = [len(missing(number)) for number in numbers]
        _encode((missing(number) for number in numbers if counts[number]), sum(counts), model, cache, run)
        failed = 0
        for number in numbers:
            keys = {row: text_key(text) for row, text in texts_of(number, False).items()}
            known = cache.get(list(keys.values()))
            found, rows = [known[key] for key in keys.values()], np.array(list(keys), np.int64)
            length.check(np.array([len(one.unit) // 2 for one in found]), corpus.catalogue.numbers[number][rows])
            if found:
                units = batches[number].load()
                units = units.copy() if units.shape[1] else np.zeros((len(units), length.value), np.int16)
                units[rows] = np.frombuffer(b"".join(one.unit for one in found), "<i2").reshape(len(rows), -1)
                batches[number] = run.memory.hold(units)
                run.counts.update(cut_texts=sum(one.is_cut for one in found), cached_texts=len(found))
                failed += how_many(np.count_nonzero(units[rows], axis=1) == 0)
    if failed:
        run.warn(f"The model gave NaN or zero for {counted(failed, 'text')}, which only words can link.")
    run.counts["cached_texts"] -= run.counts["embedded_texts"]


def _encode(batches: Iterator[dict[bytes, str]], total: int, model: Model, cache: Cache, run: Run) -> None:
    def tasks() -> Iterator[list[tuple[bytes, str]]]:
        for texts in map(list, map(dict.items, batches)):
            yield from (texts[start:stop] for start, stop in ranges(len(texts), _TEXTS_PER_TASK[model.is_object]))

    def encode(task: list[tuple[bytes, str]]) -> tuple[list[bytes], Encoded]:
        return [key for key, _ in task], model.encode([text for _, text in task])

    run.counts["embedded_texts"] += 0
    if total and not model.is_object:
        run.memory.require(_MODEL_BYTES + _THREAD_BYTES * run.workers.threads, "the model")
    with run.stage("embed", total, unit="texts") as stage:
        # Threads that only queue for a model would each finish a task after Ctrl-C, for nothing.
        for keys, encoded in run.workers.map(encode, tasks()) if model.is_parallel else map(encode, tasks()):
            cache.put(keys, encoded)
            stage.done += len(keys)
            run.counts["embedded_texts"] += len(keys)
