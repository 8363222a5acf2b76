"""A running product gives the sum of logarithms, wherever in the range of doubles its factors lie."""

import math

import numpy as np
import pytest

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import placeholder, topological
from drawbridge.samplers.compiler.log_sums import with_running_products
from drawbridge.samplers.compiler.reductions import Reduce, reduce_sum
from tests.graphs import compiled

RNG = np.random.default_rng(0)


def combines(root):
    nodes = topological(with_running_products([root]))
    return {node.operation.combine for node in nodes if isinstance(node.operation, Reduce)}


def test_it_applies_only_where_no_element_is_needed():
    x = placeholder("x", (50,))
    assert combines(reduce_sum(x - 3 * ew.log(x) + ew.log1p(ew.exp(x)))) == {"sum", "log", "log1p"}
    assert combines(reduce_sum(ew.log(x) + x * ew.log(x))) == {"sum"}
    assert combines(reduce_sum(ew.log1p(x))) == {"sum"}


@pytest.mark.parametrize("shape", [(33,), (1001,), (3, 259), (70, 5)])
@pytest.mark.parametrize("decades", [(-0.1, 0.1), (-9, -8), (30, 31), (-323, 308)])
def test_value_and_gradient(shape, decades):
    x = 10 ** RNG.uniform(*decades, shape)
    result = compiled(lambda x: reduce_sum(2 - 3 * ew.log(x)), x)
    assert result.value == pytest.approx(math.fsum(2 - 3 * np.log(x).ravel()), rel=1e-12)
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(result.gradient, -3 / x.ravel(), rtol=1e-13)
    result = compiled(lambda x: reduce_sum(ew.log1p(ew.absolute(x))), x)
    assert result.value == pytest.approx(math.fsum(np.log1p(x).ravel()), rel=1e-13, abs=0)


@pytest.mark.parametrize("odd", [[0], [np.inf], [np.nan], [-1], [-1, -1], [0, np.inf]])
@pytest.mark.parametrize("place", [0, 31])
def test_infinities_and_nan_keep_their_meaning(odd, place):
    x = np.full(49, 1.5)
    x[place : place + 16 * len(odd) : 16] = odd
    with np.errstate(all="ignore"):
        np.testing.assert_equal(compiled(lambda x: reduce_sum(ew.log(x)), x).value, np.log(x).sum())
