"""Running kernels over Arrow tables in Spark tasks."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from icrt_spark import errors
from icrt_spark.frames import one_block_a_task, spark_schema

Kernel = Callable[[pa.Table], Iterable[pa.Table]]
StreamKernel = Callable[[Iterator[pa.RecordBatch]], Iterable[pa.Table]]

BATCH_ROWS, BATCH_BYTES = 50_000, 16 << 20
# One of our errors, in the Python traceback that Spark quotes from an executor.
QUOTED_ERROR = re.compile(
    r"^icrt_spark\.errors\.(\w+): (.*?)\s*(?:\n\n|\n\tat | SQLSTATE: |\Z)", re.M | re.S
)


@contextmanager
def user_errors() -> Iterator[None]:
    """Raise again, without the Java stack trace around it, an error of ours from an executor."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        if quoted := QUOTED_ERROR.findall(str(error)):
            kind, message = quoted[-1]
            raise getattr(errors, kind)(message) from None
        raise


def map_stream(frame: DataFrame, kernel: StreamKernel, schema: pa.Schema) -> DataFrame:
    """Call `kernel` on the batches of each partition that has any, as they arrive."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        batches = iter(batches)
        if (first := next(batches, None)) is not None:
            for table in kernel(chain([first], batches)):
                yield from table.select(schema.names).cast(schema).to_batches(BATCH_ROWS)

    return frame.mapInArrow(run, spark_schema(schema))


def map_batches(frame: DataFrame, kernel: Kernel, schema: pa.Schema) -> DataFrame:
    """Call `kernel` on about BATCH_BYTES of rows at a time."""
    return map_stream(
        frame, lambda batches: chain.from_iterable(map(kernel, gathered(batches))), schema
    )


def map_partitions(frame: DataFrame, kernel: Kernel, schema: pa.Schema) -> DataFrame:
    """Call `kernel` on all the rows of each partition that has any."""
    return map_stream(frame, lambda batches: kernel(pa.Table.from_batches(batches)), schema)


def map_blocks(frame: DataFrame, blocks: int, kernel: Kernel, schema: pa.Schema) -> DataFrame:
    """Call `kernel` on the rows of each value of `block`, which is from 0 to `blocks - 1`."""
    return map_partitions(one_block_a_task(frame, blocks), kernel, schema)


def gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Spark's small batches as tables of about BATCH_BYTES, each in one piece."""
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += batch.nbytes
        if size >= BATCH_BYTES:
            yield pa.Table.from_batches(held).combine_chunks()
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held).combine_chunks()
