"""Where each issue lies on the report's map: near those that share its articles or its terms."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from icrt_spark.matrices import incidence
from icrt_spark.ragged import Ragged
from icrt_spark.results.issues import FullIssue

# The share of the map that its circles cover, and the largest that one may be.
INK = 0.13
LARGEST_RADIUS = 0.045
# Lines kept for each issue, to those with which it shares most articles.
MOST_OVERLAPS = 8


def lay_out(issues: Sequence[FullIssue]) -> tuple[list[list[float]], list[list[int]]]:
    """(x, y, radius) of each issue in the unit square, and (i, j, articles shared) with i < j."""
    if not issues:
        return [], []
    members = _incidence([[member.id for member in issue.members] for issue in issues])
    terms = _incidence([issue.terms for issue in issues])
    shared = (members @ members.T).toarray()
    likeness = (_cosines(shared) + _cosines((terms @ terms.T).toarray())) / 2
    sizes = np.array([issue.size for issue in issues])
    radii = np.sqrt(INK * sizes / sizes.sum() / np.pi)
    radii *= min(1, LARGEST_RADIUS / radii.max())
    centres = _parted(_embedded(likeness), radii)
    return np.column_stack([centres, radii]).round(4).tolist(), _overlaps(shared)


def _incidence(sets: Sequence[Sequence[str]]) -> sparse.csr_array:
    names, columns = np.unique([name for names in sets for name in names], return_inverse=True)
    return incidence(Ragged(np.cumsum([0, *map(len, sets)]), columns), len(names))


def _cosines(products: np.ndarray) -> np.ndarray:
    norms = np.sqrt(products.diagonal().clip(min=1))
    return products / np.outer(norms, norms)


def _embedded(likeness: np.ndarray) -> np.ndarray:
    count = len(likeness)
    if count < 6:
        angles = 2 * np.pi * np.arange(count) / count
        return 0.5 + (count > 1) * 0.25 * np.column_stack([np.cos(angles), np.sin(angles)])
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    distances = (1 - np.sqrt(likeness)).clip(min=0)
    perplexity = min(12, count / 4)
    tsne = TSNE(
        metric="precomputed", init="random", perplexity=perplexity, max_iter=500, random_state=0
    )
    # On so few points, threads spend longer waiting for each other than working.
    with threadpool_limits(1):
        points = tsne.fit_transform(distances)
    # Mostly by rank, so that one far outlier does not squeeze the rest into a corner.
    ranks = points.argsort(axis=0).argsort(axis=0) / (count - 1)
    scaled = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(min=1e-9)
    return 0.05 + 0.9 * (0.8 * ranks + 0.2 * scaled)


def _parted(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Push circles apart until none touches another, and keep them in the square."""
    room = 1.25 * radii + 0.002
    centres = centres + np.random.default_rng(0).normal(0, 1e-6, centres.shape)
    for _ in range(200):
        i, j = KDTree(centres).query_pairs(2 * room.max(), output_type="ndarray").T
        apart = centres[i] - centres[j]
        distance = np.hypot(*apart.T).clip(min=1e-9)
        overlap = (room[i] + room[j] - distance).clip(min=0)
        if overlap.max(initial=0) < 1e-3:
            break
        push = apart * (overlap / distance / 2)[:, None]
        np.add.at(centres, i, push)
        np.add.at(centres, j, -push)
        centres = centres.clip(room[:, None], 1 - room[:, None])
    return centres


def _overlaps(shared: np.ndarray) -> list[list[int]]:
    others = shared - np.diag(shared.diagonal())
    closest = np.argsort(-others, axis=1, kind="stable")[:, :MOST_OVERLAPS]
    pairs = {(min(i, j), max(i, j)) for i, row in enumerate(closest.tolist()) for j in row}
    return [[i, j, int(others[i, j])] for i, j in sorted(pairs) if others[i, j]]
