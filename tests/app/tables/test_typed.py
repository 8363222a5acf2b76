import io
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from drawbridge.app.client.encoding import encode_table
from drawbridge.app.tables.formats import TableTooLarge
from drawbridge.samplers.errors import InvalidJob
from tests.app.tables.reading import read, stacked, stored

FRAME = pd.DataFrame(
    {
        "dose": pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True),
        "day": [date(2024, 3, 1), None, date(2024, 3, 3)],
        "at": [datetime(2024, 3, 1, 12, tzinfo=ZoneInfo("Europe/Paris")), None, None],
        "paid": [True, None, False],
        "price": [Decimal("0.1"), Decimal("1.234E-11"), None],
        "x": [np.nan, 1.5, 2.0],
        "zip": ["007", "123", None],
    }
)


def as_parquet(table, **options):
    parquet.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_types_are_kept(format):
    content = as_parquet(pa.table(FRAME)) if format == "parquet" else b"".join(encode_table(FRAME)[1])
    file = stored(content, format)
    types = ["category", "date", "datetime", "boolean", "number", "number", "text"]
    assert [(each.type, each.missing) for each in file.headings.values()] == [(t, 1 + (t == "datetime")) for t in types]
    assert read(content, format) == {
        "dose": ["low", "high", None],
        "day": ["2024-03-01", None, "2024-03-03"],
        "at": ["2024-03-01T11:00:00Z", None, None],
        "paid": [True, None, False],
        "price": [0.1, 1.234e-11, None],
        "x": [None, 1.5, 2],
        "zip": ["007", "123", None],
    }
    assert stacked(file)["dose"].levels == ("low", "mid", "high")


@pytest.mark.parametrize("text", ['{"x": [1, null], "g": ["a", "b"]}', '[{"x": [1], "g": ["a"]}, {"g": ["b"]}]'])
def test_json_is_columns_or_rows(text):
    assert read(text, "json") == {"x": [1, None], "g": ["a", "b"]}


@pytest.mark.parametrize(
    ("content", "format", "words"),
    [
        (b"x,y\n1,2\n", "parquet", "cannot be read as parquet"),
        (b"".join(encode_table(FRAME)[1])[:-40], "arrow", "cannot be read as arrow"),
        (as_parquet(pa.table({"x": [[1], [2]]})), "parquet", "'x' holds list"),
        ('{"x": [1, "a"]}', "json", "mixes"),
        ('{"x": [1, 2], "k": 3}', "json", "target.data"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_table_is_refused(content, format, words):
    with pytest.raises(InvalidJob, match=words):
        stored(content, format)


@pytest.mark.parametrize("column", [np.zeros(10**6), ["x" * 10**4] * 1000], ids=["rows", "text"])
def test_a_small_file_that_unpacks_past_the_limit_is_refused(column):
    content = as_parquet(pa.table({"x": column}), compression="zstd")
    assert len(content) < 10**4
    with pytest.raises(TableTooLarge):
        stored(content, "parquet", limit=5e6)


def test_stacking_widens_types_and_ignores_the_order_of_columns():
    data = stacked(stored("x,zip,z\n1,007,\n"), stored("zip,x,z\n123,0.5,2\n"))
    assert (list(data["x"]), data["zip"], data["zip"].levels) == ([1, 0.5], ["007", "123"], ("007", "123"))
    assert data["z"] == [None, 2]


@pytest.mark.parametrize(("other", "words"), [("x,z\n1,2\n", "only one has 'y', 'z'"), ("x,y\ntrue,2\n", "boolean in")])
def test_tables_that_differ_are_not_stacked(other, words):
    with pytest.raises(InvalidJob, match=words):
        stacked(stored("x,y\n1,2\n"), stored(other))
