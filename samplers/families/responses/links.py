"""The scales on which a linear predictor acts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from drawbridge.samplers.families.builder import Code, call


@dataclass(frozen=True)
class Link:
    name: str
    apply: Callable[[Any], Any]
    """From a mean to the linear predictor."""
    inverse: Callable[[Code], Code]
    invert: Callable[[np.ndarray], np.ndarray]
    """`inverse`, on numbers."""
    log_odds: Callable[[Code], Code] | None = None
    """Of the inverse, for a link onto probabilities. Unlike the probability, it is exact far out in both tails."""


IDENTITY = Link("identity", np.asarray, lambda eta: eta, np.asarray)
LOG = Link("log", np.log, call.exp, np.exp)
LOGIT = Link("logit", special.logit, call.inv_logit, special.expit, lambda eta: eta)
PROBIT = Link(
    "probit",
    special.ndtri,
    call.normal_cdf,
    special.ndtr,
    lambda eta: call.logcdf(call.normal(0, 1), eta) - call.logsf(call.normal(0, 1), eta),
)
CLOGLOG = Link(
    "cloglog",
    lambda p: np.log(-np.log1p(-p)),
    lambda eta: -call.expm1(-call.exp(eta)),
    lambda eta: -np.expm1(-np.exp(eta)),
    lambda eta: call.exp(eta) + call.log(-call.expm1(-call.exp(eta))),
)
LINKS = {link.name: link for link in (LOGIT, PROBIT, CLOGLOG, LOG, IDENTITY)}
