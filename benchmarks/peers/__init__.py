"""The other samplers, each set up at its best. They run in their own environment, in one process (`__main__`).

Each `run_<peer>.py` has a `Sampler(workload name, data, parameter names)`, which builds the model, with:

- `prepare(configuration, draws)`, which does any compilation that is left;
- `sample(request)`, which returns each parameter's draws, shaped (chain, draw, ...), and the seconds that warm-up
  and sampling took. It raises `TimeoutError` soon after the request's limit.
"""

from dataclasses import dataclass
from typing import Any

Sampled = tuple[dict[str, Any], float]

CONFIGURATIONS = {
    "stanli": ("dense_e", "diag_e"),
    "numpyro": ("dense", "diagonal"),
    "nutpie": ("diagonal", "low_rank"),
    "jags": ("bugs", "glm"),
}
ESTIMATORS = ("glum", "gpboost", "lme4")
"""The peers that give only a point estimate, each by the function of its name in `estimates.py`."""
PACKAGES = {
    "stanli": ("stanli",),
    "numpyro": ("numpyro",),
    "nutpie": ("nutpie", "pymc"),
    "glum": ("glum",),
    "gpboost": ("gpboost", "formulaic"),
}
PROGRAMS = {
    "jags": ("jags", "command -v jags"),
    "lme4": ("r-cran-lme4 r-cran-jsonlite", "Rscript -e 'lme4::lmer; jsonlite::toJSON'"),
}
"""The peers that come from the system: Debian's packages, and a command that fails without them."""


@dataclass(frozen=True)
class Estimate:
    values: dict[str, float]
    """By the names in Drawbridge's summary."""
    seconds: float


@dataclass(frozen=True)
class Request:
    configuration: str
    seed: int
    chains: int
    draws: int
    limit: float
    """Seconds."""

    @property
    def warmup(self) -> int:
        return warmup_for(self.draws)


def warmup_for(draws: int) -> int:
    return min(draws, 1000)
