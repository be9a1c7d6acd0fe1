"""The file formats. Each is a `Format` in a module of its own, and a line in FORMATS."""

from docsim.reading.extract import latex, open_document, pdf, rtf, text, web_page, word
from docsim.reading.formats import (
    archives,
    avro,
    bibtex,
    delimited,
    endnote,
    json_document,
    jsonl,
    medline,
    parquet,
    refer,
    ris,
    wos,
    xlsx,
)

# The first that recognises a file reads it. So CSV, whose marks are the weakest, stays below the other text formats.
FORMATS = [
    archives.TAR,
    archives.ZIP,
    word.DOCX,
    xlsx.XLSX,
    open_document.ODT,
    pdf.PDF,
    rtf.RTF,
    latex.LATEX,
    json_document.JSON,
    jsonl.JSONL,
    ris.RIS,
    medline.MEDLINE,
    wos.WOS,
    refer.REFER,
    endnote.ENDNOTE,
    web_page.HTML,
    bibtex.BIBTEX,
    delimited.CSV,
    delimited.TSV,
    parquet.PARQUET,
    avro.AVRO,
    text.PLAIN,
]
