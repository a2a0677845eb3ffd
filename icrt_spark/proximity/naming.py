"""Pairs of work numbers as pairs of ids, in order.

The ids are too many to send to every task, so the pairs go to them: first by `b`, then by `a`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from icrt_spark.frames import whole_waves
from icrt_spark.lake.tables.proximity import COCITATIONS
from icrt_spark.parcels import PARCELS, deliver, parcels
from icrt_spark.proximity.kernel import FAR
from icrt_spark.ragged import first_of_each, whole
from icrt_spark.tasks import map_batches

# Pairs and ids together. The first task by `a` gets about twice its share of pairs with a < b.
ROWS_A_TASK = 3_000_000


@dataclass(frozen=True)
class Naming:
    works: int
    blocks: int

    @classmethod
    def of(cls, numbers: DataFrame, works: int, most_pairs: int) -> "Naming":
        return cls(works, whole_waves(numbers, works + most_pairs, ROWS_A_TASK))

    def posted(self, pairs: pa.Table) -> pa.Table:
        """Rows of the kernel's `PAIR`, as the parcels that `named` takes."""
        return parcels(pairs, self._dealt(pairs["b"]))

    def named(self, posted: DataFrame, numbers: DataFrame) -> DataFrame:
        """Rows of `cocitations`. A pair that came twice, from each of its works, is there once."""
        names = numbers.select("number", "id")
        dealt = map_batches(names, lambda n: [parcels(n, self._dealt(n["number"]))], PARCELS)
        ranged = map_batches(names, lambda n: [parcels(n, self._ranged(n["number"]))], PARCELS)
        half_named = deliver(self.blocks, self._name_b, PARCELS, posted, dealt)
        return deliver(self.blocks, _name_a, COCITATIONS.schema, half_named, ranged)

    def _name_b(self, pairs: pa.Table, names: pa.Table) -> Iterator[pa.Table]:
        pairs = _once_in_order(pairs)
        yield parcels(
            pairs.append_column("b_id", _ids(pairs["b"], names)), self._ranged(pairs["a"])
        )

    def _dealt(self, numbers: pa.ChunkedArray) -> np.ndarray:
        return numbers.to_numpy() % self.blocks

    def _ranged(self, numbers: pa.ChunkedArray) -> np.ndarray:
        return numbers.to_numpy().astype(np.int64) * self.blocks // self.works


def _name_a(pairs: pa.Table, names: pa.Table) -> Iterator[pa.Table]:
    pairs = _once_in_order(pairs)
    closest = pairs["distance_min"].to_numpy()
    columns = dict(zip(pairs.column_names, pairs.columns, strict=True))
    named = {"a": _ids(pairs["a"], names), "b": pairs["b_id"]}
    yield pa.table(columns | named | {"distance_min": pa.array(closest, mask=closest == FAR)})


def _once_in_order(pairs: pa.Table) -> pa.Table:
    keys = pairs["a"].to_numpy().astype(np.int64) << 32 | pairs["b"].to_numpy()
    order = np.argsort(keys)
    return pairs.take(order[first_of_each(keys[order], 1)])


def _ids(numbers: pa.ChunkedArray, names: pa.Table) -> pa.ChunkedArray:
    return names["id"].take(pc.index_in(numbers, whole(names["number"]).cast(numbers.type)))
