import psutil
import pyarrow as pa

from icrt_spark.tasks import map_batches


def test_a_local_task_reaches_its_kernel_without_tcp(spark):
    def connections(_):
        yield pa.table({kind: [len(psutil.Process().net_connections(kind))] for kind in kinds})

    kinds = ("tcp", "unix")
    schema = pa.schema(dict.fromkeys(kinds, pa.int64()))
    (found,) = map_batches(spark.range(1), connections, schema).collect()
    assert found.unix and not found.tcp
