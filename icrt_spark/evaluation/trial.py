"""The `cluster` step's kernels in one process, so that a setting takes a moment to try."""

from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np

from icrt_spark.evaluation.bcubed import BCubed, bcubed
from icrt_spark.issues.candidates import Coupled
from icrt_spark.issues.focus import find_issues
from icrt_spark.issues.ibs import STRONG, Pairs, score_pairs
from icrt_spark.issues.leiden import leiden
from icrt_spark.issues.loading import LoadedArticles
from icrt_spark.issues.local import all_candidates, couple_all
from icrt_spark.issues.merging import Clusters, merge_pairs
from icrt_spark.issues.systems import RelatedArticles, Systems, thresholded
from icrt_spark.ragged import Ragged, grouped
from icrt_spark.settings.cluster import ClusterSettings


class Trial:
    """Clusters are lists of row numbers of `articles`. All the articles are one part.

    `settings` fixes what is costly and is computed once: the candidates, the coupling links and
    the number of medoids or topics.
    """

    def __init__(
        self,
        articles: LoadedArticles,
        gold: Iterable[Collection[str]],
        settings: ClusterSettings,
        related: RelatedArticles | None = None,
    ) -> None:
        self.articles = articles
        self.gold = list(gold)
        self._settings = settings
        self._systems = Systems(
            articles.rows,
            articles.vocabulary,
            settings.systems.clusters,
            articles.synonyms,
            related,
        )

    def score(self, clusters: Ragged) -> BCubed:
        ids = self.articles.ids
        return bcubed(
            ([ids[row] for row in rows] for rows in clusters.lists().to_pylist()), self.gold
        )

    def numbered(self, clusters: Iterable[Collection[str]]) -> Ragged:
        rows = {id: row for row, id in enumerate(self.articles.ids)}
        return Ragged.of([[rows[id] for id in ids if id in rows] for ids in clusters])

    def preclusters(self, settings: ClusterSettings) -> Ragged:
        if settings.precluster != "leiden":
            memberships = self._systems.memberships(settings.precluster)
            return thresholded(memberships, settings.systems.membership)
        linked, partners = self.coupled.articles, self.coupled.partners
        nodes, labels = leiden(
            linked[partners.owners],
            partners.values,
            self.coupled.weights.values,
            settings.resolution,
        )
        communities = grouped(labels, nodes, 0)
        return communities.take(np.flatnonzero(communities.lengths > 1))

    def issues(self, preclusters: Ragged, settings: ClusterSettings) -> Ragged:
        """The best first."""
        if settings.variant == "paper":
            return self._paper_issues(preclusters, settings)
        homes = None if settings.precluster == "leiden" else self._homes(preclusters)
        found = find_issues(self.articles.vectors, homes, settings.focus)
        return found.articles.take(np.argsort(-found.scores, kind="stable")[: settings.top])

    def _paper_issues(self, preclusters: Ragged, settings: ClusterSettings) -> Ragged:
        idf = self.articles.vocabulary.idf
        found = merge_pairs(self._strong, preclusters, idf, settings.min_shared_idf).articles
        if settings.top and len(found.lengths) < settings.top:
            everyone = np.arange(len(self.articles.ids))
            lists = self.coupled._replace(articles=everyone, keys=self._homes(preclusters))
            inside = Clusters.of(self._scored(lists, min_ibs=0))
            order = inside.ranking()
            found = found.then(inside.take(order[inside.ibs[order] < STRONG]).articles)
        return found.take(np.arange(len(found.lengths))[: settings.top])

    def _homes(self, preclusters: Ragged) -> Ragged:
        return grouped(preclusters.values, preclusters.owners, len(self.articles.ids))

    @cached_property
    def coupled(self) -> Coupled:
        articles, hub, links = self.articles, self._settings.hub_citations, self._settings.links
        return couple_all(articles.profiles, articles.vocabulary, articles.citing, hub, links)

    @cached_property
    def _strong(self) -> Pairs:
        return self._scored(self.coupled, STRONG)

    def _scored(self, lists: Coupled, min_ibs: float) -> Pairs:
        profiles, vocabulary = self.articles.profiles, self.articles.vocabulary
        return score_pairs(profiles, vocabulary, *all_candidates(lists), min_ibs)
