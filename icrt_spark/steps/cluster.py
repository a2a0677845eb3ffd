"""`cluster`: citations and reference titles to pre-clusters, IBS pairs and issues."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from icrt_spark.errors import InputError, SettingsError
from icrt_spark.lake.tables.cluster import (
    IBS_PAIRS,
    ISSUE_CHANGES,
    ISSUE_MEMBERS,
    ISSUES,
    PRECLUSTERS,
)
from icrt_spark.lake.tables.ingest import ALIASES, CITATIONS, DOCUMENTS, TERMS, WORKS
from icrt_spark.settings.focus import MOST_DOCUMENTS_IN_ONE_TASK, SYSTEMS
from icrt_spark.storage import fingerprint

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from icrt_spark.lake.corpus import Corpus
    from icrt_spark.settings import Settings
    from icrt_spark.settings.cluster import ClusterSettings

log = logging.getLogger(__name__)

MOST_EXHAUSTIVE_DOCUMENTS = 20_000
NAMED = ("leiden", *SYSTEMS)


def check(corpus: Corpus, settings: Settings) -> None:
    precluster = settings.cluster.precluster
    if precluster not in NAMED and fingerprint(precluster) is None:
        raise SettingsError(
            f"cluster.precluster is {precluster}, which is neither a file nor one of "
            f"{', '.join(NAMED)}."
        )


def run(corpus: Corpus, settings: Settings) -> None:
    from icrt_spark.frames import materialize
    from icrt_spark.issues.articles import profile_articles
    from icrt_spark.issues.describing import describe
    from icrt_spark.issues.from_text import default_issues, system_preclusters
    from icrt_spark.issues.graph import article_graph, spelled_pairs
    from icrt_spark.issues.loading import ingest_synonyms
    from icrt_spark.issues.paper import paper_issues
    from icrt_spark.issues.preclusters import leiden_preclusters, listed_preclusters

    cluster = settings.cluster
    documents, citations, works, terms = map(corpus.read, (DOCUMENTS, CITATIONS, WORKS, TERMS))
    _refuse_if_too_large(corpus, cluster)
    listed = None if cluster.precluster in NAMED else _read_preclusters(corpus, cluster.precluster)
    synonyms, related = ingest_synonyms(corpus.snapshot), _read_related(corpus, cluster)

    articles = profile_articles(documents, citations, works, terms, corpus.rows(CITATIONS))
    graph = article_graph(articles, cluster)
    if listed:
        preclusters = listed_preclusters(articles, listed)
    elif cluster.precluster in SYSTEMS:
        preclusters = system_preclusters(articles, documents, synonyms, related, cluster)
    else:
        preclusters = leiden_preclusters(graph, cluster.resolution)
    preclusters = materialize(preclusters)
    if cluster.variant == "paper":
        ranked, pairs, facts = paper_issues(graph, preclusters, cluster)
    else:
        ranked = default_issues(graph, preclusters, documents, synonyms, cluster)
        pairs, facts = graph.pairs, {}
    issues, members = describe(ranked, graph, documents, synonyms)

    corpus.write(PRECLUSTERS, preclusters.join(articles.numbers, "article").drop("article"))
    corpus.write(IBS_PAIRS, spelled_pairs(pairs, articles))
    _write_issues(corpus, issues, members)
    corpus.note(**graph.facts, **facts)


def _refuse_if_too_large(corpus: Corpus, settings: ClusterSettings) -> None:
    if settings.exhaustive and (documents := corpus.rows(DOCUMENTS)) > MOST_EXHAUSTIVE_DOCUMENTS:
        raise SettingsError(
            f"--exhaustive takes at most {MOST_EXHAUSTIVE_DOCUMENTS:,} documents, and "
            f"{corpus.name} has {documents:,}. Leave it out to score the candidate pairs."
        )
    if settings.precluster in SYSTEMS and corpus.rows(DOCUMENTS) > MOST_DOCUMENTS_IN_ONE_TASK:
        raise SettingsError(
            f"--precluster {settings.precluster} compares all pairs in one task, and takes at most "
            f"{MOST_DOCUMENTS_IN_ONE_TASK:,} documents; {corpus.name} has "
            f"{corpus.rows(DOCUMENTS):,}. Use leiden, which has no limit."
        )


def _read_related(corpus: Corpus, settings: ClusterSettings) -> dict[str, list[str]] | None:
    from icrt_spark.evaluation.related_articles import read_related

    uri = settings.systems.related_articles
    if not uri or settings.precluster != "pms":
        return None
    corpus.depends_on(uri)
    return read_related(uri, corpus.snapshot)


def _read_preclusters(corpus: Corpus, uri: str) -> dict[str, set[str]]:
    from icrt_spark.evaluation.gold import read_gold, resolve_clusters

    corpus.depends_on(uri)
    given = read_gold(uri)
    clusters = resolve_clusters(given, corpus.snapshot)
    named, known = (len(set().union(*found.values())) for found in (given, clusters))
    if not known:
        raise InputError(
            f"No article of {uri} is in corpus {corpus.name} (it has ids such as "
            f"{min(next(iter(given.values())))}). Check --corpus, or ingest those articles."
        )
    log.info("%s of the %s articles of %s are in the corpus", f"{known:,}", f"{named:,}", uri)
    return clusters


def _write_issues(corpus: Corpus, issues: DataFrame, members: DataFrame) -> None:
    """Write the issues under ids that last, and what changed since the last run."""
    from icrt_spark.issues.history import IssueTables, LastRun, track_issues

    tables = (ISSUES, ISSUE_MEMBERS, ISSUE_CHANGES)
    done = corpus.published.last("cluster")
    last = LastRun(done.run_id, IssueTables(*map(corpus.previous, tables))) if done else None
    documents, aliases = corpus.read(DOCUMENTS), corpus.read(ALIASES)
    tracked = track_issues(issues, members, last, documents, aliases, corpus.run_id)
    for table, frame in zip(tables, tracked, strict=True):
        corpus.write(table, frame)
    if not corpus.rows(ISSUES):
        log.warning("There are no issues: no two articles have reference lists that are alike.")
