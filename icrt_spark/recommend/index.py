"""The arithmetic of text search: what is indexed, what is asked, and the best matches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import njit
from scipy.sparse import csr_array

from icrt_spark.proximity.block import keep_best
from icrt_spark.ragged import whole
from icrt_spark.recommend.bags import Bags, Vocabulary, unit_vectors

FIELDS = ("body", "text", "title")
# A term of the lead counts this often, besides its once in the body.
LEAD_REPEATS = 3
# A term weighs count^SATURATION x idf.
SATURATION = 0.7
# A text is indexed under this many of its terms, and asks for this many.
INDEXED_TERMS = 128
ASKED_TERMS = 64
# Cosines favour short texts (Singhal et al. 1996), so a match is scaled by length^PIVOT.
PIVOT = 0.2
QUERIES_A_PRODUCT = 500


class Titles(NamedTuple):
    """How often a title's terms count, and how much of its unit vector is added to a query's."""

    repeats: int
    share: float


# A wiki's title names the subject, which related pages name too. An article's is one more sentence.
NAMES, SENTENCES = Titles(20, 0.35), Titles(4, 0.15)


def count_fields(texts: pa.Table, titles: Titles) -> tuple[Bags, np.ndarray]:
    """One bag for each row of FIELDS, and how many terms its body and title have."""
    size = len(texts)
    counts, terms = Bags.of(pa.concat_arrays([whole(texts[name]) for name in FIELDS]))
    body, lead, title = (counts[at * size : (at + 1) * size] for at in range(len(FIELDS)))
    weighted = body + LEAD_REPEATS * lead + titles.repeats * title
    return Bags(weighted, terms), body.sum(axis=1) + title.sum(axis=1)


def weigh(
    bags: Bags, titles: pa.Array, lengths: np.ndarray, vocabulary: Vocabulary, title_share: float
) -> tuple[csr_array, csr_array]:
    """Each text's vector as it is indexed, and as it asks, over the terms of `bags`."""
    idf, counts = vocabulary.idf(bags.terms), bags.counts
    full = unit_vectors(counts, counts.data**SATURATION * idf[counts.indices])
    indexed = largest(full, INDEXED_TERMS)
    indexed = unit_vectors(indexed, indexed.data)
    indexed.data *= np.repeat(lengths**PIVOT, np.diff(indexed.indptr))
    title = Bags.of(titles).over(bags.terms)
    asked = full + np.float32(title_share) * unit_vectors(title, idf[title.indices])
    return indexed, largest(asked, ASKED_TERMS)


def search(queries: csr_array, index: csr_array, top: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Batches of (query, text, score), from (queries, terms) and (terms, texts)."""
    for start in range(0, queries.shape[0], QUERIES_A_PRODUCT):
        # The order of a sum must not depend on how the rows arrived.
        asking = queries[start : start + QUERIES_A_PRODUCT].sorted_indices()
        best = largest(asking @ index, top).tocoo()
        yield start + best.row, best.col, best.data


def largest(matrix: csr_array, top: int) -> csr_array:
    """The `top` largest entries of each row. Ties go to the smaller column."""
    starts = np.concatenate([[0], np.cumsum(np.diff(matrix.indptr).clip(max=top))])
    columns, values = _largest(
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int32),
        matrix.data.astype(np.float32),
        starts,
    )
    return csr_array((values, columns, starts), matrix.shape)


@njit(cache=True)
def _largest(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    for row in range(len(starts) - 1):
        first, count, top = starts[row], starts[row + 1] - starts[row], kept[row + 1] - kept[row]
        for i in range(keep_best(columns[first:], values[first:], count, top)):
            columns[kept[row] + i], values[kept[row] + i] = columns[first + i], values[first + i]
    return columns[: kept[-1]], values[: kept[-1]]
