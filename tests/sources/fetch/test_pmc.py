from dataclasses import replace
from datetime import date
from itertools import pairwise

import pytest

from icrt_spark.errors import InputError, PlatformError, SettingsError
from icrt_spark.sources.fetch import eutils, pmc
from icrt_spark.sources.fetch.pmc import fetch_articles
from icrt_spark.sources.id_list import read_id_list
from tests.sources.fetch.services import Answer, Record, state
from tests.sources.jats.articles import parse

KEY = "0123456789abcdef-dummy"


@pytest.fixture
def ncbi(services):
    services.pubmed = {1: Record(11), 2: Record(None), 3: Record(13, False), 4: Record(14)}
    return services


@pytest.fixture
def fetch(ncbi, tmp_path):
    def run(query="velorafin", ids=None, prune=False, **settings):
        return fetch_articles(query, ids, str(tmp_path), ncbi.settings(**settings), prune)

    return run


def held(folder):
    return sorted(path.stem for path in (folder / "articles").iterdir())


def test_the_command_reports_matches_full_texts_and_what_is_missing(ncbi, icrt, tmp_path):
    out = icrt("fetch", "pmc", "velorafin", "--to", tmp_path, *ncbi.options).out
    assert "4 matched (3 in PubMed Central); 2 fetched with full text" in out
    assert f"icrt ingest pmc {tmp_path}/articles" in out
    assert (tmp_path / "missing.tsv").read_text().splitlines()[1:] == [
        f"pmid:2\t{pmc.NOT_IN_PMC}",
        f"pmid:3\t{pmc.CLOSED}",
    ]
    assert held(tmp_path) == ["PMC11", "PMC14"]
    assert parse((tmp_path / "articles/PMC14.xml").read_bytes()).pmid == "4"


def test_a_newcomer_gets_500_full_texts_however_many_are_closed(ncbi, icrt, tmp_path):
    ncbi.pubmed = {n: Record(n if n % 2 else None, n % 3 > 0) for n in range(1, 2001)}
    report = icrt("fetch", "pmc", "velorafin", "--to", tmp_path, "--json", *ncbi.options).json
    assert (report["matched"], report["full_text"], len(held(tmp_path))) == (2000, 500, 500)
    assert len(ncbi.requests) < 40


def test_a_list_may_mix_kinds_of_id(fetch, tmp_path):
    (ids := tmp_path / "ids.txt").write_text("1\nPMC11\n10.5555/4\n99\nPMC98\n10.5555/x\n=A1\n")
    report = fetch(None, str(ids))
    assert (report.matched, held(tmp_path)) == (7, ["PMC11", "PMC14"])
    assert report.missing == {
        "pmid:99": pmc.NOT_IN_PUBMED,
        "pmcid:PMC98": pmc.NOT_RETURNED,
        "doi:10.5555/x": pmc.NOT_IN_PUBMED,
        "=A1": pmc.NOT_AN_ID,
    }
    assert "\n'=A1'\t" in (tmp_path / "missing.tsv").read_text()


@pytest.mark.parametrize(
    "content",
    [
        "1\n2\n1\n",
        "\ufeff# mine\r\n\r\nPMID: 1\r\n2.0",
        "1, 2",
        "1 2",
        "１\n２\n",
        'PMID,Title,Publication Year,PMCID,DOI\n1,"A, b",2011,,10.5555/a\n2,C,2012,,\n',
        "Year;PubMed ID\n2011;1\n2012;2\n",
    ],
)
def test_a_list_however_it_was_saved(tmp_path, content):
    (ids := tmp_path / "ids.csv").write_text(content, newline="")
    assert read_id_list(str(ids)) == ["pmid:1", "pmid:2"]


@pytest.mark.parametrize("content", ["", "A title\nAnother\n", "1,2011\n2,2012\n"])
def test_a_list_without_clear_ids_is_refused(tmp_path, content):
    (ids := tmp_path / "ids.csv").write_text(content)
    with pytest.raises(InputError, match="PMID, PMCID or DOI"):
        read_id_list(str(ids))


def test_more_matches_than_one_search_lists_are_paged_by_date(ncbi, fetch, monkeypatch):
    monkeypatch.setattr(eutils, "SEARCH_LIMIT", 7)
    ncbi.pubmed = {n: Record(n, entered=date(2000 + n % 3, 1, 1 + n % 5)) for n in range(1, 41)}
    assert fetch().full_text == 40
    ncbi.pubmed = {n: Record(n) for n in range(1, 41)}
    with pytest.raises(SettingsError, match="more than PubMed lists"):
        fetch()


