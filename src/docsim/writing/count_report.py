"""The report of OpenAIRE's workflow: a datastore of ReportEntry records, with the number of links."""

import io
from contextlib import AbstractContextManager

from docsim.reading.remote import Place
from docsim.writing.atomic import atomic_file
from docsim.writing.folders import head_of, parts_folder

_KEY = "processing.documentSimilarity.docDocReference"
_SCHEMA = {
    "type": "record",
    "name": "ReportEntry",
    "namespace": "eu.dnetlib.iis.common.schemas",
    "fields": [
        {"name": "key", "type": "string"},
        {"name": "type", "type": {"type": "enum", "name": "ReportEntryType", "symbols": ["COUNTER", "DURATION"]}},
        {"name": "value", "type": "string"},
    ],
}
_SYNC = b"docsim.report.v1"  # Fixed, so that a rerun writes the same bytes.


def report_datastore(folder: Place) -> AbstractContextManager[Place]:
    """Yield a folder for the report. Only an earlier one is replaced, and not that of another of OpenAIRE's modules."""
    return parts_folder(folder, _is_our_report, "a report of document similarity")


def write_report(folder: Place, links: int) -> None:
    import fastavro

    with atomic_file(folder / "part-00000.avro") as part:
        fastavro.writer(part, _SCHEMA, [{"key": _KEY, "type": "COUNTER", "value": str(links)}], sync_marker=_SYNC)


def _is_our_report(file: Place) -> bool:
    import fastavro

    head = head_of(file)
    try:
        entries = list(fastavro.reader(io.BytesIO(head)))
    except Exception:  # Each of Avro's codecs has errors of its own.
        return False
    return b'ReportEntry"' in head and all(isinstance(entry, dict) and entry.get("key") == _KEY for entry in entries)
