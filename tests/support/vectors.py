"""Made-up embeddings, for the tests that are not about a real model."""

import zlib

import numpy as np


def word_vector(text, dimensions=24, seed=0):
    """The sum of a random vector for each word, so that texts with the same words are near."""
    randoms = (np.random.default_rng([seed, zlib.crc32(word.encode())]) for word in text.lower().split())
    return sum((random.normal(size=dimensions) for random in randoms), np.zeros(dimensions))


def with_vectors(records, chance):
    """In the column `v`. Some records have none."""
    texts = (" ".join(str(one.get(name) or "") for name in ("title", "abstract", "text")) for one in records)
    vectors = [(word_vector(text) + 1).tolist() if chance.random() < 0.9 else None for text in texts]
    return [{**record, "v": vector} for record, vector in zip(records, vectors, strict=True)]


class WordEncoder:
    def __init__(self, seed=0, name=None):
        self.seed, self.name, self.seen = seed, name, []

    def encode(self, texts):
        self.seen += texts
        return [word_vector(text, seed=self.seed) for text in texts]
