"""An entry as its file has it, and what it inherits through `crossref`."""

import re
from collections.abc import Sequence

from docsim.reading.format import Verbatim, WholeRecord
from docsim.reading.formats.bibtex.syntax import masked

# What is true of the whole and not of a part. With the whole's DOI, its parts would be taken for one work.
_NOT_INHERITED = frozenset(
    """crossref xref ids key doi pmid eprint url urldate file pages eid chapter abstract keywords keyword note annote
    annotation title subtitle titleaddon shorttitle sorttitle type document_type""".split()
)
_NOTES = ("annote", "annotation", "addendum", "comment")
_SYNONYMS = [{"year", "date"}, {"journal", "journaltitle"}]
_KEY = re.compile(r"@\w*\s*[{(]\s*([^\s,})]*)")
_CROSSREF = re.compile(r'(?i),\s*crossref\s*=\s*(\{[^{}]*\}|"[^"]*"|[^\s,})]+)')


class Entry(Verbatim):
    """`latex` has its fields with the macros filled in. `parent` is the entry that its `crossref` stands for."""

    def __init__(self, kind: str, key: str, latex: dict[str, str]) -> None:
        super().__init__()
        self.kind, self.key, self.latex = kind, key, latex
        self.parent: Entry | None = None

    @property
    def crossref(self) -> str:
        """In lower case, since BibTeX's keys ignore case."""
        return self.latex.get("crossref", "").strip().lower()

    def ancestors(self) -> list["Entry"]:
        found: list[Entry] = []
        entry = self.parent
        while entry is not None and not any(entry is seen for seen in (self, *found)) and len(found) < 8:
            found.append(entry)
            entry = entry.parent
        return found

    def inherited(self) -> dict[str, str]:
        """The fields that it lacks and its parents have. As in BibLaTeX, a parent's title is that of the container."""
        known = {name: value for name, value in self.latex.items() if value}
        own = set(known)
        for parent in self.ancestors():
            offered = {name: value for name, value in parent.latex.items() if name not in _NOT_INHERITED}
            titles = {name: parent.latex.get(name, "") for name in ("title", "subtitle")}
            if "title" not in known:
                offered |= titles
            elif not (known.keys() | offered.keys()) & {"booktitle", "journal", "journaltitle"}:
                container = "journal" if parent.kind == "periodical" else "booktitle"
                offered[container] = ": ".join(filter(None, titles.values()))
            has = set(known).union(*(names for names in _SYNONYMS if names & known.keys()))
            known |= {name: value for name, value in offered.items() if value and name not in has}
        return {name: value for name, value in known.items() if name not in own}

    def adopt(self, parent: "Entry | None") -> None:
        """Change parents, or go without one. What it inherited is written into it, since the new one may lack that."""
        if found := _CROSSREF.search(masked(self.text)):
            fields = self.inherited()
            kept = "" if parent is None else self.text[found.start() : found.end()]
            added = "".join(f",\n  {name} = {{{value}}}" for name, value in fields.items())
            self.text = self.text[: found.start()] + added + kept + self.text[found.end() :]
            self.latex = {**self.latex, **fields, "crossref": "" if parent is None else parent.key}
        self.parent = parent

    def add(self, fields: dict[str, str]) -> None:
        """Put fields at its end, in place of empty ones. A note goes where no style prints it, and beside its own."""
        free = next((name for name in _NOTES if not self.latex.get(name)), _NOTES[-1])
        fields = {free if name == "note" else name: value for name, value in fields.items()}
        for name in fields:
            if empty := re.search(rf'(?i),\s*{name}\s*=\s*(?:{{\s*}}|"\s*")', masked(self.text)):
                self.text = self.text[: empty.start()] + self.text[empty.end() :]
        end = len(masked(self.text).rstrip()[:-1].rstrip().removesuffix(","))
        added = "".join(f",\n  {name} = {{{value}}}" for name, value in fields.items())
        self.text, self.latex = self.text[:end] + added + self.text[end:], self.latex | fields

    def with_keys(self, key: str, crossref: str | None) -> str:
        """Its text under another key, and with that of its parent."""
        text = self.text
        if crossref and (found := _CROSSREF.search(masked(text))) and found[1].strip('{}" ') != crossref:
            text = f"{text[: found.start(1)]}{{{crossref}}}{text[found.end(1) :]}"
        if key != self.key and (found := _KEY.match(masked(text))):
            text = text[: found.start(1)] + key + text[found.end(1) :]
        return text


def link_parents(entries: Sequence[Entry]) -> None:
    """For those that have none yet. Of entries with one key, a `crossref` means the next, or else the first."""
    by_key = {entry.key.lower(): entry for entry in reversed(entries)}
    for entry in reversed(entries):
        if entry.crossref and entry.parent is None:
            entry.parent = by_key.get(entry.crossref)
        by_key[entry.key.lower()] = entry


def redirect_crossrefs(records: Sequence[WholeRecord], keepers: Sequence[int]) -> None:
    """Where a parent is removed as a duplicate, point to the one kept for it. `keepers` has each one's, or -1."""
    entries = {at: record.original for at, record in enumerate(records) if isinstance(record.original, Entry)}
    link_parents(list(entries.values()))
    kept_for = {id(entry): entries.get(keepers[at]) for at, entry in entries.items()}
    for at, entry in entries.items():
        if keepers[at] == at and (kept := kept_for.get(id(entry.parent), entry.parent)) is not entry.parent:
            is_circular = kept is not None and any(entry is other for other in (kept, *kept.ancestors()))
            entry.adopt(None if is_circular else kept)
