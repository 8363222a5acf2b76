"""Differential equations, against closed forms and SciPy's integrators."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.linalg import expm

import drawbridge
from drawbridge.samplers.errors import SamplingFailed
from tests.fits import Fitted, is_standard_normal
from tests.graphs import expression, folded, refusal

TIMES = np.array([0, 0.3, 1, 2.5, 4, 7])


def solved(call, data=None, times=TIMES, **values):
    data = {"ts": np.asarray(times).tolist()} | (data or {})
    return expression("z", data, [f"z = ode({call}) for t in ts"], **values)


def by_scipy(slope, start, times=TIMES):
    return solve_ivp(slope, (0, times[-1]), start, "LSODA", times, rtol=1e-12, atol=1e-20).y.T


@pytest.mark.parametrize("seed", range(6))
def test_a_random_forced_system_and_its_gradient(seed):
    rng = np.random.default_rng(seed)
    size = 1 + 2 * seed
    matrix, start, w = rng.normal(size=(size, size)), rng.normal(size=size), rng.uniform(1, 3)
    found = solved("A @ tanh(z) - z + sin(w * t), start=s, tolerance=1e-10", A=matrix, s=start, w=w)
    assert_allclose(found.value, by_scipy(lambda t, z: matrix @ np.tanh(z) - z + np.sin(w * t), start), atol=1e-7)
    found.assert_gradient(1e-5)


@pytest.mark.parametrize(("unit", "period"), [(1, 1), (1e-12, 1e6), (1e9, 1e-6)])
def test_the_default_accuracy_holds_in_any_units_and_for_a_tiny_element(unit, period):
    call = f"[-b * z[0] * z[1] / {unit}, (b * z[0] / {unit} - g) * z[1]], start=[{unit}, {1e-8 * unit}]"
    times = np.arange(1.0, 60, 6)
    exact = by_scipy(lambda t, z: [-2 * z[0] * z[1], (2 * z[0] - 0.5) * z[1]], [1, 1e-8], times)
    assert_allclose(solved(call, times=period * times, b=2 / period, g=0.5 / period).value, unit * exact, 5e-5)


@pytest.mark.parametrize("count", [201, 1000, 100_000])
def test_many_times_are_interpolated(count):
    times = np.sort(np.random.default_rng(count).uniform(0, 30, count))
    call = "[z[1], -w^2 * z[0] + (t > at)], start=s, t0=lag, tolerance=1e-10"
    found = solved(call, times=times, w=1.3, at=7.7, s=[2.0, 0.0], lag=0.4)
    forced = (1 - np.cos(1.3 * np.maximum(times - 7.7, 0))) / 1.3**2
    assert_allclose(found.value[:, 0], 2 * np.cos(1.3 * np.maximum(times - 0.4, 0)) + forced, atol=1e-7)
    found.assert_gradient(1e-7)


def test_a_chain_that_starts_empty():
    matrix = np.eye(9, k=-1) - np.eye(9)
    found = solved("A @ z + k * eye(9)[0], start=zeros(9)", {"A": matrix.tolist()}, k=1.0)
    assert_allclose(found.value, [1 - expm(matrix * t).sum(axis=1) for t in TIMES], atol=1e-6)


def test_a_state_is_a_number_or_any_array_and_one_start_serves_all():
    assert_allclose(solved("-k * z, start=3", k=0.5).value, 3 * np.exp(-0.5 * TIMES), 1e-5)
    rates = np.array([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
    found = solved("-k * z, start=s", k=rates, s=2.0)
    assert_allclose(found.value, 2 * np.exp(-rates * TIMES[:, None, None]), 1e-5)
    found.assert_gradient(1e-4)


def test_times_may_repeat_and_come_in_any_order_under_the_counters_name():
    times = np.array([3.0, 1, 3, 0, 2])
    found = expression("z + t", {"t": times.tolist()}, ["z = ode(k * t, start=1) for t in t"], k=2.0)
    assert_allclose(found.value, 1 + times**2 + times)
    found.assert_gradient()


def test_the_state_waits_for_an_estimated_t0():
    found = solved("-k * z, start=s, t0=lag, tolerance=1e-10", k=0.5, s=2.0, lag=1.7)
    assert_allclose(found.value, 2 * np.exp(-0.5 * np.maximum(TIMES - 1.7, 0)))
    found.assert_gradient()


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_short_pulses_are_never_stepped_over(origin):
    doses = origin + np.array([100.0, 420, 777])
    call = f"k * sum(doses < t and t - doses <= 0.25), start=0, t0={origin}"
    assert_allclose(solved(call, {"doses": doses.tolist()}, [origin + 500, origin + 1e3], k=4.0).value, [2, 3])


def test_the_time_of_a_switch_has_a_gradient():
    found = solved("where(t / 2 < at, a, -1) * z + (t >= 2 * at), start=1, tolerance=1e-10", at=1.6, a=0.3)
    after = 1 + (np.exp(0.3 * 3.2) - 1) * np.exp(3.2 - TIMES)
    assert_allclose(found.value, np.where(TIMES < 3.2, np.exp(0.3 * TIMES), after))
    found.assert_gradient()


def test_a_slope_may_look_up_a_value_for_each_period():
    rates = np.r_[np.zeros(40), 5.0, np.zeros(9)]
    found = solved("u[floor(t / 7)], start=0", times=[10, 350], u=rates)
    assert_allclose(found.value, [0, 35], atol=1e-9)
    found.assert_gradient()


def test_an_equation_of_data_alone():
    assert_allclose(folded("z", None, ["z = ode(-z, start=1) for t in [1, 2]"]), np.exp([-1, -2]), 1e-5)


def test_an_explosion_spoils_only_the_later_times():
    assert np.isnan(solved("k * z^2, start=1", k=0.5).value).tolist() == (TIMES > 2).tolist()
    early = expression("z[:2]", None, ["z = ode(k * z^2, start=1) for t in [0.5, 1, 3]"], k=0.5)
    assert_allclose(early.value, [4 / 3, 2], 1e-5)
    early.assert_gradient(1e-4)


def test_a_stiff_system_is_given_up_or_solved_with_more_steps():
    assert np.isnan(solved("k * (cos(t) - z), start=1", k=1e4).value[-1])
    exact = by_scipy(lambda t, z: 1e4 * (np.cos(t) - z), [1])[:, 0]
    assert_allclose(solved("k * (cos(t) - z), start=1, max_steps=50000", k=1e4).value, exact, 1e-5)


def test_a_model_that_can_never_be_solved_says_why():
    model = "k ~ uniform(1, 2); z = ode(k * z^2, start=1) for t in [0.1, 5]; y ~ normal(z, 1)"
    with pytest.raises(SamplingFailed, match=r"could not be solved up to the time 5\. It explodes"):
        drawbridge.sample({"target": {"family": "custom", "model": model, "data": {"y": [1, 2]}}})


@pytest.mark.parametrize(("max_steps", "is_cut_off"), [(100, True), (5000, False)])
def test_a_posterior_that_the_limit_on_steps_cuts_off_is_not_converged(max_steps, is_cut_off):
    model = f"k ~ lognormal(5, 0.5); z = ode(k * (1 - z), start=0, max_steps={max_steps}) for t in [1, 2]"
    options = {"keep": ["k"], "sampler": {"method": "random_walk", "draws": 2000}}
    fit = Fitted("custom", {"y": [1, 2]}, model=model + "; y ~ normal(z, 1)", options=options)
    assert (fit.result.converged, fit.codes) == (not is_cut_off, ["ode_steps"] * is_cut_off)
    if not is_cut_off:
        fit.matches("k", np.exp(5.125))


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("z = ode(-k * z, start=1)", "a statement of its own"),
        ("z = 2 * ode(-k * z, start=1) for t in ts", "'for' belongs only"),
        ("z = ode(-k * z) for t in ts", "needs a slope and a start"),
        ("z = ode(-k * z, 1) for t in ts", "by name"),
        ("z = ode(-k * z, start=1, rtol=1) for t in ts", "named 'rtol'"),
        ("z = ode(-k * z, start=z) for t in ts", "only the slope can read"),
        ("z = ode(-k * z, start=1) for k in ts", "also defined"),
        ("z = ode(-k * z, start=1, t0=1.5) for t in ts", "/target/data/ts/0"),
        ("z = ode(-k * z, start=1) for t in k * ts", "comes from data"),
        ("z = ode(-k * z, start=1, tolerance=1) for t in ts", "from 1e-12 to 0.001"),
        ("z = ode(-k * z[0], start=[1, 1]) for t in ts", "one slope for each element"),
        ("z = ode([k, k, k], start=[1, 1]) for t in ts", "shapes do not match"),
        ("z = ode(-f, start=1) for t in ts; f = k * z", "inside ode"),
        ("z = ode(random(normal(z, k)), start=1) for t in ts", "cannot be random"),
        ("z = ode(k * (t - floor(t) < 0.01), start=1) for t in ts", "linear in the time"),
        ("z = ode(z^2, start=1) for t in ts + 1", "could not be solved up to the time 2"),
        ("z = ode(-k * z, start=ones(5000)) for t in ts", "past the limit"),
        ("z = ode(floor(t), start=k) for t in ts * 1e12", "past the limit"),
    ],
)
def test_refusals(statement, cause):
    assert cause in refusal(f"k ~ normal(0, 1); {statement}", {"ts": [1, 2]})


def fitted(statement, **data):
    model = f"k ~ lognormal(-1, 0.5); {statement}; y ~ normal(z, 0.2)"
    data |= {"ts": 1 + TIMES, "y": 3 * np.exp(-0.4 * TIMES)}
    return Fitted("custom", data, options={"sampler": {"draws": 300}, "loo": True}, model=model)


@pytest.mark.parametrize("rows", [None, "follow", "fresh"])
def test_new_times_are_on_the_fits_own_curve(rows):
    fit, times = fitted("z = ode(-k * z, start=y[0], t0=min(ts)) for t in ts"), np.array([12, 1.5])
    exact = 3 * np.exp(-fit["k"][:, None] * (times - 1))
    new = fit.predict({"ts": times}, rows=rows, keep=["z", "y"])
    assert_allclose(new["z"], exact, 1e-4)
    assert is_standard_normal((new["y"] - exact) / 0.2)
    assert "before t0" in fit.refuses({"ts": [0.5]}, rows=rows).detail


def test_a_prediction_can_derive_an_equation_and_average_over_one():
    fit = fitted("z = ode(-k * z, start=dose) for t in ts", dose=4)
    rate = fit["k"][:, None]
    derived = fit.predict(derive="w = ode(-k * w, start=1) for t in [1, 2]", keep="w")
    assert_allclose(derived["w"], np.exp(-rate * [1, 2]), 1e-4)
    contrast = fit.predict({"ts": [1, 2]}, average={"set": {"dose": [1, 3]}})["contrast"]
    slope = fit.predict({"ts": [2]}, average={"slope": "ts"})["slope"]
    assert_allclose(slope, -4 * fit["k"] * np.exp(-2 * fit["k"]), 1e-3)
    assert_allclose(contrast[:, 0], 2 * np.exp(-rate * [1, 2]).mean(axis=1), 1e-4)


@pytest.mark.parametrize("forcing", ["sum(u * (ts < t))", "(u + 0 * ts)[floor(t / 2)]"])
def test_a_slope_that_reads_the_rows_ties_them(forcing):
    fit = fitted(f"z = ode({forcing} - k * z, start=4) for t in ts", u=[0, 0.1, 0, 0, 0, 0])
    assert fit.refuses({"ts": [9], "u": [0]}).pointer == "/rows"
    new = fit.predict({"ts": [9], "u": [0]}, rows="follow", keep="z")["z"]
    assert (abs(new[:, 0] - fit["z"][:, -1]) < 0.2).all()
