"""What a gradient costs for every distribution as a likelihood."""

import ctypes
import time
from typing import Any

import numba
import numpy as np

from benchmarks.report import figure, section
from drawbridge.samplers.compiler.gradient import gradient
from drawbridge.samplers.compiler.native import NativeFunction, compile_function
from drawbridge.samplers.families.registry import lower
from drawbridge.samplers.job import Target
from drawbridge.samplers.language.checker import check
from drawbridge.samplers.language.model import Model
from drawbridge.samplers.posterior.space import Space

SIZES = (100, 100_000)
PARAMETERS = {
    "b": "b ~ normal(0, 1)",
    "s": "s ~ lognormal(0, 1)",
    "k": "k ~ lognormal(0, 1)",
    "p": "p ~ beta(2, 2)",
    "cuts": "cuts[3] ~ normal(0, 2, ordered=true)",
    "L": "L ~ lkj_cholesky(3, 2)",
}
TRUTH = "b = 0.3; s = 1.5; k = 4; p = 0.3; cuts = [-1, 0, 1]; L = eye(3)"
EACH = "b * x[:, None] * [0, 1, 2]"
LIKELIHOODS = [
    "normal(b * x, s)",
    "normal(b * x, s, lower=-1)",
    "normal(b * x, s, right_censored=x > 1)",
    "student_t(k, b * x, s)",
    "cauchy(b * x, s)",
    "laplace(b * x, s)",
    "logistic(b * x, s)",
    "gumbel(b * x, s)",
    "skew_normal(b * x, s, k)",
    "half_normal(exp(b * x))",
    "half_cauchy(exp(b * x))",
    "half_student_t(k, exp(b * x))",
    "lognormal(b * x, s)",
    "exponential(exp(b * x))",
    "gamma(k, k * exp(b * x))",
    "gamma(k, k * exp(b * x), right_censored=x > 1)",
    "inverse_gamma(k, exp(b * x))",
    "chi_squared(k * exp(b * x))",
    "weibull(s, exp(b * x))",
    "pareto(0.5, k * exp(b * x))",
    "uniform(0, 9 + s * exp(b * x))",
    "beta(k * inv_logit(b * x), k * (1 - inv_logit(b * x)))",
    "von_mises(b * x, k)",
    "bernoulli(logit=b * x)",
    "bernoulli(normal_cdf(b * x))",
    "binomial(20, logit=b * x)",
    "beta_binomial(20, k * exp(b * x), s)",
    "poisson(log_rate=b * x)",
    "negative_binomial(log_mean=b * x, dispersion=k)",
    "geometric(inv_logit(b * x))",
    f"categorical(logits={EACH})",
    "ordered_logistic(b * x, cuts)",
    f"multivariate_normal({EACH}, cholesky=s * L)",
    f"multivariate_student_t(k, {EACH}, L @ transpose(L))",
    f"dirichlet(k * exp({EACH}))",
    f"multinomial(10, softmax({EACH}, axis=1))",
    f"mixture([p / 2, p / 2, 1 - p], normal({EACH}, s))",
    "zero_inflated(p, poisson(log_rate=b * x))",
    "hurdle(p, lognormal(b * x, s))",
]


def _model(statements: list[str], data: dict[str, Any]) -> Model:
    return check(lower(Target(family="custom", model=statements, data=data)))


def density(likelihood: str, rows: int) -> NativeFunction:
    """With its gradient, on data drawn from it."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows).tolist()
    uncensored = likelihood.replace(", right_censored=x > 1", "")
    draw = _model(["unused ~ flat()", TRUTH, f"y = random({uncensored})"], {"x": x}).names["y"].node
    y = compile_function([], None, [draw])(np.empty(0), rng)[1].reshape(draw.shape)
    space = Space(_model([*PARAMETERS.values(), f"y ~ {likelihood}"], {"x": x, "y": y.tolist()}))
    value = space.log_prior + space.log_likelihood
    return compile_function(space.inputs, value, gradient(value, space.inputs))


@numba.njit
def _repeat(function: Any, inputs: int, outputs: int, workspace: int, calls: int) -> None:
    for _ in range(calls):
        function(inputs, outputs, workspace)


def seconds_per_call(function: NativeFunction, calls: int) -> float:
    arrays = np.full(function.input_size, 0.3), np.empty(function.output_size), function.workspace()
    pointer = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_int64] * 3)(function.address)
    times = []
    for _ in range(5):
        started = time.thread_time()
        _repeat(pointer, *(array.ctypes.data for array in arrays), calls)
        times.append(time.thread_time() - started)
    return min(times) / calls


def likelihoods(seeds: range) -> str:
    rows = [
        [
            f"`{likelihood}`",
            *(figure(1e9 * seconds_per_call(density(likelihood, n), SIZES[-1] // n) / n) for n in SIZES),
        ]
        for likelihood in LIKELIHOODS
    ]
    note = (
        "Nanoseconds a row for the log density and its gradient. `x` is a column, and the other names are parameters."
    )
    return section("Likelihoods", note, ["Likelihood", *(f"{size:,} rows" for size in SIZES)], rows)
