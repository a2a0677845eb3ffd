"""DataFrame operations that every step needs and Spark lacks."""

from functools import lru_cache
from itertools import accumulate
from math import ceil

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

# monotonically_increasing_id keeps the partition above this many bits of row number.
ROW_BITS = 33


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema)


def materialize(frame: DataFrame) -> DataFrame:
    """Compute a frame now, once, and forget how it was made.

    On a cluster a run names a checkpoint folder in the lake, so that the rows outlive a worker.
    """
    if frame.sparkSession.sparkContext.getCheckpointDir():
        return frame.checkpoint()
    return frame.localCheckpoint()


def ordered(frame: DataFrame, *keys: str) -> DataFrame:
    """`orderBy` samples its input first, which would run the frame's last kernel twice."""
    frame = materialize(frame)
    if frame.rdd.getNumPartitions() <= 1:
        return frame.sortWithinPartitions(*keys)
    return frame.orderBy(*keys)


def numbered(frame: DataFrame, key: str, name: str) -> DataFrame:
    """Add the column `name`: 0, 1, 2, ... in the order of the unique column `key`.

    A window would move every row to one task. This collects only a count for each partition.
    """
    rows = materialize(frame.orderBy(key).withColumn(name, F.monotonically_increasing_id()))
    partition = F.shiftright(name, ROW_BITS).cast("int")
    sizes = {row[0]: row[1] for row in rows.groupBy(partition).count().collect()}
    starts = accumulate((sizes.get(p, 0) for p in range(max(sizes, default=0))), initial=0)
    start = F.get(F.lit(list(starts)), partition)
    return rows.withColumn(name, start + F.col(name).bitwiseAND((1 << ROW_BITS) - 1))


def whole_waves(frame: DataFrame, size: int, per_task: int) -> int:
    """Tasks for `size`: a multiple of the cores, unless each would get under a tenth of its due."""
    cores = frame.sparkSession.sparkContext.defaultParallelism
    return min(cores * ceil(size / cores / per_task), ceil(10 * size / per_task)) or 1


def one_block_a_task(frame: DataFrame, blocks: int) -> DataFrame:
    """Give each value of `block`, 0 to blocks - 1, a partition of its own.

    Hashing the block numbers would leave a third of the partitions empty and double up others, so
    each is replaced by a key that is known to land in its partition.
    """
    if blocks == 1:
        return frame.repartition(1)
    key = F.get(F.lit(_landing_keys(frame.sparkSession, blocks)), F.col("block").cast("int"))
    return frame.repartition(blocks, key.cast("long"))


@lru_cache
def _landing_keys(spark: SparkSession, blocks: int) -> list[int]:
    keys = spark.range(0, 40 * blocks, numPartitions=1)
    landed = {row[0]: row[1] for row in keys.select(F.pmod(F.hash("id"), blocks), "id").collect()}
    return [landed[block] for block in range(blocks)]
