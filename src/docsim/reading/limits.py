"""The sizes past which input is refused, and the size of a batch."""

MAX_RECORD_BYTES = 32 << 20
TOO_LARGE = f"the record is over the limit of {MAX_RECORD_BYTES >> 20} MB; split it into smaller documents"
MAX_NESTING = 64  # Of XML elements.
MAX_PACKAGE_BYTES = 1 << 30  # An .xlsx or .docx file once unpacked, a PDF, or a BibTeX file: each is read whole.

BATCH_BYTES = 8 << 20
BATCH_ROWS = 32_768
