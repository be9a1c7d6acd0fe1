"""The kernels that spare a query its calls, against the plain ways to the same values."""

import random

import numpy as np
import pyarrow as pa
import pytest

import docsim
from docsim.errors import DamagedIndexError
from docsim.index import postings, sequences
from docsim.index.query_terms import own_terms
from docsim.index.question import new_question, stored_question, weigh_beside, weigh_with
from docsim.index.snapshot import Snapshot
from docsim.index.stored_tokens import read_tokens
from docsim.linking.query_weighting import cut_vector
from docsim.linking.vectors import term_of, weight_of
from docsim.records import TEXT, Query
from docsim.runtime import digest
from docsim.runtime.hashing import digest_one
from docsim.runtime.keys import first_of, second_of

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")]


def text(chance, words=60):
    return " ".join(f"w{int(words * chance.random() ** 2)}é" for _ in range(chance.choice([0, 1, 3, 40])))


@pytest.fixture(scope="module", params=[{}, {"min_df": 4, "max_df": 0.2, "top_terms": 3}])
def snapshot(request, tmp_path_factory):
    chance, folder = random.Random(0), tmp_path_factory.mktemp("kernels") / "index"
    records = [{"id": f"{chance.random()}ü", "title": text(chance), "abstract": text(chance)} for _ in range(60)]
    index = docsim.Index.build(records[:40], folder, language="none", **request.param)
    index.add(records[40:])
    return Snapshot.open(folder)


def by_term(vectors, row, terms):
    entries = vectors.entries[slice(*vectors.spans[row])]
    return dict(zip(terms[term_of(entries)].tolist(), weight_of(entries).tolist(), strict=True))


def test_a_question_and_its_candidates_weigh_as_in_a_batch(snapshot):
    chance, settings, lexicon = random.Random(1), snapshot.settings.for_links(), snapshot.lexicon
    for document in range(60):
        new = new_question(snapshot, Query((text(chance, 90), text(chance, 90), "", "")))
        for question in (stored_question(snapshot, "", document, False), new):
            others, is_new = np.array(sorted(chance.sample(range(60), document // 2)), np.int64), question is new
            alone, plain = (weigh_with(snapshot, question, some, settings) for some in (others[:0], others))
            own = own_terms(question.tokens, lexicon, is_new)
            assert own.terms.tolist() == alone.terms.tolist()
            assert own.set_hash == sequences.set_hashes(*sequences.as_batch(question.tokens, lexicon)).item()
            cut = cut_vector(own.counts, own.numbers, own.df, lexicon.documents + is_new, settings)
            assert cut.tolist() == alone.cut.entries[slice(*alone.cut.spans[0])].tolist()
            quick = weigh_beside(snapshot, question, own.terms, others, settings)
            assert quick.terms[: len(own.terms)].tolist() == own.terms.tolist()
            for row in range(len(others) + 1):
                assert by_term(quick.scoring, row, quick.terms) == by_term(plain.scoring, row, plain.terms)


def test_one_id_is_found_as_many_are(snapshot):
    ids = snapshot.ids(documents := np.arange(60))
    assert [digest_one(id.encode()) for id in ["", *ids.to_pylist()]] == [*digest(pa.array([""], TEXT)), *digest(ids)]
    assert [snapshot.look_up_one("id_lookup", hash).item() for hash in digest(ids).tolist()] == documents.tolist()
    assert not len(snapshot.look_up_one("id_lookup", 2**64 - 1))
    assert snapshot.decoded("ids", documents[::-1]) == ids.to_pylist()[::-1]


def test_lists_are_read_as_by_their_bounds(snapshot):
    segment, terms = snapshot.segments[1], np.arange(len(snapshot.lexicon) + 3)[::-1].copy()
    directory = segment.whole("postings.terms")
    row_of = dict(zip(first_of(directory).tolist(), second_of(directory).tolist(), strict=True))
    rows, weights = postings.find_lists(segment, terms, 2 * terms)
    assert list(zip(rows, weights, strict=True)) == [(row_of[term], 2 * term) for term in terms if term in row_of]
    assert np.array_equal(segment.located("postings", rows)[1:], segment.spans("postings", rows))
    plain = segment.lists("terms", segment.take("term_rows", documents := np.arange(20)))
    assert all(map(np.array_equal, read_tokens(segment, documents, len(snapshot.lexicon)), plain))
    with pytest.raises(DamagedIndexError, match="terms are not valid"):
        read_tokens(segment, documents, (int(plain.values.max()) >> 1) - 1)
    for row in (-1, 20):
        with pytest.raises(DamagedIndexError, match="points outside"):
            segment.located("ids", np.array([0, row]))
