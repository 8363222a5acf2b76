"""R's survival package, on its own data sets. With wide priors, a posterior is close to its estimate and error."""

import numpy as np
import pytest

from tests.fits import Fitted
from tests.r import run_r

pytestmark = pytest.mark.needs("Rscript")

MODELS = {
    "cox": ("lung", "Surv(time, status == 2) ~ age + sex + ph.ecog", "cox"),
    "time-varying": ("heart", "Surv(start, stop, event) ~ age + surgery + transplant", "cox"),
    "strata": ("veteran", "Surv(time, status) ~ karno + trt + strata(celltype)", "cox"),
    "late entry": ("aged", "Surv(age, exit, death) ~ sex + hgb", "cox"),
    "shapes": ("lung", "Surv(time, status == 2) ~ age + sex + strata(sex)", "weibull"),
    "intervals": ("visits", "Surv(last, found, type='interval2') ~ karno + trt", "weibull"),
    "coded intervals": ("visits", "Surv(start, found, code, type='interval') ~ karno", "lognormal"),
    "left": ("visits", "Surv(pmax_time, seen, type='left') ~ karno", "exponential"),
}
CODE = """
aged <- transform(na.omit(mgus2[1:500, c("age", "sex", "hgb", "futime", "death")]), exit = age + futime / 12)
visits <- transform(veteran, last = floor(time / 30) * 30, pmax_time = pmax(time, 20), seen = time >= 20)
visits <- transform(visits, found = ifelse(status == 1, last + 30, NA), last = ifelse(status == 1, last, time))
visits <- transform(visits, code = ifelse(status == 0, 0, ifelse(last == 0, 2, 3)), start = ifelse(last == 0, 30, last))
visits$last[visits$last == 0] <- NA
lapply(given, function(model) {
  data <- get(model[1])
  formula <- as.formula(model[2])
  fit <- if (model[3] == "cox") coxph(formula, data) else survreg(formula, data, dist = model[3])
  kept <- setdiff(names(coef(fit)), "(Intercept)")
  columns <- lapply(data[all.vars(formula)], function(x) if (is.factor(x)) as.character(x) else x)
  list(data = columns, estimates = as.list(coef(fit)[kept]), errors = as.list(sqrt(diag(vcov(fit)))[kept]),
       scales = I(if (is.null(fit$scale)) numeric() else unname(fit$scale)))
})
"""
OUR_NAMES = {"transplant1": "transplant", "sexM": "sex[M]"}


@pytest.fixture(scope="module")
def answers():
    return run_r(CODE, MODELS, ["survival"])


@pytest.mark.parametrize("name", MODELS)
def test_estimates_and_errors_agree(name, answers):
    theirs, (_, formula, likelihood) = answers[name], MODELS[name]
    fit = Fitted("survival", theirs["data"], formula=formula, likelihood=likelihood)
    assert fit.result.converged
    for term, estimate in theirs["estimates"].items():
        row, error = fit.rows[OUR_NAMES.get(term, term)], theirs["errors"][term]
        assert row.q50 == pytest.approx(estimate, abs=0.35 * error), term
        assert row.sd == pytest.approx(error, rel=0.15), term
    if likelihood == "weibull":
        np.testing.assert_allclose(np.median(1 / fit["shape"], axis=0), theirs["scales"], rtol=0.05)
