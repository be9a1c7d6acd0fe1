"""OAI-PMH: responses to ListRecords and GetRecord, and the records that a harvester saved from them."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from docsim.errors import InputError
from docsim.reading.format import Format, Rows, Source, Stream
from docsim.reading.formats.xml_records import arxiv, datacite, dublin_core, jats, tei
from docsim.reading.formats.xml_records.elements import Element, Row, find_all, first, join
from docsim.reading.formats.xml_records.parser import xml_reader
from docsim.reading.formats.xml_records.recognition import begins_with
from docsim.reading.rows import Dated

_OTHER_VERBS = ("Identify", "ListIdentifiers", "ListMetadataFormats", "ListSets")
_METADATA = {
    "dc": dublin_core.adapt,
    "arXiv": arxiv.adapt,
    "arXivRaw": arxiv.adapt,
    "resource": datacite.adapt,
    "article": jats.adapt,
    "TEI": tei.adapt,
}


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    # Only the first page tells that more follow, so that a harvest of a thousand warns once.
    is_first = not re.search(rb"request\b[^<>]*\sresumptionToken=[\"'][^\"']", stream.head)
    names = ["record", "error", *_OTHER_VERBS, *["resumptionToken"] * is_first]
    return xml_reader(names, _adapt)(stream, source)


def _adapt(element: Element, source: Source) -> Row | None:
    if element.tag == "record":
        return _record(element, source)
    if element.tag in _OTHER_VERBS:
        source.bad(None, f"this OAI-PMH response is to {element.tag}, and only ListRecords and GetRecord give records")
    elif element.get("code") == "noRecordsMatch":
        source.warn(f"{source.name} holds no records: the OAI-PMH server answered noRecordsMatch.")
    elif element.tag == "error":
        error = join(": ", element.get("code"), first(element, "."))[:200].rstrip(".")
        source.bad(None, f"the OAI-PMH server answered with an error ({error})")
    elif first(element, "."):
        source.warn(
            f"{source.name} ends with a resumptionToken, so its list goes on in more pages. "
            "They are not fetched: see that they are among the inputs."
        )
    return None


def _record(record: Element, source: Source) -> Row | None:
    id, is_deleted = first(record, "header/identifier"), first(record, "header/@status") == "deleted"
    datestamp = _seconds(first(record, "header/datestamp"))
    if id and not source.fields:
        source.headers.append((id, datestamp, is_deleted))
    if is_deleted:
        source.report.counts["deleted"] += 1
        return None
    if (fields := _metadata(record, id, source)) is None:
        return None
    row = Dated(fields, id=id)
    row.datestamp = datestamp
    return row


def _seconds(datestamp: str | None) -> int:
    try:
        time = datetime.fromisoformat(datestamp or "")
    except ValueError:
        return 0
    return max(int(time.replace(tzinfo=time.tzinfo or UTC).timestamp()), 0)


def _metadata(record: Element, id: str | None, source: Source) -> Row | None:
    wrapped = find_all(record, "metadata/*/payload/* | metadata/oai_openaire/resource")
    metadata = next(iter(wrapped or find_all(record, "metadata/*")), None)
    if metadata is None:
        source.bad(None, f"the record {id!r:.200} has no metadata, and is not marked as deleted")
        return None
    if metadata.tag in _METADATA:
        return _METADATA[metadata.tag](metadata)
    if first(metadata, "title"):  # Each qualified kind of Dublin Core has a root of its own.
        return dublin_core.adapt(metadata)
    raise InputError(
        f"{source.name}: the record {id!r:.200} has its metadata as <{metadata.tag}>, which docsim does not read. "
        "Harvest it with the metadataPrefix oai_dc."
    )


OAI_PMH = Format("oai-pmh", ".xml", _read, recognise=begins_with(r"OAI-PMH|(?:\S+ )*record header identifier"))
