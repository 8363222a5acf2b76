"""On random models, a prediction is a refit with null outcomes, and a constant that equals a row count is no count.

For a longer search: python -m tests.samplers.prediction.test_invariants FIRST_SEED LAST_SEED
"""

import sys

import numpy as np
import pytest

from tests.fits import Fitted, plain

# Each is some statements and a term of the mean. {n} is a count of rows, and k is a constant that is none.
TERMS = [
    ("", "b * x"),
    ("", "b * x / k"),
    ("v[12] ~ normal(arange(12) / 6, 0.2)", "v[k] * x"),
    ("tau ~ lognormal(-0.5, 0.2); e[g] ~ normal(0, tau)", "e[g]"),
    ("rho ~ lognormal(-0.5, 0.2); u[g] ~ normal(0, 1)", "rho * u[g] * x"),
    ("w ~ lognormal(-1, 0.2); o[{n}] ~ normal(0, 1)", "w * o"),
    ("c ~ normal(0, 0.1)", "c * arange({n})"),
    ("z[{n}] ~ normal(0, 0.4)", "cumsum(z)"),
    ("d ~ beta(4, 4); h[0] = x[0]; h[t] = x[t] + d * h[t - 1] for t in range(1, {n})", "0.5 * h"),
    ("q[{n}] ~ normal(0, 0.5); r[0] = q[0]; r[t] = 0.7 * r[t - 1] + q[t] for t in range(1, {n})", "r"),
    ("p[{n}] ~ normal(0, 1); f = cholesky(exp(-(x[:, None] - x)^2) + 0.2 * eye({n})) @ p", "0.7 * f"),
    ("j ~ multivariate_normal(zeros({n}), 0.3 * exp(-abs(x[:, None] - x)) + 0.3 * eye({n}))", "j"),
    ("", "b * concat(0, x[:-1])"),
]
# Each is the observed statement, and the same in a form that lets a refit impute its nulls.
OUTCOMES = [
    ("y ~ normal(mu, 1)", None),
    ("y ~ student_t(8, mu, 1)", None),
    ("y ~ multivariate_normal(mu, exp(-(x[:, None] - x)^2) + 0.5 * eye({n}))", None),
    (
        "y[1:] ~ normal(mu[1:] + 0.6 * y[:-1], 1)",
        "y ~ flat(); target += logpdf(normal(mu[1:] + 0.6 * y[:-1], 1), y[1:])",
    ),
]


class Case:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.seed, self.old, self.new = seed, int(rng.integers(5, 11)), int(rng.integers(1, 6))
        terms = [TERMS[seed % len(TERMS)]]
        terms += [each for at in rng.choice(len(TERMS), 2, replace=False) if (each := TERMS[at]) not in terms]
        head = ["a ~ normal(0, 1); b ~ normal(0, 1)", *filter(None, (own for own, _ in terms))]
        head.append(f"mu = a + 0 * x + {' + '.join(term for _, term in terms)}")
        observed, imputing = OUTCOMES[seed % len(OUTCOMES)]
        count = rng.choice(["len(x)", "len(y)", "N"])
        self.model, self.refit = ("; ".join([*head, each]).format(n=count) for each in (observed, imputing or observed))
        total = self.old + self.new
        self.x, self.y = rng.normal(size=total), rng.normal(size=self.old)
        self.g = np.r_[np.arange(self.old) % 3, rng.integers(0, 5, self.new)]

    def fit(self, model, rows, **constants):
        data = {"x": self.x[:rows], "g": self.g[:rows], "y": [*self.y, *[None] * (rows - self.old)], "N": rows}
        return Fitted("custom", plain(data) | constants, options={"seed": self.seed}, model=model)

    def predict(self, fit):
        return fit.predict({"x": self.x[self.old :], "g": self.g[self.old :]}, rows="follow", keep="y")


def check(seed):
    case = Case(seed)
    fit = case.fit(case.model, case.old, k=case.old)
    predicted, refit = case.predict(fit), case.fit(case.refit, case.old + case.new, k=case.old)
    assert predicted["y"].shape[1] == case.new
    for row in range(case.new):
        ours, theirs = predicted.rows[f"y[{row}]"], refit.rows[f"y[{case.old + row}]"]
        assert abs(ours.mean - theirs.mean) < 4.5 * np.hypot(ours.mcse_mean, theirs.mcse_mean), case.model
        error = np.hypot(ours.ess_tail**-0.5, theirs.ess_tail**-0.5)
        assert abs(np.log(ours.sd / theirs.sd)) < 4.5 * error, case.model
    totals = [each["y"].sum(axis=1).std() for each in (predicted, refit)]  # It shows how the rows go together.
    assert abs(np.log(totals[0] / totals[1])) < 4.5 * error, case.model

    literal = case.fit(case.model.replace("[k]", f"[{case.old}]").replace("/ k", f"/ {case.old}"), case.old, k=-1)
    assert np.array_equal(case.predict(literal)["y"], predicted["y"]), case.model


@pytest.mark.parametrize("seed", range(len(TERMS)))
def test_a_prediction_is_a_refit_with_null_outcomes_whatever_constants_equal(seed):
    check(seed)


if __name__ == "__main__":
    for each in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        check(each)
        print(each, "agrees")
