"""Formats in which a file is one document, whose text is taken out of it."""
