"""Advice for text that is written the way Stan, PyMC, BUGS, R or NumPy would have it.

Their names are not accepted as aliases, because the same name often takes other arguments there.
"""

import re

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.language.syntax import Name, Statement

_NAMES = {
    "dnorm": "normal(mean, precision=tau) if it comes from BUGS or JAGS, and normal(mean, sd) if from R",
    "dlnorm": "lognormal(meanlog, sdlog). BUGS and JAGS give a precision, so there sdlog is 1 / sqrt(tau)",
    "dt": "student_t(df, loc, scale). BUGS and JAGS give a precision, so there scale is 1 / sqrt(tau)",
    "dmnorm": "multivariate_normal(mean, precision=tau)",
    "dbin": "binomial(n, p), with n first",
    "dbern": "bernoulli(p)",
    "dcat": "categorical(probs), whose categories count from 0",
    "dexp": "exponential(rate)",
    "dunif": "uniform(lower, upper)",
    "std_normal": "normal(0, 1)",
    "gaussian": "normal(mean, sd)",
    "truncatednormal": "normal(mean, sd, lower=a, upper=b)",
    "double_exponential": "laplace(loc, scale)",
    "bernoulli_logit": "bernoulli(logit=x)",
    "binomial_logit": "binomial(n, logit=x)",
    "categorical_logit": "categorical(logits=x), whose categories count from 0",
    "poisson_log": "poisson(log_rate=x)",
    "neg_binomial_2": "negative_binomial(mean, dispersion)",
    "neg_binomial_2_log": "negative_binomial(log_mean=x, dispersion=phi)",
    "multi_normal": "multivariate_normal(mean, cov)",
    "mvnormal": "multivariate_normal(mean, cov)",
    "multi_normal_cholesky": "multivariate_normal(mean, cholesky=L)",
    "lkj_corr_cholesky": "lkj_cholesky(dim, eta)",
    "pow": "x^y",
    "power": "x^y",
    "square": "x^2",
    "dot": "a @ b",
    "dot_product": "a @ b",
    "ln": "log(x)",
    "std": "sd(x), whose divisor is n - 1",
    "var": "sd(x)^2",
    "median": "quantile(lognormal(m, s), 0.5) for that of a distribution. Each variable's posterior median is its q50",
    "phi": "normal_cdf(x)",
    "ifelse": "where(condition, a, b)",
    "step": "x >= 0",
    "rep_vector": "x * ones(n)",
    "diag_pre_multiply": "scales[:, None] * L",
    "diag": "eye(n) * x for a diagonal matrix",
    "cumulative_sum": "cumsum(x)",
    "range": "arange(n), outside the 'for' of a recurrence",
    **dict.fromkeys(("sigmoid", "expit", "ilogit", "plogis", "logistic"), "inv_logit(x)"),
}
_SUFFIXES = {
    "_lpdf": "logpdf({}(...), x)",
    "_lpmf": "logpdf({}(...), x)",
    "_lcdf": "logcdf({}(...), x)",
    "_lccdf": "logsf({}(...), x)",
    "_rng": "random({}(...))",
}
_ARGUMENTS = {
    "observed": "To observe a column, put its name before '~'",
    "weights": "Write weight=, or for rows that occurred several times, frequency=",
    **dict.fromkeys(("censored", "censor", "event"), "Flag rows with left_censored= or right_censored="),
    **dict.fromkeys(("size", "shape", "dims"), "A size goes on the left, as in b[3] ~ normal(0, 1)"),
}
WHOLE_ARRAYS = "Write one statement for a whole array, as in y ~ normal(a + b * x, sigma)"
RANDOM_WALK = (
    "For a series in which each element depends on the last, give its steps a distribution, z[T] ~ normal(0, 1), "
    "and build it with cumsum(z) or a recurrence"
)
COMPONENTS = "Several draws or components share one call, whose arguments are lists: normal([-1, 2], [0.7, 1])"
STRUCTURES: dict[str | None, str] = {
    "simplex": "Give it a dirichlet prior, or write [p, 1 - p] or softmax(x)",
    **dict.fromkeys(
        ("positive_definite", "cholesky"),
        "Build it from L ~ lkj_cholesky(K, 2): scales[:, None] * L is for cholesky=, "
        "and a covariance is that times its transpose",
    ),
}
_SYNTAX = [
    (re.compile(pattern), advice)
    for pattern, advice in (
        (r"^\s*for\b|[{}]", f"There are no loops or blocks. {WHOLE_ARRAYS}"),
        (r"^(real|int|vector|matrix|array|simplex)\b\s*[<\[\w]", "Nothing is declared: '~' alone makes a parameter"),
        (r"\bin\s+\w+\s*:", "Write for t in range(1, T), which stops before T"),
        (r"^[-+*/^@]", "To continue a statement, end the line before with the operator"),
        (r"\)\s*[TI]\s*[\[(]", "Truncate with lower= and upper=, as in normal(0, 1, lower=0)"),
        (r"_l(pdf|pmf|cdf|ccdf)\b", "Write logpdf(normal(mu, sigma), y), and logcdf and logsf alike"),
        (r"//|/\*", "A comment starts with '#'. For whole division write floor(a / b)"),
        (r"%\*%", "Write '@'"),
        (r"%", "For a remainder write a - b * floor(a / b)"),
        (r"\D\.[*/^]", "Operators already act on each element, so drop the dot"),
        (r"\b(np|numpy|jnp|pm|pt|dist|math|stats)\.", "Drop the module's name"),
        (r"\.T\b", "Write transpose(x)"),
        (r"\.\.\.", "Write one ':' for each axis"),
        (r"\bif\b|\?", "Write where(condition, a, b)"),
        (r"<-", "Write '=' in place of '<-'"),
        (r"-=", "Write target += -(...)"),
        (r"&", "Write 'and'"),
        (r"\|", "Write 'or'"),
        (r"!(?!=)", "Write 'not'"),
        (r"\b\d+(\.\d+)?\s*[A-DF-Za-df-z(]", "Write '*' to multiply. A name that starts with a digit needs backticks"),
        (r"\w\(\s*\([^()]*,", "Write a list in square brackets, as in zeros([2, 3])"),
        (r"[^\W\d]\w{0,30}\.[^\W\d]", "Put a name that holds a dot between backticks"),
    )
]


