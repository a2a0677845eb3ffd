"""The default variant, on one part of the corpus: issues are what articles are about."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from icrt_spark.issues.linkage import average_linkage, nearest
from icrt_spark.issues.vectors import ArticleVectors
from icrt_spark.matrices import counted
from icrt_spark.ragged import Ragged, first_of_each
from icrt_spark.settings.focus import FocusSettings

ISSUE_TERMS = 10


class Issues(NamedTuple):
    """Articles are row numbers, ascending. Terms are the vocabulary's numbers, strongest first."""

    articles: Ragged
    terms: Ragged
    scores: np.ndarray


def find_issues(
    vectors: ArticleVectors, preclusters: Ragged | None, settings: FocusSettings
) -> Issues:
    """`preclusters` lists each article's pre-clusters, if they are to count."""
    words = sparse.hstack(
        [
            vectors.focus * settings.focus_weight**0.5,
            vectors.cited_terms * settings.titles_weight**0.5,
        ],
        format="csr",
    )
    # The root makes the first shared reference count for more than the twentieth.
    links = nearest(words, vectors.works * settings.coupling_weight, settings.neighbours)
    links = _locally_scaled(links, settings.local_scaling)
    if preclusters is not None:
        links = _favouring(links, preclusters, settings.precluster_penalty)
    groups, cohesions = zip(*_rounds(links, settings), strict=True)
    members = sparse.vstack(groups, format="csr")
    articles = Ragged(members.indptr, members.indices)
    scores = np.concatenate(cohesions) * np.log2(articles.lengths)
    return Issues(articles, _shared_terms(members, words), scores.round(6))


def _locally_scaled(links: sparse.csr_array, power: float) -> sparse.coo_array:
    scaled = links.tocoo()
    best = links.max(axis=1).toarray()
    scaled.data = scaled.data / (best[scaled.row] * best[scaled.col]) ** power
    return scaled


def _favouring(links: sparse.coo_array, preclusters: Ragged, penalty: float) -> sparse.coo_array:
    names, numbers = np.unique(preclusters.values, return_inverse=True)
    homes = counted(Ragged(preclusters.starts, numbers), len(names))
    apart = np.diff((homes[links.row] * homes[links.col]).indptr) == 0
    return sparse.coo_array((links.data * (1 - penalty * apart), links.coords), links.shape)


def _rounds(
    links: sparse.coo_array, settings: FocusSettings
) -> Iterator[tuple[sparse.csr_array, np.ndarray]]:
    """Each round's issues x articles, and their mean links. A link serves one issue."""
    count = links.shape[0]
    for threshold in [settings.threshold, *[settings.overlap_threshold] * (settings.rounds - 1)]:
        labels = average_linkage(links.tocsr(), threshold, settings.leniency)
        inside = labels[links.row] == labels[links.col]
        sizes = np.bincount(labels, minlength=count)
        totals = np.bincount(labels[links.row[inside]], links.data[inside], count)
        members = sparse.csr_array((np.ones(count), (labels, np.arange(count))), links.shape)
        kept = np.flatnonzero(sizes > 1)
        yield members[kept], totals[kept] / (sizes[kept] * (sizes[kept] - 1))
        left = (links.row[~inside], links.col[~inside])
        links = sparse.coo_array((links.data[~inside], left), links.shape)


def _shared_terms(members: sparse.csr_array, words: sparse.csr_array) -> Ragged:
    """The terms that add most to the similarities between each issue's articles."""
    words = words.astype(np.float64)
    between = (members @ words).power(2) - members @ words.power(2)
    terms = words.shape[1] // 2
    added = (between[:, :terms] + between[:, terms:]).tocoo()
    weights = added.data.round(7)
    order = np.lexsort((added.col, -weights, added.row))
    keep = first_of_each(added.row[order], ISSUE_TERMS) & (weights[order] > 0)
    starts = np.searchsorted(added.row[order], np.arange(members.shape[0] + 1))
    return Ragged(starts, added.col[order]).where(keep)