@pytest.mark.parametrize(("key", "rate"), [("", 3), (KEY, 10)])
def test_requests_are_named_and_paced(ncbi, fetch, monkeypatch, key, rate):
    monkeypatch.setenv("NCBI_API_KEY", key)
    fetch()
    gaps = [later.at - earlier.at for earlier, later in pairwise(ncbi.requests)]
    assert 1 / rate < min(gaps) <= max(gaps) < 1.2 / rate
    for request in ncbi.requests:
        sent = [request.form.get(name, "") for name in ("tool", "email", "api_key")]
        assert sent == ["icrt-spark", "curator@example.org", key]
        assert "?" not in request.path


@pytest.mark.parametrize(
    ("path", "fault", "wait"),
    [
        ("esearch.fcgi", Answer(status=429, headers={"Retry-After": "30"}), 30),
        ("esearch.fcgi", Answer(b'{"esearchresult": {"ERROR": "Backend failed"}}'), 1),
        ("esummary.fcgi", Answer(status=502), 1),
        ("efetch.fcgi", lambda usual: replace(usual, cut_at=700), 1),
        ("efetch.fcgi", lambda usual: replace(usual, body=usual.body[:-20]), 1),
    ],
)
def test_a_passing_fault_is_waited_out(ncbi, fetch, path, fault, wait):
    ncbi.faults[path] = [fault]
    assert fetch().full_text == 2
    first, second, *_ = ncbi.asked_for(path)
    assert second.at - first.at == pytest.approx(wait)


@pytest.mark.parametrize("status", [200, 400, 500])
def test_a_lasting_fault_ends_clearly_and_never_shows_the_key(
    ncbi, icrt, tmp_path, monkeypatch, status
):
    monkeypatch.setenv("NCBI_API_KEY", KEY)
    ncbi.faults["efetch.fcgi"] = [Answer(f'{{"api-key": "{KEY}"}}'.encode(), status)] * 9
    result = icrt("fetch", "pmc", "velorafin", "--to", tmp_path, *ncbi.options, code=6)
    assert f"{ncbi.url}/eutils/efetch.fcgi" in result.err
    assert KEY not in result.out + result.err
    assert len(ncbi.asked_for("efetch.fcgi")) == (1 if status == 400 else 7)


def test_an_interrupted_fetch_goes_on_where_it_stopped(ncbi, fetch):
    ncbi.pubmed = {n: Record(n) for n in range(1, 61)}
    ncbi.faults["efetch.fcgi"] = [lambda usual: usual, Answer(status=503)]
    with pytest.raises(PlatformError, match="HTTP 503"):
        fetch(retries=0)
    report = fetch()
    assert (report.full_text, report.written) == (60, 10)
    assert ncbi.asked_for("efetch.fcgi")[-1].form["id"].count(",") == 9


def test_a_fetch_that_finds_nothing_new_changes_no_file(ncbi, fetch, tmp_path):
    fetch(prune=True)
    before = state(tmp_path)
    ncbi.pubmed = dict(reversed(ncbi.pubmed.items()))
    assert fetch(prune=True).written == 0
    assert len(ncbi.asked_for("efetch.fcgi")) == 1
    assert fetch(prune=True, recheck_days=0).written == 0
    assert len(ncbi.asked_for("efetch.fcgi")) == 2
    assert state(tmp_path) == before


def test_changes_are_fetched_and_only_a_refresh_removes_articles(ncbi, fetch, tmp_path):
    fetch()
    ncbi.pubmed = {1: Record(11, title="RETRACTED: Velorafin"), 2: Record(12), 3: Record(13)}
    report = fetch(recheck_days=0)
    assert (report.written, report.others) == (3, 1)
    assert parse((tmp_path / "articles/PMC11.xml").read_bytes()).retracted
    fetch(prune=True)
    assert held(tmp_path) == ["PMC11", "PMC12", "PMC13"]


def test_a_query_that_finds_nothing_removes_nothing(fetch, tmp_path):
    fetch()
    with pytest.raises(InputError, match="0 articles matched"):
        fetch("nadrotinib", prune=True)
    assert held(tmp_path) == ["PMC11", "PMC14"]


def test_a_mistyped_field_or_too_wide_a_query_is_refused(fetch, monkeypatch):
    with pytest.raises(SettingsError, match=r"no field \[titel\]"):
        fetch("velorafin[titel]")
    monkeypatch.setattr(pmc, "MOST_MATCHES", 3)
    with pytest.raises(SettingsError, match="too many"):
        fetch()
