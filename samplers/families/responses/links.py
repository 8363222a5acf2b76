"""The scales on which a linear predictor acts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from drawbridge.samplers.families.builder import Snippet, call


@dataclass(frozen=True)
class Link:
    name: str
    apply: Callable[[Any], Any]
    """From a mean to the linear predictor."""
    inverse: Callable[[Snippet], Snippet]
    invert: Callable[[np.ndarray], np.ndarray]
    """`inverse`, on numbers."""


IDENTITY = Link("identity", np.asarray, lambda eta: eta, np.asarray)
LOG = Link("log", np.log, call.exp, np.exp)
LOGIT = Link("logit", special.logit, call.inv_logit, special.expit)
PROBIT = Link("probit", special.ndtri, call.normal_cdf, special.ndtr)
CLOGLOG = Link(
    "cloglog",
    lambda p: np.log(-np.log1p(-p)),
    lambda eta: 1 - call.exp(-call.exp(eta)),
    lambda eta: -np.expm1(-np.exp(eta)),
)
LINKS = {link.name: link for link in (LOGIT, PROBIT, CLOGLOG, LOG, IDENTITY)}
