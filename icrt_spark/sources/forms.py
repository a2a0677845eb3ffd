"""A *form* is one distinct way of naming a work: some identifiers, a title and a year.

Each copy of a document is a form too. A work that is cited a million times still has few forms,
so none is a hot key.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b, md5
from itertools import islice
from operator import attrgetter
from typing import Any

import orjson
import pyarrow as pa

from icrt_spark.sources.titles import title_key

# Best first: a work's public id is the first of these that it has.
IDENTIFIERS = ("pmid", "doi", "pmcid", "id")
# Shorter titles ("Breast cancer") are borne by many works.
DISTINCTIVE_LETTERS = 25

STATED = pa.schema(
    [
        ("digest", pa.int64()),
        *((name, pa.string()) for name in (*IDENTIFIERS, "title")),
        ("title_is_guess", pa.bool_()),
        ("year", pa.int32()),
        ("uses", pa.int64()),
        ("age", pa.string()),
        ("is_notice", pa.bool_()),
        ("retracted", pa.bool_()),
    ]
)
_LEARNED = pa.schema(
    [
        ("key", pa.string()),
        ("pmid_uses", pa.int64()),
        ("has_document", pa.bool_()),
        ("contested", pa.bool_()),
        ("borrowed", pa.int32()),
        ("joins", pa.string()),
    ]
)
PASSED = pa.schema([*STATED, *_LEARNED])

_BITS = {name: 1 << place for place, name in enumerate((*IDENTIFIERS, "key"))}
_BATCH_ROWS = 10_000


@dataclass(slots=True)
class Form:
    digest: int
    pmid: str | None = None
    doi: str | None = None
    pmcid: str | None = None
    id: str | None = None
    title: str | None = None
    title_is_guess: bool = False
    year: int | None = None
    uses: int = 1
    # Only a document has one. Of two copies, the newer sorts last.
    age: str | None = None
    is_notice: bool = False
    retracted: bool = False

    # The title as it is compared; None if it identifies nothing.
    key: str | None = None
    # How often any form uses its PMID.
    pmid_uses: int = 0
    # Whether it is a document or shares an identifier with one.
    has_document: bool = False
    # Whether another form gives its title a different identifier.
    contested: bool = False
    # A bit for each value that it took from another form.
    borrowed: int = 0
    # The better id that its title led to.
    joins: str | None = None

    @classmethod
    def stated(cls, *values: Any, **named: Any) -> "Form":
        """A form as the files state it, before it has met any other."""
        form = cls(*values, **named)
        # A notice often repeats the title of the article that it is about.
        form.key = None if form.is_notice else title_key(form.title)
        form.pmid_uses, form.has_document = form.uses, form.is_document
        return form

    @property
    def is_document(self) -> bool:
        return self.age is not None

    @property
    def is_titled(self) -> bool:
        """Whether its title identifies something, and was tagged rather than guessed."""
        return self.key is not None and not (self.title_is_guess and self.states("key"))

    def states(self, name: str) -> bool:
        return getattr(self, name) is not None and not self.borrowed & _BITS[name]

    def borrow(self, name: str, value: str) -> None:
        if getattr(self, name) != value:
            setattr(self, name, value)
            self.borrowed |= _BITS[name]

    def letters(self) -> str | None:
        return self.key and self.key.replace(" ", "")

    def own_id(self) -> str | None:
        if self.pmid:
            return f"pmid:{self.pmid}"
        if self.doi:
            return f"doi:{self.doi}"
        return f"pmcid:{self.pmcid}" if self.pmcid else self.id

    def title_id(self) -> str:
        hashed = self.letters() or str(self.digest)
        if self.key and self.year and len(hashed) < DISTINCTIVE_LETTERS:
            hashed += f" {self.year}"
        return f"title:{md5(hashed.encode(), usedforsecurity=False).hexdigest()[:16]}"

    def work_id(self) -> str:
        return self.joins or self.own_id() or self.title_id()

    def names(self) -> Iterator[str]:
        """Every id that it would give its work, were less known about it."""
        for kind in ("pmid", "doi", "pmcid"):
            if value := getattr(self, kind):
                yield f"{kind}:{value}"
        if self.id:
            yield self.id
        if self.key:
            yield self.title_id()


def digest(content: Any) -> int:
    """64 bits: among 100 million forms, the odds of one collision are 1 in 3,700."""
    hashed = blake2b(orjson.dumps(content, default=tuple), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)


def read_forms(rows: pa.Table) -> Iterator[Form]:
    """From rows of `STATED`, or rows that begin with the columns of `PASSED`."""
    make, schema = (Form, PASSED) if "key" in rows.column_names else (Form.stated, STATED)
    for batch in rows.select(schema.names).to_batches(_BATCH_ROWS):
        yield from map(make, *(column.to_pylist() for column in batch.columns))


def write_forms(forms: Iterable[Form]) -> pa.Table:
    return to_rows(map(attrgetter(*PASSED.names), forms), PASSED)


def to_rows(tuples: Iterable[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_batches(to_batches(tuples, schema), schema)


def to_batches(rows: Iterable[tuple[Any, ...]], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    rows = iter(rows)
    while some := list(islice(rows, _BATCH_ROWS)):
        yield pa.RecordBatch.from_struct_array(pa.array(some, pa.struct(schema)))
