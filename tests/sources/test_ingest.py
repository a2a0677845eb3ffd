"""The step as a whole. Rules that need no Spark are tested beside their kernels."""

import gzip
import json
import shutil
from math import log2

import pytest
from deltalake import DeltaTable

from icrt_spark.errors import InputError
from icrt_spark.lake.catalog import Lake
from icrt_spark.lake.corpus import Corpus
from icrt_spark.lake.tables.ingest import (
    ALIASES,
    CITATIONS,
    DOCUMENTS,
    RAW_ARTICLES,
    REJECTS,
    TERMS,
    WORKS,
)
from icrt_spark.pipeline import run_step
from icrt_spark.settings import load_settings
from icrt_spark.sources import citations, resolve, scan, vocabulary
from icrt_spark.steps import ingest
from tests.sources.mirror import jats, publish_inventory, put_article

RESULTS = (DOCUMENTS, WORKS, CITATIONS, ALIASES, TERMS)
DOSING = "Velorafin dosing in carriers of a rare allele"
RASH = "Skin rash after nadrotinib among older outpatients"
LATE = "A study that is identified only in a later file"

FIRST = {
    "a": [
        {
            "pmid": 1,
            "doi": "10.5555/ONE",
            "title": "First",
            "abstract": "Kept.",
            "references": [
                {"pmid": 100, "title": DOSING, "positions": [30, 5]},
                {"doi": "https://doi.org/10.5555/dosing", "positions": [5, 12]},
                {"title": LATE},
                {"title": "Editorial"},
                {"title": "Editorial"},
                {"doi": "10.5555/one"},
                {"pmid": 3},
                {},
            ],
        },
        {"pmid": 2, "title": "Old", "version": 9, "references": [{"pmid": 999, "title": "Gone"}]},
        "not JSON",
    ],
    "b": [
        {
            "pmid": 2,
            "title": "New",
            "version": 10,
            "references": [
                {"pmid": 100, "doi": "10.5555/dosing"},
                {"title": RASH},
                {"pmid": 200},
                {"pmid": 5},
            ],
        },
        {"pmid": 3, "title": "Velorafin and bleeding"},
        {"doi": "10.5555/four", "title": "Fourth"},
    ],
    "c": [
        {"pmid": 5, "title": "Withdrawn later", "doi": "10.5555/five"},
        {"pmid": 6, "article_type": "Retraction", "retracts": ["10.5555/five", 200, 777]},
        {"pmid": 3, "title": "Velorafin and bleeding"},
    ],
    "stable": [{"id": f"own-{n}", "title": f"Filler {n}"} for n in range(30)],
}
SECOND = {
    "a": FIRST["a"],
    "b": [*FIRST["b"][:2], {"doi": "10.5555/four", "pmid": 4, "title": "Fourth"}],
    "d": [{"pmid": 7, "references": [{"pmid": 300, "title": LATE}, {"pmid": 3}]}],
    "stable": FIRST["stable"],
}


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{r if isinstance(r, str) else json.dumps(r)}\n" for r in records))


def settings_of(folder, source="jsonl", **more):
    corpus = {"source": source, "paths": [str(folder / "data")]}
    return load_settings(None, {"lake": str(folder / "lake"), "corpora": {"c": corpus}, **more})


def run(spark, folder, source="jsonl", **more):
    return run_step(spark, settings_of(folder, source, **more), "c", "ingest").record.notes


def snapshot(folder):
    return Lake(str(folder / "lake")).snapshot("c")


def rows(folder, table):
    return sorted(snapshot(folder).arrow(table).to_pylist(), key=str)


def by_id(folder, table):
    return {row["id"]: row for row in rows(folder, table)}


