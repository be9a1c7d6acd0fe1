"""Results and records to files, whole or not at all."""
