import json

import numpy as np
import pytest

from drawbridge.app.client.encoding import encode_json


@pytest.mark.parametrize("unit", ["D", "s", "ns"])
def test_a_missing_date_stays_missing(unit):
    dates = np.array(["2026-03-01", "2026-03-02", "NaT", "2026-03-04"], f"datetime64[{unit}]")
    sent = json.loads(encode_json({"whole": dates, "strided": dates[::2], "one": dates[2]}))
    assert sent["strided"] == sent["whole"][::2] == ["2026-03-01T00:00:00", None]
    assert sent["one"] is None


def test_numbers_keep_their_digits_in_any_layout():
    numbers = np.array([[1.234e-11, np.nan], [1 / 3, 2]])
    sent = json.loads(encode_json({"whole": numbers, "transposed": numbers.T, "one": np.int32(7)}))
    assert sent == {"whole": [[1.234e-11, None], [1 / 3, 2]], "transposed": [[1.234e-11, 1 / 3], [None, 2]], "one": 7}
