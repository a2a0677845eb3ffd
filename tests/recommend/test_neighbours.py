import numpy as np
import pyarrow as pa
import pytest

from icrt_spark.recommend.neighbours import nearest
from icrt_spark.vcp.arrays import list_column
from icrt_spark.vcp.index import Index


def frame(spark, vectors):
    ids = [f"{row:04}" for row in range(len(vectors))]
    return spark.createDataFrame(pa.table({"id": ids, "vector": list_column(vectors)}))


@pytest.mark.parametrize("shard_rows", [1000, 70])
def test_few_candidates_are_searched_exactly_in_any_number_of_shards(spark, shard_rows):
    vectors = np.random.default_rng(0).normal(size=(200, 8)).astype(np.float32)
    scores = vectors[:50] @ vectors.T
    np.fill_diagonal(scores, -np.inf)
    expected = {(a, b): scores[a, b] for a in range(50) for b in np.argsort(-scores[a])[:5]}
    rows = nearest(
        frame(spark, vectors[:50]), frame(spark, vectors), 5, shard_rows=shard_rows
    ).collect()
    assert len(rows) == len(expected)
    found = {(int(row.id), int(row.related_id)): row.score for row in rows}
    assert found == pytest.approx(expected, abs=1e-5)


def test_cosines_ignore_the_lengths(spark):
    vectors = frame(spark, np.array([[3, -4], [30, 0], [0, 0]], np.float32))
    found = nearest(vectors.limit(1), vectors, 2, by_cosine=True).collect()
    assert {row.related_id: row.score for row in found} == pytest.approx({"0001": 0.6, "0002": 0})


def test_fewer_candidates_than_asked_for(spark):
    vectors = frame(spark, np.ones((2, 4), np.float32))
    assert sorted(nearest(vectors, vectors, 10).collect()) == [
        ("0000", "0001", 4.0),
        ("0001", "0000", 4.0),
    ]
    assert nearest(vectors, vectors.limit(0), 10).count() == 0


@pytest.mark.parametrize(("noise", "is_pruned"), [(0.5, True), (50, False)])
def test_the_index_probes_as_many_cells_as_the_data_needs(noise, is_pruned):
    random = np.random.default_rng(0)
    centres = random.normal(size=(60, 48))
    vectors = centres[random.integers(60, size=20_000)] + noise * random.normal(size=(20_000, 48))
    vectors = (vectors * random.uniform(0.7, 1.3, (20_000, 1))).astype(np.float32)
    index = Index(vectors, trial=vectors[:500], exact_rows=0)
    queries = vectors[500:800]
    true = np.argpartition(-queries @ vectors.T, 10)[:, :10]
    found = index.search(queries, 10)[1]
    assert np.mean([np.isin(*rows).mean() for rows in zip(true, found, strict=True)]) >= 0.95
    assert (index.probes < len(index.cells) / 4) == is_pruned
