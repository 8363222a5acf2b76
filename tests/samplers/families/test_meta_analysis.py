import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.fits import Fitted, is_standard_normal, refusal

EFFECT, SE = np.array([2.8, 0.8, -0.3, 0.7, -1.1, 1.8]), np.array([1.5, 0.4, 0.6, 1.1, 0.9, 0.5])
DATA = {"study": ["Ōsaka, 2019", "b", "a", "d", "e", "f"], "effect": EFFECT, "se": SE}


@pytest.fixture(scope="module")
def fit():
    return Fitted("meta_analysis", DATA, priors={"mu": "flat()", "tau": "half_normal(1)"})


def test_random_effects_follow_quadrature(fit):
    tau = np.linspace(0.0005, 6, 6000)[:, None]
    weights = 1 / (tau**2 + SE**2)
    mu = (weights * EFFECT).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    mass = (
        stats.norm.pdf(EFFECT, mu, weights**-0.5).prod(axis=1) * stats.norm.pdf(tau[:, 0]) / weights.sum(axis=1) ** 0.5
    )
    typical = 5 * (SE**-2).sum() / ((SE**-2).sum() ** 2 - (SE**-4).sum())
    theta = mu + tau**2 * weights[:, :1] * (EFFECT[0] - mu)
    for name, values in {
        "mu": mu,
        "tau": tau,
        "theta[Ōsaka, 2019]": theta,
        "i_squared": 1 / (1 + typical / tau**2),
    }.items():
        fit.matches(name, np.average(values[:, 0], weights=mass))


def test_a_fixed_effect_is_the_weighted_mean():
    data, columns = {"yi": EFFECT, "vi": SE**2}, {"effect": "yi", "variance": "vi"}
    fixed = Fitted("meta_analysis", data, effects="fixed", columns=columns)
    fixed.matches("mu", np.average(EFFECT, weights=SE**-2), (SE**-2).sum() ** -0.5)
    assert is_standard_normal((fixed.predict({"vi": [4, 9]})["yi"] - fixed["mu"][:, None]) / [2, 3])


def test_simulated_studies_are_recovered_in_tiny_units():
    rng = np.random.default_rng(1)
    se = rng.uniform(1e-9, 3e-9, 80)
    data = {"effect": rng.normal(5e-8, np.hypot(2e-9, se)), "se": se}
    Fitted("meta_analysis", data).recovers({"mu": 5e-8, "tau": 2e-9})


def test_a_known_study_keeps_its_effect_and_another_draws_one(fit):
    assert_allclose(fit.predict()["effect_mean"], fit["theta"])
    assert_allclose(fit.predict({"study": "a", "se": 1})["effect_mean"][:, 0], fit["theta"][:, 2])
    for data in ({"study": ["a", "next"], "se": 2}, {"se": [2, 2]}):
        predicted = fit.predict(data)
        assert is_standard_normal((predicted["effect_mean"][:, 1] - fit["mu"]) / fit["tau"])
        assert is_standard_normal((predicted["effect"] - predicted["effect_mean"]) / 2)


def test_a_refusal_names_the_row():
    assert refusal("meta_analysis", DATA | {"se": [1, 1, 0, 1, 1, 1]}).pointer == "/target/data/se/2"
    assert refusal("meta_analysis", DATA | {"study": list("abcbef")}).pointer == "/target/data/study/3"
