"""Which pairs of articles are worth scoring, and which are most closely coupled.

Two articles are candidates if they are on the same list. There is a list for
- each work that is no hub;
- each two hubs that are among an article's rarest;
- each two of the terms that most mark out an article's reference titles. These find the strong
  pairs that share no reference at all.

No list is long, so an article's candidates do not grow in number with the corpus.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from scipy import sparse

from icrt_spark.issues.profiles import Profiles, Vocabulary
from icrt_spark.matrices import incidence, products
from icrt_spark.ragged import Ragged, first_of_each, starts_of

HUBS = 8
MARKING_TERMS = 14
LONGEST_TERM_LIST = 100
# A list that is too long is cut into pieces of this length, with like articles side by side.
PIECE = 20
# What a list adds to a pair. The sum shows how many lists of each kind the two share.
TERM_PAIR, HUB_PAIR, WORK = 1, 1 << 7, 1 << 12

# An article's claim to be on the list `key`. `topic` stands for its two most marking terms.
ENTRY = np.dtype(
    [("key", "i8"), ("topic", "i8"), ("article", "i4"), ("references", "i4"), ("kind", "i4")]
)
MEMBER = np.dtype([("article", "i4"), ("references", "i4")])


class Lists(NamedTuple):
    keys: np.ndarray
    kinds: np.ndarray
    # Of `MEMBER`.
    members: Ragged

    def take(self, rows: np.ndarray) -> "Lists":
        return Lists(self.keys[rows], self.kinds[rows], self.members.take(rows))


class Coupled(NamedTuple):
    """Each of `articles` with its lists' keys, its number of candidates and its best links."""

    articles: np.ndarray
    keys: Ragged
    candidates: np.ndarray
    partners: Ragged
    # The bibliographic coupling (Equation 1) of each link.
    weights: Ragged


def entries_of(
    profiles: Profiles, articles: np.ndarray, vocabulary: Vocabulary, citing: int, hub: int
) -> np.ndarray:
    """The `ENTRY` rows of the profiles, whose numbers are `articles`."""
    works = Ragged(profiles.starts, profiles.works)
    is_hub = profiles.cited_by > hub
    hubs = works.where(is_hub)
    terms = _marking_terms(profiles, vocabulary, citing)
    leading = terms.where(first_of_each(terms.owners, 2))
    topics = np.zeros(len(articles), np.int64)
    shifts = np.where(first_of_each(leading.owners, 1), 32, 0)
    np.add.at(topics, leading.owners, leading.values << shifts)
    keys = {
        WORK: works.where(~is_hub & (profiles.cited_by > 1)),
        HUB_PAIR: _pair_keys(hubs.where(first_of_each(hubs.owners, HUBS))),
        TERM_PAIR: _pair_keys(terms),
    }
    owners = np.concatenate([lists.owners for lists in keys.values()])
    entries = np.empty(len(owners), ENTRY)
    entries["key"] = np.concatenate([lists.values for lists in keys.values()])
    entries["kind"] = np.repeat(list(keys), [len(lists.values) for lists in keys.values()])
    entries["topic"], entries["article"] = topics[owners], articles[owners]
    entries["references"] = works.lengths[owners]
    return entries


