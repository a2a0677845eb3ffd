from bisect import bisect_right
from random import Random

import numpy as np
import pyarrow as pa
import pytest

from icrt_spark import parcels as module
from icrt_spark.parcels import PARCELS, Ranges, deliver, opened, parcels
from icrt_spark.tasks import map_batches


def words(random, count):
    return ["".join(random.choices("aBé𝄞ｚ ", k=random.randint(0, 4))) for _ in range(count)]


@pytest.mark.parametrize("parcel_bytes", [40, 10**6])
def test_each_block_gets_its_rows_in_order_however_they_are_packed(monkeypatch, parcel_bytes):
    monkeypatch.setattr(module, "PARCEL_BYTES", parcel_bytes)
    random = Random(0)
    rows = pa.table({"word": words(random, 200), "list": [[n] * (n % 3) for n in range(200)]})
    blocks = np.array(random.choices([0, 3, 300, 70_000], k=len(rows)))
    mail = parcels(rows, blocks)
    assert (len(mail) == 4) == (parcel_bytes > 40)
    for block in set(blocks):
        received = mail.filter(mail["block"].to_numpy() == block)
        assert opened(received["parcel"]) == rows.filter(blocks == block)


def test_no_rows_make_no_parcels():
    assert parcels(pa.table({"a": pa.array([], pa.string())})) == PARCELS.empty_table()


@pytest.mark.parametrize("count", range(10))
def test_a_key_is_in_the_last_range_that_starts_no_later(count):
    random = Random(count)
    bounds, keys = sorted(words(random, count)), words(random, 300)
    found = Ranges(pa.array(bounds, pa.string())).block_of(
        pa.chunked_array([keys, bounds], "string")
    )
    assert found.tolist() == [bisect_right(bounds, key) for key in keys + bounds]


def test_ranges_are_even_where_the_keys_are_not(spark):
    keys = pa.table({"id": [f"pmid:{n**3}" for n in range(4000)] + ["doi:a", "title:z"]})
    ranges = Ranges.of(spark.createDataFrame(keys), "id", 4)
    assert np.bincount(ranges.block_of(keys["id"])) == pytest.approx([1000] * 4, rel=0.25)


def test_a_block_is_delivered_only_with_rows_from_every_side(spark):
    def side(*numbers):
        rows = spark.createDataFrame(pa.table({"n": numbers})).repartition(2)
        return map_batches(rows, lambda some: [parcels(some, some["n"].to_numpy() % 3)], PARCELS)

    def sums(left, right):
        yield pa.table({"sums": [[sum(left["n"].to_pylist()), sum(right["n"].to_pylist())]]})

    schema = pa.schema({"sums": pa.list_(pa.int64())})
    found = deliver(3, sums, schema, side(0, 3, 1, 2, 5), side(30, 20, 50)).collect()
    assert [row.sums for row in found] == [[3, 30], [7, 70]]