def for_name(name: str) -> str:
    """A sentence for an unknown function or distribution, or nothing."""
    for suffix, form in _SUFFIXES.items():
        if name.endswith(suffix):
            return f" Write {form.format(name.removesuffix(suffix)[:40])}."
    return f" Write {_NAMES[name]}." if name in _NAMES else ""


def for_argument(name: str) -> str:
    return f" {_ARGUMENTS[name]}." if name in _ARGUMENTS else ""


def for_syntax(text: str) -> str:
    """A sentence for a statement that does not parse, or nothing."""
    return next((f" {advice}." for pattern, advice in _SYNTAX if pattern.search(text[:1000])), "")


def for_variable(name: str, statement: Statement) -> str:
    """A sentence for an unknown name that looks like a loop's counter, or nothing."""
    if name in ("i", "j", "t") and statement.kind == "=" and statement.subscripts and statement.steps is None:
        return f" A recurrence ends with its range: for {name} in range(1, T)."
    return f" {WHOLE_ARRAYS}." if name in ("i", "j") else ""


def for_null(name: str, statement: Statement) -> str:
    """What to do about a null on the right of a statement."""
    if statement.kind == "~" and any(isinstance(each, Name) and each.name == name for each in statement.left.walk()):
        return f"and stands on both sides. To impute it, write {name} ~ flat(), and then target += logpdf(...)"
    return (
        "and only an observed column can be imputed. "
        f"Drop the row, fill it in, or give the column a distribution: {name} ~ normal(...)"
    )


def for_shapes(left: Shape, right: Shape, event: Shape) -> str:
    """A sentence for a left side that its distribution does not fit, or nothing."""
    if event == (1,):
        return " One number makes a draw of one element. Write a vector: ones(K), or by(column, 1) for labels."
    if event:
        return f" One draw has shape {list(event)}, and the left side must end in that."
    if any(len(shape) == 2 and 1 in shape for shape in (left, right)):
        return " Send a column as a flat array, [1, 2, 3], and not as [[1], [2], [3]] or [[1, 2, 3]]."
    return ""
