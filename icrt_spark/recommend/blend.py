"""Bringing each document's signals together in one task."""

from collections.abc import Iterator, Mapping
from functools import reduce

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from icrt_spark.frames import whole_waves
from icrt_spark.lake.tables.recommend import RECOMMENDATIONS
from icrt_spark.parcels import PARCELS, Ranges, deliver, parcels
from icrt_spark.recommend.scoring import depth_for, ranked_lists
from icrt_spark.tasks import map_batches

SIGNAL = pa.schema({"id": pa.string(), "related_id": pa.string(), "score": pa.float64()})
# Of one signal, over all of a task's documents.
PROPOSALS_A_TASK = 1_000_000


def blend(
    signals: Mapping[str, DataFrame],
    weights: Mapping[str, float],
    top: int,
    documents: DataFrame,
    count: int,
) -> DataFrame:
    """Rows of `recommendations`, in order, for some of the `count` ids of `documents`.

    Each signal has the columns of `SIGNAL`. One of `weights` that is absent has a part of 0.
    """
    marked = (
        frame.select(
            "id",
            "related_id",
            F.lit(list(weights).index(name)).cast("byte").alias("signal"),
            # In single precision, sums that were added in different orders still tie.
            F.col("score").cast("float").alias("score"),
        )
        for name, frame in signals.items()
    )
    proposed = reduce(DataFrame.union, marked).where(F.col("id") != F.col("related_id"))
    tasks = whole_waves(documents, count * depth_for(top), PROPOSALS_A_TASK)
    ranges = Ranges.of(documents.select("id"), "id", tasks)

    def post(rows: pa.Table) -> Iterator[pa.Table]:
        yield parcels(rows, ranges.block_of(rows["id"]))

    def rank(rows: pa.Table) -> Iterator[pa.Table]:
        yield ranked_lists(rows, weights, top)

    return deliver(tasks, rank, RECOMMENDATIONS.schema, map_batches(proposed, post, PARCELS))


def best(scores: DataFrame, top: int) -> DataFrame:
    """The `top` rows of each `id` by `score`, with their `rank`. Ties go to the smaller id."""
    rank = F.row_number().over(Window.partitionBy("id").orderBy(F.desc("score"), "related_id"))
    return scores.withColumn("rank", rank).where(F.col("rank") <= top)
