"""`proximity`: citations to `cocitations`."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from icrt_spark.lake.corpus import Corpus
from icrt_spark.lake.tables.ingest import CITATIONS, DOCUMENTS, WORKS
from icrt_spark.lake.tables.proximity import COCITATIONS
from icrt_spark.settings import Settings
from icrt_spark.settings.proximity import ProximitySettings

if TYPE_CHECKING:
    from icrt_spark.proximity.cocitations import Cocitations

log = logging.getLogger(__name__)


def run(corpus: Corpus, settings: Settings) -> None:
    proximity = settings.proximity
    works = corpus.read(WORKS)
    if not proximity.missing_pages:
        works = works.where(~F.col("missing"))
    pairs = cocitations_among(works, corpus, proximity)
    log.info("Scoring %s citations in %d blocks", f"{corpus.rows(CITATIONS):,}", pairs.blocks)
    kept = pairs.all_pairs() if proximity.all_pairs else pairs.best_pairs(proximity.top)
    if not corpus.write(COCITATIONS, kept, is_sorted=True):
        log.warning(
            "No document mentions two works at known positions, so there are no co-citations. "
            "To count reference lists alone, set proximity.distance=structure."
        )
    corpus.note(blocks=pairs.blocks)


def cocitations_among(works: DataFrame, corpus: Corpus, settings: ProximitySettings) -> Cocitations:
    """The pairs of `works`, which are rows of the corpus's `works` table."""
    # Imported here, so that a refresh with nothing to do does not load numba.
    from icrt_spark.proximity.blocks import block_count
    from icrt_spark.proximity.cocitations import Cocitations

    blocks = settings.blocks or block_count(corpus.spark, corpus.rows(CITATIONS))
    return Cocitations.of(corpus.read(CITATIONS), works, corpus.read(DOCUMENTS), settings, blocks)
