"""The rules that decide `converged` and which warnings a run gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.diagnostics import advice
from drawbridge.samplers.diagnostics.measures import MIN_DRAWS, Flags, Measures
from drawbridge.samplers.diagnostics.tails import NO_MEAN, NO_VARIANCE
from drawbridge.samplers.draws import Variable, column_ranges
from drawbridge.samplers.result import Notice, SummaryRow

MAX_R_HAT, MIN_ESS_PER_CHAIN = 1.01, 100
"""As Vehtari et al. (2021) recommend."""
SEPARATED_R_HAT, FAR_APART_R_HAT = 1.1, 1.3
"""The chains' means then lie about a half and a whole of their own standard deviation apart."""
MAX_DIVERGENT_SHARE = 0.005
"""More can leave out enough of a tail to move a 95% interval."""
MIN_ACCEPTANCE, MAX_SATURATED_SHARE = 0.05, 0.05
"""Past either, a sampler wastes most of its work."""
MIN_E_BFMI = 0.3
"""As Betancourt (2016) recommends."""
FALSE_ALARM = 1e-4
"""The chance, over all nearly constant quantities, of finding that chains disagree when they do not."""
SLOW_IF_UNMIXED, SLOW_IF_MIXED = 0.1, 0.02
"""The ESS per draw under which a ridge is looked for."""


@dataclass(frozen=True)
class ChainFigures:
    """What one chain's sampler counted after warm-up, before thinning."""

    transitions: int
    acceptance_rate: float | None = None
    divergences: int = 0
    depth_saturations: int = 0


@dataclass(frozen=True)
class Diagnosis:
    summary: list[SummaryRow]
    r_hat: float | None
    """The worst that counts towards `converged`. None if there is none, or it is infinite."""
    r_hats: Mapping[str, float]
    """Each variable's worst: infinite where chains stand still in different places, and 1 where there is none."""
    ess: float | None
    """The least bulk or tail ESS that counts towards `converged`."""
    relative_ess: float
    """The parameters' mean ESS per draw, which sets the length of the tail that PSIS smooths."""
    e_bfmi: list[float | None] | None
    """Per chain, if the sampler stored its energy."""
    converged: bool
    has_run_off: bool
    """Whether some draw of a parameter is not finite, which no further draws can mend."""
    warnings: list[Notice]


def default_min_ess(chains: int) -> float:
    return MIN_ESS_PER_CHAIN * chains


def divergent_share(figures: Sequence[ChainFigures]) -> float:
    return _share(sum(chain.divergences for chain in figures), figures)


def _share(count: int, figures: Sequence[ChainFigures]) -> float:
    return count / max(1, sum(chain.transitions for chain in figures))


