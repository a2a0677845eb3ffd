"""The full texts of a PubMed query or an id list, one file an article."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import chain, islice

from icrt_spark.errors import InputError, SettingsError
from icrt_spark.settings.fetch import FetchSettings
from icrt_spark.sources.fetch.eutils import Eutils
from icrt_spark.sources.fetch.folder import Folder, open_folder
from icrt_spark.sources.id_list import read_id_list
from icrt_spark.sources.identifiers import public_id

log = logging.getLogger(__name__)

# Beyond this, NCBI's bulk service is the place to ask.
MOST_MATCHES = 200_000
_LOOKUP_BATCH = 200
_ARTICLE_BATCH = 50
_ARTICLES = "articles"
MISSING = "missing.tsv"

NOT_AN_ID = "not a PMID, PMCID or DOI"
NOT_IN_PUBMED = "not in PubMed"
NOT_IN_PMC = "not in PubMed Central"
CLOSED = "PubMed Central does not give out its full text"
NOT_RETURNED = "PubMed Central did not return it"


@dataclass
class PmcReport:
    folder: str
    # Records that the query matched, and ids in the list.
    matched: int = 0
    # Of the query's matches, those that PubMed Central holds, open or not.
    in_pmc: int | None = None
    # Of those that were looked at before the limit was reached.
    full_text: int = 0
    written: int = 0
    missing: dict[str, str] = field(default_factory=dict)
    # Articles that other fetches left in the folder.
    others: int = 0

    def summary(self) -> str:
        held = "" if self.in_pmc is None else f" ({self.in_pmc:,} in PubMed Central)"
        return (
            f"{self.matched:,} matched{held}; {self.full_text:,} fetched with full text "
            f"({self.written:,} new or changed); {len(self.missing):,} missing"
        )


def fetch_articles(
    query: str | None, id_list: str | None, uri: str, settings: FetchSettings, prune: bool = False
) -> PmcReport:
    """Download to `uri/articles`. With `prune`, remove the articles that are no longer wanted."""
    listed = read_id_list(id_list) if id_list else []
    with Eutils(settings) as ncbi, open_folder(uri) as folder:
        fetch = _Fetch(ncbi, folder, settings.recheck_days)
        report = fetch.report
        report.matched = len(listed)
        fetch.take(listed, limit=None)
        if query:
            count, pmids = _matches(ncbi, query, settings.max_articles)
            report.matched += count
            report.in_pmc = count and ncbi.count_in_pmc(query)
            limit = settings.max_articles and settings.max_articles + len(fetch.kept)
            fetch.take((f"pmid:{pmid}" for pmid in pmids), limit)
        report.full_text = len(fetch.kept)
        if not fetch.kept:
            reasons = "; ".join(sorted(set(report.missing.values())))
            raise InputError(
                f"Nothing to fetch: {report.matched:,} articles matched"
                + (f", and none has full text ({reasons})" if reasons else "")
                + ". Check the query or the ids."
            )
        lines = sorted(f"{_cell(asked)}\t{reason}\n" for asked, reason in report.missing.items())
        folder.write(MISSING, "".join(["id\treason\n", *lines]).encode())
        others = fetch.held - fetch.kept
        if prune:
            for pmcid in others:
                folder.remove(_file(pmcid))
        else:
            report.others = len(others)
    return report


def _matches(ncbi: Eutils, query: str, limit: int | None) -> tuple[int, Iterable[str]]:
    count, best = ncbi.search(query, sort="relevance")
    log.info("PubMed has %s records for the query", f"{count:,}")
    if min(count, limit or count) > MOST_MATCHES:
        raise SettingsError(
            f"The query matches {count:,} records, too many for E-utilities. Narrow it, set "
            "fetch.max_articles, or ingest the PMC bucket."
        )
    seen = set(best)
    others = ncbi.every_match(query) if count > len(best) else ()
    return count, chain(best, (pmid for pmid in others if pmid not in seen))


def _cell(asked: str) -> str:
    """An id as it is, and anything else in quotes, where a spreadsheet will not run it."""
    return asked if public_id(asked) == asked else f"'{' '.join(asked.split())}'"


def _file(pmcid: str) -> str:
    return f"{_ARTICLES}/{pmcid}.xml"


class _Fetch:
    """The folder's notes hold, for each PMCID, the day it was last seen and whether it was open."""

    def __init__(self, ncbi: Eutils, folder: Folder, recheck_days: int) -> None:
        self.ncbi, self.folder, self.recheck_days = ncbi, folder, recheck_days
        self.report = PmcReport(f"{folder.uri}/{_ARTICLES}")
        names = folder.sizes(_ARTICLES)
        self.held = {name.removesuffix(".xml") for name in names if name.endswith(".xml")}
        self.kept: set[str] = set()
        self.today = date.today().toordinal()

    def take(self, ids: Iterable[str], limit: int | None) -> None:
        """Go through the ids in order until `limit` full texts are kept."""
        wanted = self._with_pmcids(iter(ids))
        while True:
            room = min(_ARTICLE_BATCH, limit - len(self.kept)) if limit else _ARTICLE_BATCH
            batch = list(islice(wanted, room))
            if not batch:
                return
            self._download([pmcid for _, pmcid in batch if self._is_due(pmcid)])
            for asked, pmcid in batch:
                is_open = self.folder.notes.get(pmcid, (0, True))[1]
                if is_open and pmcid in self.held:
                    self.kept.add(pmcid)
                else:
                    self.report.missing[asked] = NOT_RETURNED if is_open else CLOSED

    def _with_pmcids(self, ids: Iterator[str]) -> Iterator[tuple[str, str]]:
        """Each id with its PMCID. Those with none are noted as missing as they are passed."""
        while batch := list(islice(ids, _LOOKUP_BATCH)):
            known = self._look_up(batch)
            for asked in batch:
                if pmcid := known.get(asked):
                    yield asked, pmcid
                elif asked in known:
                    self.report.missing[asked] = NOT_IN_PMC
                else:
                    is_id = asked.startswith(("pmid:", "doi:"))
                    self.report.missing[asked] = NOT_IN_PUBMED if is_id else NOT_AN_ID

    def _look_up(self, ids: list[str]) -> dict[str, str | None]:
        pmcids, pmids, dois = (
            [asked.removeprefix(kind) for asked in ids if asked.startswith(kind)]
            for kind in ("pmcid:", "pmid:", "doi:")
        )
        pmids += self.ncbi.find_dois(dois)
        known: dict[str, str | None] = {f"pmcid:{pmcid}": pmcid for pmcid in pmcids}
        for pmid, summary in self.ncbi.summaries(pmids).items():
            known[f"pmid:{pmid}"] = summary.pmcid
            known[f"doi:{summary.doi}"] = known.get(f"doi:{summary.doi}") or summary.pmcid
        return known

    def _is_due(self, pmcid: str) -> bool:
        if pmcid in self.held:
            # A run that was killed leaves files that it had no time to note.
            self.folder.notes.setdefault(pmcid, [self.today, True])
        day, is_open = self.folder.notes.get(pmcid, (0, True))
        return self.today - day >= self.recheck_days or (is_open and pmcid not in self.held)

    def _download(self, pmcids: list[str]) -> None:
        if not pmcids:
            return
        for pmcid, xml in self.ncbi.articles(pmcids).items():
            if xml:
                self.report.written += self.folder.write(_file(pmcid), xml)
                self.held.add(pmcid)
            self.folder.notes[pmcid] = [self.today, bool(xml)]
        log.info("%d articles written", self.report.written)
