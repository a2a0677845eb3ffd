"""The signals that come from other steps' tables. Each is (id, related_id, score).

`documents` has the `id` of each document that gets a list, and `works` the `id` and `cited_by` of
each work that may be in one.
"""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

# One of n links, or one of n others in an issue, scores 1 / sqrt(n). Past these sizes that is too
# little to matter, and leaving them out bounds the candidates of a work that is cited everywhere.
MAX_LINKS = 1000
MAX_ISSUE_SIZE = 200
# A link from a document, beside one to it: its reader has seen those already.
OUTGOING = 0.25


def cpi_scores(
    cocitations: DataFrame, documents: DataFrame, works: DataFrame, damping: float
) -> DataFrame:
    sides = F.array(F.struct("a", "b"), F.struct(F.col("b").alias("a"), F.col("a").alias("b")))
    return listed_cpi(cocitations.select(F.inline(sides), "cpi"), documents, works, damping)


def listed_cpi(
    lists: DataFrame, documents: DataFrame, works: DataFrame, damping: float
) -> DataFrame:
    """From each work `a`'s partners `b`."""
    pairs = lists.select(F.col("a").alias("id"), F.col("b").alias("related_id"), "cpi")
    score = (F.col("cpi") / F.pow("cited_by", damping)).cast("float")
    related = works.select(F.col("id").alias("related_id"), "cited_by")
    usable = pairs.join(documents, "id", "left_semi").join(related, "related_id", "inner")
    return usable.select("id", "related_id", score.alias("score"))


def link_scores(citations: DataFrame, documents: DataFrame, works: DataFrame) -> DataFrame:
    """The documents that cite a document, and the works that it cites."""
    citing = citations.select(F.col("doc_id").alias("id"), F.col("work_id").alias("related_id"))
    listed = documents.select(F.col("id").alias("related_id"), F.lit(True).alias("is_listed"))
    related = works.select(F.col("id").alias("related_id"), "cited_by").join(
        listed, "related_id", "left"
    )
    # In this order, the shuffle of the second join serves the window too.
    links = citing.join(related, "related_id", "inner").join(documents, "id", "left_semi")
    links = links.withColumn("cites", F.count("*").over(Window.partitionBy("id")))

    def link(of: str, to: str, among: str, weight: float) -> Column:
        score = (weight / F.sqrt(among)).alias("score")
        proposal = F.struct(F.col(of).alias("id"), F.col(to).alias("related_id"), score)
        return F.when(F.col(among) <= MAX_LINKS, proposal)

    outgoing = link("id", "related_id", "cites", OUTGOING)
    incoming = F.when(F.col("is_listed"), link("related_id", "id", "cited_by", 1))
    return links.select(F.inline(F.array(outgoing, incoming))).where(F.col("id").isNotNull())


def issue_scores(members: DataFrame, documents: DataFrame) -> DataFrame:
    """A row for each issue that two articles share. `members` has `issue_id` and `doc_id`."""
    issues = (
        members.select("issue_id", F.col("doc_id").alias("id"))
        .join(documents, "id", "left_semi")
        .groupBy("issue_id")
        .agg(F.collect_list("id").alias("ids"))
        .where(F.size("ids").between(2, MAX_ISSUE_SIZE))
    )
    score = 1 / F.sqrt(F.size("ids") - 1)
    return issues.select(F.explode("ids").alias("id"), "ids", score.alias("score")).select(
        "id", F.explode("ids").alias("related_id"), "score"
    )
