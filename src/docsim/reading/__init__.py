"""Files and tables to batches of records."""
