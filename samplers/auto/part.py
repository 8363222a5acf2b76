"""The chains on one independent part of a model, under one strategy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from drawbridge.samplers.chains import budget
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain, ChainRunner, Watch
from drawbridge.samplers.diagnostics.verdict import ChainFigures
from drawbridge.samplers.kernels.block import StepBlock
from drawbridge.samplers.methods.hops import HopKernel
from drawbridge.samplers.methods.kernel import Setup
from drawbridge.samplers.methods.nuts import with_depth
from drawbridge.samplers.methods.registry import Strategy
from drawbridge.samplers.methods.tempering import TemperingKernel
from drawbridge.samplers.plan import Plan
from drawbridge.samplers.search.modes import enclosing
from drawbridge.samplers.search.stranded import rescue
from drawbridge.samplers.search.survey import Survey

IMPROPER_TREE_DEPTH = 4
"""There is no answer to work for."""
RESCUE_WINDOWS = 2
"""A chain that is restarted later would have no time to find its own path."""


@dataclass(frozen=True)
class Run:
    """What all the tries at one job share."""

    plan: Plan
    chains: Sequence[Chain]
    spare: Chain
    """For the search and the checks, so that they leave the chains' random numbers alone."""
    watch: Watch

    @property
    def evaluations(self) -> int:
        """Of the density, by all chains so far."""
        return sum(chain.stream.evaluations for chain in self.chains)


class Part:
    def __init__(self, run: Run, posterior: Posterior, survey: Survey, strategy: Strategy) -> None:
        """Builds the kernel and warms it up. Raises `DeadlinePassed`."""
        self._run, self.posterior, self.survey, self.strategy = run, posterior, survey, strategy
        tempered, settings = None, survey.centring
        if strategy.tempered:
            gaussians = [*survey.gaussians, *(mode.gaussian for mode in survey.modes)]
            tempered = posterior.tempered(enclosing(gaussians))
            density, settings = tempered.density, np.append(settings, 1.0)
        else:
            density = posterior.density if strategy.sampler.needs_gradient else posterior.plain_density
        self.walkers = [
            posterior.walker(chain, density, np.concatenate((point, settings)))
            for chain, point in zip(run.chains, survey.points, strict=True)
        ]
        setup = Setup(
            posterior, run.plan.job.sampler, run.chains, self.walkers, survey.gaussians, survey.nearly_gaussian
        )
        hops = survey.uneven_scans and (strategy.tempered or setup.settings.traits.is_automatic)
        may_recentre = not (strategy.tempered or (hops and survey.humps)) and len(survey.modes) < 2
        setup = replace(setup, may_recentre=may_recentre, retries=strategy.retries, tempered=tempered)
        setup = replace(setup, proposal=survey.proposal, pilot=survey.pilot)
        setup = with_depth(setup, IMPROPER_TREE_DEPTH) if survey.improper else setup
        may_jump = tempered or (posterior.discrete and setup.settings.traits.is_automatic)
        self._jumps = bool(may_jump and survey.is_complete and len(survey.modes) > 1)
        setup, build = replace(setup, modes=survey.modes if self._jumps else ()), strategy.sampler.build
        self.kernel = TemperingKernel(setup, build) if tempered else build(setup)
        if hops:
            self.kernel = HopKernel(setup, self.kernel, survey.uneven_scans)
        self.step_cost = setup.step_cost
        self.steps_per_draw = posterior.size if strategy.sampler.diffuses and setup.settings.traits.is_automatic else 1
        self.step_seconds = (300 if tempered else 30) * self.step_cost / budget.SECOND
        """A first guess."""
        self.warmup = self.restarts = 0
        before = run.evaluations
        self._warm_up()
        self.operations_per_step = (run.evaluations - before) * self.step_cost / max(1, self.warmup)
        """Of all chains."""

    def _warm_up(self) -> None:
        run, settings = self._run, self._run.plan.job.sampler
        may_rescue = (settings.traits.is_automatic or settings.init == "optimize") and not self.strategy.tempered
        blocks = [
            StepBlock(update, each.density, False, 0)
            for update, each in zip(self.kernel.updates, self.walkers, strict=True)
        ]
        runner = ChainRunner(run.watch, self.walkers, blocks, self.step_seconds)

        def progress(done: int) -> None:
            run.watch.report("warmup", (self.warmup + done) / (settings.warmup or self.warmup + done + 200))

        for window, steps in enumerate(self.kernel.warm_up(settings.warmup)):
            for block, update in zip(blocks, self.kernel.updates, strict=True):
                block.update = update
            runner.warm_up(steps, progress)
            self.warmup += steps
            if window < RESCUE_WINDOWS and may_rescue and steps:
                self.restarts += rescue(self.posterior, run.chains, self.walkers)

    def clear_totals(self) -> None:
        self.kernel.clear_totals()
        for walker in self.walkers:
            walker.clear_totals()

    @property
    def round_trips(self) -> float:
        """Infinite unless round trips are what weighs the modes."""
        trips = self.kernel.findings().round_trips if self.strategy.tempered and not self._jumps else None
        return math.inf if trips is None else trips


def chain_figures(parts: Sequence[Part], transitions: Sequence[int]) -> list[ChainFigures]:
    """Each chain's totals over all the parts."""
    figures = []
    for count, *walkers in zip(transitions, *(part.walkers for part in parts), strict=True):
        updates = sum(walker.updates for walker in walkers)
        rate = sum(walker.acceptance for walker in walkers) / updates if updates else None
        divergences, saturations = (
            sum(each) for each in zip(*((w.divergences, w.depth_saturations) for w in walkers), strict=True)
        )
        figures.append(ChainFigures(count, rate, divergences, saturations))
    return figures
