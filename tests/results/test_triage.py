import csv

import pytest

from icrt_spark.results import triage

GOLD = """\
cluster\tarticle
velorafin + CYX2C4\tpmid:101
velorafin + CYX2C4\t102
tarbinol + HLX-B2\t104
"""
CTD = """\
# Fields:
# ChemicalName,ChemicalID,GeneSymbol,Interaction,PubMedIDs
#
velorafin,D1,CYX2C4,"affects, somehow",101|102|555
tarbinol,D2,HLX-B2,affects,104
"""


@pytest.fixture
def ranked(ask, tmp_path):
    def rank(content, *options, code=0):
        (tmp_path / "known.csv").write_bytes(content.encode())
        result = ask("triage", "--known", tmp_path / "known.csv", "--json", *options, code=code)
        return result.err if code else {row["id"]: row for row in result.json}

    return rank


def test_each_other_article_has_a_row_with_its_association_and_evidence(ranked):
    rows = ranked(GOLD)
    assert sorted(rows) == ["pmid:103", "pmid:105", "pmid:106", "pmid:107"]
    first, *_ = rows.values()
    assert (first["id"], first["associations"][0]) == ("pmid:106", "velorafin + CYX2C4")
    assert first["nearest_known"]["id"] in ("pmid:101", "pmid:102")
    assert {"Velorafin", "CYX2C4"} <= set(first["shared_terms"])
    assert [work["id"] for work in first["shared_references"]] == ["pmid:2", "pmid:1"]
    assert first["shared_issues"] == ["velorafin, CYX2C4"]


def test_an_article_that_shares_nothing_has_no_association(ranked):
    row = ranked(GOLD)["pmid:107"]
    assert (row["rank"], row["associations"], row["nearest_known"]) == (4, [], None)


def test_a_word_that_every_abstract_has_is_not_the_best_evidence(ranked):
    assert ranked(GOLD)["pmid:106"]["shared_terms"][-1] == "Conclusions"


def test_references_alone_place_an_article(ranked):
    row = ranked(GOLD)["pmid:105"]
    assert row["associations"][0] == "tarbinol + HLX-B2"
    assert row["nearest_known"]["id"] == "pmid:104"


def test_a_known_article_that_is_only_cited_counts(ranked):
    first, *_ = ranked("cluster,article\nsoftware,3\n").values()
    assert (first["id"], first["nearest_known"]["id"]) == ("pmid:101", "pmid:3")


def test_a_ctd_download_names_its_associations(ranked):
    assert ranked(CTD)["pmid:105"]["associations"][0] == "tarbinol + HLX-B2"


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffPMID\r\n101\r\n\r\n104\r\n",
        "pmid;\r\n101;\r\n;\r\n104;\r\n",
        "PMC9101, 104\n",
        "101 104\n",
        "１０１\nＰＭＩＤ：１０４\n",
        "101;102000\n104\n",
        "My list\n\n# curated in May\nhttps://pubmed.ncbi.nlm.nih.gov/101/\n104.0\n",
        "PMCID;PMID\n9101;\n;104\n",
        'PMID,Title,Year\n101,"One, two",2018\n104,Three,2021\n',
    ],
)
def test_an_id_list_reads_the_same_however_it_was_saved(ranked, content):
    assert ranked(content) == ranked("101\n104\n")


def test_a_gold_file_reads_the_same_from_excel(ranked):
    saved = "\ufeff" + GOLD.replace("\t", ";").replace("\n", "\r\n;\r\n").replace(
        "cluster", "CLUSTER"
    )
    assert ranked(saved) == ranked(GOLD)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (("--from-year", 2022), {105, 106}),
        (("--from-year", 2021, "--to-year", 2022), {105}),
        (("--type", "Review-Article"), {103}),
        (("--type", "x' OR 'a'='a"), set()),
        (("--since", 1), {106}),
        (("--top", 1), {106}),
    ],
)
def test_filters_choose_rows_without_changing_scores(ranked, options, kept):
    found, everything = ranked(GOLD, *options), ranked(GOLD)
    assert set(found) == {f"pmid:{pmid}" for pmid in kept}
    assert all(row["score"] == everything[id]["score"] for id, row in found.items())


def test_scores_do_not_depend_on_the_batch(ranked, monkeypatch):
    whole = ranked(GOLD)
    monkeypatch.setattr(triage, "MOST_SCORES", 1)
    assert ranked(GOLD) == whole


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no ids"),
        ("PMID,Title\n", "has no ids"),
        ("555\n", "such as 'pmid:555', is in corpus papers"),
        ("PMID;Year\n1,01E+02;2018\n", "no PMID, PMCID or DOI, such as '1,01E+02'"),
    ],
)
def test_a_file_with_no_article_of_the_corpus_is_refused(ranked, content, cause):
    assert cause in ranked(content, code=3)


def test_a_value_that_is_no_id_is_reported(ask, tmp_path):
    (tmp_path / "ids").write_text("101\n#N/A\nn/a\n")
    assert "'n/a'" in ask("triage", "--known", tmp_path / "ids").err


def test_too_many_rows_are_refused_before_any_is_scored(ranked, monkeypatch):
    monkeypatch.setattr(triage, "MOST_ROWS", 2)
    assert "Choose fewer with --top" in ranked(GOLD, code=2)


@pytest.mark.parametrize(("year", "count"), [(2000, 3), (2100, 0)])
def test_a_spreadsheet_has_its_header_even_with_no_rows(ask, tmp_path, year, count):
    (tmp_path / "gold.tsv").write_text(GOLD)
    ask("triage", "--known", tmp_path / "gold.tsv", "--from-year", year, "-o", tmp_path / "t.csv")
    header, *rows = csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())
    assert header[:4] == ["rank", "score", "id", "title"]
    assert len(rows) == count
