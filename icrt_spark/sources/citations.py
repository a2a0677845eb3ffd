"""Reference lists, whose entries name forms, to the rows of `citations`, which name works."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from icrt_spark.frames import whole_waves
from icrt_spark.lake.tables.ingest import CITATIONS
from icrt_spark.parcels import PARCELS, Ranges, deliver, parcels
from icrt_spark.ragged import Ragged, in_order, starts_of, whole
from icrt_spark.tasks import map_batches

REFERENCES_A_TASK = 2_000_000


def citations_of(raw: DataFrame, works: DataFrame, references: int) -> DataFrame:
    """In order. `works` are rows of `WORK`, and `references` counts the entries in `raw`."""
    documents = works.where(F.col("copy").isNotNull()).select("copy", "id")
    lists = raw.select(F.col("digest").alias("copy"), "references.digest", "references.mentions")
    tasks = whole_waves(raw, references, REFERENCES_A_TASK)
    ranges = Ranges.of(documents, "id", tasks)

    def by_form(rows: pa.Table) -> Iterator[pa.Table]:
        entries = {name: pc.list_flatten(rows[name]) for name in rows.column_names if name != "id"}
        ids = rows["id"].take(pc.list_parent_indices(rows["digest"]))
        yield parcels(pa.table({"id": ids, **entries}), entries["digest"].to_numpy() % tasks)

    def by_document(entries: pa.Table, forms: pa.Table) -> Iterator[pa.Table]:
        cited = forms["id"].take(pc.index_in(entries["digest"], whole(forms["digest"])))
        rows = pa.table(
            {"doc_id": entries["id"], "work_id": cited, "mentions": entries["mentions"]}
        )
        rows = rows.filter(pc.not_equal(rows["doc_id"], cited))
        yield parcels(rows, ranges.block_of(rows["doc_id"]))

    entries = map_batches(lists.join(documents, "copy", "inner").drop("copy"), by_form, PARCELS)
    forms = map_batches(works.select("id", F.col("forms").alias("digest")), by_form, PARCELS)
    named = deliver(tasks, by_document, PARCELS, entries, forms)
    return deliver(tasks, lambda rows: [_merged(rows)], CITATIONS.schema, named)


def _merged(entries: pa.Table) -> pa.Table:
    """One row for each document and work, with the distinct mentions of all its entries."""
    (documents, document), (works, work) = in_order(entries["doc_id"]), in_order(entries["work_id"])
    pairs, pair = np.unique(document * len(works) + work, return_inverse=True)
    places = pc.list_flatten(entries["mentions"]).flatten()
    owners = pair[pc.list_parent_indices(entries["mentions"]).to_numpy()]
    mentions = np.stack([owners, *places])
    mentions = mentions[:, np.lexsort(mentions[::-1])]
    owners, *places = mentions[:, np.diff(mentions, prepend=-1).any(axis=0)]
    starts = starts_of(np.bincount(owners, minlength=len(pairs)))
    ids = documents.take(pairs // len(works)), works.take(pairs % len(works))
    return pa.table([*ids, *(Ragged(starts, at).lists() for at in places)], CITATIONS.column_names)
