"""Shuffles from kernel to kernel, in which Spark moves a few parcels instead of many rows.

A parcel is an Arrow table as one binary value. The JVM copies it whole, where it would convert,
sort and serialise each row of the table, at several times the cost of most kernels.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from icrt_spark.ragged import grouped, whole
from icrt_spark.tasks import map_blocks

PARCELS = pa.schema({"block": pa.int32(), "parcel": pa.binary()})
# The JVM holds a parcel whole, in a few copies.
PARCEL_BYTES = 4 << 20
# With this many sampled keys to a range, ranges differ in size by about a tenth.
KEYS_A_RANGE = 100


def parcels(rows: pa.Table, blocks: np.ndarray | int = 0) -> pa.Table:
    """`rows` as `PARCELS`, in their order: all for one block, or row `i` for `blocks[i]`."""
    # numpy sorts keys of up to 16 bits by radix.
    keys = np.broadcast_to(blocks, len(rows)).astype(np.min_scalar_type(np.max(blocks, initial=0)))
    starts, order = grouped(keys, np.arange(len(rows)), 0)
    step = 1 + PARCEL_BYTES * len(rows) // max(rows.nbytes, 1)
    rows, addresses, contents = rows.take(order), [], []
    for block, (first, end) in enumerate(pairwise(starts.tolist())):
        for start in range(first, end, step):
            addresses.append(block)
            contents.append(_serialised(rows[start : min(start + step, end)]))
    return pa.table([addresses, contents], schema=PARCELS)


def deliver(
    blocks: int, kernel: Callable[..., Iterable[pa.Table]], schema: pa.Schema, *sides: DataFrame
) -> DataFrame:
    """Call `kernel` on each block, with a table of its rows from each frame of `PARCELS`.

    As in an inner join, a block is passed over unless every side has rows for it.
    """
    count = len(sides)

    def received(mail: pa.Table) -> Iterator[pa.Table]:
        by_side = [np.flatnonzero(mail["side"].to_numpy() == side) for side in range(count)]
        if all(map(len, by_side)):
            yield from kernel(*(opened(mail["parcel"][row] for row in rows) for rows in by_side))

    marked = (frame.withColumn("side", F.lit(side)) for side, frame in enumerate(sides))
    return map_blocks(reduce(DataFrame.union, marked), blocks, received, schema)


def opened(contents: Iterable[pa.BinaryScalar]) -> pa.Table:
    """The rows of some parcels, in their order. They are not copied."""
    return pa.concat_tables(pa.ipc.open_stream(one.as_buffer()).read_all() for one in contents)


def dealt(keys: pa.ChunkedArray, blocks: int) -> np.ndarray:
    """A block for each string, the same in every task."""
    return pd.util.hash_array(keys.to_numpy(), categorize=False) % blocks


def _serialised(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return sink.getvalue().to_pybytes()


@dataclass(frozen=True)
class Ranges:
    """Blocks of consecutive strings. If each block sorts its rows, all of them are in order."""

    # The first key of each range but the first.
    bounds: pa.Array

    @classmethod
    def of(cls, frame: DataFrame, key: str, count: int) -> "Ranges":
        """`count` ranges of column `key`, with about equally many of the distinct rows."""
        if count == 1:
            return cls(pa.array([], pa.string()))
        drawn = frame.orderBy(F.xxhash64(*frame.columns)).limit(KEYS_A_RANGE * count)
        keys = whole(drawn.select(key).toArrow()[key]).sort()
        return cls(keys.take(np.arange(1, count) * len(keys) // count) if len(keys) else keys)

    def block_of(self, keys: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """A binary search for all keys at once. numpy's would make a Python string of each."""
        blocks, last = np.zeros(len(keys), np.int32), len(self.bounds)
        for bit in reversed(range(last.bit_length())):
            higher = np.minimum(blocks + (1 << bit), last)
            blocks = np.where(pc.greater_equal(keys, self.bounds.take(higher - 1)), higher, blocks)
        return blocks
