"""What a run reports. The service sends these as they are, so field docstrings reach the OpenAPI document."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Notice:
    """A warning."""

    code: str
    """A stable name to branch on, such as `high_r_hat`."""
    message: str
    """What happened and what to do."""


@dataclass(frozen=True)
class SummaryDates:
    """A summary row's quantiles as dates, in ISO 8601."""

    q2_5: str
    q50: str
    q97_5: str


@dataclass  # A result may hold a million, and a frozen one takes five times as long to make.
class SummaryRow:
    """One element of one variable. A figure that does not exist, such as a constant's R-hat, is null."""

    name: str
    """Such as `mu`, `b[0]` or `a[Hennepin]`."""
    mean: float | None
    sd: float | None
    q2_5: float | None
    """The lower end of the 95% interval."""
    q50: float | None
    """The median."""
    q97_5: float | None
    """The upper end of the 95% interval."""
    mcse_mean: float | None
    """Monte Carlo standard error of `mean`."""
    ess_bulk: float | None
    """How many independent draws the chains are worth, for the centre of the distribution."""
    ess_tail: float | None
    """The same for its 5% and 95% quantiles."""
    r_hat: float | None
    """Rank-normalised split R-hat: at most 1.01 when the chains agree."""
    dates: SummaryDates | None = None
    """For a time that the data gave as dates. The other figures are then in seconds since 1970."""


@dataclass(frozen=True)
class Check:
    """One comparison of an observed outcome with what the fitted model expects of it."""

    name: str
    """`curvature`, `extra_zeros`, `dispersion`, `unequal_spread`, `outliers`, `serial_correlation` or `shape`.
    It is `all` for an outcome that could not be checked."""
    outcome: str
    """The left side of the observed statement."""
    passed: bool | None
    """False if the misfit is both beyond chance and large enough to matter. Null if the check cannot tell."""
    figure: float | None
    """The size of the misfit. Each check has its own unit, which `message` gives."""
    p_value: float | None
    """At most how often data from the model would look as bad."""
    message: str
    """What was found. For a failure, what the model misses and what to try."""


@dataclass(frozen=True)
class Seconds:
    """Where the run's time went."""

    compile: float
    sampling: float
    """From the search for a start to the last draw."""
    diagnostics: float


@dataclass(frozen=True)
class ParetoCounts:
    """How many rows have a reliable estimate, by the shape k of their importance weights' tail."""

    threshold: float
    """0.7, or less with under 2,200 draws."""
    good: int
    """k is at most `threshold`."""
    bad: int
    """k is above `threshold`, and at most 1."""
    very_bad: int


@dataclass(frozen=True)
class Loo:
    elpd: float | None
    """Expected log predictive density for new rows. Higher is better."""
    se: float | None
    p_loo: float | None
    """The effective number of parameters."""
    pareto_k: ParetoCounts


@dataclass(frozen=True)
class VariableUpdate:
    """How one parameter was moved, where the sampler moves parameters in turn."""

    variable: str
    update: str
    """`conjugate_normal`, `conjugate_gamma`, `conjugate_inverse_gamma`, `conjugate_beta`, `conjugate_dirichlet`,
    `prior_draw`, `kalman_draw`, `block`, `enumeration`, `slice`, `proposal`, `random_walk` or `nuts`."""
    acceptance_rate: float | None


@dataclass(frozen=True)
class GroupCounts:
    """How a batch's groups ended."""

    total: int
    converged: int
    failed: int
    """Those with an error in place of a result. The rest have a result that did not converge."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """The answer, whether to trust it, and how it was reached."""

    converged: bool
    """The one flag to branch on. When it is false, do not use the numbers; `warnings` says why."""
    answer: str | None = None
    """For a ready-made family: the estimate, its interval and any reason for doubt, in one to three sentences."""
    fits_data: bool | None = None
    """False if a check shows that the model could not have made the data. Null if the run has not converged, or
    nothing is observed that can be checked."""
    groups: GroupCounts | None = None
    """For a batch, which has converged only if every group has."""
    r_hat: float | None
    """The worst rank-normalised split R-hat."""
    acceptance_rate: float | None
    """After warm-up, whatever the thinning."""
    acceptance_rate_per_chain: list[float | None]
    warnings: list[Notice]
    """What went wrong or deserves a look, and what to do about it."""
    checks: list[Check] = field(default_factory=list)
    """The checks behind `fits_data`."""
    summary: list[SummaryRow]
    """A row for each element of each reported variable."""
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
    updates: list[VariableUpdate] | None = None
    """Gibbs, Metropolis-Hastings and any model with discrete parameters: the update that each parameter got."""
    loo: Loo | None = None
    """If the job asked for it: leave-one-out cross-validation by Pareto-smoothed importance sampling."""
