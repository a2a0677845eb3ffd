"""Pairs of co-cited works with their totals, from the block kernel."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from icrt_spark.frames import numbered
from icrt_spark.parcels import PARCELS
from icrt_spark.proximity.block import Block
from icrt_spark.proximity.blocks import map_mentions
from icrt_spark.proximity.kernel import UNITS, score_block
from icrt_spark.proximity.naming import Naming
from icrt_spark.proximity.sampling import DRAWN_PAIR, PairFilter, least_drawn
from icrt_spark.ragged import to_table
from icrt_spark.settings.proximity import ProximitySettings
from icrt_spark.tasks import map_batches

DRAWN = to_table(np.empty(0, DRAWN_PAIR)).schema


@dataclass(frozen=True)
class Cocitations:
    """All pairs, not yet formed. Each method gives some as rows of `cocitations`, in order."""

    numbers: DataFrame
    works: int
    mentions: DataFrame
    settings: ProximitySettings
    blocks: int

    @classmethod
    def of(
        cls,
        citations: DataFrame,
        works: DataFrame,
        documents: DataFrame,
        settings: ProximitySettings,
        blocks: int,
    ) -> "Cocitations":
        """Only `works` (id, cited_by) take part. `documents` (id, words) gives lengths."""
        numbers = numbered(works.select("id", "cited_by"), "id", "number")
        # The join then neither sorts the citations nor broadcasts a table that grows with them.
        mentions = _mentions(citations, numbers.hint("shuffle_hash"), documents, settings)
        return cls(numbers, numbers.count(), mentions, settings, blocks)

    def top_lists(self, top: int) -> DataFrame:
        """For each work `a`, its best partners `b`. Ties go to the smaller id."""
        return self._named(partial(score_block, settings=self.settings, top=top), self._most(top))

    def best_pairs(self, top: int) -> DataFrame:
        """Each pair a < b that is among the best of either work."""
        settings = self.settings

        def kernel(block: Block) -> Iterator[np.ndarray]:
            for pairs in score_block(block, settings, top):
                a, b = pairs["a"], pairs["b"]
                pairs["a"], pairs["b"] = np.minimum(a, b), np.maximum(a, b)
                yield pairs

        return self._named(kernel, self._most(top))

    def all_pairs(self) -> DataFrame:
        """Each pair a < b."""
        works = F.size(F.array_distinct("members")).cast("long")
        formed = self.mentions.agg(F.sum(works * works)).collect()[0][0] or 0
        kernel = partial(score_block, settings=self.settings, top=None)
        return self._named(kernel, min(formed, self.works**2) // 2)

    def sample(self, count: int, seed: int, where: PairFilter) -> DataFrame:
        """`count` pairs a < b, drawn uniformly from all that pass `where`."""
        settings, naming = self.settings, Naming.of(self.numbers, self.works, count)

        def kernel(block: Block) -> Iterator[pa.Table]:
            yield to_table(least_drawn(score_block(block, settings, None), count, seed, where))

        drawn = map_mentions(self.mentions, self.blocks, kernel, DRAWN).orderBy("draw").limit(count)
        posted = map_batches(drawn.drop("draw"), lambda pairs: [naming.posted(pairs)], PARCELS)
        return naming.named(posted, self.numbers)

    def _most(self, top: int) -> int:
        return self.works * min(top, self.works)

    def _named(self, kernel: Callable[[Block], Iterable[np.ndarray]], most_pairs: int) -> DataFrame:
        naming = Naming.of(self.numbers, self.works, most_pairs)

        def posted(block: Block) -> Iterator[pa.Table]:
            return (naming.posted(to_table(pairs)) for pairs in kernel(block))

        return naming.named(map_mentions(self.mentions, self.blocks, posted, PARCELS), self.numbers)


def _mentions(
    citations: DataFrame, numbers: DataFrame, documents: DataFrame, settings: ProximitySettings
) -> DataFrame:
    """One row a document, with the arrays that the kernel needs under these settings."""

    def each_mention(value: Column) -> Column:
        return F.array_repeat(value.cast("int"), F.greatest(F.size("positions"), F.lit(1)))

    def or_unknown(name: str) -> Column:
        return F.when(F.size(name) > 0, F.col(name)).otherwise(each_mention(F.lit(-1)))

    arrays = {"members": each_mention(F.col("number")), "positions": or_unknown("positions")}
    if settings.damping:
        arrays["cited_by"] = each_mention(F.col("cited_by"))
    if settings.distance == "structure":
        arrays |= {unit: or_unknown(unit) for unit in UNITS}
    link = F.struct(*(array.alias(name) for name, array in arrays.items()))
    mentions = (
        citations.join(numbers.withColumnRenamed("id", "work_id"), "work_id", "inner")
        .groupBy("doc_id")
        .agg(F.collect_list(link).alias("links"))
        .where(F.size("links") > 1)
        .select("doc_id", *(F.flatten(f"links.{name}").alias(name) for name in arrays))
    )
    if settings.distance == "relative":
        words = F.greatest("words", F.lit(1)).cast("int").alias("words")
        lengths = documents.select(F.col("id").alias("doc_id"), words)
        mentions = mentions.join(lengths, "doc_id", "inner")
    return mentions.drop("doc_id")
