"""A user's own table, written again without some of its rows."""
