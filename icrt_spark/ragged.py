"""Lists of numbers of unequal length, as flat arrays and as Arrow columns."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike


class Ragged(NamedTuple):
    """List `i` is `values[starts[i]:starts[i + 1]]`."""

    starts: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, lists: Sequence[Collection[int]]) -> "Ragged":
        lengths = np.fromiter(map(len, lists), np.int64)
        return cls(starts_of(lengths), np.fromiter(chain.from_iterable(lists), np.int64))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def owners(self) -> np.ndarray:
        """The list that each value is in."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)

    def row(self, index: int) -> np.ndarray:
        return self.values[self.starts[index] : self.starts[index + 1]]

    def where(self, keep: np.ndarray) -> "Ragged":
        """The same lists with only the values that `keep` marks."""
        return Ragged(starts_of(keep)[self.starts], self.values[keep])

    def take(self, rows: np.ndarray) -> "Ragged":
        lengths = self.lengths[rows]
        starts = starts_of(lengths)
        places = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], lengths)
        return Ragged(starts, self.values.take(places))

    def then(self, more: "Ragged") -> "Ragged":
        starts = np.concatenate([self.starts, self.starts[-1] + more.starts[1:]])
        return Ragged(starts, np.concatenate([self.values, more.values]))

    def lists(self) -> pa.Array:
        return pa.ListArray.from_arrays(self.starts.astype(np.int32), self.values)

    def packed(self) -> pa.Array:
        """A binary column: Spark copies its rows whole, where it converts a list value by value."""
        offsets = (self.starts * self.values.itemsize).astype(np.int32)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.values.tobytes())]
        return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)


def starts_of(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def grouped(owners: np.ndarray, values: np.ndarray, count: int) -> Ragged:
    """The values of each owner from 0 to `count - 1`, in their given order."""
    order = np.argsort(owners, kind="stable")
    return Ragged(starts_of(np.bincount(owners, minlength=count)), values.take(order))


def distinct(values: np.ndarray) -> np.ndarray:
    """Sorted. `np.unique` hashes integers, which is several times slower."""
    values = np.sort(values)
    return values[first_of_each(values, 1)]


def from_lists(column: pa.ChunkedArray | pa.Array) -> Ragged:
    lists = whole(column)
    lengths = lists.value_lengths().fill_null(0).to_numpy()
    return Ragged(starts_of(lengths), lists.flatten().to_numpy(zero_copy_only=False, writable=True))


def unpacked(column: pa.ChunkedArray | pa.Array, dtype: DTypeLike) -> Ragged:
    """The inverse of `Ragged.packed`."""
    blobs = whole(column.cast(pa.large_binary()))
    _, offsets, data = blobs.buffers()
    ends = np.frombuffer(offsets, np.int64)[blobs.offset : blobs.offset + len(blobs) + 1]
    values = np.frombuffer(bytearray(data[ends[0] : ends[-1]]), dtype)
    return Ragged((ends - ends[0]) // values.itemsize, values)


def to_table(records: np.ndarray) -> pa.Table:
    """A structured array, with a column for each field."""
    return pa.table({name: records[name] for name in records.dtype.names or ()})


def to_records(rows: pa.Table, layout: np.dtype) -> np.ndarray:
    records = np.empty(len(rows), layout)
    for name in layout.names or ():
        records[name] = rows[name]
    return records


def in_order(strings: pa.ChunkedArray | pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct strings, sorted, and the place of each of `strings` among them."""
    encoded = whole(strings).dictionary_encode()
    order = pc.sort_indices(encoded.dictionary)
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    return encoded.dictionary.take(order), places[encoded.indices]


def whole(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def first_of_each(owners: np.ndarray, count: int) -> np.ndarray:
    """Marks the first `count` entries of each run of equal values in the sorted `owners`."""
    keep = np.ones(len(owners), bool)
    keep[count:] = owners[count:] != owners[: max(len(owners) - count, 0)]
    return keep
