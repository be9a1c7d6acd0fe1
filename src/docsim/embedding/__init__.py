"""A vector for each record, from a model or from the user."""
