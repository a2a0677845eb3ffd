import bz2
import gzip

import pyarrow as pa
import pytest

from icrt_spark.lake.catalog import Lake
from icrt_spark.lake.tables.ingest import ALIASES, CITATIONS, DOCUMENTS, SEE_ALSO, TERMS, WORKS
from icrt_spark.sources.wiki.links import follow_chains
from tests.sources.wiki.dumps import dump, page, revision


def test_chains_end_and_loops_do_not():
    steps = {"a": "b", "b": "c", "c": "d", "x": "y", "y": "x", "w": "x", "s": "s"}
    rows = [{"alias": a, "id": b, "next": steps[b]} for a, b in steps.items() if b in steps]
    found = follow_chains(pa.Table.from_pylist(rows))
    assert found.to_pydict() == {"alias": ["a", "b"], "id": ["d", "d"]}


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dump")
    cat = "[[dog]] [[Hound]] [[Kitty]] [[Loop]] [[Pets]] [[Yeti]]\n==See also==\n[[Cur]] [[Kitty]]"
    first = dump(page("Cat", cat), page("Dog", revisions=[revision("[[Old]]", "2001-01-01")]))
    redirects = {"Hound": "Cur", "Cur": "Dog", "Kitty": "Cat", "Loop": "Loop", "Pets": "Portal:P"}
    second = dump(
        page("Dog", "A [[kitty]]"),
        page("Ant"),
        *(page(a, redirect=b) for a, b in redirects.items()),
    )
    (folder / "wiki-pages-articles1.xml-p1p2.bz2").write_bytes(bz2.compress(first))
    (folder / "wiki-pages-articles2.xml.gz").write_bytes(gzip.compress(second))
    (folder / "wiki-pages-articles-multistream-index1.txt-p1p2.bz2").write_bytes(bz2.compress(b"1"))
    return folder


def test_redirects_are_followed_across_parts_before_anything_is_counted(
    spark, icrt, parts, tmp_path
):
    icrt("ingest", "wikipedia", parts, "--lake", tmp_path)

    def rows(table, *columns):
        found = Lake(str(tmp_path)).snapshot("wikipedia").arrow(table, columns or None)
        return sorted(tuple(row.values()) for row in found.to_pylist())

    assert rows(DOCUMENTS, "id", "words", "page_id") == [
        ("Ant", 0, 7),
        ("Cat", 6, 7),
        ("Dog", 2, 7),
    ]
    assert rows(CITATIONS, "doc_id", "work_id", "positions") == [
        ("Cat", "Dog", [0, 1]),
        ("Cat", "Loop", [3]),
        ("Cat", "Yeti", [5]),
        ("Dog", "Cat", [1]),
    ]
    assert rows(SEE_ALSO) == [("Cat", "Dog")]
    assert rows(ALIASES) == [("Cur", "Dog"), ("Hound", "Dog"), ("Kitty", "Cat")]
    assert rows(WORKS, "id", "cited_by", "missing") == [
        ("Cat", 1, False),
        ("Dog", 1, False),
        ("Loop", 1, True),
        ("Yeti", 1, True),
    ]
    assert rows(TERMS) == [(word.lower(), word, 2, 1) for word in ("Cat", "Dog", "Loop", "Yeti")]


def test_two_wikis_do_not_share_a_corpus(spark, icrt, tmp_path):
    for language in ("de", "en"):
        (tmp_path / f"{language}.xml").write_bytes(dump(page("Cat"), language=language))
    result = icrt("ingest", "wikipedia", tmp_path / "*.xml", "--lake", tmp_path / "lake", code=3)
    assert "de.example.org and en.example.org" in result.err


def test_a_dump_of_only_redirects_is_a_corpus_without_documents(spark, icrt, tmp_path):
    (tmp_path / "dump.xml").write_bytes(dump(page("Pyrus", redirect="Pear")))
    result = icrt("ingest", "wikipedia", tmp_path / "dump.xml", "--lake", tmp_path / "l", "--json")
    rows = result.json["steps"][0]["rows"]
    assert (rows["documents"], rows["citations"], rows["aliases"]) == (0, 0, 1)
