"""Nearest neighbours by dot product: exact among few, sharded and approximate among many.

A task indexes one shard of the candidates, and a share of the queries streams past it.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from math import ceil

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from icrt_spark.frames import one_block_a_task
from icrt_spark.recommend.blend import SIGNAL, best
from icrt_spark.tasks import gathered, map_stream
from icrt_spark.vcp.arrays import matrix
from icrt_spark.vcp.index import EXACT_ROWS, Index

# A gigabyte of vectors. Every query is sent to every shard.
SHARD_ROWS = 500_000
# Fewer queries are not worth a task, which must index its shard first.
QUERY_ROWS = 5_000


def nearest(
    queries: DataFrame,
    candidates: DataFrame,
    top: int,
    by_cosine: bool = False,
    shard_rows: int = SHARD_ROWS,
    exact_rows: int = EXACT_ROWS,
) -> DataFrame:
    """For each query, the `top` other candidates with the largest dot products, or cosines.

    Both frames have `id` and `vector`. The result has `id`, `related_id` and `score`.
    """
    shards = ceil(candidates.count() / shard_rows) or 1
    cores = queries.sparkSession.sparkContext.defaultParallelism
    shares = min(ceil(cores / shards), ceil(queries.count() / QUERY_ROWS)) or 1

    def sent(rows: DataFrame, is_query: bool, blocks: Column) -> DataFrame:
        block = F.explode(blocks).alias("block")
        return rows.select("id", "vector", F.lit(is_query).alias("is_query"), block)

    shard, share = (F.pmod(F.xxhash64("id"), count) for count in (shards, shares))
    rows = sent(candidates, False, F.transform(_upto(shares), lambda n: shard * shares + n)).union(
        sent(queries, True, F.transform(_upto(shards), lambda n: n * shares + share))
    )
    in_turn = one_block_a_task(rows, shards * shares).sortWithinPartitions(
        "is_query", F.xxhash64("id")
    )
    search = partial(_search, top=top, by_cosine=by_cosine, exact_rows=exact_rows)
    found = map_stream(in_turn, search, SIGNAL)
    return best(found, top).drop("rank") if shards > 1 else found


def _upto(count: int) -> Column:
    return F.sequence(F.lit(0), F.lit(count - 1))


def _search(
    batches: Iterable[pa.RecordBatch], top: int, by_cosine: bool, exact_rows: int
) -> Iterator[pa.Table]:
    """A task's rows are its candidates, then its queries."""

    def vectors_of(rows: pa.Table) -> np.ndarray:
        vectors = matrix(rows["vector"])
        # A vector of zeros stays as it is.
        return (
            vectors / np.linalg.norm(vectors, axis=1)[:, None].clip(1e-15) if by_cosine else vectors
        )

    ids, vectors, index = pa.array([], pa.string()), np.empty(0), None
    for is_query, run in groupby(_split(batches), lambda batch: batch["is_query"][0].as_py()):
        if not is_query:
            shard = pa.Table.from_batches(run).sort_by("id")
            ids, vectors = shard["id"].combine_chunks(), vectors_of(shard)
            del shard
            continue
        for asking in gathered(run) if len(ids) else ():
            queries = vectors_of(asking)
            index = index or Index(vectors, queries, exact_rows)
            scores, rows = index.search(queries, top + 1)
            own = pc.index_in(asking["id"], ids).fill_null(-1).to_numpy()
            is_other = (rows >= 0) & (rows != own[:, None])
            query, place = np.nonzero(is_other & (is_other.cumsum(axis=1) <= top))
            columns = [asking["id"].take(query), ids.take(rows[query, place]), scores[query, place]]
            yield pa.table(columns, SIGNAL.names)


def _split(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Batches that hold only candidates or only queries."""
    for batch in batches:
        first_query = batch["is_query"].false_count
        yield from filter(len, (batch[:first_query], batch[first_query:]))
