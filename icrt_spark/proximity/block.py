"""One task's share of the co-citations, and the choice of a row's best entries.

A block owns some works, holds the mentions of every document that cites one of them, and so can
total one work's pairs at a time without ever storing all pairs.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numba import njit

# A kernel hands its rows on once it has this many.
BATCH_ROWS = 1_000_000


@dataclass(frozen=True)
class Block:
    # Document i is mentions starts[i] to starts[i + 1].
    starts: np.ndarray
    # A list column has one value a mention, any other column one value a document.
    columns: dict[str, np.ndarray]
    # Each owned work's first mention in each document that cites it, ordered by work.
    owned: np.ndarray

    @classmethod
    def of(cls, batches: Iterable[pa.RecordBatch], blocks: int) -> "Block":
        """From int32 rows of `block` and `members`, in which a work's mentions stand together.

        A block can hold most of a corpus's mentions, so each column grows in place.
        """
        buffers: dict[str, bytearray] = defaultdict(bytearray)
        starts, owned, held = [], [], 0
        for batch in batches:
            values = {name: _values(batch[name]) for name in batch.schema.names}
            for name, column in values.items():
                buffers[name] += column.data
            lengths = batch["members"].value_lengths().to_numpy()
            members, begins = values["members"], np.cumsum(lengths, dtype=np.int64) - lengths
            first = np.concatenate([[True], members[1:] != members[:-1]])
            first[begins] = True
            owned.append(held + np.flatnonzero(first & (members % blocks == values["block"][0])))
            starts.append(held + begins)
            held += len(members)
        columns = {name: np.frombuffer(buffer, np.int32) for name, buffer in buffers.items()}
        mentions = np.concatenate(owned)
        by_work = mentions[np.argsort(columns["members"][mentions], kind="stable")]
        return cls(np.concatenate([*starts, [held]]), columns, by_work)

    @property
    def owned_documents(self) -> np.ndarray:
        """The document of each mention in `owned`."""
        return np.searchsorted(self.starts, self.owned, side="right") - 1


def _values(column: pa.Array) -> np.ndarray:
    flat = column.flatten() if pa.types.is_list(column.type) else column
    return flat.to_numpy().astype(np.int32, casting="equiv", copy=False)


@njit(cache=True)
def keep_best(members: np.ndarray, scores: np.ndarray, count: int, top: int) -> int:
    """Move the `top` best of the first `count` entries to the front, best first; say how many.

    Scores are float32 and not negative. Single precision hides the order in which a sum was
    added, so equal sums tie however the input was partitioned, and the smaller member wins.
    """
    bits = scores.view(np.int32)
    size = min(count, top)
    heap = np.full(size, -1, np.int64)
    for i in range(count):
        key = np.int64(bits[i]) << 32 | 0x7FFFFFFF - members[i]
        if key > heap[0]:
            _replace_least(heap, size, key)
    for last in range(size - 1, -1, -1):
        members[last], bits[last] = 0x7FFFFFFF - (heap[0] & 0x7FFFFFFF), heap[0] >> 32
        _replace_least(heap, last, heap[last])
    return size


@njit(cache=True)
def _replace_least(heap: np.ndarray, size: int, key: int) -> None:
    parent, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += heap[child + 1] < heap[child]
        if key <= heap[child]:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = key
