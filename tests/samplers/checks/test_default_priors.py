"""A family of one mean with known noise, whose posterior is known exactly under any normal prior."""

import numpy as np
import pytest

from drawbridge.samplers.draws import MemoryStore
from drawbridge.samplers.families.finding import Finding, estimate
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.template import Template, table_of
from drawbridge.samplers.fitting import fit_plan
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import plan_program
from tests.fits import Draws, job_of


def fitted(default, y, likelihood="normal(m, 1)", priors=None, about="m"):
    job = job_of("meta_analysis", {"y": y})
    rows, template, store = Rows(table_of(job.target), ["y"]), Template(priors, ["m"]), MemoryStore()
    outcome = template.data("y", rows.numbers("y"))
    template.parameter("m", default)
    template.add(f"y ~ {likelihood}", "doubled = [2 * m, 0 * m]")
    template.finding = lambda fit: Finding(f"It is {estimate(fit['m'])}.", (about,))
    program = template.finish(rows, template.response(outcome).mean("m"))
    return Draws(fit_plan(plan_program(job, program), store, Monitor()), store)


@pytest.mark.parametrize(
    "default",
    ["normal(0, 1)", "normal(0, 0.2)", "student_t(3, 0, 0.5)", "exponential(scale=0.5)", "normal(0, sd=1, lower=0)"],
)
def test_a_default_yields_to_the_data(default):
    fit = fitted(default, [6.0, 6.0] if "student" not in default else [4.0, 4.0])
    assert fit.codes == ["prior_widened"]
    assert fit.rows["m"].mean == pytest.approx(6 if "student" not in default else 4, abs=0.45)
    assert "0 * (" in fit.result.model[0]
    assert "caution" not in fit.result.answer


def test_a_users_prior_is_kept():
    fit = fitted("normal(0, 100)", [8.0, 8.0], priors={"m": "normal(0, 1)"})
    fit.matches("m", 16 / 3, 3**-0.5)
    assert "prior_conflict" in fit.codes


def test_a_prior_that_cannot_be_widened_enough_is_reported():
    assert {"prior_widened", "prior_conflict"} <= set(fitted("normal(0, 0.001)", [1e4, 1e4]).codes)


@pytest.mark.parametrize("about", ["m", "doubled", "doubled[0]"])
@pytest.mark.parametrize(("share", "decides"), [(0.05, False), (0.3, False), (0.8, True), (0.99, True)])
def test_the_prior_decides_if_it_has_most_of_the_precision(share, decides, about):
    fit = fitted(f"normal(0, {np.sqrt((1 - share) / share / 2)})", [0.0, 0.0], about=about)
    assert fit.codes == ["prior_decides"] * decides
    assert ("the data say too little" in fit.result.answer) == decides


def test_data_that_set_no_limit_keep_the_default():
    fit = fitted("normal(0, 2.5)", [1] * 6, "bernoulli(logit=m)")
    assert fit.codes == ["prior_decides"]
    assert fit.result.model[0] == "m ~ normal(0, 2.5)"
