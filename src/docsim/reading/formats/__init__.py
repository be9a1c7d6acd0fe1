"""The file formats. Each is a `Format` in a module of its own, and a line in FORMATS."""

from docsim.reading.extract import pdf, text, web_page, word
from docsim.reading.formats import (
    archives,
    arrow,
    avro,
    bibtex,
    delimited,
    endnote,
    json_document,
    jsonl,
    markup_tables,
    medline,
    parquet,
    refer,
    ris,
    wos,
    xls,
    xlsx,
)

# The first that recognises a file reads it. So CSV, whose marks are the weakest, stays below the other text formats.
FORMATS = [
    archives.TAR,
    archives.ZIP,
    word.DOCX,
    xlsx.XLSX,
    xls.XLS,
    xls.ODS,
    pdf.PDF,
    json_document.JSON,
    jsonl.JSONL,
    ris.RIS,
    medline.MEDLINE,
    wos.WOS,
    refer.REFER,
    markup_tables.EXCEL_XML,
    markup_tables.HTML_TABLE,
    endnote.ENDNOTE,
    web_page.HTML,
    bibtex.BIBTEX,
    delimited.CSV,
    delimited.TSV,
    parquet.PARQUET,
    arrow.ARROW,
    avro.AVRO,
    text.PLAIN,
]
