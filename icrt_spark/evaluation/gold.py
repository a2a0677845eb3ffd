"""Clusters from a file: two columns, or a download of the Comparative Toxicogenomics Database."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from icrt_spark.errors import InputError
from icrt_spark.lake.snapshot import Snapshot
from icrt_spark.lake.tables.ingest import ALIASES, DOCUMENTS
from icrt_spark.sources.identifiers import public_id
from icrt_spark.text.sheets import read_rows

log = logging.getLogger(__name__)

NamedClusters = dict[str, set[str]]

_CTD_ENTITIES = ("chemicalname", "genesymbol", "diseasename")
_ARTICLE_HEADINGS = frozenset(
    {"article", "articles", "doc_id", "document", "id", "pmid", "pmcid", "doi"}
)


def read_gold(uri: str) -> NamedClusters:
    """Each cluster's name and public ids, as the file gives them."""
    return _read(uri)[0]


def gold_of_corpus(uri: str, snapshot: Snapshot) -> NamedClusters:
    """The file's clusters among the corpus's articles. CTD's are prepared as in section 4.1."""
    clusters, from_ctd = _read(uri)
    found = resolve_clusters(clusters, snapshot)
    if from_ctd:
        found = distinct_groups(found)
    if not any(len(articles) > 1 for articles in found.values()):
        example = min(next(iter(clusters.values())))
        raise InputError(
            f"No cluster of {uri} has two articles in this corpus (it has ids such as {example}). "
            "Check --corpus, or ingest those articles."
        )
    listed, kept = (len(set().union(*groups.values())) for groups in (clusters, found))
    if kept < listed:
        log.warning(
            "Only %s of the %s articles of %s count: the rest are not in the corpus%s",
            f"{kept:,}",
            f"{listed:,}",
            uri,
            ", or have no partner in it" if from_ctd else "",
        )
    return found


def resolve_clusters(clusters: NamedClusters, snapshot: Snapshot) -> NamedClusters:
    """Follow aliases, and keep only the corpus's documents."""
    known = resolve_ids(set().union(*clusters.values()), snapshot)
    resolved = {name: {known[id] for id in ids if id in known} for name, ids in clusters.items()}
    return {name: ids for name, ids in resolved.items() if ids}


def resolve_ids(ids: set[str], snapshot: Snapshot) -> dict[str, str]:
    """The document that each id names, for those that name one."""
    typed = sorted(ids)
    aliases = snapshot.arrow(ALIASES, ["alias", "id"], [("alias", "in", typed)]).to_pydict()
    meant = {name: name for name in typed} | dict(zip(aliases["alias"], aliases["id"], strict=True))
    if snapshot.source == "wikipedia":  # There "1984" is a title.
        meant = {name: id.removeprefix("pmid:") for name, id in meant.items()}
    documents = snapshot.arrow(DOCUMENTS, ["id"], [("id", "in", list(meant.values()))])
    present = set(documents["id"].to_pylist())
    return {name: id for name, id in meant.items() if id in present}


def article_id(cell: str) -> str:
    """The public id that a cell spells, or else the cell: a wiki's ids are its titles."""
    return public_id(cell) or cell


def distinct_groups(clusters: NamedClusters) -> NamedClusters:
    """Drop clusters of one article; of those with the same articles keep the first by name."""
    names: dict[frozenset[str], str] = {}
    for name in sorted(clusters):
        if len(clusters[name]) > 1:
            names.setdefault(frozenset(clusters[name]), name)
    return {name: clusters[name] for name in names.values()}


def _read(uri: str) -> tuple[NamedClusters, bool]:
    rows = read_rows(uri)
    members: Iterable[tuple[str, str]] = ()
    from_ctd = False
    for row in rows:
        headings = [cell.lstrip("# ").casefold() for cell in row]
        if from_ctd := "pubmedids" in headings:
            members = _ctd_members(uri, headings, rows)
        elif row[0].startswith("#") or len(row) == 1:  # A comment, or a title above the table.
            continue
        else:
            members = _listed_members(uri, row, rows)
        break
    clusters = defaultdict(set)
    for name, article in members:
        clusters[name].add(article_id(article))
    if not clusters:
        raise InputError(
            f"{uri} holds no clusters. Give rows of a cluster and an article, "
            "or a CTD download in CSV or TSV with its `# Fields:` comment."
        )
    return dict(clusters), from_ctd


def _listed_members(
    uri: str, first: list[str], rows: Iterator[list[str]]
) -> Iterator[tuple[str, str]]:
    headings = [cell.casefold() for cell in first]
    named = [column for column, name in enumerate(headings) if name in _ARTICLE_HEADINGS]
    if not named and len(first) > 2:
        raise InputError(f"{uri} has {len(first)} columns. Head two `cluster` and `article`.")
    article = named[-1] if named else 1
    cluster = headings.index("cluster") if "cluster" in headings else int(article == 0)
    for row in rows if named or "cluster" in headings else chain([first], rows):
        if row[0].startswith("#") and len(row) == 1:
            continue
        if (
            not max(cluster, article) < len(row) <= len(first)
            or not row[cluster]
            or not row[article]
        ):
            raise InputError(
                f"{uri}: the row {row} is not a cluster and an article. "
                "Fill both cells, and put quotation marks around a name with a separator in it."
            )
        yield row[cluster], row[article]


def _ctd_members(
    uri: str, headings: list[str], rows: Iterator[list[str]]
) -> Iterator[tuple[str, str]]:
    """An association is a cluster. One with a disease counts only on direct evidence."""
    entities = [name for name in _CTD_ENTITIES if name in headings]
    if len(entities) != 2:
        raise InputError(
            f"{uri} is not one of CTD's chemical-gene, chemical-disease or gene-disease files. "
            "Download one of those."
        )
    for row in rows:
        cells = dict(zip(headings, row, strict=False))
        if cells.get("pubmedids") and ("directevidence" not in cells or cells["directevidence"]):
            name = " + ".join(cells[entity] for entity in entities)
            yield from ((name, pmid) for pmid in cells["pubmedids"].split("|"))
