"""What a curator already has: an id list, a gold file or a CTD download."""

import logging
from collections.abc import Iterator
from itertools import chain, islice

from icrt_spark.errors import InputError
from icrt_spark.evaluation.gold import NamedClusters, read_gold
from icrt_spark.lake.snapshot import Snapshot
from icrt_spark.lake.tables.ingest import ALIASES, DOCUMENTS, WORKS
from icrt_spark.results.reading import rows_with
from icrt_spark.sources.id_list import best_id, id_columns, ids_in
from icrt_spark.sources.identifiers import public_id
from icrt_spark.text.sheets import read_rows

log = logging.getLogger(__name__)

ID_HEADINGS = ("pmid", "doi", "pmcid")
SAMPLE_ROWS = 200


def read_known(uri: str, snapshot: Snapshot) -> NamedClusters:
    """Each association's articles. In an id list, each article is an association of its own.

    An article counts if it is in the corpus, or is cited there.
    """
    listed = _id_list(uri)
    clusters = read_gold(uri) if listed is None else {id: {id} for id in listed}
    typed = set().union(*clusters.values())
    aliases = {row["alias"]: row["id"] for row in rows_with(snapshot, ALIASES, "alias", typed)}
    meant = {aliases.get(name, name) for name in typed}
    present = {
        row["id"] for t in (DOCUMENTS, WORKS) for row in rows_with(snapshot, t, "id", meant, ["id"])
    }
    if not typed:
        raise InputError(f"{uri} has no ids. Give a PMID, PMCID or DOI on each line.")
    unread = sorted(name for name in meant - present if not public_id(name))
    if unread and snapshot.source != "wikipedia":
        log.warning(
            "%s: left out %d values that are no PMID, PMCID or DOI, such as %s. "
            "In a spreadsheet, format the column as text.",
            *(uri, len(unread), ", ".join(map(repr, unread[:3]))),
        )
    if not present:
        raise InputError(
            f"No article of {uri}, such as {min(meant)!r}, is in corpus {snapshot.name} or cited "
            "there. Check the ids and --corpus, or ingest those articles."
        )
    log.info("The corpus holds or cites %d of the %d known articles", len(present), len(meant))
    if listed is not None:
        return {id: {id} for id in present}
    found = {name: {aliases.get(id, id) for id in ids} & present for name, ids in clusters.items()}
    return {name: ids for name, ids in found.items() if ids}


def _id_list(uri: str) -> Iterator[str] | None:
    """The ids of a plain list, or of a table such as PubMed's; None if it names associations."""
    rows = (row for row in read_rows(uri) if not row[0].startswith("#"))
    head = list(islice(rows, SAMPLE_ROWS))
    wide = [row for row in head if len(row) > 1]
    if not wide or (len(wide) == 1 and all(map(public_id, wide[0]))):
        return (id for row in chain(head, rows) for cell in row for id in _ids_in(cell))
    headings = [cell.casefold() for cell in wide[0]]
    columns = id_columns(wide[0], ID_HEADINGS)
    is_table = "title" in headings or "year" in headings or len(columns) == len(headings)
    if not (columns and is_table) or "cluster" in headings:
        return None
    below = chain(head[head.index(wide[0]) + 1 :], rows)
    return filter(None, (_id_of(row, columns) for row in below))


def _id_of(row: list[str], columns: dict[str, int]) -> str | None:
    """The row's best id, or else what stands in its place."""
    cells = (row[at] for at in columns.values() if at < len(row))
    return best_id(row, columns) or next(filter(None, cells), None)


def _ids_in(cell: str) -> list[str]:
    """A cell is one id, or several. One that is neither may be a page title, or a heading."""
    return ids_in(cell) or ([] if cell.casefold() in ID_HEADINGS else [public_id(cell) or cell])
