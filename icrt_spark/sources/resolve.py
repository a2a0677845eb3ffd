"""Raw articles, resolved into documents, works, citations and aliases."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from icrt_spark.frames import materialize, whole_waves
from icrt_spark.lake.tables.ingest import ALIASES
from icrt_spark.parcels import PARCELS, Ranges, deliver, parcels
from icrt_spark.ragged import first_of_each
from icrt_spark.settings.ingest import IngestSettings
from icrt_spark.sources.citations import citations_of
from icrt_spark.sources.forms import IDENTIFIERS, STATED
from icrt_spark.sources.identity import WORK, Round, plan_rounds
from icrt_spark.sources.meetings import enrol, finish, hold_first, next_hashes
from icrt_spark.tasks import map_batches, map_partitions

# The forms that one task holds at a time, at about 1 KB each.
BLOCK_FORMS = 500_000

_NAMING = (*IDENTIFIERS, "title", "year")
_DETAILS = ("text", "words", "authors", "journal", "article_type", "license")


class Identified(NamedTuple):
    # Rows of `WORK`, with `excluded`.
    works: DataFrame
    # The public tables, less the columns that wikis alone have. `citations` is in order.
    documents: DataFrame
    citations: DataFrame


def identify_articles(raw: DataFrame, settings: IngestSettings) -> Identified:
    excluded = F.col("is_notice") | F.col("retracted") & F.lit(settings.exclude_retracted)
    forms = materialize(_forms(raw, settings))
    totals = forms.select(F.count("*"), F.sum("uses"), *map(F.count, IDENTIFIERS))
    ((total, uses, *counts),) = totals.collect()
    rounds = plan_rounds([kind for kind, count in zip(IDENTIFIERS, counts, strict=True) if count])
    works = materialize(_identify(forms, total, rounds)).withColumn("excluded", excluded)
    documents = works.where(F.col("copy").isNotNull())
    return Identified(works, _documents(raw, documents), citations_of(raw, works, uses))


def cited_works_and_aliases(works: DataFrame, citations: DataFrame) -> tuple[DataFrame, DataFrame]:
    """Both in the order of their tables."""
    counts = citations.groupBy(F.col("work_id").alias("id")).count()
    # Any other work is named only by a superseded copy, or by the notice that retracts it.
    known = materialize(
        works.select("id", "title", "year", "excluded", "copy", "uses", "aliases")
        .join(counts, "id", "left")
        .where("count is not null or copy is not null")
    )
    cited = known.where(F.col("count").isNotNull()).select(
        "id", "title", "year", "excluded", F.col("count").cast("int").alias("cited_by")
    )
    return cited.orderBy("id"), _aliases(known)


def with_first_seen(
    documents: DataFrame, previous: DataFrame, aliases: DataFrame, run_id: int
) -> DataFrame:
    """A document keeps the run that first held it, under this id or another of its own."""
    names = F.expr("array_compact(array(id, 'doi:' || doi, 'pmcid:' || pmcid))")
    earlier = (
        previous.select(F.explode(names).alias("alias"), "first_seen")
        .join(aliases, "alias", "left")
        .groupBy(F.coalesce("id", "alias").alias("id"))
        .agg(F.min("first_seen").alias("first_seen"))
    )
    return documents.join(earlier, "id", "left").fillna(run_id, "first_seen")


def _forms(raw: DataFrame, settings: IngestSettings) -> DataFrame:
    """A row of `STATED` for each copy, each way of citing a work, and each retracted id."""
    # Content breaks ties, so file names and order never matter.
    counts = F.coalesce("year", F.lit(0)), F.size("references.digest"), "words"
    # Not `lower`, whose first call spends three seconds on Unicode tables. (?!) matches nothing.
    types = "|".join(["(?!)", *map(re.escape, settings.exclude_types)])
    copies = raw.select(
        "digest",
        *_NAMING,
        "retracted",
        F.format_string("%s %05d %010d %010d", "version", *counts).alias("age"),
        F.col("article_type").rlike(f"(?iu)^(?:{types})$").alias("is_notice"),
    )
    references = raw.select(F.inline("references")).drop("mentions")
    cited = references.groupBy(references.columns).agg(F.count("*").alias("uses"))
    notices = raw.select(F.explode("retracts").alias("name")).select(
        F.xxhash64("name").alias("digest"),
        *(_identifier(F.col("name"), kind).alias(kind) for kind in IDENTIFIERS),
        F.lit(True).alias("retracted"),
        F.lit(0).alias("uses"),
    )
    forms = cited.unionByName(copies.unionByName(notices, True).distinct(), True)
    defaults: dict[str, Any] = dict.fromkeys(("title_is_guess", "is_notice", "retracted"), False)
    return forms.fillna(defaults | {"uses": 1}).select(STATED.names)


def _identifier(public_id: Column, kind: str) -> Column:
    if kind == "id":
        return F.when(~public_id.rlike("^(pmid|doi|pmcid):"), public_id)
    return F.when(public_id.startswith(f"{kind}:"), F.regexp_replace(public_id, r"^\w+:", ""))


def _identify(forms: DataFrame, total: int, rounds: list[Round]) -> DataFrame:
    """A row of `WORK` for each work. Forms that fit in one task stay there for all the rounds."""
    if total <= BLOCK_FORMS:
        return map_partitions(forms.coalesce(1), lambda rows: [finish(rows, rounds)], WORK)
    blocks = whole_waves(forms, total, BLOCK_FORMS)

    def passed_on(rows: pa.Table, by: Callable[..., pa.Table], turn: int) -> Iterator[pa.Table]:
        rows = by(rows, rounds[turn:])
        yield parcels(rows, next_hashes(rows) % blocks)

    passed = map_batches(forms, partial(passed_on, by=enrol, turn=0), PARCELS)
    for turn in range(len(rounds)):
        passed = deliver(blocks, partial(passed_on, by=hold_first, turn=turn), PARCELS, passed)
    return deliver(blocks, lambda rows: [finish(rows)], WORK, passed)


def _documents(raw: DataFrame, documents: DataFrame) -> DataFrame:
    details = raw.select(F.col("digest").alias("copy"), *_DETAILS)
    # Two files may hold the very same copy.
    return documents.join(details.distinct(), "copy").select(
        *_NAMING, *_DETAILS, "retracted", "excluded"
    )


def _aliases(works: DataFrame) -> DataFrame:
    """A name stands for the work whose id it is, else a document, else the most cited."""
    claims = works.select(
        F.explode(F.array_append("aliases", F.col("id"))).alias("alias"),
        "id",
        F.col("copy").isNull().alias("only_cited"),
        (-F.col("uses")).alias("disuse"),
    )
    tasks = whole_waves(works, works.count(), BLOCK_FORMS)
    ranges = Ranges.of(claims.select("alias", "id"), "alias", tasks)

    def post(rows: pa.Table) -> Iterator[pa.Table]:
        yield parcels(rows, ranges.block_of(rows["alias"]))

    def settle(rows: pa.Table) -> Iterator[pa.Table]:
        rows = rows.append_column("is_other", pc.not_equal(rows["alias"], rows["id"]))
        order = ("alias", "is_other", "only_cited", "disuse", "id")
        rows = rows.sort_by([(name, "ascending") for name in order])
        best = rows.filter(first_of_each(rows["alias"].to_numpy(), 1))
        yield best.filter(best["is_other"])

    return deliver(tasks, settle, ALIASES.schema, map_batches(claims, post, PARCELS))
