"""Bibliographic coupling across a corpus: each article's lists and its best links."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from icrt_spark.frames import materialize, whole_waves
from icrt_spark.issues.articles import Articles
from icrt_spark.issues.candidates import ENTRY, MEMBER, Lists, couple, entries_of, lists_of
from icrt_spark.issues.profiles import Profiles
from icrt_spark.parcels import PARCELS, deliver, parcels
from icrt_spark.ragged import Ragged, distinct, grouped, starts_of, to_records, to_table, unpacked
from icrt_spark.tasks import map_batches, map_blocks

ARTICLES_PER_TASK = 40_000
# Members of all the lists that a task's articles are on, counted once for each article.
MEMBERS_PER_TASK = 30_000_000
LISTS_PER_ROW = 50_000

HEAD = np.dtype([("key", "i8"), ("kind", "i4"), ("length", "i4")])
LISTS = pa.schema(
    {"block": pa.int32(), "heads": pa.binary(), "members": pa.binary(), "load": pa.int64()}
)
COUPLED = pa.schema(
    {
        "article": pa.int32(),
        "keys": pa.binary(),
        "candidates": pa.int32(),
        "partners": pa.list_(pa.int32()),
        "weights": pa.list_(pa.float64()),
    }
)


@dataclass(frozen=True)
class Coupling:
    """`frame` has a row of `COUPLED` for each article that is on a list."""

    frame: DataFrame
    candidates: int

    @property
    def keys(self) -> DataFrame:
        return self.frame.select("article", "keys")

    @property
    def links(self) -> DataFrame:
        """(a, b, weight): `b` is among the best of `a`. A mutual link is there twice."""
        links = F.inline(F.arrays_zip("partners", "weights")).alias("b", "weight")
        return self.frame.select(F.col("article").alias("a"), links)


def couple_articles(articles: Articles, hub_citations: int, links: int) -> Coupling:
    lists = materialize(_lists(articles, hub_citations))
    blocks = whole_waves(lists, lists.agg(F.sum("load")).collect()[0][0] or 0, MEMBERS_PER_TASK)

    def copy_to_blocks(rows: pa.Table) -> Iterator[pa.Table]:
        lists = _unpack(rows)
        members = lists.members
        touched = distinct(members.owners * blocks + members.values["article"] % blocks)
        by_block = grouped(touched % blocks, touched // blocks, blocks)
        for block in np.flatnonzero(by_block.lengths).tolist():
            yield from _pack(lists, by_block.row(block), block)

    def link(rows: pa.Table) -> Iterator[pa.Table]:
        for found in couple(_unpack(rows), links, rows["block"][0].as_py(), blocks):
            lists = found.partners.lists(), found.weights.lists()
            yield pa.table(
                [found.articles, found.keys.packed(), found.candidates, *lists], COUPLED.names
            )

    copies = map_batches(lists, copy_to_blocks, LISTS) if blocks > 1 else lists
    frame = materialize(map_blocks(copies, blocks, link, COUPLED))
    return Coupling(frame, (frame.agg(F.sum("candidates")).collect()[0][0] or 0) // 2)


def _lists(articles: Articles, hub: int) -> DataFrame:
    blocks = whole_waves(articles.frame, articles.count, ARTICLES_PER_TASK)
    vocabulary, citing = articles.vocabulary, articles.citing

    def claim(rows: pa.Table) -> Iterator[pa.Table]:
        numbers = rows["article"].to_numpy()
        entries = entries_of(Profiles.of(rows, citing), numbers, vocabulary.value, citing, hub)
        yield parcels(to_table(entries), entries["key"] % blocks)

    def gather(rows: pa.Table) -> Iterator[pa.Table]:
        lists = lists_of(to_records(rows, ENTRY), hub)
        return _pack(lists, np.arange(len(lists.keys)), block=0)

    return deliver(blocks, gather, LISTS, map_batches(articles.profiles, claim, PARCELS))


def _pack(lists: Lists, chosen: np.ndarray, block: int) -> Iterator[pa.Table]:
    for start in range(0, len(chosen), LISTS_PER_ROW):
        keys, kinds, members = lists.take(chosen[start : start + LISTS_PER_ROW])
        heads = np.rec.fromarrays([keys, kinds, members.lengths], HEAD)
        load = np.square(members.lengths).sum()
        yield pa.table(
            [[block], [heads.tobytes()], [members.values.tobytes()], [load]], LISTS.names
        )


def _unpack(rows: pa.Table) -> Lists:
    heads = unpacked(rows["heads"], HEAD).values
    members = Ragged(starts_of(heads["length"]), unpacked(rows["members"], MEMBER).values)
    return Lists(heads["key"], heads["kind"], members)
