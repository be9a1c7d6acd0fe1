"""Records to files. In the format that a record came in, it keeps everything that it came with."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import orjson
import pyarrow as pa

from docsim.reading.columns import EXTRA_FIELDS
from docsim.reading.fields.records import SCHEMA, Records
from docsim.reading.fields.values import TEXT_LIST
from docsim.reading.formats.reference_text import bibtex_entry, ris_entry
from docsim.reading.rows import Source, Verbatim
from docsim.runtime.arrays import TEXT
from docsim.settings import PathLike
from docsim.writing.atomic import atomic_file
from docsim.writing.output import WRITERS, Result, check_suffix

_PUBLIC_TYPES = {TEXT: pa.string(), TEXT_LIST: pa.list_(pa.string())}
RECORD = pa.schema((f.name, _PUBLIC_TYPES.get(f.type, f.type)) for f in SCHEMA if f.name not in EXTRA_FIELDS)
REFERENCE_SUFFIXES = (".ris", ".bib")
RECORD_SUFFIXES = (*REFERENCE_SUFFIXES, *WRITERS)
_OWN_FORMATS = {
    ".csv": ("csv", "tsv", "xlsx"),
    ".tsv": ("csv", "tsv", "xlsx"),
    ".jsonl": ("jsonl", "json"),
    ".parquet": ("parquet",),
    ".avro": ("avro",),
}
_TABLES = ("table", "list", *(name for names in _OWN_FORMATS.values() for name in names))
_NESTED_DIALECTS = ("openalex", "openaire", "crossref", "csl")
_CITATION_KEY = re.compile(r"(@\w+\s*[{(]\s*)([^\s,]*)")


@dataclass(slots=True)
class WholeRecord:
    fields: dict[str, Any]  # As docsim understood them.
    original: Mapping[str, Any]  # As the reader gave them.
    source: Source
    ordinal: int  # Its number in its source.
    schema: pa.Schema | None  # Of the original, where it had one.

    @staticmethod
    def of(records: Records) -> list["WholeRecord"]:
        originals, table = records.originals.as_dicts(), records.originals.table
        rows = zip(records.table.to_pylist(), records.original_rows.tolist(), strict=True)
        schema = None if table is None else table.schema
        return [
            WholeRecord(fields, originals[row], records.source, records.originals.ordinals[row], schema)
            for fields, row in rows
        ]


@contextmanager
def reference_output(path: PathLike) -> Iterator[Callable[[Iterable[WholeRecord]], None]]:
    """Yield a function that writes references to `path`, whole or not at all."""
    suffix = check_suffix(path, RECORD_SUFFIXES)
    with atomic_file(path) as file:
        yield lambda references: write_references(file, suffix, references)


def write_references(file: IO[bytes], suffix: str, references: Iterable[WholeRecord]) -> None:
    if suffix in REFERENCE_SUFFIXES:
        file.writelines(
            entry.encode(errors="surrogateescape") for entry in (_ris if suffix == ".ris" else _bibtex)(references)
        )
        return
    references = list(references)
    if not _share_a_layout(references, _OWN_FORMATS[suffix]):
        table = reference_table(references)
    elif suffix == ".jsonl":
        file.writelines(_json(_with_id(reference)) + b"\n" for reference in references)
        return
    else:
        schema = references[0].schema if suffix == ".parquet" else None
        table = _as_table(list(map(_with_id, references)), schema)
    result = Result.of(table)
    WRITERS[suffix](file, result.schema, result.batches)


def reference_table(references: Sequence[WholeRecord]) -> pa.Table:
    """The records under our names, and after those the further columns of the ones that came from tables."""
    table = pa.Table.from_pylist([reference.fields for reference in references], RECORD)
    further = _as_table(
        [
            {name: reference.fields[name] for name in EXTRA_FIELDS if reference.fields[name]}
            if reference.source.format not in _TABLES or reference.source.dialect in _NESTED_DIALECTS
            else {name: value for name, value in reference.original.items() if not _is_replaced(name, reference.source)}
            for reference in references
        ]
    )
    return pa.table([*table.columns, *further.columns], names=[*table.column_names, *further.column_names])


def _is_replaced(name: str, source: Source) -> bool:
    """Whether one of our columns stands for this one. Keywords would be gathered twice if both were written."""
    return str(name).lower() in RECORD.names or name in source.columns.get("keywords", ())


def _share_a_layout(references: Sequence[WholeRecord], formats: Sequence[str]) -> bool:
    """Whether the originals make one table of these formats. In JSON, each row may have keys of its own."""
    examples = {id(reference.source): reference for reference in references}.values()
    headers = {frozenset(() if "json" in formats else example.source.header) for example in examples}
    dialects = {example.source.dialect for example in examples}
    return len(headers) == len(dialects) == 1 and all(example.source.format in formats for example in examples)


def _with_id(reference: WholeRecord) -> Mapping[str, Any]:
    """The original row, and the id that reports use for it, if the row does not hold that."""
    own = next((name for name in reference.original if name.lower() == "id"), None)
    if own is not None and str(reference.original[own]).strip() == reference.fields["id"]:
        return reference.original
    return {**reference.original, "id" if own is None else "docsim_id": reference.fields["id"]}


def _as_table(rows: Sequence[Mapping[str, Any]], schema: pa.Schema | None = None) -> pa.Table:
    names = dict.fromkeys(name for row in rows for name in row)
    known = {} if schema is None else dict(zip(schema.names, schema.types, strict=True))
    columns = {str(name): _as_column([row.get(name) for row in rows], known.get(name)) for name in names}
    return pa.table({name: column for name, column in columns.items() if name or any(column.to_pylist())})


def _as_column(values: list[Any], kind: pa.DataType | None) -> pa.Array:
    """In the given type or a simple one where the values allow it, and otherwise as JSON text."""
    try:
        column = pa.array(values, kind, from_pandas=True)
        if kind is not None or column.type in (pa.string(), pa.int64(), pa.float64(), pa.bool_()):
            return column
        if column.type == pa.list_(pa.string()) and not column.values.null_count:
            return column
    except (pa.ArrowException, OverflowError, UnicodeError):
        pass
    texts = [value if value is None or isinstance(value, str) else _json(value).decode() for value in values]
    return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())


def _json(value: Any) -> bytes:
    try:
        return orjson.dumps(
            value,
            default=lambda other: float(other) if isinstance(other, float) else str(other),
            option=orjson.OPT_SERIALIZE_NUMPY,
        )
    except TypeError:  # A number of over 64 bits, or a key that is not text.
        return json.dumps(value, default=str).encode()


def _verbatim(reference: WholeRecord, format: str) -> Verbatim | None:
    original = reference.original
    return original if isinstance(original, Verbatim) and original.text and reference.source.format == format else None


def _ris(references: Iterable[WholeRecord]) -> Iterator[str]:
    for reference in references:
        verbatim = _verbatim(reference, "ris")
        yield (verbatim.text if verbatim else ris_entry(reference.fields)) + "\n"


def _bibtex(references: Iterable[WholeRecord]) -> Iterator[str]:
    """A citation key that is taken gets a number, since BibTeX would drop the later entry."""
    taken: set[str] = set()
    preamble = ""

    def free_key(opening: re.Match[str]) -> str:
        key, number = opening[2], 1
        while key.lower() in taken:
            number += 1
            key = f"{opening[2]}-{number}"
        taken.add(key.lower())
        return opening[1] + key

    for reference in references:
        verbatim = _verbatim(reference, "bibtex")
        if verbatim and verbatim.preamble != preamble:
            yield (preamble := verbatim.preamble)
        yield _CITATION_KEY.sub(free_key, verbatim.text if verbatim else bibtex_entry(reference.fields), count=1) + "\n"
