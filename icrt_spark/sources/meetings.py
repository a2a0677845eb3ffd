"""The rounds of `identity` on tables of forms, so that each round can be held in other tasks.

A form carries a hash of the value that it will share in each later round. One that nobody shares
a hash with sits the round out, and never becomes a Python object.
"""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from zlib import crc32

import numpy as np
import pyarrow as pa

from icrt_spark.sources.forms import Form, read_forms, to_rows, write_forms
from icrt_spark.sources.identity import WORK, Round, hold_rounds, to_works


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Forms hold no cycles, and searching a block of them for any would take half the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_gc_paused()
def enrol(stated: pa.Table, rounds: Sequence[Round]) -> pa.Table:
    """From rows of `STATED`."""
    return _with_hashes(read_forms(stated), rounds)


def next_hashes(forms: pa.Table) -> np.ndarray:
    """Forms with equal hashes must be in one table for the next round, or for `finish`."""
    return forms.column(-1).to_numpy()


@_gc_paused()
def hold_first(forms: pa.Table, rounds: Sequence[Round]) -> pa.Table:
    """Hold the first of the rounds that are left."""
    _, group, sizes = np.unique(next_hashes(forms), return_inverse=True, return_counts=True)
    meets = sizes[group] > 1
    settled = _with_hashes(hold_rounds(read_forms(forms.filter(meets)), rounds[:1]), rounds[1:])
    return pa.concat_tables([forms.select(settled.column_names).filter(~meets), settled])


@_gc_paused()
def finish(forms: pa.Table, rounds: Sequence[Round] = ()) -> pa.Table:
    """Rows of `WORK`, after holding here any rounds that are left."""
    return to_rows(to_works(hold_rounds(read_forms(forms), rounds)), WORK)


def _with_hashes(forms: Iterable[Form], rounds: Sequence[Round]) -> pa.Table:
    """The hashes of the next round are the last column."""
    forms = list(forms)
    rows = write_forms(forms)
    for turns_left, shared in enumerate([Form.work_id, *(r.shared for r in reversed(rounds))]):
        # A form with nothing to share goes by its digest, so that null is no hot key.
        hashes = (
            crc32(value.encode()) if (value := shared(form)) else form.digest & 0xFFFFFFFF
            for form in forms
        )
        rows = rows.append_column(f"hash{turns_left}", [np.fromiter(hashes, np.uint32)])
    return rows
