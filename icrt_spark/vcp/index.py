"""The largest dot products among one shard of vectors, by FAISS."""

from math import ceil

import faiss
import numpy as np

from icrt_spark.ragged import grouped

# Up to this many vectors, all are compared with every query.
EXACT_ROWS = 50_000
CELL_ROWS = 512
# Queries in one matrix product, whose result should stay in cache.
PRODUCT_ROWS = 512
RECALL = 0.98
TRIAL_QUERIES = 1000


class Index:
    """An inverted file that is searched a cell at a time, so that the work is matrix products.

    How many cells a query must probe depends on the data. It is measured on `trial` queries: as
    many as hold RECALL of their ten true neighbours.
    """

    def __init__(self, vectors: np.ndarray, trial: np.ndarray, exact_rows: int = EXACT_ROWS):
        self.vectors = vectors
        self.cells: list[np.ndarray] = []
        if len(vectors) > max(exact_rows, CELL_ROWS):
            self._divide(trial[:: ceil(len(trial) / TRIAL_QUERIES)])

    def search(self, queries: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
        """Scores and rows, each (queries, top), best first. A row of -1 is no neighbour."""
        if not self.cells:
            return _best(queries, self.vectors, top)
        probed = _best(queries, self.centres, self.probes)[1]
        found = faiss.ResultHeap(len(queries), top, keep_max=True)
        # Each query's nearest cell comes first, so that most later scores miss its heap at once.
        for turn in filter(np.size, (probed[:, :1], probed[:, 1:])):
            for rows, places in zip(
                self.cells, _grouped(turn.ravel(), len(self.cells)), strict=True
            ):
                cell = self.vectors[rows].T
                for start in range(0, len(places) if len(rows) else 0, PRODUCT_ROWS):
                    asking = places[start : start + PRODUCT_ROWS] // turn.shape[1]
                    found.add_result_subset(asking, queries[asking] @ cell, rows)
        found.finalize()
        return found.D, found.I

    def _divide(self, trial: np.ndarray) -> None:
        count, width = len(self.vectors) // CELL_ROWS, self.vectors.shape[1]
        kmeans = faiss.Kmeans(width, count, niter=8, max_points_per_centroid=64)
        kmeans.train(self.vectors)
        cell_of = kmeans.assign(self.vectors)[1]
        self.centres, self.cells = np.asarray(kmeans.centroids), _grouped(cell_of, count)
        turn = np.argsort(_best(trial, self.centres, count)[1], axis=1)
        # The best of the eleven may be the query itself, which is easy to find.
        true = _best(trial, self.vectors, 11)[1][:, 1:]
        self.probes = int(np.quantile(np.take_along_axis(turn, cell_of[true], 1), RECALL)) + 1


def _best(queries: np.ndarray, vectors: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    return faiss.knn(queries, vectors, top, metric=faiss.METRIC_INNER_PRODUCT)


def _grouped(labels: np.ndarray, count: int) -> list[np.ndarray]:
    """For each label from 0 to count - 1, where it stands."""
    starts, places = grouped(labels, np.arange(len(labels)), count)
    return np.split(places, starts[1:-1])
