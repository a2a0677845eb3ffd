"""Ranked clusters as rows of `issues` and `issue_members`, with labels and evidence."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from icrt_spark.frames import materialize
from icrt_spark.issues.evidence import explain
from icrt_spark.issues.graph import ArticleGraph
from icrt_spark.issues.labels import Title, label
from icrt_spark.issues.profiles import Profiles, Vocabulary
from icrt_spark.issues.vectors import term_numbers, work_hashes
from icrt_spark.lake.schema import STRINGS
from icrt_spark.ragged import Ragged, from_lists, whole
from icrt_spark.tasks import map_blocks
from icrt_spark.text.terms import Synonyms

ISSUES_AT_ONCE = 100_000

DESCRIBED = pa.schema(
    {
        "rank": pa.int32(),
        "score": pa.float64(),
        "terms": STRINGS,
        "label": pa.string(),
        "key_articles": STRINGS,
        "key_references": STRINGS,
        "members": STRINGS,
        "evidence": pa.list_(STRINGS),
    }
)


def describe(
    ranked: DataFrame,
    graph: ArticleGraph,
    documents: DataFrame,
    synonyms: Synonyms | None,
) -> tuple[DataFrame, DataFrame]:
    """An issue goes to the part of its first article, and a part gets each article once."""
    vocabulary, citing = graph.articles.vocabulary, graph.articles.citing
    spellings = graph.articles.spellings

    def describe_part(rows: pa.Table) -> Iterator[pa.Table]:
        issues = rows.filter(rows["rank"].is_valid())
        articles = rows.filter(rows["rank"].is_null()).sort_by("article")
        yield from described(issues, articles, vocabulary.value, citing, spellings.value, synonyms)

    issues = ranked.select("rank", "score", "articles", F.col("terms").alias("issue_terms"))
    issues = graph.parts.label(issues, F.get("articles", 0), "block")
    titles = documents.select(F.col("id").alias("doc_id"), "title")
    wanted = issues.select("block", F.explode("articles").alias("article")).distinct()
    articles = wanted.join(graph.articles.frame.join(titles, "doc_id"), "article")
    rows = issues.unionByName(articles, allowMissingColumns=True)
    found = materialize(map_blocks(rows, graph.parts.count, describe_part, DESCRIBED))
    found = found.withColumn("issue_id", F.col("rank").cast("long"))
    members = F.inline(F.arrays_zip("members", "evidence")).alias("doc_id", "evidence")
    return (
        found.withColumn("size", F.size("members")).drop("members", "evidence"),
        found.select("issue_id", members),
    )


def described(
    issues: pa.Table,
    articles: pa.Table,
    vocabulary: Vocabulary,
    citing: int,
    spellings: pa.Table,
    synonyms: Synonyms | None,
) -> Iterator[pa.Table]:
    """Rows of `DESCRIBED`. `articles` are the issues' members, in order of number."""
    profiles, own_works = Profiles.of(articles, citing), work_hashes(articles)
    ids, works = whole(articles["doc_id"]), whole(articles["works"]).flatten()
    for start in range(0, len(issues), ISSUES_AT_ONCE):
        some = issues.slice(start, ISSUES_AT_ONCE)
        starts, numbers = from_lists(some["articles"])
        members = Ragged(starts, np.searchsorted(articles["article"].to_numpy(), numbers))
        terms = term_numbers(whole(some["issue_terms"]), vocabulary)
        why = explain(profiles, own_works, members, terms, len(vocabulary.idf))
        columns = [
            *some.select(["rank", "score", "issue_terms"]).columns,
            _labels(some["issue_terms"], why.key_articles, articles["title"], spellings, synonyms),
            _named(why.key_articles, ids),
            _named(why.key_references, works),
            _named(members, ids),
            pa.ListArray.from_arrays(starts.astype(np.int32), _named(why.evidence, works)),
        ]
        yield pa.table(columns, DESCRIBED.names)


def _labels(
    terms: pa.ChunkedArray,
    key_articles: Ragged,
    titles: pa.ChunkedArray,
    spellings: pa.Table,
    synonyms: Synonyms | None,
) -> list[str]:
    needed, places = np.unique(key_articles.values, return_inverse=True)
    parsed = [Title.of(title, synonyms) for title in titles.take(needed).to_pylist()]
    words = {term for title in parsed for term in title.phrases}
    words.update(pc.unique(pc.list_flatten(terms)).to_pylist())
    spellings = spellings.filter(pc.is_in(spellings["term"], pa.array(words, pa.string())))
    display = dict(zip(*spellings.to_pydict().values(), strict=True))
    keys = Ragged(key_articles.starts, places).lists().to_pylist()
    return [
        label(of_issue, [parsed[place] for place in key], display)
        for of_issue, key in zip(terms.to_pylist(), keys, strict=True)
    ]


def _named(numbers: Ragged, names: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(numbers.starts.astype(np.int32), names.take(numbers.values))
