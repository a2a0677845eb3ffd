"""Shuffles from kernel to kernel, in which Spark moves a few parcels instead of many rows.

A parcel is an Arrow table as one binary value. The JVM copies it whole, where it would convert,
sort and serialise each row of the table, at several times the cost of most kernels.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from icrt_spark.ragged import grouped, whole
from icrt_spark.tasks import map_blocks

PARCELS = pa.schema({"block": pa.int32(), "parcel": pa.binary()})
# The JVM holds a parcel whole, in a few copies.
PARCEL_BYTES = 4 << 20
# With this many sampled keys to a range, ranges differ in size by about a tenth.
KEYS_A_RANGE = 100


def parcels(rows: pa.Table, blocks: np.ndarray) -> pa.Table:
    """`rows` as `PARCELS`, where row `i` is for block `blocks[i]`."""
    # numpy sorts keys of up to 16 bits by radix.
    keys = blocks.astype(np.min_scalar_type(blocks.max(initial=0)))
    starts, order = grouped(keys, np.arange(len(rows)), 0)
    step = 1 + PARCEL_BYTES * len(rows) // max(rows.nbytes, 1)
    rows, addresses, contents = rows.take(order), [], []
    for block, (first, end) in enumerate(pairwise(starts.tolist())):
        for start in range(first, end, step):
            addresses.append(block)
            contents.append(to_bytes(rows[start : min(start + step, end)]))
    return pa.table([addresses, contents], schema=PARCELS)


def deliver(
    blocks: int, kernel: Callable[..., Iterable[pa.Table]], schema: pa.Schema, *sides: DataFrame
) -> DataFrame:
    """Call `kernel` on each block, with a table of its rows from each frame of `PARCELS`.

    As in an inner join, a block is passed over unless every side has rows for it.
    """
    count = len(sides)

    def opened(mail: pa.Table) -> Iterator[pa.Table]:
        tables: list[list[pa.Table]] = [[] for _ in range(count)]
        for side, parcel in zip(mail["side"].to_pylist(), mail["parcel"], strict=True):
            tables[side].append(from_bytes(parcel.as_buffer()))
        if all(tables):
            yield from kernel(*map(pa.concat_tables, tables))

    marked = (frame.withColumn("side", F.lit(side)) for side, frame in enumerate(sides))
    return map_blocks(reduce(DataFrame.union, marked), blocks, opened, schema)


def to_bytes(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return sink.getvalue().to_pybytes()


def from_bytes(content: bytes | pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()


@dataclass(frozen=True)
class Ranges:
    """Blocks of consecutive strings. If each block sorts its rows, all of them are in order."""

    # The first key of each range but the first.
    bounds: np.ndarray

    @classmethod
    def of(cls, frame: DataFrame, key: str, count: int) -> "Ranges":
        """`count` ranges with about equally many of the distinct values in column `key`."""
        if count == 1:
            return cls(np.empty(0, object))
        drawn = frame.select(key).orderBy(F.xxhash64(key)).limit(KEYS_A_RANGE * count).toArrow()
        keys = np.sort(drawn[key].to_numpy())
        return cls(keys[np.arange(1, count) * len(keys) // count])

    def block_of(self, keys: pa.Array | pa.ChunkedArray) -> np.ndarray:
        encoded = whole(keys).dictionary_encode()
        blocks = np.searchsorted(self.bounds, np.asarray(encoded.dictionary), side="right")
        return blocks[encoded.indices.to_numpy()]
