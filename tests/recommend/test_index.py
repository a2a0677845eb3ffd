import random
from collections import Counter
from math import log

import numpy as np
import pyarrow as pa
import pytest
from scipy.sparse import csr_array

from icrt_spark.recommend import index
from icrt_spark.recommend.bags import Bags, Vocabulary
from icrt_spark.text.terms import terms


def overlap(*texts):
    counts = Bags.of(pa.array(texts, pa.string())).counts
    return (counts @ counts.T).toarray()


def test_bags_count_the_tokenizers_terms():
    texts = ["Dogs chase (the) dog's tail, IL-6 and/or dose-related IL6.", "A DOG!", "", None]
    bags = [Counter(terms(text or "")) for text in texts]
    expected = [[sum(a[term] * b[term] for term in a) for b in bags] for a in bags]
    assert overlap(*texts).tolist() == expected
    assert expected[0][1] == 2


def test_scripts_without_spaces_match_on_pairs_of_letters():
    assert overlap("東京都に住む人", "私は東京へ行く", "大阪で働く")[0].tolist() == [6, 1, 0]


def test_packed_bags_come_back_the_same():
    bags = Bags.of(pa.array(["red fish blue fish", "", "one fish"]))
    again = Bags.unpack(pa.table(bags.pack()))
    assert (again.terms == bags.terms).all()
    assert (again.counts.toarray() == bags.counts.toarray()).all()


def test_a_term_outside_the_vocabulary_counts_as_in_one_text():
    vocabulary = Vocabulary(np.array([-5, 7]), np.array([4, 2]), texts=9)
    expected = [log(10), log(10 / 4), log(10), log(10 / 2), log(10)]
    assert vocabulary.idf(np.array([-9, -5, 0, 7, 8])) == pytest.approx(expected)


def test_largest_keeps_each_rows_best_and_gives_ties_to_the_smaller_column():
    rng = random.Random(0)
    rows = [[rng.choice([0, 0, 1, 2, 3]) for _ in range(12)] for _ in range(30)] + [[0] * 12]
    for top in (1, 4, 20):
        kept = index.largest(csr_array(np.array(rows)), top).toarray()
        for row, found in zip(rows, kept.tolist(), strict=True):
            chosen = sorted(range(12), key=lambda column: -row[column])[:top]
            assert found == [value * (column in chosen) for column, value in enumerate(row)]


def test_texts_without_terms_have_empty_vectors():
    texts = pa.record_batch(dict.fromkeys(index.FIELDS, pa.array([None, "the of"], pa.string())))
    bags, lengths = index.count_fields(texts, index.NAMES)
    vocabulary = Vocabulary(np.empty(0, int), np.empty(0), 2)
    assert [v.nnz for v in index.weigh(bags, texts["title"], lengths, vocabulary, 0.3)] == [0, 0]
