"""The `ingest` step: parse the files that changed, then resolve all that has been parsed."""

import logging
import time
from hashlib import blake2b
from math import ceil
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType

from icrt_spark.errors import InputError
from icrt_spark.frames import materialize, spark_schema
from icrt_spark.lake.corpus import Corpus
from icrt_spark.lake.schema import Table
from icrt_spark.lake.tables.ingest import (
    ALIASES,
    CITATIONS,
    DOCUMENTS,
    FILES,
    RAW_PAGES,
    REJECTS,
    SEE_ALSO,
    TERMS,
    WORKS,
)
from icrt_spark.settings import Settings
from icrt_spark.sources.manifest import Census, current_rows, plan_manifest
from icrt_spark.sources.parsing import PARSED, REJECTED, Parser
from icrt_spark.sources.resolve import cited_works_and_aliases, identify_articles, with_first_seen
from icrt_spark.sources.scan import Listing, parse_files
from icrt_spark.sources.vocabulary import Titles, count_citing, weigh_terms
from icrt_spark.storage import absolute
from icrt_spark.text.terms import Synonyms, read_synonyms

log = logging.getLogger(__name__)

# Raise it when a parser's output changes, and every file is parsed again.
PARSER_VERSION = 3


def stale(corpus: Corpus, settings: Settings) -> str | None:
    notes = _last_notes(corpus)
    if notes.get("parser") != _parser_stamp(_parser(corpus, settings)):
        return "its parser changed"
    total = _listing(corpus, settings).total
    if notes.get("listing") == f"{total.checksum:x}":
        return None
    return f"its files changed ({notes.get('files', 0):,} then, {total.files:,} now)"


def run(corpus: Corpus, settings: Settings) -> None:
    synonyms = None
    if uri := settings.ingest.synonyms:
        synonyms = read_synonyms(uri)
        corpus.depends_on(uri)
    started = time.monotonic()
    raw, rejects = parse(corpus, settings)
    parsed = time.monotonic()
    resolve = _resolve_wiki if corpus.source == "wikipedia" else _resolve_articles
    resolve(corpus, settings, raw, synonyms)
    corpus.write(REJECTS, rejects)
    corpus.note(
        parse_seconds=round(parsed - started, 1),
        resolve_seconds=round(time.monotonic() - parsed, 1),
    )


def parse(corpus: Corpus, settings: Settings) -> tuple[DataFrame, DataFrame]:
    """Bring the raw table up to date with the files. Returns their records and their rejects."""
    listing, parser = _listing(corpus, settings), _parser(corpus, settings)
    total, table, stamp = listing.total, parser.table, _parser_stamp(parser)
    manifest = materialize(
        plan_manifest(listing.files, corpus.previous(FILES), stamp, corpus.run_id)
    )
    is_changed = F.col("parsed_in") == corpus.run_id
    ((files, changed, size),) = manifest.select(
        F.count("*"), F.count_if(is_changed), F.sum(F.when(is_changed, F.col("size")).otherwise(0))
    ).collect()
    log.info("%s ingest: parsing %s of %s files", corpus.name, f"{changed:,}", f"{files:,}")
    if changed:
        rows = parse_files(manifest.where(is_changed), changed, size, parser, corpus.run_id)
        (corpus.write if changed == files else corpus.append)(table, rows)

    census = Census.of(corpus.read(table), manifest)
    if census.needs_compaction:
        corpus.write(table, current_rows(corpus.read(table), manifest))
        raw = corpus.read(table)
    else:
        raw = census.without_outdated(corpus.read(table))
    rejects = raw.where(F.col("outcome") == REJECTED).selectExpr(
        "file as source", "record", "reason"
    )
    census.check(rejects, settings.ingest.max_rejects)
    corpus.write(FILES, manifest.select(FILES.column_names))
    skipped = total.sidecars + census.skipped
    counts = f"{census.parsed:,} records, {census.rejected:,} rejected, {skipped:,} files skipped"
    log.info("%s ingest: %s", corpus.name, counts)
    corpus.note(
        files=files,
        files_listed=total.files + total.sidecars,
        files_parsed=changed,
        files_skipped=skipped,
        records=census.parsed,
        rejected=census.rejected,
        listing=f"{total.checksum:x}",
        parser=stamp,
    )
    return raw.where(F.col("outcome") == PARSED), rejects


