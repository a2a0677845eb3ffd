"""Scoring candidate pairs, one block a task.

A block is two parts of the corpus, or one part against itself. It gets the profile of each article
that has a candidate in it, once, and forms its own pairs.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from icrt_spark.frames import materialize, whole_waves
from icrt_spark.issues.articles import Articles
from icrt_spark.issues.candidates import candidate_pairs
from icrt_spark.issues.ibs import score_pairs
from icrt_spark.issues.parts import Parts
from icrt_spark.issues.profiles import Profiles
from icrt_spark.matrices import incidence, products
from icrt_spark.parcels import PARCELS, deliver, parcels
from icrt_spark.ragged import Ragged, distinct, grouped, unpacked, whole
from icrt_spark.tasks import map_batches, map_blocks

log = logging.getLogger(__name__)

ARTICLES_PER_TASK = 80_000
PAIRS_PER_TASK = 5_000_000
# A part's own block is shared by at most this many tasks, each of which gets all its profiles.
MOST_SLICES = 8

PAIRS = pa.schema(
    {
        "a": pa.int32(),
        "b": pa.int32(),
        "a_id": pa.string(),
        "b_id": pa.string(),
        "ibs": pa.float64(),
        "iit": pa.binary(),
    }
)


@dataclass(frozen=True)
class Blocks:
    """`frame` has each article's keys, its part, and the other parts that share a key with it."""

    frame: DataFrame
    parts: int
    slices: int

    @property
    def count(self) -> int:
        return self.parts * self.slices + self.parts * (self.parts - 1) // 2

    def copies(self, rows: DataFrame) -> DataFrame:
        """A row for each block that needs it. The blocks of one part come first."""
        part = F.col("part")
        own = F.sequence(part * self.slices, (part + 1) * self.slices - 1)

        def shared_with(other: Column) -> Column:
            low, high = F.least(part, other), F.greatest(part, other)
            return self.parts * self.slices + F.shiftright(high * (high - 1), 1) + low

        blocks = F.concat(own, F.transform("others", shared_with))
        return rows.withColumn("block", F.explode(blocks)).drop("others")


def candidate_blocks(keys: DataFrame, parts: Parts, articles: int, candidates: int) -> Blocks:
    """`keys` is (article, keys), and `candidates` the number of pairs that share a key."""
    frame, others = parts.label(keys, "article"), F.array().cast("array<int>")
    if parts.count > 1:
        frame = materialize(frame)
        frame = frame.join(_other_parts(frame, parts.count, articles), "article", "left")
        frame = materialize(frame.withColumn("others", F.coalesce("others", others)))
    else:
        frame = frame.withColumn("others", others)
    slices = -(-whole_waves(keys, candidates, PAIRS_PER_TASK) // parts.count)
    return Blocks(frame, parts.count, min(slices, MOST_SLICES))


def describe_blocks(blocks: Blocks, candidates: int) -> dict[str, int]:
    """Log what scoring will cost, and return the figures."""
    sizes = blocks.copies(blocks.frame).groupBy("block").count()
    used, largest, copies = sizes.agg(F.count("*"), F.max("count"), F.sum("count")).collect()[0]
    log.info(
        "Scoring %s candidate pairs in %s %s; the largest block has %s articles",
        f"{candidates:,}",
        f"{used:,}",
        "block" if used == 1 else "blocks",
        f"{largest or 0:,}",
    )
    return {
        "candidate_pairs": candidates,
        "blocks": used,
        "largest_block": largest or 0,
        "profiles_sent": copies or 0,
    }


def score_blocks(blocks: Blocks, articles: Articles, min_ibs: float) -> DataFrame:
    """The `PAIRS` that share a key and reach `min_ibs`. Each is scored in exactly one block."""
    vocabulary, citing = articles.vocabulary, articles.citing
    slices, own_blocks = blocks.slices, blocks.parts * blocks.slices

    def score(rows: pa.Table) -> Iterator[pa.Table]:
        rows = rows.sort_by("article")
        block, parts = rows["block"][0].as_py(), rows["part"].to_numpy()
        numbers, ids = rows["article"].to_numpy(), whole(rows["doc_id"])
        profiles, keys = Profiles.of(rows, citing), unpacked(rows["keys"], np.int64)
        if is_own := block < own_blocks:
            right = np.arange(len(rows))
            left = right[block % slices :: slices]
        else:
            left, right = np.flatnonzero(parts == parts[0]), np.flatnonzero(parts != parts[0])
        for first, second in candidate_pairs(keys, left, right, once=is_own):
            a, b, ibs, iit = score_pairs(profiles, vocabulary.value, first, second, min_ibs)
            columns = [numbers[a], numbers[b], ids.take(a), ids.take(b), ibs, iit.packed()]
            yield pa.table(columns, PAIRS.names)

    copies = blocks.copies(blocks.frame.join(articles.profiles, "article"))
    return map_blocks(copies, blocks.count, score, PAIRS)


def _other_parts(frame: DataFrame, parts: int, articles: int) -> DataFrame:
    """(article, others) for the articles that share a key with another part."""
    tasks = whole_waves(frame, articles, ARTICLES_PER_TASK)

    def to_lists(rows: pa.Table) -> Iterator[pa.Table]:
        keys = unpacked(rows["keys"], np.int64)
        listed = rows.select(["article", "part"]).take(keys.owners)
        yield parcels(listed.append_column("key", [keys.values]), keys.values % tasks)

    def to_articles(rows: pa.Table) -> Iterator[pa.Table]:
        article, part, key = (column.to_numpy() for column in rows.columns)
        keys, lists = np.unique(key, return_inverse=True)
        spans = distinct(lists * parts + part)
        reach = incidence(grouped(spans // parts, spans % parts, len(keys)), parts)
        numbers, first, owners = np.unique(article, return_index=True, return_inverse=True)
        holds = incidence(grouped(owners, lists, len(numbers)), len(keys))
        for span, reached in products(holds, reach):
            found = Ragged(reached.indptr, reached.indices)
            found = found.where(found.values != part[first[span]][found.owners])
            owner = numbers[span][found.owners].astype(np.int64)
            yield parcels(pa.table({"pair": owner * parts + found.values}), owner % tasks)

    def gather(rows: pa.Table) -> Iterator[pa.Table]:
        article, other = np.divmod(distinct(rows["pair"].to_numpy()), parts)
        numbers, starts = np.unique(article, return_index=True)
        others = Ragged(np.append(starts, len(other)), other)
        yield pa.table({"article": numbers, "others": others.lists()})

    reached = deliver(tasks, to_articles, PARCELS, map_batches(frame, to_lists, PARCELS))
    schema = pa.schema({"article": pa.int32(), "others": pa.list_(pa.int32())})
    return deliver(tasks, gather, schema, reached)
