"""How well an article fits each association that a curator already has.

An association is the centroid of its articles, both in their own terms and in the works they
cite. Each part of its name, such as a drug and a gene, is also looked for in the article's own
terms and in the titles of its references.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import hypot, log, log2
from typing import NamedTuple

import numpy as np
from scipy import sparse

from icrt_spark.matrices import unit_rows

# A softmax fit to the pharmacogenomics articles of 2013-2022, and the associations known before.
TEXT, REFERENCES, NAME_IN_TEXT, NAME_IN_REFERENCES = 0.17, 0.14, 0.44, 0.25


class Article(NamedTuple):
    id: str
    # Of its title, twice, and its abstract.
    terms: list[str]
    # The works that it cites, and itself, so that citing a known article counts.
    works: list[str]
    # Of the titles of the works that it cites.
    cited_terms: list[str]
    # How it spells each of its own terms.
    spellings: dict[str, str]


class Evidence(NamedTuple):
    nearest: str
    terms: list[str]
    works: list[str]


class Vectors(NamedTuple):
    text: sparse.csr_array
    references: sparse.csr_array
    cited_text: sparse.csr_array


class Associations:
    """`names` has the terms of each part of each name. `rareness` weighs works."""

    def __init__(
        self,
        members: Sequence[Iterable[str]],
        names: Sequence[list[tuple[str, ...]]],
        known: Sequence[Article],
        weight_of_term: Callable[[str], float],
        rareness: Mapping[str, float],
    ) -> None:
        self._weight_of_term = weight_of_term
        self._ids = [article.id for article in known]
        parts = {part: " ".join(part) for name in names for part in name}
        self._terms = sorted({t for a in known for t in a.terms}.union(*parts))
        self._works = sorted({work for article in known for work in article.works})
        self._term_numbers, self._work_numbers = _numbers(self._terms), _numbers(self._works)

        text, references, _ = self.vectors(known)
        weights = np.array([rareness.get(work, log2(len(known) + 1)) for work in self._works])
        self._known = (text, unit_rows(references.multiply(weights), float))
        self._members = _matrix([dict.fromkeys(ids, 1.0) for ids in members], _numbers(self._ids))
        self._centroids = [unit_rows(self._members @ side, float) for side in self._known]
        self._parts = _matrix([self._weighted(set(part)) for part in parts], self._term_numbers)
        numbers = _numbers(list(parts.values()))
        # Rows of norm 1, squared, average over a name's parts.
        self._names = _matrix([{parts[p]: 1.0 for p in name} for name in names], numbers).power(2)

    def vectors(self, articles: Sequence[Article]) -> Vectors:
        return Vectors(
            _matrix([self._weighted(article.terms) for article in articles], self._term_numbers),
            _matrix([dict.fromkeys(a.works, 1.0) for a in articles], self._work_numbers),
            _matrix([self._weighted(a.cited_terms) for a in articles], self._term_numbers),
        )

    def scores(self, articles: Vectors) -> np.ndarray:
        """(articles, associations), from 0 to 1."""
        text, references = (a @ b.T for a, b in zip(articles[:2], self._centroids, strict=True))
        # Under the root, naming both the drug and the gene beats dwelling on one of them.
        in_text, in_references = (
            (side @ self._parts.T).sqrt() for side in (articles.text, articles.cited_text)
        )
        name = (NAME_IN_TEXT * in_text + NAME_IN_REFERENCES * in_references) @ self._names.T
        return (TEXT * text + REFERENCES * references.sqrt() + name).toarray()

    def evidence(self, articles: Vectors, chosen: np.ndarray, count: int) -> list[Evidence]:
        """For each article: the chosen association's nearest article, and what most links them."""
        nearest = np.zeros(len(chosen), int)
        for association in np.unique(chosen):
            rows, members = np.flatnonzero(chosen == association), self._members[[association]]
            text, references = (
                a[rows] @ b[members.indices].T
                for a, b in zip(articles[:2], self._known, strict=True)
            )
            likeness = (TEXT * text + REFERENCES * references).toarray()
            nearest[rows] = members.indices[likeness.argmax(axis=1)]
        terms, works = (
            _strongest(side.multiply(centroids[chosen]).tocsr(), names, count)
            for side, centroids, names in zip(
                articles[:2], self._centroids, (self._terms, self._works), strict=True
            )
        )
        return list(map(Evidence, (self._ids[known] for known in nearest), terms, works))

    def _weighted(self, terms: Iterable[str]) -> dict[str, float]:
        counts = Counter(term for term in terms if not term.isdigit()).items()
        return {term: (1 + log(n)) * self._weight_of_term(term) for term, n in counts}


def _numbers(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


def _matrix(rows: Sequence[dict[str, float]], columns: Mapping[str, int]) -> sparse.csr_array:
    """Rows scaled to norm 1 before their unknown keys are dropped, so that those still dilute."""
    values: list[float] = []
    indices: list[int] = []
    starts = [0]
    for row in rows:
        norm = hypot(*row.values()) or 1.0
        kept = sorted((columns[key], value) for key, value in row.items() if key in columns)
        indices += (column for column, _ in kept)
        values += (value / norm for _, value in kept)
        starts.append(len(indices))
    return sparse.csr_array((values, indices, starts), (len(rows), len(columns)), float)


def _strongest(rows: sparse.csr_array, names: Sequence[str], count: int) -> list[list[str]]:
    spans = map(slice, rows.indptr[:-1], rows.indptr[1:])
    ranked = (rows.indices[s][np.lexsort((rows.indices[s], -rows.data[s]))] for s in spans)
    return [[names[column] for column in columns[:count]] for columns in ranked]
