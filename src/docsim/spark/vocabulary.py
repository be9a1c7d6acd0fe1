"""Document frequencies over all partitions. Each word has one partition that adds it up, so no process has them all."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from docsim.runtime.arrays import TEXT, number_sorted
from docsim.runtime.hashing import digest
from docsim.runtime.jit import Array
from docsim.spark.flow import Flow, Here, Mail, Step, by_partition, partition_of


def add_up(flow: Flow, counted: Step, partitions: int) -> Step:
    """Mail for `totals`. Each value of `counted` begins with some distinct strings and their local frequencies."""

    def ask(_: Here, value: tuple[Any, ...]) -> Mail:
        strings, df = value[:2]
        for home, rows in by_partition(partition_of(digest(strings), partitions)):
            yield home, (rows.astype(np.int32), strings.take(rows), df[rows].astype(np.int32))

    def answer(here: Here, mail: list[tuple[int, tuple[Array, pa.Array, Array]]]) -> Iterator[tuple[int, Any]]:
        positions, distinct = number_sorted(pa.concat_arrays([pa.array([], TEXT), *(asked[1] for _, asked in mail)]))
        df = np.zeros(len(distinct), np.int64)
        np.add.at(df, positions, np.concatenate([df[:0], *(asked[2] for _, asked in mail)]))
        # Partitions are alike, so taking turns numbers all strings nearly from the commonest to the rarest.
        numbers = np.argsort(np.argsort(-df, kind="stable")) * partitions + here.number
        start = 0
        for source, (rows, _, _) in mail:
            own, start = positions[start : start + len(rows)], start + len(rows)
            yield source, (rows, df[own], numbers[own])

    return flow.send(answer, flow.send(ask, counted))


def totals(count: int, mail: list[tuple[int, tuple[Array, Array, Array]]]) -> tuple[Array, Array]:
    """For a partition's `count` strings: their frequencies in the collection, and their numbers in it."""
    df, numbers = np.zeros((2, count), np.int64)
    for _, (rows, some_df, some_numbers) in mail:
        df[rows], numbers[rows] = some_df, some_numbers
    return df, numbers
