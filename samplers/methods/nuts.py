"""Warm-up for NUTS: short where the posterior proves easy, and in growing windows until it settles where not."""

import math
import statistics
from dataclasses import replace

import numpy as np

from drawbridge.samplers.chains.gaussian import Gaussian, from_scores
from drawbridge.samplers.kernels.adaptation import StepSize
from drawbridge.samplers.kernels.nuts import Nuts
from drawbridge.samplers.kernels.refinement import SHORT_SHARE, TOLERANCE
from drawbridge.samplers.methods.centring import describe_centring, recentre
from drawbridge.samplers.methods.kernel import Kernel, Schedule, Setup, doubling_windows, pooled, recorded

TARGET_ACCEPT = (0.8, 0.95, 0.99)
"""For the first try, and for each retry."""
MAX_HALVINGS = (3, 8, 10)
"""Of one step, in those tries. The first steps over a chance rough spot, and still diverges in a funnel's neck."""
FIRST_TOLERANCE = 6.0
"""The first try splits only the steps that are about to diverge, which costs next to nothing."""
MAX_TREE_DEPTH = 10
"""As in Stan."""
FIRST_WINDOW_DEPTH = 7
"""Until a metric is fitted, long trajectories teach less than they cost."""
WINDOWS = (60, 60, 100, 160, 260, 400)
"""The metric is fitted after each. Warm-up ends once a fit changes little, and by their end is as long as Stan's."""
LAST_WINDOW = 40
"""It tunes the step size alone, which settles in about this many steps."""
MIN_POOLED_DRAWS = 20
"""A metric that is fitted to fewer is noisier than the one that it replaces."""


class NutsKernel(Kernel):
    hamiltonian = True
    updates: list[Nuts]

    def __init__(self, setup: Setup) -> None:
        self._setup, self.moves = setup, dict.fromkeys(setup.posterior.names(np.arange(setup.size)), "nuts")
        self._max_depth = setup.settings.max_tree_depth or MAX_TREE_DEPTH
        self._leaves = math.inf
        target = max(setup.settings.target_accept or 0.0, TARGET_ACCEPT[setup.retries] if setup.retries else 0.0)
        pruned = {id(gaussian): gaussian for gaussian in setup.gaussians}
        pruned = {key: gaussian.pruned(setup.step_cost) for key, gaussian in pruned.items()}
        self._gaussian = pruned[id(setup.gaussians[0])]
        self.updates = []
        for walker, gaussian in zip(setup.walkers, setup.gaussians, strict=True):
            step = StepSize(1.5 * setup.size**-0.22, target or TARGET_ACCEPT[0], largest=2.0, tuning=True)
            history = setup.history(12 if self._is_easy else 200)
            nuts = Nuts(walker, pruned[id(gaussian)].metric(), step, history, self._max_depth)
            nuts.learning_scale = not (self._is_easy or nuts.metric.rank)
            nuts.max_depth = min(self._max_depth, FIRST_WINDOW_DEPTH)
            self.updates.append(nuts)

    @property
    def _is_easy(self) -> bool:
        return self._setup.nearly_gaussian and not self._setup.retries

    def warm_up(self, steps: int | None) -> Schedule:
        last = LAST_WINDOW * (1 + 2 * self._setup.retries)
        if steps is None:
            windows = [] if self._is_easy else list(WINDOWS)
        else:
            last = steps if self._is_easy or steps < 40 else max(20, steps // 6)
            windows = doubling_windows(steps - last, WINDOWS[0])

        for number, length in enumerate(windows):
            for nuts in self.updates:
                nuts.history.restart(length)
            before = self._evaluations()
            yield length
            leaves = (self._evaluations() - before) / (length * len(self.updates))
            settled = self._refit(number, leaves, is_last=number == len(windows) - 1)
            self._split_steps()
            if settled and steps is None and number > 2 * self._setup.retries:
                break

        for nuts in self.updates:
            nuts.learning_scale, nuts.max_depth = False, self._max_depth
        yield last
        self._fix_step_size()
        self._split_steps()

    def _split_steps(self) -> None:
        """From here on, unless it has mostly failed, as it does at walls and jumps."""
        tries = sum(nuts.refinement.tries for nuts in self.updates)
        futile = sum(nuts.refinement.failures for nuts in self.updates) > 10 + tries / 2
        # A lone coordinate has no neck or ridge for divergences to warn of, only a steep side.
        level = self._setup.retries or int(self._setup.size == 1)
        for state in (nuts.refinement for nuts in self.updates):
            state.max_halvings = 0 if futile else MAX_HALVINGS[level]
            state.tolerance, state.short_share = (
                (TOLERANCE, SHORT_SHARE * (not futile)) if level else (FIRST_TOLERANCE, 0.0)
            )

    def _evaluations(self) -> int:
        return sum(walker.stream.evaluations for walker in self._setup.walkers)

    def _refit(self, window: int, leaves: float, is_last: bool) -> bool:
        """Fit the coordinates and the metric to the last window. True if little was left to gain."""
        setup, previous = self._setup, self._gaussian
        pieces = [recorded(nuts.history, setup.size, skip=0.0 if window else 0.3) for nuts in self.updates]
        positions, gradients = [piece[0] for piece in pieces], [piece[1] for piece in pieces]
        if sum(map(len, positions)) < MIN_POOLED_DRAWS:
            return window > 1
        recentred = False
        if setup.may_recentre and not is_last and (moved := recentre(setup, positions, gradients)):
            (positions, gradients), recentred = moved, True
        fitted = from_scores(previous, pooled(positions), pooled(gradients), setup.step_cost)
        self._use(fitted)

        drift = np.abs(np.log(fitted.deviations() / previous.deviations()))
        improving = leaves > 12 * setup.size**0.1 and (leaves < 0.7 * self._leaves or fitted.rank > 2 * previous.rank)
        self._leaves = leaves
        return not (recentred or improving) and int(np.count_nonzero(drift > math.log(2))) <= setup.size // 100

    def _use(self, gaussian: Gaussian) -> None:
        self._gaussian = gaussian
        for nuts in self.updates:
            nuts.metric, nuts.learning_scale, nuts.max_depth = gaussian.metric(), False, self._max_depth
            nuts.step.crossings = 2

    def _fix_step_size(self) -> None:
        """Chains that roughly agree share their mean, which is less noisy than any one's own."""
        logs = [math.log(nuts.step.value) for nuts in self.updates]
        middle = statistics.median_low(logs)
        shared = math.exp(statistics.fmean(value for value in logs if abs(value - middle) < 1))
        for nuts, value in zip(self.updates, logs, strict=True):
            nuts.step.tuning = False
            if abs(value - middle) < 1:
                nuts.step.value = shared

    def notes(self) -> list[str]:
        metric = self.updates[0].metric
        kind = "dense" if metric.dense else f"rank-{metric.rank}" if metric.rank else "diagonal"
        reason = "to undo correlations between parameters" if metric.rank else "as correlations cost little here"
        notes = [f"NUTS used a {kind} metric, {reason}."]
        if self._is_easy:
            notes.append("The posterior is close to normal, so a short warm-up was enough.")
        return notes + describe_centring(self._setup)


def with_depth(setup: Setup, depth: int) -> Setup:
    """A setup whose trees are no deeper than `depth`."""
    limit = min(depth, setup.settings.max_tree_depth or MAX_TREE_DEPTH)
    return replace(setup, settings=setup.settings.model_copy(update={"max_tree_depth": limit}))
