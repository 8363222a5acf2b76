"""One try at a job with one strategy: warm up, sample, diagnose, and extend until converged."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from drawbridge.samplers.auto.extension import AFFORDABLE_OPERATIONS, Extension
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain, DeadlinePassed, Runner, Watch
from drawbridge.samplers.checks.reach import Profile, profiles
from drawbridge.samplers.diagnostics import notices
from drawbridge.samplers.diagnostics.diagnose import diagnose
from drawbridge.samplers.diagnostics.verdict import (
    MAX_DIVERGENT_SHARE,
    MAX_R_HAT,
    ChainFigures,
    Diagnosis,
    default_min_ess,
    divergent_share,
)
from drawbridge.samplers.draws import DrawStore, Variable
from drawbridge.samplers.job import SamplerSettings
from drawbridge.samplers.kernels.block import STATISTICS, Block
from drawbridge.samplers.methods.choice import Strategy
from drawbridge.samplers.methods.kernel import Kernel, Setup
from drawbridge.samplers.methods.nuts import with_depth
from drawbridge.samplers.methods.tempering import TemperingKernel
from drawbridge.samplers.plan import FIRST_DRAWS
from drawbridge.samplers.result import Notice
from drawbridge.samplers.search.improper import escaped_coordinates, open_margins
from drawbridge.samplers.search.modes import count_peaks, enclosing
from drawbridge.samplers.search.starts import Starts
from drawbridge.samplers.search.stranded import rescue

ROUND_TRIPS_PER_CHAIN, AMPLE_ROUND_TRIPS = 25, 200
IMPROPER_TREE_DEPTH = 4
"""There is no answer to work for."""
RESCUE_WINDOWS = 2
OPERATIONS_PER_SECOND = 5e10


@dataclass
class Run:
    """What all the tries at one job share."""

    posterior: Posterior
    settings: SamplerSettings
    chains: list[Chain]
    scout: Chain
    """For the start search."""
    watch: Watch
    store: DrawStore
    diagnostics_seconds: float = 0.0
    notes: list[str] = field(default_factory=list)
    """The explanation so far."""

    @property
    def evaluations(self) -> int:
        return sum(chain.stream.evaluations for chain in (*self.chains, self.scout))


class Attempt:
    diagnosis: Diagnosis
    """Set by `sample`."""

    def __init__(self, run: Run, starts: Starts, strategy: Strategy) -> None:
        self._run, self._starts, self.strategy = run, starts, strategy
        self.kernel = self._build_kernel()
        variables = run.posterior.variables
        self._blocks = [
            Block(update, chain.bind(variables, run.posterior.has_random_variables), self.kernel.hamiltonian, self.size)
            for update, chain in zip(self.kernel.updates, run.chains, strict=True)
        ]
        step_seconds = (300 if strategy.tempered else 30) * self._setup.step_cost / OPERATIONS_PER_SECOND
        self._runner = Runner(run.watch, self.walkers, self._blocks, step_seconds)
        self.warmup = self.restarts = self.operations = 0
        self.timed_out = self.is_improper = False
        self._diagnosis_seconds_per_draw = 0.0

    def _build_kernel(self) -> Kernel:
        run, starts, strategy = self._run, self._starts, self.strategy
        posterior, self.size = run.posterior, run.posterior.size
        tempered = None
        if strategy.tempered:
            gaussians = [*starts.gaussians, *(mode.approximation.gaussian for mode in starts.modes)]
            tempered = posterior.tempered(enclosing(gaussians))
            density, settings = tempered.density, np.append(starts.centring, 1.0)
        else:
            density = posterior.density if strategy.needs_gradient else posterior.plain_density
            settings = starts.centring
        self.walkers = [
            posterior.walker(chain, density, np.concatenate((point, settings)))
            for chain, point in zip(run.chains, starts.points, strict=True)
        ]
        setup = Setup(posterior, run.settings, run.chains, self.walkers, starts.gaussians, starts.nearly_gaussian)
        setup = replace(
            setup,
            may_recentre=not strategy.tempered and len(starts.modes) < 2,
            caution=strategy.caution,
            tempered=tempered,
        )
        self._setup = with_depth(setup, IMPROPER_TREE_DEPTH) if starts.improper else setup
        if not strategy.tempered:
            return strategy.kernel(self._setup)
        return TemperingKernel(self._setup, strategy.kernel, starts.modes if starts.modes_are_complete else ())

    @property
    def draws(self) -> int:
        return min(self._runner.draws)

    def warm_up(self) -> None:
        run, wanted = self._run, self._run.settings.warmup
        may_rescue = (run.settings.method == "auto" or run.settings.init == "optimize") and not self.strategy.tempered

        def progress(done: int) -> None:
            steps = self.warmup + done
            run.watch.report("warmup", steps / (wanted or steps + 200))

        for window, steps in enumerate(self.kernel.warm_up(wanted)):
            self._attach_updates()
            self._runner.warm_up(steps, progress)
            self.warmup += steps
            if window < RESCUE_WINDOWS and may_rescue and steps:
                self.restarts += rescue(run.posterior, run.chains, self.walkers)
        self._attach_updates()
        self.kernel.clear_totals()
        for walker in self.walkers:
            walker.clear_totals()

    def _attach_updates(self) -> None:
        for block, update in zip(self._blocks, self.kernel.updates, strict=True):
            block.update = update

    def sample(self, has_better_way: Callable[["Attempt"], bool]) -> None:
        """`has_better_way` is asked before each extension."""
        run, settings = self._run, self._run.settings
        variables = stored_variables(run.posterior, self._blocks[0].columns - run.posterior.variables.output_size)
        run.store.begin(variables, settings.chains)
        extension = Extension(settings.chains, run.posterior.plan.most_draws, self._min_ess)
        total: int | None = settings.draws or FIRST_DRAWS
        evaluations = run.evaluations
        while total:
            self._sample_up_to(total)
            self.operations = (run.evaluations - evaluations) * self._setup.step_cost
            self._diagnose(variables)
            is_done = self.diagnosis.converged and not self._wants_round_trips
            if is_done or settings.draws or self.timed_out or self.is_improper or self.diverged:
                break
            if has_better_way(self) or self.diagnosis.has_run_off:
                break
            total = extension.next_total(total, self.diagnosis.ess, self.operations)

    @property
    def _round_trips(self) -> float:
        """Infinite unless round trips are what weighs the modes."""
        has_jumps = len(self._starts.modes) > 1 and self._starts.modes_are_complete
        return self.kernel.findings()["round_trips"] if self.strategy.tempered and not has_jumps else math.inf

    @property
    def _wants_round_trips(self) -> bool:
        """The least that `converged` allows visits a small mode only a few times, so more are made while cheap."""
        is_cheap = self.operations < AFFORDABLE_OPERATIONS / 100
        return is_cheap and self._round_trips < AMPLE_ROUND_TRIPS * len(self.walkers)

    @property
    def _min_ess(self) -> float:
        return self._run.settings.min_ess or default_min_ess(self._run.settings.chains)

    def _sample_up_to(self, total: int) -> None:
        run, first = self._run, self.draws

        def progress(done: int) -> None:
            run.watch.reserved = self._diagnosis_seconds_per_draw * (first + done)
            run.watch.report("sampling", (first + done) / total)

        try:
            self._runner.sample(total - first, run.settings.thin, run.store, progress)
        except DeadlinePassed:
            self.timed_out = True
        run.watch.reserved = 0.0

    @property
    def figures(self) -> list[ChainFigures]:
        return [
            ChainFigures(
                transitions=draws * self._run.settings.thin,
                acceptance_rate=walker.acceptance / walker.updates if walker.updates else None,
                divergences=walker.divergences,
                depth_saturations=walker.depth_saturations,
            )
            for walker, draws in zip(self.walkers, self._runner.draws, strict=True)
        ]

    @property
    def diverged(self) -> bool:
        return divergent_share(self.figures) > MAX_DIVERGENT_SHARE

    def _diagnose(self, variables: list[Variable]) -> None:
        run, started = self._run, time.perf_counter()
        diagnosis = diagnose(run.store, variables, self.figures, self.draws, self._min_ess, run.watch.monitor)
        seconds = time.perf_counter() - started
        run.diagnostics_seconds += seconds
        self._diagnosis_seconds_per_draw = seconds / max(1, self.draws)
        fatal = self._objections(diagnosis)
        warnings = [*fatal, *diagnosis.warnings]
        peaks = count_peaks(self._starts.visible_modes())
        if peaks > 1 and all(notice.code != "multimodal" for notice in fatal):
            warnings.append(notices.multimodal(peaks, self._starts.modes_are_complete))
        self.diagnosis = replace(diagnosis, converged=diagnosis.converged and not fatal, warnings=warnings)

    def _improper_parameters(self, diagnosis: Diagnosis) -> list[str]:
        posterior, starts = self._run.posterior, self._starts
        names = starts.improper or posterior.names(escaped_coordinates(posterior, self._blocks))
        if not names and posterior.flat.any() and diagnosis.disagreement > MAX_R_HAT and not self.timed_out:
            position = np.concatenate((starts.points[0], starts.centring))
            with suppress(DeadlinePassed):
                walker = posterior.walker(self._run.scout, posterior.density, position)
                names = posterior.names(open_margins(posterior, walker, starts.gaussians[0]))
        return names

    def _objections(self, diagnosis: Diagnosis) -> list[Notice]:
        """Reasons to distrust the draws that the draws cannot show."""
        starts = self._starts
        if names := self._improper_parameters(diagnosis):
            self.is_improper = True
            return [notices.improper_posterior(names)]
        modes = starts.visible_modes()
        if len(modes) > 1 and self.draws and not all(self._reached(mode.approximation.gaussian) for mode in modes):
            return [notices.missed_mode(len(modes))]
        if self._round_trips < (needed := ROUND_TRIPS_PER_CHAIN * len(self.walkers)):
            return [notices.few_round_trips(int(self._round_trips), needed)]
        if diagnosis.converged and self._run.posterior.plan.proposals:
            steps = sum(chain.transitions for chain in self.figures)
            if narrow := [profile.parameter for profile in self._profiles if not profile.is_reached(steps)]:
                return [notices.narrow_proposal(list(dict.fromkeys(narrow)))]
        return []

    @cached_property
    def _profiles(self) -> list[Profile]:
        run, deviations = self._run, self._starts.gaussians[0].deviations() if self.size else np.empty(0)
        position = self.walkers[0].position[: run.posterior.coordinates]
        with suppress(DeadlinePassed):
            return list(profiles(run.posterior, run.scout, position, deviations))
        return []

    def _reached(self, mode: Gaussian) -> bool:
        """Whether the box around some chain's draws comes near the mode."""
        margin = 3 * mode.deviations()
        return any(
            (
                (block.lowest[: self.size] < mode.centre + margin) & (block.highest[: self.size] > mode.centre - margin)
            ).all()
            for block in self._blocks
        )


def stored_variables(posterior: Posterior, statistics: int) -> list[Variable]:
    columns = [Variable(name, (), "statistic", (), reported=False) for name in STATISTICS[:statistics]]
    return [*posterior.plan.variables, *columns]
