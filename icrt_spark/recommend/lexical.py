"""Lexical similarity from an inverted index with short posting lists.

A term lists only the texts in which it weighs most, so a query costs the same in a corpus of any
size. A block of queries is sent the list of each term that it asks for, once.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.sparse import csr_array

from icrt_spark.frames import materialize, numbered, whole_waves
from icrt_spark.parcels import PARCELS, deliver, parcels
from icrt_spark.ragged import Ragged, distinct, from_lists, grouped, whole
from icrt_spark.recommend.bags import PACKED_BAGS, Bags, Vocabulary
from icrt_spark.recommend.index import Titles, count_fields, largest, search, weigh
from icrt_spark.tasks import map_batches

POSTINGS = 128
# A block's posting lists take at most QUERIES_A_BLOCK x ASKED_TERMS x POSTINGS x 8 bytes, 1.6 GB.
QUERIES_A_BLOCK = 25_000
# A task that cuts posting lists gets up to INDEXED_TERMS entries of 16 bytes for each.
TEXTS_A_TASK = 100_000
MAX_VOCABULARY = 2_000_000

COUNTED = pa.schema(
    {"id": pa.string(), "title": pa.string(), "asks": pa.bool_(), "length": pa.float32()}
    | PACKED_BAGS
)
# What one batch of texts sends on: its postings, the terms that it wants, and its queries.
SENT = PARCELS.append(pa.field("kind", pa.string()))
FREQUENCIES = pa.schema({"term": pa.int64(), "texts": pa.int64()})
FOUND = pa.schema({"id": pa.string(), "number": pa.int64(), "score": pa.float64()})


def similar_texts(
    texts: DataFrame, titles: Titles, top: int, queries_a_block: int = QUERIES_A_BLOCK
) -> DataFrame:
    """(id, related_id, score): for each text that `asks`, its `top` best, itself among them.

    `texts` has `id`, `title`, `text` (the lead), `body` and `asks`.
    """
    bags = materialize(map_batches(texts, partial(_counted, titles=titles), COUNTED))
    bags = numbered(bags, "id", "number")
    size, asking = bags.select(F.count("*"), F.count_if("asks")).collect()[0]
    shards, blocks = (
        whole_waves(bags, size, TEXTS_A_TASK),
        whole_waves(bags, asking, queries_a_block),
    )
    send = partial(
        _sent, vocabulary=vocabulary_of(bags, size), titles=titles, shards=shards, blocks=blocks
    )
    sent = materialize(map_batches(bags, send, SENT))
    postings, wanted, queries = (
        sent.where(F.col("kind") == kind).drop("kind") for kind in ("postings", "wanted", "queries")
    )
    lists = deliver(shards, _posting_lists, PARCELS, postings, wanted)
    found = deliver(blocks, partial(_searched, top=top), FOUND, lists, queries)
    names = bags.select("number", F.col("id").alias("related_id")).hint("shuffle_hash")
    return found.join(names, "number", "inner").select("id", "related_id", "score")


def vocabulary_of(bags: DataFrame, size: int) -> Broadcast[Vocabulary]:
    """From `size` rows of packed bags."""
    commonest = (
        map_batches(bags.select(*PACKED_BAGS), _frequencies, FREQUENCIES)
        .groupBy("term")
        .agg(F.sum("texts").alias("texts"))
        .where(F.col("texts") > 1)
        .orderBy(F.desc("texts"), "term")
        .limit(MAX_VOCABULARY)
        .toArrow()
        .sort_by("term")
    )
    vocabulary = Vocabulary(commonest["term"].to_numpy(), commonest["texts"].to_numpy(), size)
    return bags.sparkSession.sparkContext.broadcast(vocabulary)


def _counted(texts: pa.Table, titles: Titles) -> Iterator[pa.Table]:
    bags, lengths = count_fields(texts, titles)
    kept = {name: texts[name] for name in ("id", "title", "asks")}
    yield pa.table(kept | {"length": lengths.astype(np.float32)} | bags.pack())


def _frequencies(rows: pa.Table) -> Iterator[pa.Table]:
    counts, terms = Bags.unpack(rows)
    yield pa.table({"term": terms, "texts": np.bincount(counts.indices)})


def _sent(
    rows: pa.Table, vocabulary: Broadcast[Vocabulary], titles: Titles, shards: int, blocks: int
) -> Iterator[pa.Table]:
    """Postings and wanted terms go to the shard of their term, and queries to their block."""
    bags, numbers = Bags.unpack(rows), rows["number"].to_numpy().astype(np.int32)
    lengths = rows["length"].to_numpy()
    indexed, asked = weigh(bags, whole(rows["title"]), lengths, vocabulary.value, titles.share)
    entries = indexed.tocoo()
    postings = {"term": bags.terms[entries.col], "number": numbers[entries.row]}

    asking = np.flatnonzero(rows["asks"])
    asked, block = asked[asking], numbers[asking] % blocks
    wishes = Ragged(asked.indptr, asked.indices)
    column, wanted_by = np.divmod(
        distinct(wishes.values.astype(np.int64) * blocks + block[wishes.owners]), blocks
    )
    wanted = {"term": bags.terms[column], "block": wanted_by.astype(np.int32)}
    queries = {"id": rows["id"].take(asking)} | Bags(asked, bags.terms).pack()
    for kind, columns, to in (
        ("postings", postings | {"weight": entries.data}, postings["term"] % shards),
        ("wanted", wanted, wanted["term"] % shards),
        ("queries", queries, block),
    ):
        sent = parcels(pa.table(columns), to)
        yield sent.append_column("kind", pa.repeat(kind, len(sent)))


def _posting_lists(postings: pa.Table, wanted: pa.Table) -> Iterator[pa.Table]:
    """Cut the lists of a shard's terms, and send each block those that it wants."""
    terms, rows = np.unique(postings["term"].to_numpy(), return_inverse=True)
    weights, numbers = postings["weight"].to_numpy(), postings["number"].to_numpy()
    kept = largest(csr_array((weights, (rows, numbers))), POSTINGS)
    members, weights = (
        Ragged(kept.indptr, v).lists() for v in (kept.indices.astype(np.int32), kept.data)
    )
    lists = pa.table({"term": terms, "members": members, "weights": weights})
    wanted = wanted.append_column("row", pc.index_in(wanted["term"], pa.array(terms))).drop_null()
    by_block = grouped(wanted["block"].to_numpy(), wanted["row"].to_numpy(), 0)
    for block in np.flatnonzero(by_block.lengths).tolist():
        chosen = distinct(by_block.row(block))
        yield parcels(lists.take(chosen), block)


def _searched(lists: pa.Table, queries: pa.Table, top: int) -> Iterator[pa.Table]:
    lists = lists.sort_by("term")
    starts, members = from_lists(lists["members"])
    shape = len(lists), members.max(initial=0) + 1
    index = csr_array((from_lists(lists["weights"]).values, members, starts), shape)
    ids, asked = whole(queries["id"]), Bags.unpack(queries).over(lists["term"].to_numpy())
    for query, text, score in search(asked, index, top):
        yield pa.table([ids.take(query), text, score], FOUND.names)
