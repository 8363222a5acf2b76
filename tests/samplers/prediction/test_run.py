import numpy as np
import pytest
from numpy.testing import assert_allclose

from drawbridge.samplers.families.registry import FAMILIES
from drawbridge.samplers.prediction import plan, run
from tests.fits import Fitted


@pytest.fixture(scope="module")
def fit():
    return Fitted("custom", {"y": [1.0, 2.0, 4.0]}, model="m ~ normal(0, 10); y ~ normal(m, 1)")


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family.kind == "model"] + ["beta"])
def test_an_example_converges_and_predicts(name):
    target = FAMILIES[name].example["target"]
    example = Fitted(name, target.get("data"), **target.get("params", {}))
    predicted = example.predict()
    assert (example.result.converged, predicted.result.converged, predicted.codes) == (True, True, example.codes)
    assert all(np.isfinite(row.mean) for row in predicted.result.summary)


def test_a_new_observation_follows_the_closed_form(fit):
    variance = 1 / (3 + 1 / 100)
    fit.predict().matches("y[0]", 7 * variance, np.sqrt(1 + variance))


def test_the_seed_alone_sets_the_draws(fit, monkeypatch):
    first = fit.predict()["y"]
    monkeypatch.setattr(run, "BATCH_VALUES", 300)
    assert np.array_equal(fit.predict()["y"], first)
    assert not np.isin(fit.predict(seed=2)["y"], first).any()


def test_fewer_draws_are_evenly_spaced(fit, monkeypatch):
    assert_allclose(fit.predict(draws=100, keep="m")["m"], fit["m"][::10])
    monkeypatch.setattr(plan, "DEFAULT_VALUES", 3 * 4 * 250)
    thinned = fit.predict()
    assert (thinned.result.draws, thinned.codes, fit.predict(draws=10**6).result.draws) == (250, ["thinned"], 1000)


def test_a_deadline_keeps_the_draws_so_far(fit, monkeypatch):
    monkeypatch.setattr(run, "BATCH_VALUES", 40)
    stopped = fit.predict(timeout=1e-9)
    assert (stopped.result.draws, stopped.result.converged, stopped.codes) == (10, False, ["deadline"])


def test_derive_may_read_new_values_and_warns_of_undefined_ones(fit):
    predicted = fit.predict({"price": 3, "spare": 1}, derive=["takings = price * sum(y)", "root = sqrt(y[0])"])
    assert_allclose(predicted["takings"], 3 * predicted["y"].sum(axis=1))
    assert predicted.codes == ["non_finite", "unused_data"]


@pytest.mark.parametrize(
    ("asked", "pointer"),
    [
        ({"derive": "m = 2"}, "/derive"),
        ({"derive": "y = 2"}, "/derive"),
        ({"derive": ["a = 1", "b ~ normal(0, 1)"]}, "/derive/1"),
        ({"keep": ["y", "mm"]}, "/keep/1"),
        ({"derive": "big = m * ones(3000000)"}, "/data"),
        ({"derive": "big = m * ones(1000000)", "draws": 1000}, "/draws"),
    ],
)
def test_a_refusal_points_into_the_request(fit, asked, pointer):
    assert fit.refuses(**asked).pointer == pointer


def test_a_prediction_carries_its_fits_warnings_and_reads_its_labels():
    data = {"region": ["NA", "EU"] * 4, "y": [1, 5, 2, 6, 1, 5, 2, None]}
    fit = Fitted("regression", data, formula="y ~ region")
    predicted = fit.predict({"region": ["NA"]})
    assert "missing_data" in predicted.codes
    assert_allclose(predicted["y_mean"][:, 0], fit["Intercept"] + fit["region"][:, 0])


def test_new_rows_of_a_family_read_none_of_the_fitted_ones(monkeypatch):
    x, g = np.arange(2000.0), np.arange(2000) % 4
    fit = Fitted("regression", {"x": x, "g": g, "y": np.sin(x) + g}, formula="y ~ scale(x) + (1 | g)")
    sizes, read = [], fit.store.read_part
    monkeypatch.setattr(fit.store, "read_part", lambda *asked: sizes.append(len(part := read(*asked))) or part)
    fit.predict({"x": 3, "g": 1})
    assert sum(sizes) < 8000
