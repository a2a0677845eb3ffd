import pandas as pd
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from icrt_spark.lake.tables.ingest import CITATIONS
from icrt_spark.proximity import naming
from icrt_spark.proximity.blocks import map_mentions
from icrt_spark.proximity.cocitations import Cocitations
from icrt_spark.settings.proximity import ProximitySettings
from tests.proximity import equations

CITED, WORDS = equations.generate(seed=1, documents=60, works=30)
LEFT_OUT = "w03"
TAKING_PART = [row for row in CITED if row["work_id"] != LEFT_OUT]


def cocitations(spark, settings, partitions, citations=CITED):
    works = list(equations.cited_by(TAKING_PART).items())
    return Cocitations.of(
        spark.createDataFrame(pa.Table.from_pylist(citations, CITATIONS.schema)).repartition(
            partitions
        ),
        spark.createDataFrame(pd.DataFrame(works, columns=["id", "cited_by"])),
        spark.createDataFrame(pd.DataFrame(WORDS.items(), columns=["id", "words"])),
        settings,
        blocks=partitions,
    )


@pytest.mark.parametrize("settings", equations.VARIANTS[2:])
def test_variants_equal_the_equations(spark, settings):
    lists = cocitations(spark, settings, 2).top_lists(4).collect()
    equations.assert_equal(lists, equations.top_lists(TAKING_PART, WORDS, settings, 4))


def test_one_and_seven_partitions_give_the_same_pairs_in_order(spark, monkeypatch):
    settings = ProximitySettings()
    everything = equations.all_pairs(TAKING_PART, WORDS, settings)
    lists = equations.top_lists(TAKING_PART, WORDS, settings, 3)
    best = {tuple(sorted(pair)): totals for pair, totals in lists.items()}
    samples = []
    for partitions in (1, 7):
        monkeypatch.setattr(naming, "ROWS_A_TASK", 10**6 if partitions == 1 else 40)
        pairs = cocitations(spark, settings, partitions)
        kept = pairs.best_pairs(3).collect()
        equations.assert_equal(kept, best)
        assert [(row.a, row.b) for row in kept] == sorted(best)
        drawn = pairs.sample(20, 0, lambda pair: pair["occurrences"] == 1).collect()
        samples.append({(row.a, row.b): everything[row.a, row.b] for row in drawn})
        equations.assert_equal(drawn, samples[-1])
    equations.assert_equal(pairs.all_pairs().collect(), everything)
    assert samples[0] == samples[1]
    assert [totals["occurrences"] for totals in samples[0].values()] == [1] * 20


def test_each_block_has_a_task_of_its_own(spark):
    lists = spark.range(1).select(F.sequence(F.lit(0), F.lit(6)).alias("members"))
    schema = pa.schema({"owned": pa.int64()})
    tasks = map_mentions(lists, 7, lambda block: [pa.table({"owned": [len(block.owned)]})], schema)
    assert [task.owned for task in tasks.collect()] == [1] * 7


def test_no_citations_give_no_pairs(spark):
    assert cocitations(spark, ProximitySettings(), 1, citations=[]).all_pairs().collect() == []
