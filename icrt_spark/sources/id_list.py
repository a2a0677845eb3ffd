"""A file of PMIDs, PMCIDs or DOIs: a plain list, or a table such as PubMed's CSV export."""

import re
from collections.abc import Sequence

from icrt_spark.errors import InputError
from icrt_spark.sources.identifiers import public_id
from icrt_spark.text.sheets import read_rows

# Best first: a PMCID needs no look-up.
_HEADINGS = ("pmcid", "pmid", "pubmed id", "doi", "id", "article")


def read_id_list(uri: str) -> list[str]:
    """Public ids, each once. What is no identifier is returned as it was typed."""
    rows = [row for row in read_rows(uri) if not row[0].startswith("#")]
    for place, row in enumerate(rows):
        if columns := id_columns(row, _HEADINGS):
            typed = [best_id(row, columns) or " ".join(row) for row in rows[place + 1 :]]
            break
    else:
        typed = _cells(rows[0]) if len(rows) == 1 else [_only_cell(row, uri) for row in rows]
    if not any(map(public_id, typed)):
        raise InputError(f"{uri} holds no PMID, PMCID or DOI. Put one on each line.")
    return list(dict.fromkeys(public_id(cell) or cell for cell in typed))


def id_columns(header: list[str], names: Sequence[str]) -> dict[str, int]:
    """Where each of the headings `names` that the row has stands, in their order."""
    headings = [cell.casefold() for cell in header]
    return {name: headings.index(name) for name in names if name in headings}


def best_id(row: list[str], columns: dict[str, int]) -> str | None:
    """The first id in these columns. Under PMCID, a bare number is one."""
    cells = ((name, row[at]) for name, at in columns.items() if at < len(row))
    return next(
        filter(None, (public_id(f"{name}:{cell}") or public_id(cell) for name, cell in cells)), None
    )


def ids_in(text: str) -> list[str]:
    """The ids of a text that holds nothing else."""
    found = [public_id(part) for part in re.split(r"[\s,;|]+", text) if part]
    return list(filter(None, found)) if all(found) else []


def _cells(line: list[str]) -> list[str]:
    return ids_in(" ".join(line)) or line


def _only_cell(row: list[str], uri: str) -> str:
    ids = [cell for cell in row if public_id(cell)]
    if len(ids) > 1:
        raise InputError(
            f"{uri}: the row {row} has several numbers or ids. Head a column PMID, PMCID or DOI."
        )
    return ids[0] if ids else " ".join(row)
