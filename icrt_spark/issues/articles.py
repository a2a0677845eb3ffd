"""The articles to cluster, numbered in order of id, each with its reference profile."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from icrt_spark.frames import materialize, numbered, whole_waves
from icrt_spark.issues.profiles import Vocabulary, encode_works, pack_profiles
from icrt_spark.tasks import map_partitions

# The commonest terms, which take about 120 MB. Any others weigh on their titles and match nothing.
MOST_TERMS = 4_000_000
CITATIONS_PER_TASK = 1_000_000

ENCODED = pa.schema(
    {"work_id": pa.string(), "cited_by": pa.int32(), "weight": pa.float64(), "title": pa.binary()}
)
PACKED = pa.schema(
    {
        "doc_id": pa.string(),
        "references": pa.binary(),
        "terms": pa.binary(),
        "works": pa.list_(pa.string()),
    }
)


@dataclass(frozen=True)
class Articles:
    """`frame` has `article`, the number, and the columns of `pack_profiles`."""

    frame: DataFrame
    count: int
    # The N of Equation 9, which counts excluded documents too.
    citing: int
    vocabulary: "Broadcast[Vocabulary]"
    # The `term` and `display` of the same terms.
    spellings: "Broadcast[pa.Table]"

    @property
    def numbers(self) -> DataFrame:
        return self.frame.select("article", "doc_id")

    @property
    def profiles(self) -> DataFrame:
        """What `Profiles.of` needs, with each article's number and id."""
        return self.frame.drop("works")


def profile_articles(
    documents: DataFrame, citations: DataFrame, works: DataFrame, terms: DataFrame, size: int
) -> Articles:
    """The documents that cite something and are not excluded. `size` counts `citations`."""
    context, (commonest, other_irf) = terms.sparkSession.sparkContext, commonest_terms(terms)
    vocabulary = context.broadcast(Vocabulary.of(commonest, other_irf))
    spellings = context.broadcast(commonest.select(["term", "display"]))

    def encode(works: pa.Table) -> Iterator[pa.Table]:
        yield encode_works(works, vocabulary.value)

    encoded = map_partitions(works.select("id", "terms", "cited_by"), encode, ENCODED)
    references = citations.select("doc_id", "work_id").join(encoded, "work_id")
    tasks = whole_waves(citations, size, CITATIONS_PER_TASK)
    packed = map_partitions(
        references.repartition(tasks, "doc_id"), lambda rows: [pack_profiles(rows)], PACKED
    )
    included = documents.where(~F.col("excluded")).select(F.col("id").alias("doc_id"))
    numbers = numbered(included, "doc_id", "n").select("doc_id", F.col("n").cast("int").alias("n"))
    frame = materialize(packed.join(numbers, "doc_id", "left").withColumnRenamed("n", "article"))
    citing, count = frame.agg(F.count("*"), F.count("article")).collect()[0]
    return Articles(frame.where(F.isnotnull("article")), count, citing, vocabulary, spellings)


def commonest_terms(terms: DataFrame) -> tuple[pa.Table, float]:
    """Up to MOST_TERMS rows of `terms`, and the IRF of any others."""
    count, rarest = terms.agg(F.count("*"), F.max("irf")).collect()[0]
    if count <= MOST_TERMS:
        return terms.toArrow(), 0.0
    return terms.orderBy("irf", "idf", "term").limit(MOST_TERMS).toArrow(), rarest
