"""The merging sweeps of section 3.3, on one task's clusters."""

import heapq
from typing import NamedTuple

import numpy as np
from numba import njit

from icrt_spark.issues.ibs import Pairs
from icrt_spark.issues.refsim import SCALE, inner
from icrt_spark.matrices import incidence
from icrt_spark.ragged import Ragged, distinct, grouped, starts_of

_LOW = 0xFFFFFFFF


class Clusters(NamedTuple):
    # Each pair as `a << 32 | b`.
    pairs: Ragged
    # The sum of the pairs' IBS in units of 1e-9: an integer, so that no order of adding matters.
    total: np.ndarray
    terms: Ragged

    @classmethod
    def of(cls, pairs: Pairs) -> "Clusters":
        """One cluster for each pair."""
        keys = Ragged(np.arange(len(pairs.a) + 1), pairs.a.astype(np.int64) << 32 | pairs.b)
        return cls(keys, np.rint(pairs.ibs * SCALE).astype(np.int64), pairs.iit)

    @property
    def ibs(self) -> np.ndarray:
        """cIBS."""
        return np.rint(self.total / self.pairs.lengths) / SCALE

    @property
    def first(self) -> np.ndarray:
        """The smallest pair, which breaks ties."""
        return np.minimum.reduceat(self.pairs.values, self.pairs.starts[:-1])

    @property
    def articles(self) -> Ragged:
        owners, pairs = self.pairs.owners << 32, self.pairs.values
        members = distinct(np.concatenate([owners | pairs >> 32, owners | pairs & _LOW]))
        return Ragged(starts_of(np.bincount(members >> 32)), members & _LOW)

    def take(self, rows: np.ndarray) -> "Clusters":
        return Clusters(self.pairs.take(rows), self.total[rows], self.terms.take(rows))

    def ranking(self) -> np.ndarray:
        return np.lexsort((self.first, -self.ibs))


def merge_pairs(
    pairs: Pairs, preclusters: Ragged, idf: np.ndarray, min_shared_idf: float
) -> Clusters:
    """Both sweeps in one process: the ranked clusters of the strong `pairs`, each set once."""
    articles = max(pairs.b.max(initial=0), preclusters.values.max(initial=0)) + 1
    homes = incidence(preclusters, articles).T.tocsr()
    shared = homes[pairs.a].multiply(homes[pairs.b]).tocsr()
    homes = Ragged(shared.indptr, shared.indices)
    inside, outside = np.flatnonzero(homes.lengths), np.flatnonzero(homes.lengths == 0)
    clusters = Clusters.of(pairs)
    first = sweep(clusters.take(inside), idf, min_shared_idf, homes.take(inside))
    others = clusters.take(outside)
    total = np.concatenate([first.total, others.total])
    both = Clusters(first.pairs.then(others.pairs), total, first.terms.then(others.terms))
    second = sweep(both, idf, min_shared_idf)
    order, members = second.ranking(), second.articles
    firsts: dict[bytes, int] = {}
    for row in order:
        firsts.setdefault(members.row(row).tobytes(), row)
    return second.take(np.fromiter(firsts.values(), np.int64))


def sweep(
    clusters: Clusters, idf: np.ndarray, min_shared_idf: float, homes: Ragged | None = None
) -> Clusters:
    """Offer each cluster every later one, once, and return those that survive.

    All `clusters` are strong, which is condition 2, and their pairs are the strong pairs of
    condition 4. `homes` has the pre-clusters that hold all of each cluster's articles, for
    condition 1; the second sweep leaves it out.
    """
    count = len(clusters.total)
    order = clusters.ranking()
    clusters = clusters.take(order)
    homes = Ragged(np.arange(count + 1), np.zeros(count)) if homes is None else homes.take(order)
    homes = Ragged(homes.starts, np.unique(homes.values, return_inverse=True)[1])
    pairs, terms, articles = clusters.pairs, clusters.terms, clusters.articles
    ends = np.concatenate([pairs.values >> 32, pairs.values & _LOW])
    size = articles.values.max(initial=0) + 1
    least = np.rint(min_shared_idf * SCALE)
    # A cluster whose own terms fall short of condition 3 merges with none.
    can_merge = np.bincount(terms.owners, idf[terms.values], count) * SCALE >= least - 1
    indexed = articles.where(can_merge[articles.owners])
    clusters_of = grouped(indexed.values, indexed.owners, size)
    index = _Index(
        articles,
        Ragged(terms.starts, terms.values.astype(np.int32)),
        homes,
        clusters_of,
        open_from=clusters_of.starts.copy(),
        neighbours=grouped(ends, np.roll(ends, len(pairs.values)), size),
        owner=np.arange(count),
    )
    state = _Growing(
        idf=np.zeros(len(idf)),
        home=np.zeros(len(homes.values), np.bool_),
        member=np.zeros(size, np.bool_),
        links=np.zeros(size, np.int64),
        cursor=np.zeros(size, np.int64),
    )
    shared = np.ones(len(terms.values), np.bool_)
    _sweep(index, np.flatnonzero(can_merge), state, np.array(idf), least, shared)

    survivors, into = np.unique(index.owner, return_inverse=True)
    total = np.zeros(len(survivors), np.int64)
    np.add.at(total, into, clusters.total)
    merged = grouped(into[pairs.owners], pairs.values, len(survivors))
    return Clusters(merged, total, terms.where(shared).take(survivors))


