"""Ranked lists against See-also links and readers' clicks, beside a plain text search."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from zlib import crc32

import numpy as np
import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from icrt_spark.frames import materialize
from icrt_spark.metrics import average_precision, reciprocal_rank
from icrt_spark.ragged import whole
from icrt_spark.recommend.bags import PACKED_BAGS, Bags, Vocabulary, unit_vectors
from icrt_spark.recommend.blend import SIGNAL, best
from icrt_spark.recommend.index import search
from icrt_spark.recommend.lexical import vocabulary_of
from icrt_spark.tasks import map_batches

TOP = 10
CLICK_CUTS = (1, 5, 10)

# By page: its list, best first; and its See-also targets, or the clicks on each of its links.
Lists = Mapping[str, Sequence[str]]
Gold = Mapping[str, Mapping[str, int]]


def is_held_out(page: str) -> bool:
    """The default weights were fitted on the English pages for which this is false."""
    return crc32(page.encode()) % 2 == 1


def see_also_scores(lists: Lists, gold: Gold) -> dict[str, float]:
    pages = [(lists.get(page, ()), targets) for page, targets in gold.items()]
    return {
        f"map@{TOP}": fmean(average_precision(*page, TOP) for page in pages),
        "mrr": fmean(reciprocal_rank(*page, TOP) for page in pages),
    }


def click_scores(lists: Lists, gold: Gold) -> dict[str, float]:
    def share(page: str, k: int) -> float:
        clicks = gold[page]
        return sum(clicks.get(target, 0) for target in lists.get(page, ())[:k]) / sum(
            clicks.values()
        )

    return {f"ctr@{k}": fmean(share(page, k) for page in gold) for k in CLICK_CUTS}


def sampled_gold(links: DataFrame, pages: int) -> Gold:
    """Rows of (id, related_id, clicks), for at most `pages` pages chosen by a hash of the id."""
    targets = F.map_from_entries(F.collect_list(F.struct("related_id", "clicks")))
    rows = links.groupBy("id").agg(targets).orderBy(F.xxhash64("id"), "id").limit(pages).collect()
    return {row[0]: row[1] for row in rows}


def top_lists(scores: DataFrame, pages: DataFrame) -> Lists:
    """From rows of (id, related_id, score)."""
    wanted = scores.join(pages, "id", "left_semi").where("id != related_id")
    lists: dict[str, list[str]] = {}
    for row in sorted(best(wanted, TOP).select("id", "rank", "related_id").collect()):
        lists.setdefault(row.id, []).append(row.related_id)
    return lists


def tfidf_scores(bodies: DataFrame, pages: DataFrame) -> DataFrame:
    """Exact cosines of (1 + log count) x idf over whole bodies, with no term left out.

    Every text is compared with each of `pages`, which must be few enough to broadcast.
    """
    bags = materialize(map_batches(bodies, _counted, pa.schema({"id": pa.string()} | PACKED_BAGS)))
    queries = bags.sparkSession.sparkContext.broadcast(bags.join(pages, "id", "semi").toArrow())
    compare = partial(_compared, queries=queries, vocabulary=vocabulary_of(bags, bags.count()))
    return map_batches(bags, compare, SIGNAL)


def _counted(texts: pa.Table) -> Iterator[pa.Table]:
    yield pa.table({"id": texts["id"]} | Bags.of(whole(texts["body"])).pack())


def _compared(
    texts: pa.Table, queries: Broadcast[pa.Table], vocabulary: Broadcast[Vocabulary]
) -> Iterator[pa.Table]:
    def weighed(rows: pa.Table) -> Bags:
        counts, terms = Bags.unpack(rows)
        idf = vocabulary.value.idf(terms)[counts.indices]
        return Bags(unit_vectors(counts, (1 + np.log(counts.data)) * idf), terms)

    asking, texts = weighed(queries.value), texts.sort_by("id")
    index = weighed(texts).over(asking.terms).T.tocsr()
    for query, text, score in search(asking.counts, index, TOP + 1):
        columns = [queries.value["id"].take(query), texts["id"].take(text), score]
        yield pa.table(columns, SIGNAL.names)