@pytest.fixture(scope="module")
def first(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    for name, records in FIRST.items():
        write(folder / "data" / f"{name}.jsonl", records)
    (folder / "data" / "SHA256SUMS").write_text("checksums")
    run(spark, folder)
    return folder


@pytest.fixture
def again(first, tmp_path):
    """The first lake and its files, put back afterwards. Paths and times must stay as they are."""
    shutil.copytree(first, tmp_path / "kept")
    yield first
    shutil.rmtree(first)
    shutil.copytree(tmp_path / "kept", first)


def test_each_article_is_one_document_in_its_newest_version(first):
    documents = by_id(first, DOCUMENTS)
    assert snapshot(first).rows(DOCUMENTS) == len(documents) == 36
    assert documents["pmid:2"]["title"] == "New"
    assert documents["pmid:1"].items() >= {"doi": "10.5555/one", "text": "Kept."}.items()
    assert "pmid:999" not in by_id(first, WORKS)


def test_a_work_cited_two_ways_has_one_row_with_every_mention(first):
    cited = {r["work_id"]: r for r in rows(first, CITATIONS) if r["doc_id"] == "pmid:1"}
    assert cited["pmid:100"]["positions"] == [5, 12, 30]
    assert cited["pmid:3"]["positions"] == []
    # Two editorials and a title; neither the article itself nor the empty reference.
    assert sorted(id_.partition(":")[0] for id_ in cited) == ["pmid"] * 2 + ["title"] * 3
    assert by_id(first, WORKS)["pmid:100"].items() >= {"title": DOSING, "cited_by": 2}.items()
    assert {"alias": "doi:10.5555/dosing", "id": "pmid:100"} in rows(first, ALIASES)


def test_retracted_articles_and_notices_are_flagged_and_excluded(first):
    documents, works = by_id(first, DOCUMENTS), by_id(first, WORKS)
    assert [id_ for id_, row in documents.items() if row["retracted"]] == ["pmid:5"]
    assert {id_ for id_, row in documents.items() if row["excluded"]} == {"pmid:5", "pmid:6"}
    assert {id_ for id_, row in works.items() if row["excluded"]} == {"pmid:5", "pmid:200"}
    assert "pmid:777" not in works


def test_terms_are_weighed_by_works_and_by_citing_documents(first):
    terms = {row["display"].lower(): row for row in rows(first, TERMS)}
    works = snapshot(first).rows(WORKS)
    assert terms["velorafin"]["irf"] == pytest.approx(log2(works / 2))
    assert terms["velorafin"]["idf"] == 0
    assert terms["nadrotinib"]["idf"] == 1


def test_rejects_and_skipped_files_are_counted(first):
    (reject,) = rows(first, REJECTS)
    assert (reject["source"], reject["record"]) == (str(first / "data" / "a.jsonl"), "line 3")
    counts = {"records": 38, "rejected": 1, "files": 4, "files_skipped": 1, "citing_documents": 2}
    assert snapshot(first).last("ingest").notes.items() >= counts.items()


def test_staleness_is_told_without_spark(again):
    def reason(**more):
        corpus = Corpus(lambda: pytest.fail("Spark was started"), snapshot(again))
        return ingest.stale(corpus, settings_of(again, **more))

    (again / "data" / "notes.pdf").write_text("a sidecar")
    assert reason() is None
    assert reason(**{"ingest.max_record_bytes": 1000}) == "its parser changed"
    write(again / "data" / "c.jsonl", FIRST["c"][:1])
    assert "files changed" in reason()


def test_an_incremental_ingest_equals_a_fresh_one_of_other_files_in_many_tasks(
    spark, again, tmp_path, monkeypatch
):
    late = next(id_ for id_, row in by_id(again, WORKS).items() if row["title"] == LATE)
    (again / "data" / "c.jsonl").unlink()
    for name in ("b", "d"):
        write(again / "data" / f"{name}.jsonl", SECOND[name])
    assert run(spark, again)["files_parsed"] == 2

    records = [record for records in SECOND.values() for record in records][::-1]
    for number in range(3):
        write(tmp_path / "data" / "deep" / str(number) / "part.jsonl", records[number::3])
    monkeypatch.setattr(scan, "DRIVER_FILES", 2)
    monkeypatch.setattr(scan, "SMALLEST_TASK_BYTES", 1)
    monkeypatch.setattr(resolve, "BLOCK_FORMS", 25)
    monkeypatch.setattr(citations, "REFERENCES_A_TASK", 15)
    monkeypatch.setattr(vocabulary, "BLOCK_CITATIONS", 5)
    run(spark, tmp_path)

    for table in RESULTS:
        ours, fresh = ([r | {"first_seen": 0} for r in rows(f, table)] for f in (again, tmp_path))
        assert ours == fresh, table.name
    documents = by_id(again, DOCUMENTS)
    assert "pmid:5" not in documents
    assert (documents["pmid:4"]["first_seen"], documents["pmid:7"]["first_seen"]) == (1, 2)
    assert {"alias": late, "id": "pmid:300"} in rows(again, ALIASES)


def test_a_failure_names_its_cause_and_leaves_the_tables_as_they_were(spark, again):
    def latest():
        tables = (DeltaTable(again / "lake" / "c" / table.name) for table in (*RESULTS, REJECTS))
        return snapshot(again).run_id, [table.version() for table in tables]

    before, data = latest(), again / "data"
    whole = gzip.compress(b'{"pmid": 8}\n' * 100)
    for name, content, message in [
        ("cut.jsonl.gz", whole[:-12], "cut.jsonl.gz is cut off"),
        ("table.jsonl", b"pmid,title\n" * 9, r"10 of 48 .* 9 of them in .*table.jsonl \(line 1: "),
    ]:
        (data / name).write_bytes(content)
        with pytest.raises(InputError, match=message):
            run(spark, again)
        (data / name).unlink()
    (data / "stable.jsonl").unlink()
    with pytest.raises(InputError, match="would shrink from 36 to 6"):
        run(spark, again)
    data.rename(again / "unmounted")
    with pytest.raises(InputError, match="data matches no file"):
        run(spark, again)
    assert latest() == before

    # A loss that is meant goes through, and the raw table sheds the rows of the lost file.
    (again / "unmounted").rename(data)
    assert run(spark, again, **{"ingest.max_shrink": 1})["files_parsed"] == 0
    assert (snapshot(again).rows(DOCUMENTS), snapshot(again).rows(RAW_ARTICLES)) == (6, 9)


def test_a_mirror_of_the_bucket_is_read_by_its_inventory(spark, tmp_path):
    bucket = str(tmp_path / "data")
    put_article(bucket, "PMC1.1", jats("Early"), pmid=1)
    put_article(bucket, "PMC1.2", jats("Late"), pmid=1)
    put_article(bucket, "PMC2.1", jats("Doubted"), is_retracted=True)
    put_article(bucket, "PMC3.1", jats("Not listed yet"))
    publish_inventory(bucket, "2026-09-01", {"PMC1.1": "a", "PMC1.2": "b", "PMC2.1": "c"})
    run(spark, tmp_path, "pmc", **{"ingest.exclude_retracted": False})
    found = {
        i: (r["title"], r["retracted"], r["excluded"])
        for i, r in by_id(tmp_path, DOCUMENTS).items()
    }
    assert found == {"pmid:1": ("Late", False, False), "pmcid:PMC2": ("Doubted", True, False)}
