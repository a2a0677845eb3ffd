"""Parsed pages to documents, citations and works, with redirects followed."""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from icrt_spark.errors import InputError
from icrt_spark.frames import materialize, whole_waves
from icrt_spark.lake.tables.ingest import ALIASES, CITATIONS, WORKS
from icrt_spark.parcels import PARCELS, Ranges, deliver, parcels
from icrt_spark.ragged import whole
from icrt_spark.sources.vocabulary import COUNTS, count_by_title
from icrt_spark.sources.wiki.links import follow_chains, mentions_in, to_citations
from icrt_spark.tasks import map_batches, map_partitions
from icrt_spark.text.terms import Synonyms

# Up to this many redirects are sent to every task, which saves shuffling the links.
MAX_BROADCAST_REDIRECTS = 200_000
PAGES_A_TASK, CITATIONS_A_TASK = 50_000, 3_000_000
CITED = pa.schema(WORKS.schema.field(name) for name in ("id", "title", "cited_by", "missing"))


class Resolved(NamedTuple):
    documents: DataFrame
    # A row for each page, by title: sorting pages costs a sixtieth of sorting citations.
    links: DataFrame
    see_also: DataFrame
    aliases: DataFrame


def resolve_pages(raw: DataFrame, page_count: int) -> Resolved:
    pages = current_pages(raw)
    articles = pages.where(F.col("redirect").isNull())
    redirects = materialize(_redirects(pages))
    lookup = F.broadcast(redirects) if redirects.count() <= MAX_BROADCAST_REDIRECTS else redirects
    return Resolved(
        documents=articles.select(F.col("title").alias("id"), "title", "text", "words", "page_id"),
        links=materialize(_links(articles, lookup, page_count)),
        see_also=_see_also(articles, lookup),
        aliases=redirects.where(F.col("id") != ""),
    )


def current_pages(raw: DataFrame) -> DataFrame:
    """The newest revision of each title. Overlapping dumps, and parts of a history, repeat some."""
    titles = raw.groupBy("title").agg(F.count("*").alias("copies"), F.min("wiki"), F.max("wiki"))
    [(copies, first, last)] = titles.agg(
        F.max("copies"), F.min("min(wiki)"), F.max("max(wiki)")
    ).collect()
    if first != last:
        raise InputError(
            f"The dumps are of different wikis, {first} and {last}, whose titles would be mixed. "
            "Give each wiki a corpus of its own."
        )
    if copies in (None, 1):
        return raw
    newest_first = Window.partitionBy("title").orderBy(F.desc("revision"), F.desc("page_id"))
    return raw.withColumn("age", F.row_number().over(newest_first)).where("age = 1").drop("age")


def citations(links: DataFrame) -> DataFrame:
    """The rows of `citations`, in order."""
    return map_batches(links, lambda pages: [to_citations(pages)], CITATIONS.schema)


def cited_works(citations: DataFrame, citation_count: int, documents: DataFrame) -> DataFrame:
    """`CITED` of every link target, in order."""
    tasks = whole_waves(citations, citation_count, CITATIONS_A_TASK)
    ranges = Ranges.of(citations.select("doc_id", "work_id"), "work_id", tasks)

    def post(named: pa.Table) -> Iterator[pa.Table]:
        counted = _totals(named)
        yield parcels(counted, ranges.block_of(counted["id"]))

    def gather(counted: pa.Table) -> Iterator[pa.Table]:
        ids, links, pages = _totals(counted).filter(pc.field("links") > 0).sort_by("id").columns
        yield pa.table([ids, ids, links, pc.equal(pages, 0)], CITED.names)

    targets = citations.selectExpr("work_id as id", "1 as links", "0 as pages")
    named = targets.union(documents.selectExpr("id", "0", "1"))
    return deliver(tasks, gather, CITED, map_batches(named, post, PARCELS))


def count_citing(links: DataFrame, synonyms: Synonyms | None) -> DataFrame:
    """How many pages cite each term. A link's target is its title, so no join is needed."""

    def count(pages: pa.Table) -> Iterator[pa.Table]:
        mentions = mentions_in(pages)
        return count_by_title(mentions["page"].to_numpy(), whole(mentions["work"]), synonyms)

    return map_batches(links.drop("places"), count, COUNTS)


def _totals(named: pa.Table) -> pa.Table:
    summed = named.group_by("id", use_threads=False).aggregate([("links", "sum"), ("pages", "sum")])
    return summed.select(["id", "links_sum", "pages_sum"]).rename_columns(named.column_names)


def _redirects(pages: DataFrame) -> DataFrame:
    """(alias, id), where id ends the chain, and is empty if that is not in the main namespace."""
    steps = pages.where(F.col("redirect").isNotNull())
    first = steps.select(F.col("title").alias("alias"), F.col("redirect").alias("id"))
    second = steps.select(F.col("title").alias("id"), F.col("redirect").alias("next"))
    two_steps = first.join(second, "id", "left").select("alias", "id", "next")
    # Bots mend double redirects within days, so one task can follow those that remain.
    chained = two_steps.where(F.col("next").isNotNull()).repartition(1)
    followed = map_partitions(chained, lambda rows: [follow_chains(rows)], ALIASES.schema)
    return two_steps.where(F.col("next").isNull()).drop("next").unionByName(followed)


def _links(articles: DataFrame, redirects: DataFrame, page_count: int) -> DataFrame:
    """Pages move whole, each with the redirects that it links to; kernels follow them."""
    targets = articles.select("title", F.explode(F.split("links", "\n")).alias("alias"))
    by_page = (
        targets.join(redirects, "alias")
        .groupBy("title")
        .agg(F.collect_list("alias").alias("aliases"), F.collect_list("id").alias("ids"))
    )
    pages = articles.select("title", "links", "places").join(by_page, "title", "left")
    tasks = whole_waves(pages, page_count, PAGES_A_TASK)
    return pages.repartitionByRange(tasks, "title").sortWithinPartitions("title")


def _see_also(articles: DataFrame, redirects: DataFrame) -> DataFrame:
    links = articles.select(F.col("title").alias("doc_id"), F.explode("see_also").alias("alias"))
    targets = links.join(redirects, "alias", "left").select(
        "doc_id", F.coalesce("id", "alias").alias("work_id")
    )
    return targets.where("work_id != doc_id AND work_id != ''").distinct()
