"""Extended BCubed for overlapping clusters (Equations 17-24 of the ICRT paper)."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from icrt_spark.matrices import incidence
from icrt_spark.ragged import Ragged

Clusters = Iterable[Collection[str]]

_ROWS_AT_ONCE = 2048  # Bounds the article-by-article products.


@dataclass(frozen=True)
class BCubed:
    """Each gold article's precision and recall, in id order; NaN where it has no partner."""

    articles: list[str]
    precisions: np.ndarray
    recalls: np.ndarray
    in_a_cluster: np.ndarray
    clusters: int

    @property
    def precision(self) -> float:
        return _mean_of_known(self.precisions)

    @property
    def recall(self) -> float:
        return _mean_of_known(self.recalls)

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0

    def summary(self) -> dict[str, float]:
        """`clustered` is the share in a cluster; `paired`, in one with another gold article."""
        return {
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "clusters": self.clusters,
            "clustered": float(self.in_a_cluster.mean()),
            "paired": float(np.isfinite(self.precisions).mean()),
        }

    def article_f1(self) -> np.ndarray:
        """Equation 24, for the articles that have a gold partner. Unclustered is precision 1."""
        known = np.isfinite(self.recalls)
        precision, recall = np.nan_to_num(self.precisions[known], nan=1.0), self.recalls[known]
        total = precision + recall
        return np.divide(2 * precision * recall, total, out=np.zeros_like(total), where=total > 0)


def bcubed(found: Clusters, gold: Clusters) -> BCubed:
    """Score clusters against the gold ones. Articles that are in no gold cluster do not count."""
    gold = list(gold)
    articles = sorted({article for cluster in gold for article in cluster})
    rows = {article: row for row, article in enumerate(articles)}
    in_found, in_gold = _memberships(found, rows), _memberships(gold, rows)
    precisions, recalls = np.empty(len(rows)), np.empty(len(rows))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        by_found, by_gold = _clusters_shared(in_found, block), _clusters_shared(in_gold, block)
        agreed = by_found.minimum(by_gold)
        precisions[block] = _mean_ratio(agreed, by_found)
        recalls[block] = _mean_ratio(agreed, by_gold)
    return BCubed(articles, precisions, recalls, np.diff(in_found.indptr) > 0, in_found.shape[1])


def paired_t_test(before: BCubed, after: BCubed) -> dict[str, float | bool]:
    """The two-sided test at 99% on each article's F1; `difference` is after minus before."""
    from scipy import stats  # Half a second to import.

    differences = after.article_f1() - before.article_f1()
    if np.ptp(differences) < 1e-12:
        p = 1.0 if abs(differences[0]) < 1e-12 else 0.0
    else:
        p = float(stats.ttest_1samp(differences, 0).pvalue)
    return {"difference": float(differences.mean()), "p": p, "significant": p < 0.01}


def _memberships(clusters: Clusters, rows: dict[str, int]) -> sparse.csr_array:
    members = [[rows[article] for article in set(c) if article in rows] for c in clusters]
    return incidence(Ragged.of(members), len(rows), np.float64).T.tocsr()


def _clusters_shared(memberships: sparse.csr_array, block: slice) -> sparse.csr_array:
    """|C(a) ∩ C(b)| for each a in the block and each other b."""
    shared = memberships[block] @ memberships.T
    own = block.start + np.repeat(np.arange(shared.shape[0]), np.diff(shared.indptr))
    shared.data[shared.indices == own] = 0
    shared.eliminate_zeros()
    return shared


def _mean_ratio(agreed: sparse.csr_array, shared: sparse.csr_array) -> np.ndarray:
    partners = np.diff(shared.indptr)
    totals = agreed.multiply(shared.power(-1)).sum(axis=1)
    return np.divide(totals, partners, out=np.full(len(totals), np.nan), where=partners > 0)


def _mean_of_known(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else 0.0