class _Index(NamedTuple):
    """Clusters are numbered by rank."""

    articles: Ragged
    terms: Ragged
    homes: Ragged
    clusters_of: Ragged
    # Where each of those lists now starts: clusters that can no longer be taken in are dropped.
    open_from: np.ndarray
    neighbours: Ragged
    # The cluster that took each cluster in, or itself.
    owner: np.ndarray


class _Growing(NamedTuple):
    """The cluster c1, as marks on terms, pre-clusters and articles."""

    idf: np.ndarray
    home: np.ndarray
    member: np.ndarray
    # How many members each article has a strong pair with.
    links: np.ndarray
    # How far each linked article's list of clusters has been read.
    cursor: np.ndarray


@njit(cache=True, no_cfunc_wrapper=True)
def _sweep(
    index: _Index,
    ranks: np.ndarray,
    c1: _Growing,
    idf: np.ndarray,
    least: float,
    shared: np.ndarray,
) -> None:
    """By condition 4, a c2 has an article linked to c1. Each such article queues its next cluster.

    c1's terms and pre-clusters only shrink, so a c2 that fails on those need not be queued.
    """
    queue, members = [0][:0], [0][:0]
    for rank in ranks:
        if index.owner[rank] != rank:
            continue
        terms, homes = _row(index.terms, rank), _row(index.homes, rank)
        for term in terms:
            # A term of IDF 0 needs a mark too: one too small to count in a sum.
            c1.idf[term] = idf[term] + 1e-300
        for home in homes:
            c1.home[home] = True
        _take_in(index, c1, rank, members, queue, least)
        while len(queue):
            c2, article = divmod(heapq.heappop(queue), 1 << 32)
            if c1.member[article]:
                continue
            if _agrees(index, c1, c2, least) and _bridges(index, c1, c2, article):
                index.owner[c2] = rank
                _intersect(terms, _row(index.terms, c2), c1.idf)
                _intersect(homes, _row(index.homes, c2), c1.home)
                _take_in(index, c1, c2, members, queue, least)
            else:
                entry = _next_entry(index, c1, article, c2, least)
                if entry >= 0:
                    heapq.heappush(queue, entry)
        for place in range(len(terms)):
            shared[index.terms.starts[rank] + place] = c1.idf[terms[place]] > 0
            c1.idf[terms[place]] = 0
        for home in homes:
            c1.home[home] = False
        while len(members):
            member = members.pop()
            c1.member[member] = False
            for neighbour in _row(index.neighbours, member):
                c1.links[neighbour] = 0


@njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _take_in(
    index: _Index, c1: _Growing, c2: int, members: list[int], queue: list[int], least: float
) -> None:
    """Add c2's articles to c1, and queue the articles that they are the first to link."""
    old = len(members)
    for member in _row(index.articles, c2):
        if not c1.member[member]:
            c1.member[member] = True
            members.append(member)
    for place in range(old, len(members)):
        for article in _row(index.neighbours, members[place]):
            c1.links[article] += 1
            if c1.links[article] == 1 and not c1.member[article]:
                c1.cursor[article] = _drop_closed(index, article, index.owner[c2])
                entry = _next_entry(index, c1, article, c2, least)
                if entry >= 0:
                    heapq.heappush(queue, entry)


@njit(inline="always")
def _row(lists: Ragged, index: int) -> np.ndarray:
    return lists.values[lists.starts[index] : lists.starts[index + 1]]


@inner
def _drop_closed(index: _Index, article: int, rank: int) -> int:
    """Keep the article's surviving clusters that come after `rank`. Returns where they start."""
    clusters, start = index.clusters_of.values, index.clusters_of.starts[article + 1]
    for place in range(start - 1, index.open_from[article] - 1, -1):
        c2 = clusters[start - 1] = clusters[place]
        start -= (c2 > rank) & (index.owner[c2] == c2)
    index.open_from[article] = start
    return start


@inner
def _intersect(ours: np.ndarray, theirs: np.ndarray, marks: np.ndarray) -> None:
    for value in ours:
        found = False
        for other in theirs:
            found |= other == value
        if not found:
            marks[value] = 0


@inner
def _next_entry(index: _Index, c1: _Growing, article: int, after: int, least: float) -> int:
    """`c2 << 32 | article` for its next surviving c2 that meets conditions 1 and 3, or -1."""
    for place in range(c1.cursor[article], index.clusters_of.starts[article + 1]):
        c2 = index.clusters_of.values[place]
        if c2 > after and index.owner[c2] == c2 and _agrees(index, c1, c2, least):
            c1.cursor[article] = place + 1
            return c2 << 32 | article
    return -1


@inner
def _agrees(index: _Index, c1: _Growing, c2: int, least: float) -> bool:
    """Conditions 3 and 1."""
    total = 0.0
    for term in _row(index.terms, c2):
        total += c1.idf[np.uint32(term)]
    together = False
    if np.rint(total * SCALE) >= least:
        for home in _row(index.homes, c2):
            together |= c1.home[home]
    return together


@inner
def _bridges(index: _Index, c1: _Growing, c2: int, article: int) -> bool:
    """Condition 4: `article`, which only c2 has, is linked to a member that only c1 has."""
    links, both = c1.links[article], 0
    for other in _row(index.articles, c2):
        both += c1.member[other]
    if links > both:
        return True
    for other in _row(index.articles, c2):
        if c1.member[other]:
            for neighbour in _row(index.neighbours, article):
                links -= neighbour == other
    return links > 0
