"""Three views of each article as unit vectors: its focus, its reference titles, its references."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from icrt_spark.issues.profiles import Profiles, Vocabulary
from icrt_spark.matrices import counted, strongest, unit_rows
from icrt_spark.ragged import Ragged, starts_of, whole
from icrt_spark.text.columns import tokenize
from icrt_spark.text.terms import Synonyms

FOCUS_TERMS = 30
CITED_TERMS = 40
TITLE_WEIGHT = 2


class ArticleVectors(NamedTuple):
    """Sparse, with a row for each article. The first two have a column for each term."""

    focus: sparse.csr_array
    cited_terms: sparse.csr_array
    works: sparse.csr_array


def article_vectors(
    rows: pa.Table, vocabulary: Vocabulary, citing: int, synonyms: Synonyms | None = None
) -> ArticleVectors:
    """From packed profiles with `title` and `text`. `citing` is the N of Equation 9."""
    profiles = Profiles.of(rows, citing)
    cited = reference_term_counts(profiles, vocabulary)
    own = own_term_counts(rows, synonyms, vocabulary.terms)
    own.data = 1 + np.log(own.data)
    # An article cites more issues than it is about. Its focus is in its own words as well.
    focus = own + own * cited.log1p()
    return ArticleVectors(
        unit_rows(strongest(focus * vocabulary.idf, FOCUS_TERMS)),
        unit_rows(strongest(cited.sqrt() * vocabulary.idf, CITED_TERMS)),
        unit_rows(_works(profiles, work_hashes(rows), np.log2(citing))),
    )


def own_term_counts(
    rows: pa.Table, synonyms: Synonyms | None, terms: pa.Array | None = None
) -> sparse.csr_array:
    """How often each of `terms` is in the article's `title`, which counts twice, and its `text`.

    Without `terms` there is a column for every term that they have.
    """
    texts = pa.concat_arrays([whole(rows[name]).fill_null("") for name in ("title", "text")])
    places, found, _ = tokenize(texts, synonyms)
    terms = found.dictionary if terms is None else terms
    columns = pc.index_in(found.dictionary, terms).fill_null(-1).take(found.indices).to_numpy()
    places, columns = places[columns >= 0], columns[columns >= 0]
    weights = np.where(places < len(rows), TITLE_WEIGHT, 1).astype(np.float32)
    return sparse.csr_array((weights, (places % len(rows), columns)), (len(rows), len(terms)))


def reference_term_counts(profiles: Profiles, vocabulary: Vocabulary) -> sparse.csr_array:
    """How many of the article's reference titles have each term."""
    lists = Ragged(profiles.title_starts[profiles.starts], profiles.terms)
    return counted(lists, len(vocabulary.idf))


def term_numbers(lists: pa.Array, vocabulary: Vocabulary) -> Ragged:
    """Lists of terms as lists of numbers, without the terms that the vocabulary lacks."""
    numbers = pc.index_in(lists.flatten(), vocabulary.terms).fill_null(-1).to_numpy()
    return Ragged(starts_of(lists.value_lengths().to_numpy()), numbers).where(numbers >= 0)


def work_hashes(rows: pa.Table) -> np.ndarray:
    """Each article as the profiles of those that cite it name it."""
    return pd.util.hash_array(rows["doc_id"].to_numpy(), categorize=False).view(np.int64)


def _works(profiles: Profiles, own: np.ndarray, own_weight: float) -> sparse.csr_array:
    """References weighted by rareness. An article lists itself, so that citing it couples them."""
    columns, works = pd.factorize(np.concatenate([profiles.works, own]))
    rows = np.concatenate([Ragged(profiles.starts, profiles.works).owners, np.arange(len(own))])
    weights = np.concatenate([profiles.rareness, np.full(len(own), own_weight)])
    return sparse.csr_array((weights, (rows, columns)), (len(own), len(works)))