def read_bodies(corpus: Corpus) -> DataFrame:
    """Each document's `id`, `title`, `text` and `body`: a whole wiki page, or the abstract."""
    if corpus.source != "wikipedia":
        return corpus.read(DOCUMENTS).select("id", "title", "text", F.col("text").alias("body"))
    from icrt_spark.sources.wiki.resolve import current_pages

    raw = current_rows(corpus.read(RAW_PAGES), corpus.read(FILES))
    pages = current_pages(raw.where(F.col("outcome") == PARSED))
    return pages.where("redirect is null").selectExpr("title as id", "title", "text", "body")


def _resolve_articles(
    corpus: Corpus, settings: Settings, raw: DataFrame, synonyms: Synonyms | None
) -> None:
    identified, documents, citations = identify_articles(raw, settings.ingest)
    _check_shrinkage(corpus, documents, settings.ingest.max_shrink)
    citation_count = corpus.write(CITATIONS, citations, is_sorted=True)
    works, aliases = cited_works_and_aliases(identified, corpus.read(CITATIONS))
    corpus.write(ALIASES, aliases, is_sorted=True)
    _write_documents(corpus, documents)
    corpus.write(SEE_ALSO, citations.select(SEE_ALSO.column_names).limit(0))
    titles = Titles.of(works, synonyms)
    _write_works(corpus, titles, count_citing(titles, corpus.read(CITATIONS), citation_count))


def _resolve_wiki(
    corpus: Corpus, settings: Settings, raw: DataFrame, synonyms: Synonyms | None
) -> None:
    from icrt_spark.sources.wiki import resolve

    documents, links, see_also, aliases = resolve.resolve_pages(raw, corpus.rows(RAW_PAGES))
    _check_shrinkage(corpus, documents, settings.ingest.max_shrink)
    corpus.write(ALIASES, aliases)
    _write_documents(corpus, documents)
    citation_count = corpus.write(CITATIONS, resolve.citations(links), is_sorted=True)
    corpus.write(SEE_ALSO, see_also)
    works = resolve.cited_works(corpus.read(CITATIONS), citation_count, corpus.read(DOCUMENTS))
    _write_works(corpus, Titles.of(works, synonyms), resolve.count_citing(links, synonyms))


def _write_documents(corpus: Corpus, documents: DataFrame) -> None:
    if corpus.published.has(DOCUMENTS):
        previous = corpus.previous(DOCUMENTS)
        documents = with_first_seen(documents, previous, corpus.read(ALIASES), corpus.run_id)
    else:
        documents = documents.withColumn("first_seen", F.lit(corpus.run_id).cast("long"))
    corpus.write(DOCUMENTS, _completed(documents, DOCUMENTS))


def _write_works(corpus: Corpus, titles: Titles, citing_counts: DataFrame) -> None:
    work_count = corpus.write(WORKS, _completed(titles.works, WORKS), is_sorted=True)
    weights = weigh_terms(titles, work_count, citing_counts)
    corpus.write(TERMS, weights.terms)
    corpus.note(citing_documents=weights.citing_documents)


def _check_shrinkage(corpus: Corpus, documents: DataFrame, max_shrink: float) -> None:
    if not corpus.published.has(DOCUMENTS):
        return
    before, now = corpus.published.rows(DOCUMENTS), documents.count()
    if before - now > ceil(max_shrink * before):
        raise InputError(
            f"Corpus {corpus.name} would shrink from {before:,} to {now:,} documents. Check that "
            "all its files are in place. If the loss is meant, add --set ingest.max_shrink=1."
        )


def _completed(frame: DataFrame, table: Table) -> DataFrame:
    """The table's columns, with false or null in those that this source does not have."""
    absent = {
        field.name: F.lit(False if field.dataType == BooleanType() else None).cast(field.dataType)
        for field in spark_schema(table.schema)
        if field.name not in frame.columns
    }
    return frame.withColumns(absent).select(table.column_names)


def _listing(corpus: Corpus, settings: Settings) -> Listing:
    declared = settings.corpora[corpus.name]
    expected = _last_notes(corpus).get("files_listed")
    lake = absolute(settings.lake)
    return Listing(lambda: corpus.spark, declared.paths, declared.source, lake, expected)


def _last_notes(corpus: Corpus) -> dict[str, Any]:
    last = corpus.snapshot.last("ingest")
    return last.notes if last else {}


def _parser(corpus: Corpus, settings: Settings) -> Parser:
    source = settings.corpora[corpus.name].source
    return Parser(source, settings.ingest.max_record_bytes, settings.wikipedia)


def _parser_stamp(parser: Parser) -> str:
    wikipedia = parser.wikipedia.model_dump_json() if parser.source == "wikipedia" else ""
    described = f"{PARSER_VERSION} {parser.source} {parser.max_record_bytes} {wikipedia}"
    return blake2b(described.encode(), digest_size=4).hexdigest()
