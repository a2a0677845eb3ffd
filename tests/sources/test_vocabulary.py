from collections import Counter
from random import Random

import pyarrow as pa
import pytest

from icrt_spark.sources.vocabulary import count_documents

SCHEMA = pa.schema({"document": pa.int64(), "terms": pa.list_(pa.string())})


@pytest.mark.parametrize("most_terms", [0, 4])
def test_a_term_counts_once_in_each_document(most_terms):
    random = Random(1)
    rows = [
        {
            "document": random.randint(-9, 9) << 59,
            "terms": random.sample("abcdefghijklmnop", random.randint(0, most_terms)),
        }
        for _ in range(100)
    ]
    pairs = {(row["document"], term) for row in rows for term in ["", *row["terms"]]}
    counted = count_documents(pa.Table.from_pylist(rows, SCHEMA))
    found = {row["term"]: row["documents"] for batch in counted for row in batch.to_pylist()}
    assert found == Counter(term for _, term in pairs)
