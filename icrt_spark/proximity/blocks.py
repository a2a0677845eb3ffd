"""Running a kernel over blocks, one block a task."""

from collections.abc import Callable, Iterable
from math import ceil

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from icrt_spark.frames import one_block_a_task
from icrt_spark.proximity.block import Block
from icrt_spark.tasks import map_stream

CITATIONS_A_BLOCK = 4_000_000


def block_count(spark: SparkSession, citations: int) -> int:
    """Few blocks, because a document is copied to every block that owns a work that it cites."""
    for_idle_cores = min(spark.sparkContext.defaultParallelism, 8, ceil(citations / 25_000))
    return max(1, for_idle_cores, ceil(citations / CITATIONS_A_BLOCK))


def map_mentions(
    mentions: DataFrame,
    blocks: int,
    kernel: Callable[[Block], Iterable[pa.Table]],
    schema: pa.Schema,
) -> DataFrame:
    """The rows that `kernel` yields for each block. `mentions` is as `Block.of` describes."""
    touched = F.array_distinct(F.transform("members", lambda member: member % blocks))
    copies = one_block_a_task(mentions.withColumn("block", F.explode(touched)), blocks)
    return map_stream(copies, lambda batches: kernel(Block.of(batches, blocks)), schema)
