"""The XML formats. `recognition` tells which a file is, `parser` streams its records, and `elements` reads them."""
