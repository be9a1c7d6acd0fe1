"""What the formats of reference managers and bibliographic databases share, in reading and in writing."""