def lists_of(entries: np.ndarray, hub: int) -> Lists:
    """The lists of two articles or more. `entries` must have all the entries of each key."""
    runs = _by_key(entries)
    lengths = runs.lengths[runs.owners]
    longest = np.where(runs.values["kind"] == TERM_PAIR, min(hub, LONGEST_TERM_LIST), hub)
    long = runs.values[lengths > longest]
    long = long[np.lexsort((long["article"], long["topic"], long["key"]))]
    place = np.arange(len(long)) - np.searchsorted(long["key"], long["key"])
    long["key"] = _hashed(_hashed(long["key"]) + place // min(hub, PIECE))
    runs = _by_key(np.concatenate([runs.values[(lengths > 1) & (lengths <= longest)], long]))
    heads = runs.values[runs.starts[:-1]]
    members = runs.values[list(MEMBER.names or ())].astype(MEMBER)
    return Lists(heads["key"], heads["kind"], Ragged(runs.starts, members))


def couple(lists: Lists, links: int, block: int = 0, blocks: int = 1) -> Iterator[Coupled]:
    """Each article of the block, whose number is `block` modulo `blocks`, with its `links` best."""
    members = lists.members.values
    references = np.zeros(members["article"].max(initial=0) + 1, np.int64)
    references[members["article"]] = members["references"]
    kinds = lists.kinds[lists.members.owners].astype(np.int64)
    holding = sparse.csr_array(
        (kinds, members["article"].copy(), lists.members.starts), (len(lists.keys), len(references))
    )
    own = lists.members.where(members["article"] % blocks == block)
    articles, rows = np.unique(own.values["article"], return_inverse=True)
    held = incidence(Ragged(own.starts, rows), len(articles)).T.tocsr()
    for span, shared in products(held, holding):
        partners = Ragged(shared.indptr, shared.indices)
        selves = articles[span][partners.owners]
        # m hubs make m(m - 1)/2 pairs.
        hubs = np.floor(0.5 + np.sqrt(0.25 + 2 * (shared.data % WORK // HUB_PAIR)))
        works = shared.data // WORK + np.where(hubs > 1, hubs, 0)
        coupling = works / (references[selves] + references[partners.values] - works)
        best = _best_of_each(partners, np.where(partners.values == selves, 0, coupling), links)
        mine = held[span]
        yield Coupled(
            articles[span],
            Ragged(mine.indptr, lists.keys[mine.indices]),
            partners.lengths - 1,
            Ragged(best.starts, partners.values[best.values]),
            Ragged(best.starts, coupling[best.values]),
        )


def candidate_pairs(
    keys: Ragged, left: np.ndarray, right: np.ndarray, once: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Chunks of the pairs of a row in `left` and one in `right` that share a key.

    With `once`, only those whose left row is the earlier.
    """
    distinct, columns = np.unique(keys.values, return_inverse=True)
    matrix = incidence(Ragged(keys.starts, columns), len(distinct))
    for span, shared in products(matrix[left], matrix[right].T.tocsr()):
        first, second = np.repeat(left[span], np.diff(shared.indptr)), right[shared.indices]
        yield (first[first < second], second[first < second]) if once else (first, second)


def _marking_terms(profiles: Profiles, vocabulary: Vocabulary, citing: int) -> Ragged:
    """By count in the reference titles times IDF, among the terms that another article has."""
    terms = Ragged(profiles.title_starts[profiles.starts], profiles.terms)
    occurrences = np.sort(terms.owners << 32 | terms.values)
    firsts = np.flatnonzero(np.diff(occurrences, prepend=-1))
    distinct = Ragged(np.searchsorted(firsts, terms.starts), occurrences[firsts] & 0xFFFFFFFF)
    idf = vocabulary.idf[distinct.values]
    scores = np.diff(firsts, append=len(occurrences)) * idf * (idf < np.log2(citing / 1.5))
    best = _best_of_each(distinct, scores, MARKING_TERMS)
    return Ragged(best.starts, distinct.values[best.values])


def _pair_keys(lists: Ragged) -> Ragged:
    """A key for each two values of each list, whichever comes first."""
    lengths, hashes = lists.lengths, _hashed(lists.values)
    later, earlier = np.tril_indices(lengths.max(initial=0), -1)
    pairs = Ragged(starts_of(lengths * (lengths - 1) // 2), hashes)
    owners = pairs.owners
    place = np.arange(len(owners)) - pairs.starts[owners]
    first = lists.starts[owners]
    return Ragged(pairs.starts, hashes[first + later[place]] + hashes[first + earlier[place]])


def _hashed(values: np.ndarray) -> np.ndarray:
    # The hash of 0 is 0.
    return pd.util.hash_array(values + np.int64(1)).view(np.int64)


def _by_key(entries: np.ndarray) -> Ragged:
    entries = entries.take(np.argsort(entries["key"].copy()))
    return Ragged(np.flatnonzero(np.append(first_of_each(entries["key"], 1), True)), entries)


def _best_of_each(lists: Ragged, scores: np.ndarray, count: int) -> Ragged:
    """The places of each list's `count` best positive scores. The smaller value wins a tie."""
    places = np.full((len(lists.starts) - 1, count + 1), -1)
    _insert(lists.starts.astype(np.int64), lists.values.astype(np.int64), scores, places)
    places = places[:, :count]
    return Ragged(starts_of((places >= 0).sum(axis=1)), places[places >= 0])


@njit(cache=True, no_cfunc_wrapper=True)
def _insert(starts: np.ndarray, values: np.ndarray, scores: np.ndarray, places: np.ndarray) -> None:
    for row in range(len(places)):
        filled = 0
        for new in range(starts[row], starts[row + 1]):
            if scores[new] <= 0:
                continue
            at = filled
            while at > 0:
                old = places[row, at - 1]
                if scores[old] > scores[new] or (
                    scores[old] == scores[new] and values[old] < values[new]
                ):
                    break
                places[row, at] = old
                at -= 1
            places[row, at] = new
            filled += filled < places.shape[1] - 1
