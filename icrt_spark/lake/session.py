"""The Spark session: the platform's if there is one, else ours with Delta and quiet logs."""

import logging
import os
import shutil
import sys
import tempfile

import psutil
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from icrt_spark.errors import PlatformError
from icrt_spark.lake.jars import add_missing_jars
from icrt_spark.settings import Settings

DEFAULTS = {
    "spark.app.name": "icrt-spark",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    # One step generates several hundred classes, and the next reuses many of them.
    "spark.sql.codegen.cache.maxEntries": "2000",
    "spark.checkpoint.compress": "true",
    "spark.cleaner.referenceTracking.cleanCheckpoints": "true",
    # Each costs a job or a stack walk for every write or column, and nothing here reads them.
    "spark.databricks.delta.writeChecksumFile.enabled": "false",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
LOCAL_DEFAULTS = {
    # Nothing needs to reach a local run from outside.
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.log.level": "FATAL",
    # Loopback TCP can stall for good when a task's input and output both fill their buffers.
    "spark.python.unix.domain.socket.enabled": "true",
    # Each copy of the session that Delta makes would get a class loader, and compile anew.
    "spark.sql.artifact.isolation.enabled": "false",
    # Every sort and aggregation of every task clears a page, by default of 64 MB.
    "spark.buffer.pageSize": "8m",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
}
JAVA_OPTIONS = (
    "-XX:+UseParallelGC",
    # Loading Spark's classes would otherwise set off several full collections.
    "-XX:MetaspaceSize=256m",
    # Without the optimising compiler the default is 48 MB, which Spark's generated code overflows.
    "-XX:ReservedCodeCacheSize=240m",
    # A short run touches each page of its heap for the first time.
    "-XX:+UseTransparentHugePages",
    # Keep the optimising compiler for the loops over rows: on the planner it is a net loss.
    "-XX:Tier4InvocationThreshold=200000",
    "-XX:Tier4MinInvocationThreshold=20000",
    "-XX:Tier4CompileThreshold=400000",
    "-XX:Tier4BackEdgeThreshold=500000",
)
# For a few hundred documents, where no loop runs long enough to repay its compilation.
SMALL_INPUT_SETTINGS = {
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "2",
}


def spark_session(settings: Settings) -> SparkSession:
    """The running session, untouched, or a new one. What spark-submit set is never overridden."""
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(name).disabled = True
    if SparkContext._active_spark_context is not None:
        return SparkSession.builder.getOrCreate()

    chosen = {f"spark.{key}": value for key, value in settings.spark.items()}
    _start_jvm(chosen)
    conf = SparkConf()
    local = _is_local(conf.get("spark.master") or chosen.get("spark.master") or "local[*]")
    on_s3 = settings.lake.startswith(("s3://", "s3a://"))
    defaults = DEFAULTS | (LOCAL_DEFAULTS if local else {}) | (_s3_defaults() if on_s3 else {})
    for key, value in (defaults | chosen).items():
        conf.setIfMissing(key, value)
    jars = add_missing_jars(SparkContext._jvm, on_s3)
    if local:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    elif jars:
        conf.set("spark.jars", ",".join(filter(None, [conf.get("spark.jars", ""), *jars])))
    return SparkSession.builder.config(conf=conf).getOrCreate()


def is_submitted() -> bool:
    """Whether spark-submit started this process."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_local(spark: SparkSession) -> bool:
    return _is_local(str(spark.sparkContext.master))


def _is_local(master: str) -> bool:
    return master.partition("[")[0] == "local"


def _start_jvm(chosen: dict[str, str]) -> None:
    """Join spark-submit's JVM, or start one whose own output stays off the terminal."""
    if SparkContext._gateway or is_submitted():
        SparkContext._ensure_initialized()
        return
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise PlatformError("Spark needs Java 17 or 21. Install a JDK, or set JAVA_HOME.")
    # In local mode this heap is the executor's too. Python workers need the rest.
    gibibytes = max(1, psutil.virtual_memory().total // 3 // 2**30)
    launch = {
        "spark.driver.memory": f"{gibibytes}g",
        "spark.driver.defaultJavaOptions": " ".join(JAVA_OPTIONS),
    }
    conf = SparkConf(loadDefaults=False).setAll(list((launch | chosen).items()))
    with tempfile.TemporaryFile("w+") as output:
        try:
            gateway = launch_gateway(conf, {"stdout": output, "stderr": output})
        except PySparkRuntimeError:
            output.seek(0)
            causes = [line for line in output if not line.startswith("\t")]
            raise PlatformError(
                f"Spark did not start. It needs Java 17 or 21.\n{''.join(causes[-5:])}"
            ) from None
    SparkContext._ensure_initialized(gateway=gateway)


def _s3_defaults() -> dict[str, str]:
    """Point Hadoop where the AWS variables point every other client."""
    defaults = {"spark.hadoop.fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem"}
    if endpoint := os.environ.get("AWS_ENDPOINT_URL"):
        defaults["spark.hadoop.fs.s3a.endpoint"] = endpoint
        defaults["spark.hadoop.fs.s3a.path.style.access"] = "true"
    return defaults
