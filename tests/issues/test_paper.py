"""The paper's variant on Spark, against the equations written plainly."""

from random import Random

import numpy as np
import pyarrow as pa
import pytest

from icrt_spark.issues import articles, blocks, coupling
from icrt_spark.issues.graph import article_graph, spelled_pairs
from icrt_spark.issues.local import all_candidates, couple_all
from icrt_spark.issues.paper import paper_issues
from icrt_spark.issues.preclusters import leiden_preclusters, listed_preclusters
from icrt_spark.settings.cluster import ClusterSettings
from tests.issues.equations import plain_issues, random_corpus

CORPUS = random_corpus(4, articles=45, lengths=(3, 9, 12, 20), topics=2, mixed=False)
EXCLUDED = CORPUS.ids[7]
PRECLUSTERS = {str(n): set(Random(n).sample(CORPUS.ids, 16)) for n in range(4)}


def cluster(spark, partitions, **chosen):
    """The pairs and issues, under public ids, and the facts for the run's record."""
    settings = ClusterSettings(variant="paper", min_shared_idf=3, hub_citations=6, **chosen)
    documents = pa.table({"id": CORPUS.ids, "excluded": [id == EXCLUDED for id in CORPUS.ids]})
    frames = (spark.createDataFrame(t).repartition(partitions) for t in (documents, *CORPUS.tables))
    profiled = articles.profile_articles(*frames, size=len(CORPUS.tables[0]))
    graph = article_graph(profiled, settings)
    ranked, pairs, facts = paper_issues(graph, listed_preclusters(profiled, PRECLUSTERS), settings)
    ids = dict(profiled.numbers.collect())
    rows = sorted(ranked.collect(), key=lambda row: row.rank)
    assert [row.rank for row in rows] == list(range(1, len(rows) + 1))
    issues = [(row.score, [ids[n] for n in row.articles], row.terms) for row in rows]
    scored = spelled_pairs(pairs, profiled).collect()
    assert len(scored) == len({row[:2] for row in scored})
    return {(a, b): (ibs, iit) for a, b, ibs, iit in scored}, issues, graph.facts | facts


def expected(is_scored):
    """Pairs inside a pre-cluster are kept if weak, and any pair if it is strong and was scored."""
    pairs = {
        pair: (ibs, iit)
        for pair, (ibs, iit) in CORPUS.scored.items()
        if EXCLUDED not in pair
        and (is_scored(pair) if ibs >= 0.5 else any(map(set(pair).issubset, PRECLUSTERS.values())))
    }
    return pairs, plain_issues(pairs, PRECLUSTERS.values(), CORPUS.idf, 3)


@pytest.fixture
def many_tasks(spark, monkeypatch):
    monkeypatch.setattr(articles, "CITATIONS_PER_TASK", 120)
    monkeypatch.setattr(coupling, "ARTICLES_PER_TASK", 16)
    monkeypatch.setattr(coupling, "MEMBERS_PER_TASK", 2_000)
    monkeypatch.setattr(blocks, "ARTICLES_PER_TASK", 25)
    monkeypatch.setattr(blocks, "PAIRS_PER_TASK", 60)
    before = spark.conf.get("spark.sql.shuffle.partitions")
    spark.conf.set("spark.sql.shuffle.partitions", 7)
    yield
    spark.conf.set("spark.sql.shuffle.partitions", before)


def test_exhaustive_in_one_partition_equals_the_equations(spark):
    pairs, issues, facts = cluster(spark, 1, exhaustive=True)
    assert (pairs, issues) == expected(lambda pair: True)
    assert max(len(members) for _, members, _ in issues) > 3
    assert facts["candidate_pairs"] == 44 * 43 / 2


def test_blocks_in_seven_partitions_equal_the_equations(spark, many_tasks):
    a, b = all_candidates(couple_all(CORPUS.profiles, CORPUS.vocabulary, 45, 6, 10))
    ids = np.array(CORPUS.ids)
    candidates = set(zip(ids[a].tolist(), ids[b].tolist(), strict=True))
    all_pairs, all_issues = expected(candidates.__contains__)
    strong = sum(ibs >= 0.5 for ibs, _ in all_pairs.values())
    top = sum(score >= 0.5 for score, _, _ in all_issues) + 5

    # Too many pairs for one task, but no component is.
    pairs, issues, facts = cluster(
        spark, 7, max_part_articles=15, max_task_pairs=strong - 1, top=top
    )
    assert facts["parts"] >= 3 and facts["first_sweep_pairs_cut"] == 0
    assert facts["second_sweep_pairs_cut"] == 0
    assert issues == all_issues[:top]
    filling = {tuple(members) for _, members, _ in issues[-5:]}
    assert pairs == {p: found for p, found in all_pairs.items() if found[0] >= 0.5 or p in filling}


def test_a_corpus_without_citations_has_no_issues(spark):
    documents = pa.table({"id": ["a"], "excluded": [False]})
    frames = (spark.createDataFrame(t) for t in (documents, *(t[:0] for t in CORPUS.tables)))
    settings = ClusterSettings(top=3)
    graph = article_graph(articles.profile_articles(*frames, size=0), settings)
    found = paper_issues(graph, leiden_preclusters(graph, 1), settings)
    assert found.ranked.count() == found.pairs.count() == 0


def test_the_vocabulary_keeps_the_commonest_terms(spark, monkeypatch):
    monkeypatch.setattr(articles, "MOST_TERMS", 2)
    terms = pa.table({"term": list("abcd"), "irf": [4.0, 2.0, 4.0, 1.0], "idf": [1.0] * 4})
    kept, other_irf = articles.commonest_terms(spark.createDataFrame(terms))
    assert (kept["term"].to_pylist(), other_irf) == (["d", "b"], 4)
