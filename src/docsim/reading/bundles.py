"""Files that are one document each become records together: a batch costs milliseconds, however small it is."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from docsim.reading.fields.records import Records, to_records
from docsim.reading.limits import BATCH_BYTES
from docsim.reading.rows import dict_rows
from docsim.reading.source import Source
from docsim.records import TEXT_FIELDS

_FULL_BYTES = BATCH_BYTES // 4
_BYTES_BESIDE_TEXT = 1000


class Bundle:
    def __init__(self) -> None:
        self._members: list[tuple[Source, Mapping[str, Any]]] = []
        self._size = 0

    def add(self, source: Source, row: Mapping[str, Any]) -> Iterator[Records]:
        """Yields the earlier documents, if this one does not go with them."""
        if self._members:
            other, other_row = self._members[0]
            if self._size > _FULL_BYTES or other.side != source.side or other_row.keys() != row.keys():
                yield from self.flush()
        self._members.append((source, row))
        self._size += len(row.get("text") or "") + _BYTES_BESIDE_TEXT

    def flush(self) -> Iterator[Records]:
        if not self._members:
            return
        (sources, rows), self._members, self._size = zip(*self._members, strict=True), [], 0
        whole = replace(sources[0], columns={}, members=[source.name for source in sources])
        records = to_records(dict_rows(rows, range(len(rows)), [1] * len(rows)), whole)
        whole.count(records.table)
        filled = zip(*(records.table[name].is_valid().to_pylist() for name in TEXT_FIELDS), strict=True)
        kept = dict(zip(records.places.tolist(), filled, strict=True))
        for number, source in enumerate(sources):
            source.columns, source.records, source.skipped = whole.columns, int(number in kept), int(number not in kept)
            source.filled = Counter(name for name, has in zip(TEXT_FIELDS, kept.get(number, ()), strict=False) if has)
            source.report.files.append(source.describe())
        yield records
