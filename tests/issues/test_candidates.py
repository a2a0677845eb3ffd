from itertools import combinations
from math import comb

import numpy as np
import pytest

from icrt_spark import matrices
from icrt_spark.issues import candidates
from icrt_spark.issues.local import all_candidates, couple_all
from tests.issues.equations import PlainCorpus, random_corpus


def coupled(corpus, hub=500, links=3):
    return couple_all(corpus.profiles, corpus.vocabulary, len(corpus.ids), hub, links)


def pairs_of(corpus, hub=500):
    a, b = all_candidates(coupled(corpus, hub))
    return [(corpus.ids[x], corpus.ids[y]) for x, y in zip(a, b, strict=True)]


def untitled(references):
    return PlainCorpus(references, {work: [] for works in references.values() for work in works})


@pytest.mark.parametrize("seed", range(6))
def test_each_pair_that_shares_a_work_is_a_candidate_once(seed, monkeypatch):
    monkeypatch.setattr(matrices, "MOST_PRODUCTS", 500)
    corpus = random_corpus(seed, articles=40, topics=4)
    found = pairs_of(corpus, hub=8)
    assert len(found) == len(set(found)) == coupled(corpus, hub=8).candidates.sum() / 2
    for a, b in combinations(corpus.ids, 2):
        shared = set(corpus.references[a]) & set(corpus.references[b])
        assert (a, b) in found or all(corpus.cited_by[work] > 8 for work in shared)


@pytest.mark.parametrize("seed", range(6))
def test_links_are_the_best_by_equation_1(seed):
    corpus = random_corpus(seed, articles=30, topics=3)
    cited = [set(corpus.references[id]) for id in corpus.ids]
    found = coupled(corpus)
    for row, a in enumerate(found.articles):
        coupling = {
            b: len(cited[a] & other) / len(cited[a] | other) for b, other in enumerate(cited)
        }
        best = sorted((b for b in coupling if b != a and coupling[b]), key=lambda b: -coupling[b])
        assert found.partners.row(row).tolist() == best[:3]
        assert found.weights.row(row).tolist() == [coupling[b] for b in best[:3]]


def test_one_hub_makes_no_pair_and_two_do():
    references = {f"{n:02}": ["hub" if n % 2 else "other hub", f"own {n}"] for n in range(20)}
    corpus = untitled(references | {"a": ["hub", "other hub"], "b": ["hub", "other hub", "x"]})
    assert pairs_of(corpus, hub=5) == [("a", "b")]
    assert coupled(corpus, hub=5).weights.values.tolist() == [2 / 3, 2 / 3]


def test_like_titles_make_a_pair_without_a_shared_work():
    titles = {"x": ["warfarin", "dose"], "y": ["dose", "warfarin", "adult"], "z": ["dose", "iron"]}
    corpus = PlainCorpus({"a": ["x"], "b": ["y"], "c": ["z"], "d": ["w"]}, titles | {"w": []})
    assert pairs_of(corpus) == [("a", "b")]
    assert not len(coupled(corpus).partners.values)


def test_a_dense_topic_has_candidates_in_proportion_to_its_size():
    def count(articles):
        corpus = untitled({f"{n:04}": ["a", "b", "c"] for n in range(articles)})
        found = pairs_of(corpus, hub=50)
        assert set(np.ravel(found)) == set(corpus.ids)
        return len(found)

    assert count(2000) == 10 * count(200)


def test_articles_with_nothing_in_common_have_no_candidates():
    assert pairs_of(untitled({"a": ["x"], "b": ["y"]})) == []


def test_the_counts_of_shared_lists_fit_their_bits():
    assert comb(candidates.MARKING_TERMS, 2) * candidates.TERM_PAIR < candidates.HUB_PAIR
    assert (comb(candidates.HUBS, 2) + 1) * candidates.HUB_PAIR <= candidates.WORK
