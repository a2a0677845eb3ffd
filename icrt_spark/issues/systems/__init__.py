"""The nine pre-clustering systems of the paper's Table 2. Each holds all articles in one task."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from icrt_spark.issues.profiles import Profiles, Vocabulary
from icrt_spark.issues.systems import similarities as measures
from icrt_spark.issues.systems.medoids import fuzzy_medoids
from icrt_spark.issues.vectors import own_term_counts, reference_term_counts
from icrt_spark.ragged import Ragged
from icrt_spark.text.terms import Synonyms

RelatedArticles = Mapping[str, Sequence[str]]

LDA_PASSES = 10
LDA_TERMS = 20_000


class Systems:
    """On packed profiles with `title` and `text`. Systems share the topic models that they fit."""

    def __init__(
        self,
        rows: pa.Table,
        vocabulary: Vocabulary,
        clusters: int | None,
        synonyms: Synonyms | None = None,
        related: RelatedArticles | None = None,
    ) -> None:
        self._rows = rows
        self._vocabulary = vocabulary
        self._clusters = min(clusters or min(len(rows) // 4 + 1, 2000), len(rows))
        self._synonyms = synonyms
        self._related = related
        self._found: dict[str, sparse.csr_array] = {}

    def memberships(self, system: str) -> sparse.csr_array:
        """Articles x pre-clusters: how far each article belongs to each."""
        if system not in self._found:
            self._found[system] = self._run(system)
        return self._found[system]

    def _run(self, system: str) -> sparse.csr_array:
        match system.split("-"):
            case ["tm", field]:
                return _topic_shares(self._counts(field), self._clusters)
            case ["tm", field, "fc"]:
                similarities = measures.cosine(self.memberships(f"tm-{field}"))
            case ["ok", field]:
                similarities = measures.ok(self._counts(field))
            case ["pms"]:
                similarities = measures.pubmed_similarity(self._related_lists())
            case ["descriptive", "bc"]:
                similarities = measures.descriptive_coupling(self._profiles, self._counts("rt"))
            case _:
                similarities = measures.bibliographic_coupling(self._profiles)
        return fuzzy_medoids(similarities, self._clusters)

    @cached_property
    def _profiles(self) -> Profiles:
        return Profiles.of(self._rows, len(self._rows))

    def _counts(self, field: str) -> sparse.csr_array:
        """`ta` is title and abstract; `rt`, reference titles."""
        if field == "ta":
            return own_term_counts(self._rows, self._synonyms)
        return reference_term_counts(self._profiles, self._vocabulary)

    def _related_lists(self) -> Ragged:
        if self._related is None:
            return measures.pmra_lists(self._counts("ta"))
        numbers = {id: number for number, id in enumerate(self._rows["doc_id"].to_pylist())}
        lists = [[numbers.get(other, -1) for other in self._related.get(id, ())] for id in numbers]
        return Ragged.of(lists)


def thresholded(memberships: sparse.csr_array, share: float) -> Ragged:
    """Each pre-cluster's articles: those whose membership is this share of their highest."""
    entries = memberships.tocoo()
    kept = entries.data >= share * memberships.max(axis=1).toarray()[entries.row]
    members = sparse.csr_array(
        (kept[kept], (entries.col[kept], entries.row[kept])), entries.T.shape
    )
    members = members[np.flatnonzero(np.diff(members.indptr) > 1)]
    return Ragged(members.indptr, members.indices)


def _topic_shares(counts: sparse.csr_array, topics: int) -> sparse.csr_array:
    """LDA. A share that is no more than the prior's is left out: it says nothing of the article."""
    from sklearn.decomposition import LatentDirichletAllocation

    having = np.bincount(counts.indices, minlength=counts.shape[1])
    commonest = np.argsort(-having, kind="stable")[: min(LDA_TERMS, (having > 1).sum())]
    if not len(commonest):
        return sparse.csr_array((counts.shape[0], topics))
    counts = counts[:, commonest]
    # The default prior on terms, 1 / topics, underflows in float32 when there are many topics.
    model = LatentDirichletAllocation(
        topics, topic_word_prior=0.05, max_iter=LDA_PASSES, max_doc_update_iter=25, random_state=0
    )
    shares = model.fit_transform(counts)
    shares[shares < 0.5 / (counts.sum(axis=1)[:, None] + 1)] = 0
    shares[np.diff(counts.indptr) == 0] = 0
    return sparse.csr_array(shares)
