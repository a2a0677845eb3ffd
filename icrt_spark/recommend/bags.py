"""Texts as bags of terms, and the bags as TF-IDF vectors."""

import re
from functools import lru_cache
from hashlib import blake2b
from string import punctuation
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from icrt_spark.ragged import Ragged, unpacked
from icrt_spark.text.terms import terms
from icrt_spark.text.words import UNSPACED_SCRIPTS

PACKED_BAGS = {"terms": pa.binary(), "counts": pa.binary()}
_UNSPACED = re.compile(
    "([" + "".join(f"{chr(first)}-{chr(end - 1)}" for first, end in UNSPACED_SCRIPTS) + "]+)"
)


class Bags(NamedTuple):
    # (texts, terms)
    counts: csr_array
    # Each column's term as a 64-bit hash, ascending. Tasks agree on it without a shared table.
    terms: np.ndarray

    @classmethod
    def of(cls, texts: pa.Array) -> "Bags":
        """The tokenizer sees each distinct word once, and Arrow does the rest."""
        lists = pc.ascii_split_whitespace(texts.fill_null(""))
        words = pc.ascii_trim(lists.flatten(), punctuation).dictionary_encode()
        keys = list(map(_keys, words.dictionary.to_pylist()))
        starts, flat = Ragged.of(keys)
        by_word = cls.listed(starts, flat, np.ones(len(flat), np.float32))
        ones = np.ones(len(words), np.float32)
        shape = len(texts), len(keys)
        by_text = csr_array((ones, words.indices.to_numpy(), lists.offsets.to_numpy()), shape)
        return cls(by_text @ by_word.counts, by_word.terms)

    @classmethod
    def listed(cls, starts: np.ndarray, keys: np.ndarray, counts: np.ndarray) -> "Bags":
        """Text `i` has the terms `keys[starts[i]:starts[i + 1]]`."""
        terms, columns = np.unique(keys, return_inverse=True)
        return cls(csr_array((counts, columns, starts), (len(starts) - 1, len(terms))), terms)

    @classmethod
    def unpack(cls, rows: pa.Table) -> "Bags":
        counts = unpacked(rows["counts"], np.float32).values
        return cls.listed(*unpacked(rows["terms"], np.int64), counts)

    def pack(self) -> dict[str, pa.Array]:
        """The columns of `PACKED_BAGS`."""
        counts = self.counts.sorted_indices()
        return {
            "terms": Ragged(counts.indptr, self.terms[counts.indices]).packed(),
            "counts": Ragged(counts.indptr, counts.data).packed(),
        }

    def over(self, terms: np.ndarray) -> csr_array:
        """The counts with these ascending terms as the columns."""
        _, ours, theirs = np.intersect1d(self.terms, terms, assume_unique=True, return_indices=True)
        shape = len(self.terms), len(terms)
        return self.counts @ csr_array((np.ones(len(ours), np.float32), (ours, theirs)), shape)


class Vocabulary(NamedTuple):
    """The commonest terms, ascending, and how many texts have each. Any other counts as in one."""

    terms: np.ndarray
    frequencies: np.ndarray
    texts: int

    def idf(self, terms: np.ndarray) -> np.ndarray:
        first, end = (np.searchsorted(self.terms, terms, side) for side in ("left", "right"))
        frequencies = np.ones(len(terms), np.float32)
        frequencies[first < end] = self.frequencies[first[first < end]]
        return np.log(np.float32(self.texts + 1) / frequencies)


def unit_vectors(counts: csr_array, weights: np.ndarray) -> csr_array:
    """Rows of length 1 that have `weights` where `counts` has entries."""
    rows = Ragged(counts.indptr, weights).owners
    scaled = (weights / np.sqrt(np.bincount(rows, weights**2))[rows]).astype(np.float32)
    return csr_array((scaled, counts.indices, counts.indptr), counts.shape, copy=True)


@lru_cache(maxsize=1 << 19)
def _keys(word: str) -> tuple[int, ...]:
    found: list[str] = []
    for at, piece in enumerate(_UNSPACED.split(word)):
        # Where no space marks a word's end, each two neighbouring letters are a term.
        found += [piece[i : i + 2] for i in range(len(piece) - 1 or 1)] if at % 2 else terms(piece)
    digests = (blake2b(term.encode(), digest_size=8).digest() for term in found)
    return tuple(int.from_bytes(digest, signed=True) for digest in digests)
