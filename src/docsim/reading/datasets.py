"""Folders that are one data set, and not just files: Hive partitions, Delta tables, snapshots."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from docsim.errors import InputError, Warn, counted, needs_extra, reporting
from docsim.reading.columns import find_columns
from docsim.reading.remote import Place, Remote, resolved
from docsim.reading.rows import Rows
from docsim.reading.source import Source

Steps = tuple[str, ...]  # The names that lead from a folder to a file in it.
Partition = tuple[tuple[str, str | None], ...]  # Columns that a file's rows have by its place, with their values.
_NULL = "__HIVE_DEFAULT_PARTITION__"
_BY_DATE = "updated_date="
_DESCRIPTIONS = ("dataset_info.json", "dataset_dict.json", "state.json")
_BOOKKEEPING = ("deleted_ids", "manifest")
# The folder by which each is known. Their Parquet files hold rows that the table no longer has.
_TABLE_MARKS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata": "an Iceberg"}
_PLAIN_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "typeWidening", "variantType"}


class Found(NamedTuple):
    path: Place
    partition: Partition = ()


def partition_of(folders: Sequence[str]) -> Partition:
    """From names such as `year=2020`."""
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
    return tuple((unquote(name), None if value == _NULL else unquote(value)) for name, value in pairs if name)


def with_partition(rows: Rows, partition: Partition, source: Source) -> Rows:
    """The rows of a table, with those of the partition's columns that are of use and that they lack."""
    values = {name: value for name, value in partition if name not in rows.names}
    if not source.whole:
        values = {
            name: values[name]
            for names in find_columns([*values], source.settings, source.fields).values()
            for name in names
        }
    if not (values and source.layout):
        return rows

    def column(name: str) -> Any:
        return [values[name]] * len(rows.places) if name in values else rows.column(name)

    dicts = None if rows.dicts is None else [{**row, **values} for row in rows.dicts]
    return replace(rows, names=[*rows.names, *values], column=column, dicts=dicts)


def only_works(inside: list[tuple[Place, Steps]], folder: Place, warn: Warn) -> list[tuple[Place, Steps]]:
    """Of an OpenAlex snapshot the works, once: it also has authors and the like, and may have all in two formats."""
    dated = {steps[:-2] for _, steps in inside if steps[1:] and steps[-2].startswith(_BY_DATE)}
    if not (
        works := sorted(
            (steps for steps in dated if steps[-1:] == ("works",)), key=lambda steps: "parquet" not in steps
        )
    ):
        return [one for one in inside if not (one[1][:-1] in dated and one[1][-1].startswith(_BOOKKEEPING))]
    root = works[0][: works[0].index("data")] if "data" in works[0] else works[0][:-1]
    chosen = [
        steps for steps in works if [*steps[-2:-1]] != ["jsonl"] or (*steps[:-2], "parquet", "works") not in works
    ]
    kept = [
        (path, steps)
        for path, steps in inside
        if steps[: len(root)] != root or (steps[:-2] in chosen and steps[-2].startswith(_BY_DATE))
    ]
    if left_out := sum(not steps[-1].startswith(_BOOKKEEPING) for _, steps in inside) - len(kept):
        warn(
            f"{folder} holds an OpenAlex snapshot. Its works are read, and {counted(left_out, 'other file')} left out."
        )
    return kept


def only_shards(inside: list[tuple[Place, Steps]]) -> list[tuple[Place, Steps]]:
    """Of a data set that Hugging Face saved, not its descriptions, nor its caches of the same rows."""
    saved = {steps[:-1] for _, steps in inside if steps[-1] in _DESCRIPTIONS[:2]}
    return [one for one in inside if one[1][:-1] not in saved or not one[1][-1].startswith((*_DESCRIPTIONS, "cache-"))]


def live_files(files: list[Found], warn: Warn) -> list[Found]:
    """Without the Parquet files that a Delta table has dropped, however they were named."""

    @cache
    def live_in(folder: Place) -> dict[Place, Partition] | None:
        marks = (mark for mark in _TABLE_MARKS if _is_table_mark(folder, mark))
        if mark := next(marks, None):
            if mark != "_delta_log" or isinstance(folder, Remote):
                raise _refusal(
                    folder, f"it is {_TABLE_MARKS[mark]} table{' on a remote store' * (mark == '_delta_log')}"
                )
            return _delta_files(folder)
        return None if (above := _parent(folder)) == folder else live_in(above)

    kept = []
    for file in files:
        place = resolved(file.path) if file.path.name.endswith(".parquet") else None
        if place is None or (live := live_in(_parent(place))) is None:
            kept.append(file)
        elif place in live:
            kept.append(Found(file.path, live[place]))
    if files and not kept:
        warn("The input has no rows: the Delta table's log no longer lists its files.")
    return kept


def is_table_log(member: PurePosixPath) -> bool:
    """Whether a member of an archive shows that it holds such a table."""
    is_iceberg = member.parent.name == "metadata" and member.name.endswith(".metadata.json")
    return is_iceberg or "_delta_log" in member.parts or ".hoodie" in member.parts


def _parent(place: Place) -> Place:
    return replace(place, key=place.key.rpartition("/")[0]) if isinstance(place, Remote) else place.parent


def _is_table_mark(folder: Place, mark: str) -> bool:
    try:
        if not (place := folder / mark).exists():
            return False
        inside = (file.name for file, _ in place.listing(False)) if isinstance(place, Remote) else os.listdir(place)
        return mark != "metadata" or any(name.endswith(".metadata.json") for name in inside)
    except (OSError, InputError):  # A folder above the input need not be readable.
        return False


def _delta_files(folder: Path) -> dict[Place, Partition]:
    with needs_extra("delta", f"{folder}: reading a Delta table"):
        from deltalake import DeltaTable

    with reporting(
        Exception, lambda error: _refusal(folder, f"its Delta log cannot be read ({str(error).strip()[:200]})")
    ):
        table = DeltaTable(folder)
        features, settings = set(table.protocol().reader_features or ()), table.metadata().configuration
        actions = pa.table(table.get_add_actions(flatten=False)).to_pylist()
    is_mapped = settings.get("delta.columnMapping.mode", "none") != "none"
    if unknown := sorted(
        (features - _PLAIN_FEATURES - {"columnMapping"}) | ({"columnMapping"} if is_mapped else set())
    ):
        raise _refusal(folder, f"this Delta table uses {', '.join(unknown)}")
    return {(folder / unquote(add["path"])).resolve(): _values(add.get("partition") or {}) for add in actions}


def _values(partition: dict[str, Any]) -> Partition:
    return tuple((name, None if value is None else str(value)) for name, value in partition.items())


def _refusal(folder: Place, cause: str) -> InputError:
    return InputError(
        f"{folder}: {cause}, and its files alone may give deleted rows. Export the table to plain Parquet."
    )
