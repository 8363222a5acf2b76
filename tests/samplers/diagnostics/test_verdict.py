import numpy as np
import pytest
from arviz_stats.base import array_stats as arviz

from drawbridge.samplers.diagnostics.verdict import ChainFigures

DERIVED = {"role": "derived"}
DISCRETE = {"discrete": True}


def messages(diagnosis):
    return {warning.code: warning.message for warning in diagnosis.warnings}


def outcome(diagnosis):
    return diagnosis.converged, set(messages(diagnosis))


def test_good_chains_converge_without_warnings(run, chains):
    diagnosis = run(x=chains(0.3, (5, 4, 1000)))
    assert outcome(diagnosis) == (True, set())
    assert diagnosis.r_hat == max(row.r_hat for row in diagnosis.summary)
    assert diagnosis.ess == min(min(row.ess_bulk, row.ess_tail) for row in diagnosis.summary)


def test_disagreement_names_the_worst_element_first(run, chains):
    draws = chains(shape=(3, 4, 1000))
    draws[0, 0] += 0.6
    draws[2, 0] += 5
    diagnosis = run(a=(draws, {"labels": (("Anoka", "Cook", "Hennepin"),)}))
    assert not diagnosis.converged
    assert "a[Hennepin] and a[Anoka]:" in messages(diagnosis)["high_r_hat"]


def test_min_ess_decides(run, chains):
    draws = chains(0.3)
    least = run(x=draws).ess
    assert outcome(run(x=draws, min_ess=least)) == (True, set())
    assert outcome(run(x=draws, min_ess=least + 1)) == (False, {"low_ess"})


def test_an_unreported_parameter_is_still_judged(run, chains):
    apart = chains() + np.arange(4)[:, None]
    diagnosis = run(hidden=(apart, {"reported": False}), x=chains())
    assert [row.name for row in diagnosis.summary] == ["x"]
    assert "hidden" in messages(diagnosis)["high_r_hat"]
    assert run(x=chains(), hidden=(apart, {"reported": False, **DERIVED}), y=chains()).converged


def test_one_frozen_chain_is_named(run, chains):
    draws = chains()
    draws[2] = 0.1
    diagnosis = run(fine=chains(), x=draws)
    assert not diagnosis.converged
    assert messages(diagnosis)["stuck_chain"].startswith("Chain 2 never moved in x,")


@pytest.mark.parametrize("values", [[0.3] * 4, [0] * 4, [1, 2, 3, 4]])
def test_chains_that_never_move_get_no_ess(run, values):
    diagnosis = run(x=np.repeat(values, 1000).reshape(4, -1), figures=[ChainFigures(1000, 0.0)] * 4)
    assert not diagnosis.converged
    assert {"stuck_chain", "low_acceptance"} <= set(messages(diagnosis))
    assert (diagnosis.r_hat, diagnosis.ess, diagnosis.summary[0].ess_bulk) == (None, None, None)


def test_the_fixed_part_of_a_cholesky_factor_is_not_stuck(run, chains):
    factor = chains(shape=(2, 2, 4, 1000))
    factor[0, 0], factor[0, 1] = 1, 0
    assert outcome(run(L=factor)) == (True, set())
    factor[1, 1] = 0.5
    assert outcome(run(L=factor)) == (False, {"stuck_chain"})


@pytest.mark.parametrize("kind", [DERIVED, DISCRETE])
class TestNearlyConstant:
    def test_a_constant_is_no_alarm(self, run, chains, kind):
        assert outcome(run(x=chains(), y=(np.ones((4, 1000)), kind))) == (True, set())

    def test_one_short_excursion_is_no_alarm(self, run, chains, kind):
        rare = np.zeros((4, 1000))
        rare[1, 300:325] = 1
        diagnosis = run(x=chains(), y=(rare, kind))
        assert diagnosis.summary[1].r_hat > 1.01
        assert diagnosis.r_hat == diagnosis.summary[0].r_hat
        assert outcome(diagnosis) == (True, set())

    def test_many_rare_events_are_no_alarm(self, run, chains, kind):
        rare = chains(0.85, (300, 4, 1000)) > np.linspace(2, 4, 300)[:, None, None]
        assert outcome(run(y=(rare, kind))) == (True, set())

    @pytest.mark.parametrize("count", [1, 4])
    def test_events_in_one_place_alone_are_an_alarm(self, run, kind, count):
        rare = np.zeros((count, 4000 // count))
        rare[0, :800] = np.arange(800) % 40 < 9
        assert "high_r_hat" in messages(run(y=(rare, kind)))

    def test_chains_on_different_constants_are_an_alarm(self, run, chains, kind):
        apart = np.zeros((32, 200))
        apart[3] = 1
        diagnosis = run(x=chains(shape=(32, 200)), y=(apart, kind))
        assert outcome(diagnosis) == (False, {"high_r_hat"})
        assert diagnosis.r_hat is None


def test_constant_discrete_draws_need_a_sampler_that_could_move(run):
    constant = (np.zeros((4, 1000)), DISCRETE)
    assert run(k=constant).converged
    assert outcome(run(k=constant, figures=[ChainFigures(1000, 0.0)] * 4)) == (False, {"low_acceptance"})
    assert outcome(run(k=(np.zeros((4, 10)), DISCRETE))) == (False, {"too_few_draws"})


@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_non_finite_draws_are_fatal_only_in_a_parameter(run, chains, value):
    draws = chains()
    draws[0, 0] = value
    assert outcome(run(x=draws)) == (False, {"non_finite"})
    assert outcome(run(x=chains(), y=(draws, DERIVED))) == (True, {"non_finite"})


@pytest.mark.parametrize("shape", [(4, 0), (1, 1), (4, 1), (4, 3)])
def test_very_few_draws_never_converge(run, rng, shape):
    draws = rng.normal(size=shape)
    diagnosis = run(x=draws, min_ess=1)
    assert outcome(diagnosis) == (False, {"too_few_draws"})
    assert diagnosis.r_hat is None
    assert [row.mean for row in diagnosis.summary] == ([pytest.approx(draws.mean())] if draws.size else [])


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        (ChainFigures(1000, 0.8, divergences=5), (True, {"divergences"})),
        (ChainFigures(1000, 0.8, divergences=6), (False, {"divergences"})),
        (ChainFigures(10_000, 0.8, divergences=6), (True, {"divergences"})),
        (ChainFigures(1000, 0.049), (True, {"low_acceptance"})),
        (ChainFigures(1000, 0.05), (True, set())),
        (ChainFigures(1000, None, depth_saturations=100), (True, {"max_tree_depth"})),
    ],
)
def test_the_samplers_own_figures(run, chains, figures, expected):
    assert outcome(run(x=chains(), figures=[figures] * 4)) == expected


def test_e_bfmi_equals_arviz_and_names_the_slow_chain(run, chains):
    energy = 1e6 + np.vstack([chains(0.5, (3, 1000)), chains(0.97, (1, 1000))])
    diagnosis = run(x=chains(), energy=(energy, {"role": "statistic"}))
    assert diagnosis.e_bfmi == pytest.approx(arviz.bfmi(energy))
    assert messages(diagnosis)["low_e_bfmi"].startswith("Chain 3 ")
    assert diagnosis.converged
    assert len(diagnosis.summary) == 1
    assert run(energy=energy).e_bfmi is None


def test_relative_ess_is_the_parameters_mean(run, chains):
    draws = chains(0.6, (3, 4, 1000))
    diagnosis = run(x=draws, y=(chains(), DERIVED))
    assert diagnosis.relative_ess == pytest.approx(arviz.ess(draws, method="mean").mean() / 4000)