class Verdict:
    """Judges a run. `measures` and `names` have an entry for every column of `variables`."""

    def __init__(self, variables: Sequence[Variable], names: Sequence[str], measures: Measures, draws: int) -> None:
        self._names, self._measures, self._draws = names, measures, draws
        self._total_draws = draws * measures.frozen.shape[1]
        self._parameter = np.zeros(len(names), bool)
        self._must_move = np.zeros(len(names), bool)
        self._reported = np.repeat([each.reported for each in variables], [each.size for each in variables])
        for variable, columns in column_ranges(variables):
            if variable.role == "parameter":
                self._parameter[columns.start : columns.stop] = True
                if not variable.discrete:
                    self._must_move[columns.start : columns.stop] = ~self._structural(columns)

        nearly_constant = int(np.count_nonzero(measures.agreement >= 0))
        by_chance = measures.agreement > FALSE_ALARM / max(1, nearly_constant)
        self._counts = (self._must_move | ~by_chance) & ~np.isnan(measures.r_hat)
        self._r_hat = np.where(self._counts, measures.r_hat, np.nan)
        self._ess = np.where(self._counts, measures.least_ess, np.nan)
        self.r_hat = float(np.fmax.reduce(self._r_hat, initial=np.nan))
        self.r_hats = {
            variable.name: float(np.fmax.reduce(self._r_hat[columns.start : columns.stop], initial=1.0))
            for variable, columns in column_ranges(variables)
        }
        self.ess = float(np.fmin.reduce(self._ess, initial=np.nan))
        self.has_run_off = bool((measures.non_finite & self._parameter).any())
        self.converged = True
        self.warnings: list[Notice] = []

    def _structural(self, columns: range) -> Flags:
        """The fixed zeros and ones in an array whose other elements move, as in a Cholesky factor."""
        sd, value = self._measures.sd[columns.start : columns.stop], self._measures.q50[columns.start : columns.stop]
        fixed: Flags = sd == 0
        if fixed.any():
            fixed &= ((value == 0) | (value == 1)) & (sd > 0).any()
        return fixed

    def judge_draws(self, min_ess: float) -> None:
        measures = self._measures
        if measures.non_finite.any():
            broken, fatal = measures.non_finite & self._parameter, self.has_run_off
            chosen = broken if fatal else measures.non_finite
            count, names = int(measures.non_finite_draws[chosen].max()), self._named(chosen, -measures.non_finite_draws)
            self._warn(advice.non_finite(names, count, self._total_draws, fatal), fatal)
        if (is_heavy := (measures.tail_shape > NO_VARIANCE) & self._reported.astype(bool)).any():
            has_mean = not (measures.tail_shape[is_heavy] > NO_MEAN).any()
            self._warn(advice.heavy_tails(self._named(is_heavy, -measures.tail_shape), has_mean), fatal=False)
        if self._draws < MIN_DRAWS or (self._total_draws < min_ess and not self._counts.any()):
            self._warn(advice.too_few_draws(self._draws))
            return
        stuck = measures.frozen & (self._must_move & ~measures.non_finite)[:, None]
        if stuck.any():
            chains = np.flatnonzero(stuck.any(axis=0)).tolist()
            self._warn(advice.stuck_chain(chains, self._named(stuck.sum(axis=1) > 0)))
        if self.r_hat > MAX_R_HAT:
            self._warn(advice.high_r_hat(self._named(self._r_hat > MAX_R_HAT, -self._r_hat), self.r_hat, MAX_R_HAT))
        if self.ess < min_ess:
            self._warn(advice.low_ess(self._named(self._ess < min_ess, self._ess), self.ess, min_ess, self._draws))

    def judge_sampler(self, figures: Sequence[ChainFigures], e_bfmi: Floats | None) -> None:
        if share := divergent_share(figures):
            too_many = share > MAX_DIVERGENT_SHARE
            self._warn(advice.divergences(sum(chain.divergences for chain in figures), share, too_many), too_many)
        rates = {index: chain.acceptance_rate for index, chain in enumerate(figures)}
        if low := {index: rate for index, rate in rates.items() if rate is not None and rate < MIN_ACCEPTANCE}:
            # Constant discrete draws are an answer only if the sampler was able to move.
            self._warn(advice.low_acceptance(list(low), min(low.values())), fatal=not self._counts.any())
        if (share := _share(sum(chain.depth_saturations for chain in figures), figures)) > MAX_SATURATED_SHARE:
            self._warn(advice.max_tree_depth(share), fatal=False)
        if e_bfmi is not None and (slow := np.flatnonzero(e_bfmi < MIN_E_BFMI).tolist()):
            self._warn(advice.low_e_bfmi(slow, e_bfmi[slow].min(), MIN_E_BFMI), fatal=False)

    def slow_parameters(self) -> Integers:
        """The columns that may lie along a ridge, slowest first."""
        limit = (SLOW_IF_MIXED if self.converged else SLOW_IF_UNMIXED) * self._total_draws
        ess = self._measures.ess_bulk
        return _ordered(self._parameter & self._counts & (ess < limit), ess)

    def relative_ess(self) -> float:
        sizes = self._measures.ess_mean[self._parameter & (self._measures.ess_mean > 0)]
        return float(sizes.sum() / (len(sizes) * self._total_draws)) if len(sizes) else 1.0

    def _warn(self, notice: Notice, fatal: bool = True) -> None:
        self.warnings.append(notice)
        self.converged &= not fatal

    def _named(self, chosen: Flags, key: Floats | None = None) -> list[str]:
        return [self._names[column] for column in (np.flatnonzero(chosen) if key is None else _ordered(chosen, key))]


def _ordered(chosen: Flags, key: Floats) -> Integers:
    columns = np.flatnonzero(chosen)
    return columns[np.argsort(key[columns], kind="stable")]
