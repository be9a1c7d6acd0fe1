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
from docsim.reading.formats.xml_records import datacite, dublin_core, jats, oai_pmh, pubmed, recognition, tei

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
    pubmed.PUBMED,
    oai_pmh.OAI_PMH,
    datacite.DATACITE,
    dublin_core.DUBLIN_CORE,
    jats.JATS,
    tei.TEI,
    web_page.HTML,
    recognition.OTHER_XML,
    bibtex.BIBTEX,
    delimited.CSV,
    delimited.TSV,
    parquet.PARQUET,
    avro.AVRO,
    text.PLAIN,
]
