"""One commit of an index, opened. It never changes, so any number of threads may read it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.errors import InputError, UnknownIdError, counted
from docsim.index.lexicon import Lexicon
from docsim.index.store.data_file import DataFile
from docsim.index.store.lookup import find_numbers, numbers_for
from docsim.index.store.manifest import Manifest, damaged, files_of, read_manifest
from docsim.index.store.records import stored_records
from docsim.index.stored_tokens import read_tokens
from docsim.records import SCHEMA, TEXT
from docsim.runtime import Array, Ragged, as_mask, bounds_of, digest
from docsim.runtime.hashing import digest_one
from docsim.settings import IndexSettings
from docsim.text.analyser import Analyser
from docsim.text.languages import stemmer_version


class Snapshot:
    """Documents are numbered through the segments in order, removed ones too. Methods take ascending numbers."""

    def __init__(self, folder: Path, manifest: Manifest, earlier: "Snapshot | None" = None) -> None:
        """The files that an `earlier` snapshot has are shared with it, and so are not checked again."""
        opened = {file.path.name: file for file in (earlier.files if earlier else [])}
        self.folder, self.manifest = folder, manifest
        self.files: list[DataFile] = [
            opened.get(entry["name"]) or DataFile(folder, entry) for entry in files_of(manifest)
        ]
        self.state, self.phrases, *rest = self.files
        self.segments, layers = rest[: len(manifest["segments"])], rest[len(manifest["segments"]) :]
        count = len(manifest["links"]["lists"]) if layers else 0
        self.links, self.pools = layers[:count], layers[count:]
        self.firsts = bounds_of([segment.length("record_rows") for segment in self.segments])
        self.settings = IndexSettings(**manifest["settings"])
        self.dimensions = manifest.get("dimensions", 0)  # Of its embeddings, if it has any.

    @staticmethod
    def open(folder: Path, earlier: "Snapshot | None" = None) -> "Snapshot":
        """Try until one whole commit has been seen: a writer may delete the files of the one before."""
        manifest = read_manifest(folder)
        while True:
            try:
                return Snapshot(folder, manifest, earlier)
            except OSError as error:
                previous, manifest, path = manifest, read_manifest(folder), Path(error.filename or folder)
                if manifest == previous and isinstance(error, FileNotFoundError):
                    raise damaged(path, "this file is missing") from None
                if manifest == previous:
                    raise InputError(f"{path}: cannot read the index ({error.strerror or error}).") from None

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.read(self.state, self.manifest["documents_with_terms"])

    @cached_property
    def analyser(self) -> Analyser:
        return Analyser.restore(self.manifest["text"])

    @cached_property
    def removed(self) -> Array:
        return self.state.whole("removed")

    @cached_property
    def stock(self) -> Array:
        return self.phrases.whole("stock")

    @property
    def stemmer_problem(self) -> str | None:
        if self.manifest["stemmer"] == stemmer_version():
            return None
        return (
            f"{self.folder} was built with PyStemmer {self.manifest['stemmer']}, and {stemmer_version()} is installed, "
            "so a few words may not match. To mend that, run: docsim index compact"
        )

    def is_live(self, documents: Array) -> Array:
        """For documents in any order."""
        if not len(self.removed):
            return np.ones(len(documents), bool)
        return self.removed[np.searchsorted(self.removed[:-1], documents)] != documents

    def live(self, documents: Array) -> Array:
        """Those that are not removed, in the same order."""
        return documents[self.is_live(documents)] if len(self.removed) else documents

    def look_up(self, name: str, hashes: Array) -> tuple[Array, Array]:
        """Pairs of a position in `hashes` and a document that the table `name` has for it, removed or not."""
        found = [find_numbers(segment, name, hashes) for segment in self.segments]
        if len(found) == 1:
            return found[0]
        documents = [numbers + first for (_, numbers), first in zip(found, self.firsts, strict=False)]
        return np.concatenate([asked for asked, _ in found]), np.concatenate(documents)

    def look_up_one(self, name: str, hash: int) -> Array:
        """The documents of `look_up`, for one hash."""
        if len(self.segments) == 1:
            return numbers_for(self.segments[0], name, hash)
        firsts = zip(self.segments, self.firsts.tolist(), strict=False)
        return np.concatenate([numbers_for(segment, name, hash) + first for segment, first in firsts])

    def find(self, ids: pa.Array) -> Array:
        """Each id's document, or -1."""
        if len(ids) == 1 and not ids.null_count:
            return np.array([self._find_one(ids[0].as_py().encode())])
        asked, documents = self.look_up("id_lookup", digest(ids))
        distinct, positions = np.unique(documents, return_inverse=True)
        is_it = as_mask(pc.equal(self.ids(distinct).take(positions), ids.take(asked))) & self.is_live(documents)
        found = np.full(len(ids), -1, np.int64)
        found[asked[is_it]] = documents[is_it]
        return found

    def find_all(self, ids: Iterable[str], outcome: str = "", missing_ok: bool = False) -> Array:
        """As `find`, but raises UnknownIdError if one is not in the index."""
        wanted = [str(id).encode(errors="replace") for id in ids]
        if len(wanted) == 1 and (document := self._find_one(wanted[0])) >= 0:
            return np.array([document])
        documents = self.find(pa.array(wanted, TEXT))
        if not missing_ok and (missing := np.flatnonzero(documents < 0).tolist()):
            live = np.arange(min(self.firsts[-1], len(self.removed) + 1))
            example = [f"Its ids look like {id!r}." for id in self.ids(live[self.is_live(live)][:1]).to_pylist()]
            more = f", nor {counted(len(missing) - 1, 'other')} of those given" if missing[1:] else ""
            problem = f"The index has no record with the id {wanted[missing[0]].decode()[:200]!r}{more}."
            raise UnknownIdError(" ".join(filter(None, [problem, *example, outcome])))
        return documents

    def _find_one(self, id: bytes) -> int:
        """With fewer calls than many ids need, which counts in a query."""
        documents = self.live(self.look_up_one("id_lookup", digest_one(id)))
        named = self.decoded("ids", documents)
        return documents.item(named.index(id.decode())) if id.decode() in named else -1

    def decoded(self, name: str, documents: Array) -> list[str]:
        """The `ids` or the `titles` of a few documents, in any order."""
        if len(self.segments) == 1:
            return self.segments[0].decoded(name, documents)
        ascending = documents[order := documents.argsort()]
        strings = [one for segment, own, _ in self.by_segment(ascending) for one in segment.decoded(name, own)]
        return [strings[at] for at in order.argsort().tolist()]

    def ids(self, documents: Array) -> pa.Array:
        return self._strings("ids", documents)

    def titles(self, documents: Array) -> pa.Array:
        """Empty where there is none."""
        return self._strings("titles", documents)

    def records(self, documents: Array) -> pa.RecordBatch:
        parts = [
            stored_records(segment, segment.take("record_rows", own).astype(np.int64))
            for segment, own, _ in self.by_segment(documents)
        ]
        return pa.concat_batches(parts) if parts else pa.RecordBatch.from_pylist([], SCHEMA)

    def sequences(self, documents: Array) -> Ragged:
        """These documents' tokens."""
        parts = [read_tokens(segment, own, len(self.lexicon)) for segment, own, _ in self.by_segment(documents)]
        return _joined(parts, np.uint32)

    def copies(self, documents: Array) -> Ragged:
        """For the first documents of some texts: the others that have each text."""
        parts = [(segment.lists("copies", own), first) for segment, own, first in self.by_segment(documents)]
        return _joined([Ragged(one.values.astype(np.int64) + first, one.bounds) for one, first in parts], np.int64)

    def _strings(self, name: str, documents: Array) -> pa.Array:
        parts = [segment.strings(name, own) for segment, own, _ in self.by_segment(documents)]
        return parts[0] if len(parts) == 1 else pa.concat_arrays([pa.array([], TEXT), *parts])

    def by_segment(self, documents: Array) -> Iterator[tuple[DataFile, Array, int]]:
        """Yield each segment that has some, their numbers within it, and the number of its first document."""
        if len(self.segments) == 1 and len(documents) and documents[0] >= 0 and documents[-1] < self.firsts[1]:
            yield self.segments[0], documents, 0
            return
        cuts = documents.searchsorted(self.firsts).tolist()
        if cuts[0] or cuts[-1] < len(documents):
            raise damaged(self.folder, "it names a document that it does not have")
        for segment, first, start, stop in zip(self.segments, self.firsts.tolist(), cuts, cuts[1:], strict=False):
            if start < stop:
                yield segment, documents[start:stop] - first, first


def _joined(parts: list[Ragged], dtype: type) -> Ragged:
    return parts[0] if len(parts) == 1 else Ragged.concatenate([Ragged(np.empty(0, dtype), bounds_of([])), *parts])
