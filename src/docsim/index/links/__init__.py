"""The links that an index stores, and keeps current."""
