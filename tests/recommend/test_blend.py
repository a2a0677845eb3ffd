from math import sqrt

import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from icrt_spark.recommend import blend, signals
from icrt_spark.recommend.scoring import MIN_DEPTH

WEIGHTS = {"cpi": 0.25, "vcp": 0.5, "lexical": 1.0, "links": 0.6, "issues": 0.4}


def frame(spark, names, rows):
    return spark.createDataFrame(pa.table(list(zip(*rows, strict=True)), names.split()))


def scores(frame):
    return {(row.id, row.related_id): pytest.approx(row.score) for row in frame.collect()}


@pytest.mark.parametrize("per_task", [10**6, 20])
def test_each_signal_is_scaled_within_its_list_and_the_parts_add_up(spark, monkeypatch, per_task):
    monkeypatch.setattr(blend, "PROPOSALS_A_TASK", per_task)
    deep = [("deep", f"w{n:03}", 1000.0 - n) for n in range(MIN_DEPTH + 9)]
    level = [("level", f"w{n:03}", 0.125) for n in range(MIN_DEPTH + 9)]
    given = {
        "cpi": [("q", "a", 400.0), ("q", "b", 100.0), ("q", "q", 900.0), *deep, *level],
        "vcp": [("q", "b", 3.0), ("q", "c", 0.0), ("q", "e", -1.0)],
        "links": [("q", "d", 0.125), ("q", "d", 0.25), ("q", "a", 0.5)],
    }
    frames = {name: frame(spark, "id related_id score", rows) for name, rows in given.items()}
    documents = frame(spark, "id", [("q",), ("deep",), ("level",)])
    rows, lists = blend.blend(frames, WEIGHTS, 4, documents, 3).collect(), {}
    assert [row[:2] for row in rows] == [
        (id, n) for id in ("deep", "level", "q") for n in (1, 2, 3, 4)
    ]
    for row in rows:
        assert row.score == pytest.approx(sum(row[name] for name in WEIGHTS))
        parts = {name: pytest.approx(row[name]) for name in WEIGHTS if row[name]}
        lists.setdefault(row.id, []).append((row.related_id, parts))

    assert lists["q"] == [
        ("b", {"cpi": 0.125, "vcp": 0.5}),
        ("a", {"cpi": 0.25, "links": 0.3}),
        ("c", {"vcp": 0.25}),
        ("d", {"links": 0.15}),
    ]
    assert lists["deep"] == [(f"w{n:03}", {"cpi": sqrt(1 - n / MIN_DEPTH) / 4}) for n in range(4)]
    assert lists["level"] == [(f"w{n:03}", {"cpi": 0.25}) for n in range(4)]


def test_cpi_goes_both_ways_is_damped_and_leads_only_to_recommendable_works(spark):
    pairs = frame(spark, "a b cpi", [("a", "b", 6.0), ("a", "gone", 9.0), ("b", "work", 8.0)])
    documents = frame(spark, "id", [("a",), ("b",)])
    works = frame(spark, "id cited_by", [("a", 1), ("b", 9), ("work", 4)])
    found = scores(signals.cpi_scores(pairs, documents, works, damping=0.5))
    assert found == {("a", "b"): 2, ("b", "a"): 6, ("b", "work"): 4}


def test_links_go_both_ways_but_a_hub_gets_no_list_of_all_that_cite_it(spark):
    cited = [("a", "b"), ("a", "hub"), ("a", "gone"), ("retracted", "b"), ("b", "work")]
    documents = frame(spark, "id", [("a",), ("b",), ("hub",)])
    works = frame(spark, "id cited_by", [("b", 4), ("hub", signals.MAX_LINKS + 1), ("work", 1)])
    found = scores(signals.link_scores(frame(spark, "doc_id work_id", cited), documents, works))
    out = signals.OUTGOING
    assert found == {
        ("a", "b"): out / sqrt(2),
        ("a", "hub"): out / sqrt(2),
        ("b", "work"): out,
        ("b", "a"): 1 / 2,
    }


def test_a_small_issue_counts_more_and_a_huge_one_not_at_all(spark):
    huge = [(3, f"d{n}") for n in range(signals.MAX_ISSUE_SIZE + 1)]
    rows = [(1, "a"), (1, "b"), (1, "retracted"), (2, "c"), (2, "d"), (2, "e"), *huge]
    members = frame(spark, "issue_id doc_id", rows)
    documents = members.select(F.col("doc_id").alias("id")).where("id != 'retracted'")
    found = scores(signals.issue_scores(members, documents).where("id < related_id"))
    in_three = dict.fromkeys(map(tuple, ["cd", "ce", "de"]), 1 / sqrt(2))
    assert found == {("a", "b"): 1} | in_three
