"""`recommend`: whichever signals the lake has, to `embeddings` and `recommendations`."""

import logging

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from icrt_spark.errors import SettingsError
from icrt_spark.lake.corpus import Corpus
from icrt_spark.lake.tables.cluster import ISSUE_MEMBERS
from icrt_spark.lake.tables.ingest import CITATIONS, DOCUMENTS, WORKS
from icrt_spark.lake.tables.proximity import COCITATIONS
from icrt_spark.lake.tables.recommend import RECOMMENDATIONS
from icrt_spark.recommend.blend import best, blend
from icrt_spark.recommend.scoring import depth_for
from icrt_spark.recommend.signals import cpi_scores, issue_scores, link_scores
from icrt_spark.settings import Settings
from icrt_spark.steps.ingest import read_bodies

log = logging.getLogger(__name__)


def run(corpus: Corpus, settings: Settings) -> None:
    # Imports stand in the functions, so that a refresh with nothing to do loads no numba or torch.
    from icrt_spark.steps.embedding import embed

    top, weights = settings.recommend.top, settings.recommend.weights
    # One more for the document itself, and one for the first that misses the cut.
    depth = depth_for(top) + 2
    documents, works = listed_documents(corpus), recommendable_works(corpus)
    embeddings = embed(corpus, settings)

    signals = {}
    if weights.cpi and corpus.has(COCITATIONS):
        # Cut first: a work that is cited everywhere is in a pair with nearly every other.
        pairs = cpi_scores(corpus.read(COCITATIONS), documents, works, damping(corpus))
        signals["cpi"] = best(pairs, depth)
    if weights.vcp and embeddings is not None:
        # A vector's length says how much the text will be cited, which CPI and links know better.
        signals["vcp"] = vcp_scores(embeddings, documents, depth, by_cosine=True)
    if weights.lexical:
        log.info("%s recommend: indexing the text", corpus.name)
        signals["lexical"] = _lexical_scores(corpus, settings.recommend.min_cited_by, depth)
    if weights.links:
        signals["links"] = link_scores(corpus.read(CITATIONS), documents, works)
    if weights.issues and corpus.source != "wikipedia" and corpus.has(ISSUE_MEMBERS):
        signals["issues"] = issue_scores(corpus.read(ISSUE_MEMBERS), documents)
    if not signals:
        raise SettingsError(
            f"recommend.weights gives 0 to every signal that corpus {corpus.name} has. "
            "Raise recommend.weights.lexical, or run the step that the weighted signal needs."
        )

    log.info("%s recommend: blending %s", corpus.name, ", ".join(signals))
    lists = blend(
        signals, weights.model_dump(), top, corpus.read(DOCUMENTS), corpus.rows(DOCUMENTS)
    )
    corpus.write(RECOMMENDATIONS, lists, is_sorted=True)
    corpus.note(signals=list(signals))


def listed_documents(corpus: Corpus) -> DataFrame:
    """The `id` of each document that gets a list, and may be in others'."""
    return corpus.read(DOCUMENTS).where("not excluded").select("id")


def recommendable_works(corpus: Corpus) -> DataFrame:
    return corpus.read(WORKS).where("title is not null and not missing and not excluded")


def damping(corpus: Corpus) -> float:
    """The damping that chose the pairs in `cocitations`."""
    last = corpus.snapshot.last("proximity")
    return last.settings["proximity"]["damping"] if last else 0.0


def vcp_scores(
    embeddings: DataFrame, documents: DataFrame, top: int, by_cosine: bool = False
) -> DataFrame:
    from icrt_spark.recommend.neighbours import nearest

    return nearest(embeddings.join(documents, "id", "left_semi"), embeddings, top, by_cosine)


def _lexical_scores(corpus: Corpus, min_cited_by: int, top: int) -> DataFrame:
    """The documents ask, and the titles of the other works that are cited enough answer too."""
    from icrt_spark.recommend.index import NAMES, SENTENCES
    from icrt_spark.recommend.lexical import similar_texts

    texts = read_bodies(corpus).withColumn("asks", F.lit(True))
    if corpus.source == "wikipedia":
        return similar_texts(texts, NAMES, top)
    titles = (
        recommendable_works(corpus)
        .where(F.col("cited_by") >= min_cited_by)
        .join(corpus.read(DOCUMENTS), "id", "left_anti")
        .select("id", "title", F.lit(False).alias("asks"))
    )
    texts = texts.join(listed_documents(corpus), "id", "left_semi")
    return similar_texts(texts.unionByName(titles, allowMissingColumns=True), SENTENCES, top)
