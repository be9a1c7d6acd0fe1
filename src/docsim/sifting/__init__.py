"""`unique`: the rows of a table that repeat an earlier row, or hold a row of another table."""
