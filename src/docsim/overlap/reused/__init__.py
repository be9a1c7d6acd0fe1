"""`reuse`: the pairs of documents that share a passage."""
