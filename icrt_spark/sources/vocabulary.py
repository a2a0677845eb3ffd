"""The terms of the cited works' titles, and their weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from icrt_spark.frames import materialize, whole_waves
from icrt_spark.lake.schema import STRINGS
from icrt_spark.parcels import PARCELS, dealt, deliver, opened, parcels
from icrt_spark.ragged import whole
from icrt_spark.tasks import Kernel, map_batches
from icrt_spark.text.columns import distinct_terms, tokenize
from icrt_spark.text.terms import Synonyms

# The citations whose terms one task holds at a time.
BLOCK_CITATIONS = 1_000_000
COUNTS = pa.schema({"term": pa.string(), "documents": pa.int64()})
SPELLINGS = pa.schema({"term": pa.string(), "spelling": pa.string(), "count_all": pa.int64()})
# No term is empty, so this one counts the citing documents in the same pass.
_ANY_TERM = ""


class Weights(NamedTuple):
    terms: DataFrame
    citing_documents: int


@dataclass(frozen=True)
class Titles:
    """Works with their `terms`, distinct and sorted, and `spellings`: how the title writes each.

    They are read three times, so they are kept as parcels, which the JVM need not convert.
    """

    kept: DataFrame
    columns: pa.Schema

    @classmethod
    def of(cls, works: DataFrame, synonyms: Synonyms | None) -> "Titles":
        def tokenized(rows: pa.Table) -> Iterator[pa.Table]:
            terms, spelled = distinct_terms(whole(rows["title"]), synonyms)
            yield parcels(rows.append_column("terms", terms).append_column("spellings", spelled))

        columns = to_arrow_schema(works.schema).append(pa.field("terms", STRINGS))
        return cls(materialize(map_batches(works, tokenized, PARCELS)), columns)

    @property
    def works(self) -> DataFrame:
        """As they were given, in the same order, with `terms`."""
        return self.map(lambda rows: [rows], self.columns)

    def map(self, kernel: Kernel, schema: pa.Schema) -> DataFrame:
        return map_batches(self.kept, lambda mail: kernel(opened(mail["parcel"])), schema)


def count_citing(titles: Titles, citations: DataFrame, citation_count: int) -> DataFrame:
    """`COUNTS` for each block of documents."""
    blocks = whole_waves(citations, citation_count, BLOCK_CITATIONS)

    def by_work(rows: pa.Table) -> Iterator[pa.Table]:
        yield parcels(rows, dealt(rows["id"], blocks))

    def by_document(cited: pa.Table, works: pa.Table) -> Iterator[pa.Table]:
        terms = works["terms"].take(pc.index_in(cited["id"], whole(works["id"])))
        documents = cited["document"].to_numpy()
        yield parcels(pa.table({"document": documents, "terms": terms}), documents % blocks)

    cited = citations.select(F.col("work_id").alias("id"), F.xxhash64("doc_id").alias("document"))
    works = titles.map(lambda rows: by_work(rows.select(["id", "terms"])), PARCELS)
    joined = deliver(blocks, by_document, PARCELS, map_batches(cited, by_work, PARCELS), works)
    return deliver(blocks, count_documents, COUNTS, joined)


def weigh_terms(titles: Titles, work_count: int, citing_counts: DataFrame) -> Weights:
    """Each term's commonest spelling, IRF and IDF."""
    in_works = (
        titles.map(_count_spellings, SPELLINGS)
        .groupBy("term", "spelling")
        .agg(F.sum("count_all").alias("works"))
        .groupBy("term")
        .agg(
            F.min_by("spelling", F.struct(-F.col("works"), "spelling")).alias("display"),
            F.sum("works").alias("works"),
        )
    )
    by_block = materialize(citing_counts)
    totals = by_block.where(F.col("term") == _ANY_TERM).collect()
    citing = sum(row.documents for row in totals)
    in_documents = by_block.groupBy("term").agg(F.sum("documents").alias("documents"))
    terms = in_works.join(in_documents, "term", "inner").select(
        "term",
        "display",
        F.log2(work_count / F.col("works")).alias("irf"),
        F.log2(citing / F.col("documents")).alias("idf"),
    )
    return Weights(terms, citing)


def count_documents(cited: pa.Table) -> Iterator[pa.Table]:
    """From (document, terms), in any order, to how many documents have each term."""
    documents, document_of = np.unique(cited["document"].to_numpy(), return_inverse=True)
    terms = pc.list_flatten(cited["terms"]).combine_chunks().dictionary_encode()
    owners = document_of[pc.list_parent_indices(cited["terms"]).to_numpy()]
    yield from _counts(owners, terms, len(documents))


def count_by_title(
    documents: np.ndarray, titles: pa.Array, synonyms: Synonyms | None
) -> Iterator[pa.Table]:
    """As `count_documents`, from all that some documents cite, with the documents numbered."""
    rows, terms, _ = tokenize(titles, synonyms)
    return _counts(documents[rows], terms, int(np.count_nonzero(np.bincount(documents))))


def _counts(owners: np.ndarray, terms: pa.DictionaryArray, total: int) -> Iterator[pa.Table]:
    pairs = np.sort(terms.indices.to_numpy().astype(np.int64) << 32 | owners)
    counts = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32)
    yield pa.table({"term": terms.dictionary, "documents": counts})
    yield pa.table({"term": [_ANY_TERM], "documents": [total]})


def _count_spellings(works: pa.Table) -> Iterator[pa.Table]:
    spelled = pa.table(
        [pc.list_flatten(works[name]) for name in ("terms", "spellings")], SPELLINGS.names[:2]
    )
    yield spelled.group_by(spelled.column_names, use_threads=False).aggregate([([], "count_all")])
