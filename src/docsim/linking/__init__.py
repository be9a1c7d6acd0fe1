"""Related documents: TF-IDF vectors, an exact top-k join, and refining."""
