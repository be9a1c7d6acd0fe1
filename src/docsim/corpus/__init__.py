"""Numbered documents and their statistics: the catalogue, the terms and their frequencies."""
