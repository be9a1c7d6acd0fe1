"""Tells whether two records cite the same work, from their titles and metadata."""
