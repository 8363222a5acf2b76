"""Each transform lands in its domain, is undone by its inverse, and has the Jacobian that differences give."""

import numpy as np
import pytest

from drawbridge.samplers.compiler.graph import constant
from drawbridge.samplers.distributions.domains import ASCENDING, POSITIVE, REAL, SIMPLEX, Domain, all_hold
from drawbridge.samplers.distributions.multivariate import LkjCholesky
from drawbridge.samplers.posterior.transforms import transform_for
from tests.graphs import compiled

LOWS, HIGHS = constant([-np.inf, 1, -np.inf, 1]), constant([np.inf, np.inf, 3, 3])
DOMAINS = {
    "real": (REAL, (3,)),
    "above": (POSITIVE, ()),
    "below": (Domain("", high=-2), (2, 3)),
    "between": (Domain("", -1, 4), (3,)),
    "some bounds infinite": (Domain("", LOWS, HIGHS), (2, 4)),
    "pair of shares": (SIMPLEX, (2,)),
    "rows of shares": (SIMPLEX, (2, 5)),
    "ascending": (ASCENDING, (2, 4)),
    "ascending above": (ASCENDING.within(constant(1), None), (3,)),
    "ascending below": (ASCENDING.within(None, constant(1)), (3,)),
    "ascending between": (ASCENDING.within(constant([[-1], [0]]), constant(3)), (2, 3)),
    "one correlation": (LkjCholesky.support, (2, 2)),
    "stacked correlations": (LkjCholesky.support, (2, 4, 4)),
}


def free_elements(domain, value):
    """Those that the density is over. They determine the rest."""
    if domain.structure == "correlation_cholesky":
        return value[(..., *np.tril_indices(value.shape[-1], -1))].ravel()
    return (value[..., :-1] if domain.structure == "simplex" else value).ravel()


@pytest.mark.parametrize(("domain", "shape"), DOMAINS.values(), ids=DOMAINS)
def test_domain_inverse_and_jacobian(domain, shape):
    transform = transform_for(domain, shape)
    u = np.random.default_rng(0).normal(size=transform.coordinate_shape)
    value, log_jacobian = transform.constrain(constant(u))
    assert value.shape == shape
    assert all_hold(domain.conditions(value)).value.all()
    np.testing.assert_allclose(transform.unconstrain(value).value, u)

    def at(point):
        return free_elements(domain, transform.constrain(constant(point)).value.value)

    steps = 1e-6 * np.eye(u.size).reshape(u.size, *u.shape)
    jacobian = np.array([(at(u + step) - at(u - step)) / 2e-6 for step in steps])
    assert log_jacobian.value == pytest.approx(np.linalg.slogdet(jacobian).logabsdet, abs=1e-6)
    compiled(lambda node: sum(transform.constrain(node)), u).assert_gradient()


@pytest.mark.parametrize(("domain", "shape"), DOMAINS.values(), ids=DOMAINS)
@pytest.mark.parametrize("far", [-300.0, 300.0])
def test_far_out_the_jacobian_is_finite(domain, shape, far):
    transform = transform_for(domain, shape)
    found = compiled(lambda node: transform.constrain(node).log_jacobian, np.full(transform.coordinate_shape, far))
    assert np.isfinite([found.value, *found.gradient]).all()
