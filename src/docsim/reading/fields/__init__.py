"""Cells under an input's own names become the fields of records."""
