"""Every likelihood of `regression`, by name."""

from drawbridge.samplers.families.responses import categories, continuous, counts
from drawbridge.samplers.families.responses.quantile import Quantile
from drawbridge.samplers.families.responses.response import Response

RESPONSES: dict[str, type[Response]] = {
    "normal": continuous.Normal,
    "student_t": continuous.StudentT,
    "bernoulli": categories.Bernoulli,
    "binomial": categories.Binomial,
    "poisson": counts.Poisson,
    "negative_binomial": counts.NegativeBinomial,
    "zero_inflated_poisson": counts.ZeroInflatedPoisson,
    "zero_inflated_negative_binomial": counts.ZeroInflatedNegativeBinomial,
    "gamma": continuous.Gamma,
    "lognormal": continuous.LogNormal,
    "hurdle_gamma": continuous.HurdleGamma,
    "hurdle_lognormal": continuous.HurdleLogNormal,
    "beta": continuous.Beta,
    "ordinal": categories.Ordinal,
    "categorical": categories.Categorical,
    "quantile": Quantile,
}
