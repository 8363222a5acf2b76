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
PACKAGES = {"stanli": ("stanli",), "numpyro": ("numpyro",), "nutpie": ("nutpie", "pymc"), "jags": ()}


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
