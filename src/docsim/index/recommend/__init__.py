"""`recommend`: from a reading list to what to read next."""
