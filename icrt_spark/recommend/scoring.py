"""The arithmetic of the blend: several signals, whatever the scale of each, to one ranked list."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from icrt_spark.ragged import Ragged, first_of_each, in_order, starts_of

# A similarity proposes at least this many works for each document.
MIN_DEPTH = 50
# These signals lie between 0 and 1 already. The others are scaled within each document's list.
BOUNDED = ("links", "issues")


def depth_for(top: int) -> int:
    return max(MIN_DEPTH, top)


def ranked_lists(proposed: pa.Table, weights: Mapping[str, float], top: int) -> pa.Table:
    """Rows of `recommendations`, in order, from all that is proposed for some documents.

    `proposed` has `id`, `related_id`, `score`, and `signal`, a place in `weights`. Two rows of one
    signal for one pair count as the greater. Ties go to the smaller id.
    """
    (ids, document), (works, work) = in_order(proposed["id"]), in_order(proposed["related_id"])
    signal, score = proposed["signal"].to_numpy(), proposed["score"].to_numpy().astype(np.float64)
    pairs, pair = np.unique(document * len(works) + work, return_inverse=True)
    parts, is_kept = np.zeros((len(weights), len(pairs))), np.zeros(len(pairs), bool)
    for place, (name, weight) in enumerate(weights.items()):
        rows = np.flatnonzero(signal == place)
        values = score[rows]
        if name not in BOUNDED:
            rows = rows[np.lexsort((work[rows], -values, document[rows]))]
            lists = Ragged(starts_of(np.bincount(document[rows])), score[rows])
            within = first_of_each(document[rows], depth_for(top))
            rows, values = rows[within], _scaled(lists, depth_for(top))[within]
        np.maximum.at(parts[place], pair[rows], weight * values)
        is_kept[pair[rows]] = True

    totals, kept = parts.sum(axis=0), np.flatnonzero(is_kept)
    owner, partner = np.divmod(pairs, len(works))
    kept = kept[np.lexsort((-totals[kept], owner[kept]))]
    kept = kept[first_of_each(owner[kept], top)]
    listed = {
        "id": ids.take(owner[kept]),
        "rank": 1 + np.arange(len(kept)) - np.searchsorted(owner[kept], owner[kept]),
        "related_id": works.take(partner[kept]),
        "score": totals[kept],
    }
    return pa.table(listed | dict(zip(weights, parts[:, kept], strict=True)))


def _scaled(lists: Ragged, depth: int) -> np.ndarray:
    """sqrt((score - floor) / (best - floor)) of each score. Each list has its best first.

    The floor is the first score that misses the cut at `depth`, so that the cut makes no step.
    """
    scores, owners = lists.values, lists.owners
    first, lengths = lists.starts[owners], lists.lengths[owners]
    lowest = scores[first + np.minimum(depth, lengths - 1)]
    floor = np.where(lengths > depth, lowest, np.minimum(lowest, 0))
    span = scores[first] - floor
    return np.sqrt(np.divide(scores - floor, span, out=np.ones_like(span), where=span > 0).clip(0))
