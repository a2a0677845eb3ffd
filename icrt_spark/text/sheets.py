"""Rows of a delimited text file, as a spreadsheet or a person may have saved it."""

import csv
from collections.abc import Iterator
from itertools import chain, islice

from icrt_spark.errors import InputError
from icrt_spark.storage import open_text

_SAMPLE_LINES = 200


def read_rows(uri: str) -> Iterator[list[str]]:
    """Stream the rows that are not blank, with white space tidied and no empty cells at the end.

    Cells are separated by tabs, semicolons or commas. Rows that start with `#` are returned too.
    """
    try:
        with open_text(uri) as lines:
            head = list(islice(lines, _SAMPLE_LINES))
            for row in csv.reader(chain(head, lines), delimiter=_delimiter(head), strict=True):
                cells = [" ".join(cell.split()) for cell in row]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield cells
    except csv.Error as error:
        raise InputError(f"{uri} is not valid CSV ({error}). Check its quotation marks.") from error


def _delimiter(head: list[str]) -> str:
    """The separator found in most lines. A list of titles with a comma in some has one column."""
    lines = [line for line in head if line.strip() and not line.lstrip('"').startswith("#")]
    unquoted = ["".join(line.split('"')[::2]) for line in lines]
    counts = {mark: sum(mark in line for line in unquoted) for mark in "\t;,"}
    commonest = max(counts, key=counts.__getitem__)
    return commonest if 2 * counts[commonest] > len(lines) else "\t"
