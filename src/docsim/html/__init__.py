"""HTML, for the served page and for reports alike."""
