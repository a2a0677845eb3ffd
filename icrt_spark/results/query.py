"""Spark SQL over `CORPUS.TABLE`, each table pinned at the version that its run published."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import ParseException, PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import to_arrow_schema

from icrt_spark.errors import SettingsError
from icrt_spark.lake.catalog import Lake
from icrt_spark.lake.snapshot import Snapshot
from icrt_spark.lake.tables import PUBLIC_TABLES
from icrt_spark.parcels import PARCELS, opened, parcels
from icrt_spark.storage import hadoop_uri
from icrt_spark.tasks import map_batches

# Statements that only read, though they are not queries.
INSPECTION = re.compile(r"(?:show|desc|describe|explain)\b", re.I)
SESSION = {
    # The corpora's names must never reach a metastore that other people share.
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.defaultCatalog": "spark_catalog",
    # Otherwise Spark rewrites ${...} even inside a string.
    "spark.sql.variable.substitute": "false",
    # From Spark 4.1 the parser binds :names, unless this is set, and Delta's parser drops them.
    "spark.sql.legacy.parameterSubstitution.constantsOnly": "true",
}


def visible_corpora(
    lake: Lake, corpus: str | None, as_of: int | None
) -> tuple[list[Snapshot], str | None]:
    """The corpora that a query sees, and the one whose tables need no prefix."""
    # Each corpus counts its own runs, so an earlier run shows one corpus alone.
    snapshots = lake.snapshots() if as_of is None else []
    if len(snapshots) > 1 and not corpus:
        return snapshots, None
    chosen = lake.snapshot(corpus, as_of)
    return snapshots or [chosen], chosen.name


def run_query(
    spark: SparkSession,
    snapshots: Sequence[Snapshot],
    sql: str,
    parameters: Mapping[str, Any] | None = None,
    default: str | None = None,
) -> DataFrame:
    """The result of a statement that only reads. Tables of corpus `default` need no prefix."""
    session = _session(spark.sparkContext, tuple((s.uri, s.run_id) for s in snapshots))
    sql = sql.strip().rstrip("; \n")
    words = set(re.findall(r"\w+", sql.lower()))
    if sql.lower().startswith("show"):
        words |= set(PUBLIC_TABLES)
    with query_errors():
        if not INSPECTION.match(sql):
            _check_is_query(session, sql)
        for snapshot in snapshots:
            is_named = snapshot.name == default or _schema(snapshot.name) in words
            _declare(session, snapshot, words if is_named else set())
        session.catalog.setCurrentDatabase(_schema(default) if default else "default")
        return session.sql(sql, dict(parameters or {}))


def stream(result: DataFrame) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """A result in order, holding one partition at a time. A repeated column name gets a number."""
    seen: Counter[str] = Counter()
    names = []
    for name in result.columns:
        seen[name.lower()] += 1
        names.append(name if seen[name.lower()] == 1 else f"{name}_{seen[name.lower()]}")
    schema = to_arrow_schema(result.toDF(*names).schema)
    # Spark cannot pass a column with a dot in its name to Python.
    plain = result.toDF(*(f"c{place}" for place in range(len(names))))
    packed = map_batches(plain, lambda rows: [parcels(rows)], PARCELS)
    return schema, (
        batch
        for row in packed.toLocalIterator(prefetchPartitions=True)
        for batch in opened([pa.scalar(row.parcel)]).rename_columns(names).cast(schema).to_batches()
    )


@contextmanager
def query_errors() -> Iterator[None]:
    """Report what Spark found wrong with a query, without its plan or stack trace."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        # An error that Spark has a name for is the root cause, however it is wrapped.
        named = re.search(r"\[[A-Z][A-Z_.]+\] .*", str(error))
        message = named[0] if named else str(error).strip().partition("\n")[0]
        if "TABLE_OR_VIEW_NOT_FOUND" in message:
            message = message.partition(" Verify")[0]
            message += " Write CORPUS.TABLE; `icrt status` lists both."
        message = re.sub(r" SQLSTATE: \w+|;$", "", message)
        raise SettingsError(f"The query failed: {message}") from None


@lru_cache(maxsize=8)
def _session(context: SparkContext, runs: tuple[tuple[str, int], ...]) -> SparkSession:
    """A session with a catalog of its own, which only ever holds views of these runs."""
    jvm: Any = context._jvm
    private = jvm.org.apache.spark.sql.classic.SparkSession(context._jsc.sc(), SESSION)
    return SparkSession(context, private)


def _check_is_query(session: SparkSession, sql: str) -> None:
    parser = session._jsparkSession.sessionState().sqlParser()
    try:
        parser.parseQuery(sql)
    except ParseException:
        # This raises the better message where the statement is not SQL at all.
        parser.parsePlan(sql)
        raise SettingsError(
            "`icrt query` only reads. Give it one SELECT, and keep the result with --output."
        ) from None


def _schema(corpus: str) -> str:
    return corpus.lower().replace("-", "_")


def _declare(session: SparkSession, snapshot: Snapshot, names: set[str]) -> None:
    """Declare the corpus, and a view of each of these names that is one of its tables."""
    schema = f"`{_schema(snapshot.name)}`"
    # A schema must have a folder, though views never use it.
    with TemporaryDirectory() as folder:
        session.sql(f"CREATE SCHEMA IF NOT EXISTS {schema} LOCATION '{hadoop_uri(folder)}'")
    for name, table in PUBLIC_TABLES.items():
        if name in names and snapshot.has(table):
            path = hadoop_uri(snapshot.folder(name)).replace("`", "``")
            version = snapshot.versions.get(name)
            pinned = "" if version is None else f"VERSION AS OF {version}"
            view = f"{schema}.{name}"
            session.sql(
                f"CREATE VIEW IF NOT EXISTS {view} AS SELECT * FROM delta.`{path}` {pinned}"
            )
