import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.app.exports.stored import DRAWS, export


@given(DRAWS, st.integers(1, 7))
def test_finite_doubles_round_trip_and_the_rest_are_null(draws, thin):
    expected = np.where(np.isfinite(draws), draws, None)[:, ::thin]
    samples = json.loads(export("json", draws, thin=thin))
    assert samples == {"s": expected[..., 0].tolist(), "m": expected[..., 1:, None].tolist()}


def test_discrete_draws_are_written_as_integers():
    draws = np.array([[[1.0, 20.0, -3.0]]])
    assert export("json", draws) == b'{"s":[[1.0]],"m":[[[[20],[-3]]]]}'
