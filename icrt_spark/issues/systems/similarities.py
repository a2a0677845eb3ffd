"""The similarity measures of the paper's Table 2, kept for each article's nearest neighbours."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from icrt_spark.issues.profiles import Profiles
from icrt_spark.matrices import counted, strongest, unit_rows
from icrt_spark.ragged import Ragged

# As long as PubMed's lists in Equation 15.
NEIGHBOURS = 50
OK_K1, OK_B = 8, 1
# Occurrences a word of a term that an article is about, and is not about (Lin and Wilbur, 2007).
PMRA_ELITE, PMRA_OTHER = 0.022, 0.013
_ROWS_AT_ONCE = 256


def bibliographic_coupling(profiles: Profiles) -> sparse.csr_array:
    """Equation 1."""
    cited = _cited_works(profiles)
    sizes = np.diff(profiles.starts)

    def jaccard(rows: slice) -> np.ndarray:
        shared = (cited[rows] @ cited.T).toarray()
        return shared / (sizes[rows, None] + sizes - shared)

    return _symmetric(_nearest(jaccard, len(sizes)))


def descriptive_coupling(profiles: Profiles, term_counts: sparse.csr_array) -> sparse.csr_array:
    """Equations 2 and 3, for the pairs nearest by Equation 1 or by OK on reference titles."""
    titles = counted(Ragged(profiles.title_starts, profiles.terms), term_counts.shape[1])
    lengths = np.diff(profiles.title_starts)
    references = Ragged(profiles.starts, np.arange(len(profiles.works)))
    pairs = sparse.triu(bibliographic_coupling(profiles) + ok(term_counts), format="csr")
    for article in np.flatnonzero(np.diff(pairs.indptr)).tolist():
        places = slice(pairs.indptr[article], pairs.indptr[article + 1])
        ours, theirs = references.row(article), references.take(pairs.indices[places])
        shared = (titles[theirs.values] @ titles[ours].T).toarray()
        alike = shared / np.maximum(lengths[theirs.values, None] + lengths[ours] - shared, 1)
        alike[profiles.works[theirs.values, None] == profiles.works[ours]] = 1
        firsts = theirs.starts[:-1]
        total = np.maximum.reduceat(alike, firsts).sum(1) + np.add.reduceat(alike.max(1), firsts)
        pairs.data[places] = total / (theirs.lengths + len(ours))
    return _symmetric(strongest(_symmetric(pairs), NEIGHBOURS))


def ok(counts: sparse.csr_array) -> sparse.csr_array:
    """Equation 4, over the geometric mean of each article's OK with itself: so from 0 to 1."""
    lengths = counts.sum(axis=1)
    weights = counts.tocoo()
    damping = OK_K1 * (1 - OK_B + OK_B * lengths[weights.row] / lengths.mean())
    saturated = weights.data * (OK_K1 + 1) / (weights.data + damping)
    weights.data = saturated * np.sqrt(_idf(counts)[weights.col])
    return cosine(weights.tocsr())


def cosine(vectors: sparse.csr_array) -> sparse.csr_array:
    return _symmetric(_nearest_by_product(unit_rows(vectors)))


def pmra_lists(counts: sparse.csr_array) -> Ragged:
    """Each article's related articles, the best first, by PubMed's published formula."""
    weights = counts.astype(np.float64).tocoo()
    lengths = counts.sum(axis=1)[weights.row]
    log_odds_against = (weights.data - 1) * np.log(PMRA_OTHER / PMRA_ELITE) + lengths * (
        PMRA_ELITE - PMRA_OTHER
    )
    eliteness = np.exp(-np.logaddexp(0, log_odds_against))
    weights.data = eliteness * np.sqrt(_idf(counts)[weights.col])
    best = _nearest_by_product(weights.tocsr()).tocoo()
    order = np.lexsort((best.col, -best.data, best.row))
    return Ragged(np.searchsorted(best.row[order], np.arange(best.shape[0] + 1)), best.col[order])


def pubmed_similarity(lists: Ragged) -> sparse.csr_array:
    """Equations 15 and 16. An entry of -1 is an article from outside, which holds its rank."""
    ranks = np.arange(len(lists.values)) - lists.starts[lists.owners] + 1
    kept = (lists.values >= 0) & (ranks <= NEIGHBOURS)
    places = (lists.owners[kept], lists.values[kept])
    one_way = sparse.csr_array(((51 - ranks[kept]) * 0.02, places), (len(lists.lengths),) * 2)
    return (one_way + one_way.T) / 2


def _cited_works(profiles: Profiles) -> sparse.csr_array:
    works, numbers = np.unique(profiles.works, return_inverse=True)
    return counted(Ragged(profiles.starts, numbers), len(works))


def _idf(counts: sparse.csr_array) -> np.ndarray:
    having = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.log2(counts.shape[0] / np.maximum(having, 1))


def _nearest_by_product(vectors: sparse.csr_array) -> sparse.csr_array:
    transposed = vectors.T.tocsr()
    return _nearest(lambda rows: (vectors[rows] @ transposed).toarray(), vectors.shape[0])


def _nearest(similarities: Callable[[slice], np.ndarray], count: int) -> sparse.csr_array:
    blocks = []
    for start in range(0, count, _ROWS_AT_ONCE):
        block = similarities(slice(start, start + _ROWS_AT_ONCE))
        np.fill_diagonal(block[:, start:], 0)
        last = max(count - NEIGHBOURS, 0)
        block[block < np.partition(block, last, axis=1)[:, [last]]] = 0
        blocks.append(strongest(sparse.csr_array(block), NEIGHBOURS))
    return sparse.vstack(blocks, format="csr")


def _symmetric(similarities: sparse.csr_array) -> sparse.csr_array:
    return similarities.maximum(similarities.T)
