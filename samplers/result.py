"""What a run reports. The service sends these as they are, so field docstrings reach the OpenAPI document."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """A warning."""

    code: str
    """A stable name to branch on, such as `high_r_hat`."""
    message: str
    """What happened and what to do."""


@dataclass(frozen=True)
class SummaryRow:
    """One element of one variable. A figure that does not exist, such as a constant's R-hat, is null."""

    name: str
    mean: float | None
    sd: float | None
    q2_5: float | None
    q50: float | None
    q97_5: float | None
    mcse_mean: float | None
    """Monte Carlo standard error of `mean`."""
    ess_bulk: float | None
    ess_tail: float | None
    r_hat: float | None


@dataclass(frozen=True)
class Seconds:
    compile: float
    sampling: float
    """From the search for a start to the last draw."""
    diagnostics: float


@dataclass(frozen=True, kw_only=True)
class Result:
    converged: bool
    """The one flag to branch on. When it is false, do not use the numbers; `warnings` says why."""
    r_hat: float | None
    """The worst rank-normalised split R-hat."""
    acceptance_rate: float | None
    """After warm-up, whatever the thinning."""
    acceptance_rate_per_chain: list[float | None]
    warnings: list[Notice]
    summary: list[SummaryRow]
    method: str
    """The method that made the draws: for `auto`, the one that it chose."""
    explanation: str = ""
    """What the sampler chose, and why."""
    chains: int
    draws: int
    """Kept per chain."""
    warmup: int = 0
    """Steps per chain that tuned the sampler."""
    seed: int
    model: list[str]
    """The statements that ran."""
    density_evaluations: int
    seconds: Seconds
    divergences: int | None = None
    """NUTS: transitions that broke down, over all chains, after warm-up."""
    e_bfmi: list[float | None] | None = None
    """NUTS: each chain's energy Bayesian fraction of missing information. Under 0.3 means slow exploration."""
    round_trips: int | None = None
    """Tempering: journeys from the prior to the posterior and back, over all chains."""
    log_evidence: float | None = None
    """Tempering, when every prior is proper: the log of the marginal likelihood."""
    log_evidence_error: float | None = None
    """Its Monte Carlo standard error."""
