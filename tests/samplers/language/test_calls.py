import pytest
from scipy import stats

from tests.graphs import assert_density, assert_refused, log_prior


@pytest.mark.parametrize("arguments", ["3, 2", "3, rate=2", "rate=2, shape=3", "3, scale=0.5"])
def test_arguments_go_by_position_or_name(arguments):
    assert_density(log_prior(f"x ~ gamma({arguments})", x=0.7), stats.gamma(3, scale=0.5).logpdf(0.7))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("normla(0, 1)", ["column 5", "'normla' is not a distribution", "'normal'"]),
        ("normal(0, 1) + 1", ["a distribution is needed"]),
        ("normal(0)", ["needs 'sd' or 'variance' or 'precision'"]),
        ("normal(0, 1, 2)", ["column 18", "normal(mean, sd [variance, precision])"]),
        ("normal(mean=0, 1)", ["needs a name"]),
        ("normal(0, 1, mean=2)", ["'mean' is given twice"]),
        ("normal(0, 1, variance=2)", ["only one of"]),
        ("normal(0, varaince=2)", ["'varaince'", "Did you mean 'variance'?"]),
        ("normal(0, 1, size=3)", ["A size goes on the left"]),
        ("normal(0, 1, frequency=3)", ["only to an observed statement"]),
        ("normal(0, 0)", ["column 15", "'sd' must be above 0, but it is 0"]),
        ("normal(0, s)", ["/target/data/s/1", "'sd' (s)", "row 1 it is -2"]),
        ("normal(0, sqrt(s))", ["/target/data/s/1", "row 1 it is nan, where 's' is -2"]),
        ("normal([1, 2, 3], s^2)", ["[3]", "[2]"]),
        ("uniform(2, 1)", ["'upper'", "above"]),
        ("gamma(1, 1, upper=-1)", ["'upper'", "leave room"]),
        ("categorical([0.5, 0.4])", ["sum to 1", "the sum is 0.9"]),
        ("ordered_logistic(0, [1, 0])", ["'cutpoints'", "ascend"]),
        ("dirichlet([1, 1], lower=0.1)", ["truncated"]),
        ("multivariate_normal([0, 0], [1, 1])", ["'cov' must be a square matrix"]),
        ("multivariate_normal([0, 0, 0], eye(2))", ["[2, 2]", "[3]"]),
        ("multivariate_normal([0, 0], C)", ["/target/data/C", "positive definite"]),
        ("multivariate_normal([0, 0], [[1, 0.5], [0, 1]])", ["symmetric"]),
        ("multivariate_normal([0, 0], cholesky=C)", ["/target/data/C/0/1", "zero above its diagonal"]),
        ("multivariate_student_t(3, [0, 0], C)", ["positive definite"]),
        ("mixture([0.5, 0.5], normal([1, 2, 3], 1))", ["[2]", "[3]"]),
        ("mixture([0.5, 0.5], normal(0, 1), normal(1, 1))", ["share one call"]),
        ("mixture([0.5, 0.5], normal(s, 1, ordered=true))", ["'ordered' applies only"]),
        ("categorical(shares)", ["'probs'", "sum to 1", "dirichlet"]),
        ("mixture(free[0], normal(s, 1))", ["'weights'", "dirichlet"]),
        ("multivariate_normal(0, free)", ["'cov'", "lkj_cholesky"]),
        ("multivariate_normal(0, L)", ["'cov'", "cholesky="]),
    ],
)
def test_refusals(call, words):
    others = "shares[2] ~ beta(1, 1); free[2, 2] ~ flat(); L ~ lkj_cholesky(2, 1)"
    assert_refused([f"x ~ {call}", others], {"s": [1, -2], "C": [[1, 2], [2, 1]]}, "statement 1", *words)
