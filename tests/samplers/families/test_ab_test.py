import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from drawbridge.samplers.compiler.graph import constant
from tests.fits import Fitted, checked, refusal

RNG = np.random.default_rng(1)
TOTALS = {"variant": ["старый", "B", 7], "trials": [100, 120, 50], "successes": [12, 21, 0]}
EXACT = [stats.beta(12.5, 88.5), stats.beta(21.5, 99.5), stats.beta(0.5, 50.5)]
VARIANT = np.array(["A", "B"])[np.arange(2000) % 2]
IS_B = VARIANT == "B"


def warnings_of(data, **params):
    return [notice.code for notice in checked("ab_test", data, **params).model.notices]


def test_conversion_follows_the_closed_form():
    fit, (a, b, c) = Fitted("ab_test", TOTALS), EXACT
    for label, exact in zip(TOTALS["variant"], EXACT, strict=True):
        fit.matches(f"rate[{label}]", exact.mean(), exact.std())
    fit.matches("best[B]", integrate.quad(lambda x: b.pdf(x) * a.cdf(x) * c.cdf(x), 0, 1)[0])
    fit.matches("loss[B]", integrate.quad(lambda x: 1 - a.cdf(x) * b.cdf(x) * c.cdf(x), 0, 1)[0] - b.mean())
    fit.matches("lift[B]", b.mean() * 100 / 11.5 - 1)
    predicted, exact = fit.predict({"variant": "B", "trials": 1000}), stats.betabinom(1000, 21.5, 99.5)
    predicted.matches("successes[0]", exact.mean(), exact.std())
    assert_allclose(predicted["successes_mean"][:, 0], 1000 * fit["rate"][:, 1])
    assert fit.refuses({"variant": ["B", "C"]}).pointer == "/data/variant/1"


def test_a_row_for_each_user_with_own_names_a_control_a_goal_and_priors():
    rows = [{"arm": arm, "left": left} for arm, left in [("A", True)] * 3 + [("A", False)] * 7 + [("B", "no")] * 10]
    priors, columns = {"rate": "beta(2, 8)", "rate[B]": "beta(1, 4)"}, {"variant": "arm", "converted": "left"}
    fit = Fitted("ab_test", rows, columns=columns, control="B", goal="lower", priors=priors)
    fit.matches("rate[A]", 5 / 20)
    fit.matches("rate[B]", 1 / 15)
    a, b = fit["rate"].T
    assert_allclose([fit["lift"][:, 0], fit["best"][:, 0], fit["loss"][:, 0]], [a / b - 1, a < b, np.maximum(a - b, 0)])
    assert_allclose(fit.predict(derive="twice = 2 * lift")["twice"], 2 * fit["lift"])


def test_totals_of_independent_events_follow_the_closed_form():
    data = {"variant": ["A", "B"], "count": [0, 30], "exposure": [10, 12]}
    fit = Fitted("ab_test", data, metric="count", noise="independent", priors={"rate": "gamma(2, 1)"})
    fit.matches("rate[A]", 2 / 11, 2**0.5 / 11)
    fit.matches("rate[B]", 32 / 13, 32**0.5 / 13)


@pytest.mark.parametrize(
    ("metric", "values", "means"),
    [
        ("count", RNG.poisson((3 + IS_B) * RNG.gamma(0.5, 2, 2000)), (3, 4)),
        ("continuous", RNG.normal(-5e-9 + 1e-9 * IS_B, 1e-9 + 4e-9 * IS_B), (-5e-9, -4e-9)),
        (
            "revenue",
            (RNG.random(2000) < 0.2 + 0.2 * IS_B) * RNG.lognormal(3, 1, 2000),
            np.array([0.2, 0.4]) * np.exp(3.5),
        ),
        ("revenue", RNG.choice([0, 4.99, 99.99], 2000, p=[0.7, 0.27, 0.03]), (4.347, 4.347)),
    ],
)
def test_a_rate_has_the_mean_and_standard_error_of_its_rows(metric, values, means):
    fit = Fitted("ab_test", {"variant": VARIANT, "value": values}, metric=metric)
    fit.recovers({"rate[A]": means[0], "rate[B]": means[1]})
    error = stats.sem(values[IS_B])
    assert fit.rows["rate[B]"].mean == pytest.approx(values[IS_B].mean(), abs=0.3 * error)
    assert 0.9 < fit.rows["rate[B]"].sd / error < 1.35  # A long tail adds its next record.
    assert (np.sign(fit["lift"]) == np.sign(fit["difference"])).all()
    fit.predict({"variant": ["B"]}).matches("value[0]", fit.rows["rate[B]"].mean)


@pytest.mark.parametrize("metric", ["count", "revenue", "continuous"])
def test_a_long_tail_gets_more_than_its_own_standard_error(metric):
    values = np.round(stats.lognorm(1.5, scale=3).ppf((np.arange(100) + 0.5) / 100))
    data = {"variant": np.repeat(["A", "B"], 100), "value": np.tile(np.random.default_rng(0).permutation(values), 2)}
    fit = Fitted("ab_test", data, metric=metric)
    assert fit.rows["rate[A]"].q97_5 > values.mean() + 3 * stats.sem(values)
    assert fit.rows["rate[A]"].q2_5 < values.mean() - 2 * stats.sem(values)


