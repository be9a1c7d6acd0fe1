"""Writes BibTeX: an entry that came as BibTeX as it was, and any other record from its fields."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from typing import IO
from urllib.parse import quote

from docsim.reading.format import WholeRecord
from docsim.reading.formats.bibtex.entry import Entry, link_parents
from docsim.reading.formats.bibtex.latex import escaped, with_capitals_kept
from docsim.reading.references.item_types import item_type
from docsim.reading.references.names import OTHERS, Name
from docsim.reading.references.reference import Reference, additions, as_reference

_PUBLISHERS = {"phdthesis": "school", "mastersthesis": "school", "techreport": "institution"}
# Where a style looks for a record's journal, if the type has neither `journal` nor `booktitle`.
_CONTAINERS = _PUBLISHERS | {"book": "series", "misc": "howpublished", "booklet": "howpublished"}


def write_entries(file: IO[bytes], records: Iterable[WholeRecord]) -> None:
    preamble = ""
    for entry, text in _keyed(map(_entry, records)):
        if entry.preamble and entry.preamble != preamble:
            text = (preamble := entry.preamble) + text
        file.write(f"{text}\n".encode(errors="surrogateescape"))


def _keyed(entries: Iterator[Entry]) -> Iterator[tuple[Entry, str]]:
    """Each entry with its text. A citation key that is taken gets a number, since BibTeX would drop the later entry."""
    taken: set[str] = set()
    held: list[Entry] = []
    for entry in entries:
        if entry.latex:  # It came as BibTeX, so from here on any entry may be the parent of any other.
            held = [entry, *entries]
        else:
            yield entry, entry.with_keys(_free_key(entry.key, taken, ()), None)
    link_parents(held)
    wanted = {entry.key.lower() for entry in held}
    keys = {id(entry): _free_key(entry.key, taken, wanted) for entry in held}
    for entry in _parents_last(held):
        yield entry, entry.with_keys(keys[id(entry)], keys.get(id(entry.parent)))


def _free_key(own: str, taken: set[str], wanted: Container[str]) -> str:
    key, number = own, 1
    while key.lower() in taken or (number > 1 and key.lower() in wanted):
        number += 1
        key = f"{own}-{number}"
    taken.add(key.lower())
    return key


def _parents_last(entries: list[Entry]) -> Iterator[Entry]:
    """In their order, but BibTeX finds a parent only below every entry that names it."""
    children = Counter(id(entry.parent) for entry in entries)
    waiting: dict[int, Entry] = {}
    for entry in entries:
        waiting[at := id(entry)] = entry
        while at in waiting and not children[at]:
            yield (written := waiting.pop(at))
            children[at := id(written.parent)] -= 1
    yield from waiting.values()  # Those that name each other.


def _entry(record: WholeRecord) -> Entry:
    if isinstance(record.original, Entry):
        if record.added:
            added = additions(record)
            values = _values(replace(added, kind=item_type(record.original.kind, has_journal=False)[0], genres=[]))
            record.original.add({name: value for name, value in values.items() if value and "type" not in name})
        return record.original
    reference = as_reference(record)
    entry = Entry(reference.kind.bibtex, re.sub(r"[^A-Za-z0-9:./-]", "_", record.fields["id"]), {})
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in _values(reference).items() if value)
    entry.text = f"@{entry.kind}{{{entry.key},\n{lines}}}\n"
    return entry


def _values(reference: Reference) -> dict[str, str]:
    fields, kind = reference.fields, reference.kind
    is_named = item_type(kind.bibtex, has_journal=False)[0] is kind
    keywords = "; ".join(reference.keywords)
    texts = {
        "year": fields["year"],
        "booktitle" if kind.bibtex.startswith("in") else "journal": fields["journal"],
        "volume": fields["volume"],
        "number": fields["issue"],
        "pages": fields["pages"],
        "edition": reference.edition,
        "chapter": reference.chapter,
        _PUBLISHERS.get(kind.bibtex, "publisher"): reference.publisher,
        "issn": ", ".join(reference.issns),
        "isbn": ", ".join(reference.isbns),
        "pmid": reference.pmid,
        # Styles print `type` in place of "chapter" or "PhD thesis", and pass over Scopus's `document_type`.
        "type" if kind.bibtex == "misc" else "document_type": "; ".join(
            ([] if is_named else [kind.label]) + reference.genres
        ),
        "language": fields["language"],
        "abstract": fields["abstract"],
        "note": "; ".join(reference.notes),
        "keywords": f"{keywords};" if "," in keywords and ";" not in keywords else keywords,  # Else commas part them.
    }
    if container := _CONTAINERS.get(kind.bibtex):
        texts[container] = texts.get(container) or fields["journal"]
    return {
        "title": with_capitals_kept(fields["title"]),
        "author": " and ".join(map(_name, reference.authors)),
        **{name: escaped(text) for name, text in texts.items()},
        "doi": _link(fields["doi"]),
        "url": _link(next(iter(reference.urls), "")),
    }


def _name(name: Name) -> str:
    if name == OTHERS:
        return "others"
    if name.is_group:
        return f"{{{escaped(name.family)}}}"
    parts = map(escaped, filter(None, (name.family, name.suffix, name.given)))
    return ", ".join(f"{{{part}}}" if re.search(r"(?i),|\band\b", part) else part for part in parts)


def _link(text: str) -> str:
    """Links are read to the letter, so what would end the value is escaped as in a URL."""
    return re.sub(r"[{}\\]", lambda mark: quote(mark[0]), text)
