"""Shared text: the phrase index, and duplicates, passages and novelty on top of it."""
