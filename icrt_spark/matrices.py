"""Sparse matrices with a row for each list, and what scipy does not do with them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from icrt_spark.ragged import Ragged, first_of_each, starts_of

# Entries of a sparse product that are formed at once.
MOST_PRODUCTS = 4_000_000


def incidence(lists: Ragged, columns: int, dtype: DTypeLike = np.int64) -> sparse.csr_array:
    """A 1 for each value of each list. It shares the lists' arrays."""
    ones = np.ones(len(lists.values), dtype)
    return sparse.csr_array((ones, lists.values, lists.starts), (len(lists.starts) - 1, columns))


def counted(lists: Ragged, columns: int) -> sparse.csr_array:
    """How often each list has each value."""
    counts = incidence(lists, columns, np.float32).copy()
    counts.sum_duplicates()
    return counts


def products(
    left: sparse.csr_array, right: sparse.csr_array
) -> Iterator[tuple[slice, sparse.csr_array]]:
    """`left @ right`, a bounded span of rows at a time."""
    before = starts_of(np.diff(right.indptr)[left.indices])[left.indptr[:-1]]
    firsts = np.flatnonzero(np.diff(before // MOST_PRODUCTS, prepend=-1))
    for start, end in pairwise([*firsts, len(before)]):
        yield slice(start, end), left[start:end] @ right


def strongest(matrix: sparse.sparray, count: int) -> sparse.csr_array:
    """Keep each row's `count` largest positive entries; in a tie, the earlier columns."""
    matrix = sparse.csr_array(matrix, dtype=np.float32)
    matrix.sort_indices()
    owners = Ragged(matrix.indptr, matrix.data).owners
    # Positive floats sort as their bits do, so one sort of integers ranks every row.
    bits = np.maximum(matrix.data, 0).view(np.int32)
    order = np.argsort((owners << 32) - bits, kind="stable")
    keep = np.zeros(matrix.nnz, bool)
    keep[order[first_of_each(owners, count)]] = True
    keep &= bits > 0
    starts, columns = Ragged(matrix.indptr, matrix.indices).where(keep)
    return sparse.csr_array((matrix.data[keep], columns, starts), matrix.shape)


def unit_rows(matrix: sparse.sparray, dtype: DTypeLike = np.float32) -> sparse.csr_array:
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    scale = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    return sparse.csr_array(sparse.diags_array(scale) @ matrix, dtype=dtype)