def test_summaries_say_what_their_rows_would():
    values = RNG.normal(10, 3, (2, 12))
    data = {"variant": ["A", "B"], "mean": values.mean(axis=1), "sd": values.std(axis=1, ddof=1), "n": 12}
    fit = Fitted("ab_test", data, metric="continuous", priors={"rate": "flat()", "sigma": "lognormal(0, 100)"})
    fit.matches("rate[B]", values[1].mean(), stats.sem(values[1]) * stats.t(11).std())


def test_totals_allow_for_users_who_differ_and_say_so():
    fit = Fitted("ab_test", {"variant": ["A", "B"], "count": [6000, 6300], "exposure": 2000}, metric="count")
    assert fit.rows["difference[B]"].q2_5 < 0  # A Poisson puts it 2.7 standard errors above.
    assert "assumed_spread" in fit.codes
    assert fit.result.answer.startswith("No variant is clearly best")


def test_a_variant_of_one_user_does_not_win():
    fit = Fitted("ab_test", {"variant": list("ABC"), "trials": [5000, 5000, 1], "successes": [100, 200, 0]})
    assert fit.rows["best[B]"].mean > 0.55
    assert fit.codes == ["small_variant"]
    assert "caution" in fit.result.answer


@pytest.mark.parametrize("metric", ["continuous", "revenue", "count"])
def test_an_outlier_in_one_variant_leaves_the_prior_of_another_alone(metric):
    def priors_of_a(last):
        data = {"variant": np.repeat(["A", "B"], 60), "value": [0, 18, 23] * 39 + [0, 18, last]}
        parameters = checked("ab_test", data, metric=metric).model.parameters
        return [np.ravel(each.distribution.log_density(constant(0.5)).value)[0] for each in parameters]

    assert priors_of_a(23) == priors_of_a(1_000_000)


def test_the_answer_gives_the_leader_in_the_users_words():
    data = {"variant": ["old", "new"], "trials": 4000, "orders": [200, 300]}
    answer = Fitted("ab_test", data, columns={"successes": "orders"}).result.answer
    assert answer.startswith("'new' is best, with a chance of over 99%. Its rate of 'orders' is 7.5")


def test_a_variant_with_no_buyers_loses():
    revenue = ~IS_B * (RNG.random(2000) < 0.05) * RNG.gamma(2, 20, 2000)
    fit = Fitted("ab_test", {"variant": VARIANT, "revenue": revenue}, metric="revenue")
    assert fit.result.converged
    fit.matches("conversion[B]", 0.5 / 1001)
    assert fit.rows["best[A]"].mean > 0.99


@pytest.mark.parametrize(
    ("data", "params", "pointer", "words"),
    [
        ({"successes": [12, 121, 0]}, {}, "/data/successes/1", "at most 'trials'"),
        ({"successes": [0.12, 0.2, 0]}, {}, "/data/successes/0", "whole number"),
        ({"variant": ["A"] * 3}, {}, "/data", "two or more"),
        ({}, {"control": "b"}, "/params/control", "Did you mean 'B'"),
        ({}, {"columns": {"trials": "trails"}}, "/params/columns/trials", "Did you mean 'trials'"),
        ({}, {"columns": {"trails": "trials"}}, "/params/columns/trails", "Did you mean 'trials'"),
        ({"count": [1, 2, 3]}, {"metric": "count"}, "/data", "'exposure'"),
        ({}, {"noise": "independent"}, "/params/noise", "'count'"),
        ({"revenue": [1, -2, 3]}, {"metric": "revenue"}, "/data/revenue/1", "refunds"),
        ({"revenue": [100, 200, 300]}, {"metric": "revenue"}, "/data", "a row for each user"),
        ({"value": [100, 200, 300]}, {"metric": "continuous"}, "/data", "a row for each user"),
    ],
)
def test_a_refusal_points_at_the_users_own_input(data, params, pointer, words):
    problem = refusal("ab_test", TOTALS | data, **params)
    assert problem.pointer == "/target" + pointer
    assert words in problem.detail


@pytest.mark.parametrize(("metric", "cells"), [("revenue", [9.5, 20]), ("conversion", [True, True]), ("count", [1, 3])])
def test_nulls_that_may_stand_for_zeros_are_refused(metric, cells):
    variant = list("ABABAB")
    assert (
        "left join" in refusal("ab_test", {"variant": variant, "value": cells * 2 + [None] * 2}, metric=metric).detail
    )
    assert "missing_data" in warnings_of({"variant": variant, "value": [*cells, 0, 0, 0, None]}, metric=metric)


@pytest.mark.parametrize(
    ("variant", "params", "warns"),
    [
        (["new", "Control"] * 2, {}, False),
        (["B", "A", "B", "A"], {}, True),
        (["B", "A", "B", "A"], {"control": "B"}, False),
        (["B", "A"], {}, False),
        (["control", "blue"] * 2, {}, False),
    ],
)
def test_a_control_that_came_first_by_chance_is_pointed_out(variant, params, warns):
    data = {"variant": variant, "trials": 10, "successes": [3] * len(variant)}
    assert warnings_of(data, **params) == ["doubtful_control"] * warns


def test_a_variant_named_as_the_control_is_the_control():
    plan = checked("ab_test", {"variant": ["new", "holdout", "Control"], "trials": 10, "successes": [3, 4, 5]})
    assert plan.model.program.table["control"].labels.distinct == ("Control",)


def test_variants_that_differ_only_in_case_are_warned_of():
    plan = checked("ab_test", {"variant": ["control", "new", "Control"], "trials": 900, "successes": [40, 50, 44]})
    assert [each.code for each in plan.notices] == ["doubtful_labels"]
