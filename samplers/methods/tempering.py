"""Parallel tempering with a ladder that tunes its own length and spacing, and the evidence that comes with it."""

import math
from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.runner import evaluate_at
from drawbridge.samplers.kernels.tempering import Ladder
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.methods.kernel import Findings, Kernel, KernelMaker, Schedule, Setup, together
from drawbridge.samplers.methods.nuts import with_depth

FIRST_RUNGS, MAX_RUNGS = 6, 64
"""A round trip takes about the square of the rungs in steps, so a longer ladder would hardly make any."""
PILOT_WINDOWS, MAX_PILOTS = (15, 15, 30, 40), 4
"""The spacing is tuned after each window, and the length after each pilot (Syed et al. 2022)."""
HOT_TREE_DEPTH = 5
"""Hot rungs need only move enough to change their likelihood."""


class TemperingKernel(Kernel):
    """The walkers of `setup` become the cold end of each chain's ladder."""

    updates: list[Ladder]

    def __init__(self, setup: Setup, local: KernelMaker) -> None:
        assert setup.tempered is not None
        self._setup, self._tempered, self._local = setup, setup.tempered, local
        self._references = [chain.bind(self._tempered.reference, random=True) for chain in setup.chains]
        self._cold = local(setup)
        self.hamiltonian = self._cold.hamiltonian
        self._beta_offset = self._first_felt_beta()
        hottest, coldest = self._to_heights(np.array([0.0, 1.0]))
        self._betas = self._to_betas(np.linspace(hottest, coldest, FIRST_RUNGS))
        self._rungs: list[Sequence[Walker]] = []
        self._build([setup.walkers] * FIRST_RUNGS)

    def _first_felt_beta(self) -> float:
        """About the beta at which the likelihood starts to be felt. Rungs are spaced in log(beta + this)."""
        walker = self._setup.walkers[0]
        draws = evaluate_at(walker, np.empty((32, 0)), self._references[0])[1]
        values, outputs = evaluate_at(walker, draws)
        gaps = np.abs(outputs[values > -math.inf, walker.size] - walker.gradient[walker.size])
        return 1 / max(1.0, float(np.median(gaps))) if len(gaps) else 1e-3

    def _to_heights(self, betas: Floats) -> Floats:
        return np.log(betas + self._beta_offset)

    def _to_betas(self, heights: Floats) -> Floats:
        betas = np.clip(np.exp(heights) - self._beta_offset, 0.0, 1.0)
        betas[0], betas[-1] = 0.0, 1.0
        return betas

    def _build(self, sources: Sequence[Sequence[Walker]]) -> None:
        """New hot rungs, each starting where the walkers of its source stand."""
        setup = self._setup
        self._rungs = [[_copy(walker) for walker in source] for source in sources[:-1]] + [setup.walkers]
        self._set_betas()
        hot = replace(with_depth(setup, HOT_TREE_DEPTH), nearly_gaussian=False, retries=0, modes=())
        self._kernels = [
            self._local(replace(hot, walkers=walkers, gaussians=[self._widened(beta)] * len(walkers)))
            for walkers, beta in zip(self._rungs[1:-1], self._betas[1:-1], strict=True)
        ] + [self._cold]
        self.updates = [
            Ladder(
                [rung[chain] for rung in self._rungs],
                [kernel.updates[chain] for kernel in self._kernels],
                reference,
                self._tempered.beta_input,
            )
            for chain, reference in enumerate(self._references)
        ]

    def _widened(self, beta: float) -> Gaussian:
        gaussian = self._setup.gaussians[0]
        return Gaussian(gaussian.centre, gaussian.scale * min(10.0, (beta + self._beta_offset) ** -0.5))

    def _set_betas(self) -> None:
        for walkers, beta in zip(self._rungs, self._betas, strict=True):
            for walker in walkers:
                walker.position[self._tempered.beta_input] = beta
                walker.refresh()

    def _barrier(self) -> Floats:
        """The cumulative rejection rate up the ladder. Its last value is the ladder's difficulty."""
        rejections = np.sum([ladder.rejections for ladder in self.updates], axis=0)
        comparisons = np.sum([ladder.comparisons for ladder in self.updates], axis=0)
        return np.cumsum([0.0, *(rejections / np.maximum(comparisons, 1) + 1e-3)])

    def _respace(self, barrier: Floats, rungs: int) -> None:
        """Make every gap equally hard to cross."""
        levels = np.linspace(0, barrier[-1], rungs)
        self._betas = self._to_betas(np.interp(levels, barrier, self._to_heights(self._betas)))

    def warm_up(self, steps: int | None) -> Schedule:
        pilot_steps = sum(PILOT_WINDOWS)
        windows = PILOT_WINDOWS if steps is None or steps >= 3 * pilot_steps else [steps // 12] * 4
        for _ in range(MAX_PILOTS if steps is None else max(1, min(MAX_PILOTS, steps // (2 * pilot_steps)))):
            steps = None if steps is None else steps - sum(windows)
            if (yield from self._run_pilot(windows)):
                break
        yield from together([kernel.warm_up(steps) for kernel in self._kernels])

    def clear_totals(self) -> None:
        self._cold.clear_totals()
        for ladder in self.updates:
            ladder.clear_totals()

    def _run_pilot(self, windows: Sequence[int]) -> Generator[int, None, bool]:
        """Tune the spacing, then the number of rungs. Returns True if there were enough to judge that by."""
        rungs = len(self._betas)
        for number, length in enumerate(windows):
            for ladder in self.updates:
                ladder.clear_totals()
            yield length
            barrier = self._barrier()
            if number < len(windows) - 1:
                self._respace(barrier, rungs)
                self._set_betas()
        # Rejection rates near one understate a gap, so a crowded ladder asks for more than twice its barrier.
        crowded = barrier[-1] > 0.6 * (rungs - 1)
        wanted = min(MAX_RUNGS, 1 + math.ceil((3.5 if crowded else 2.5) * barrier[-1]))
        old_betas = self._betas
        self._respace(barrier, wanted)
        self._build([self._rungs[max(1, index)] for index in np.searchsorted(old_betas, self._betas)])
        return not crowded or rungs == MAX_RUNGS

    def notes(self) -> list[str]:
        ladder = f"Tempering ran {len(self._betas)} copies of each chain, from the prior to the posterior."
        return [ladder, *self._cold.notes()]

    def findings(self) -> Findings:
        findings = replace(self._cold.findings(), round_trips=sum(ladder.round_trips for ladder in self.updates))
        if self._setup.posterior.is_proper and any(ladder.scans for ladder in self.updates):
            evidence, error = _stepping_stone(self.updates)
            if math.isfinite(evidence):
                return replace(findings, log_evidence=evidence, log_evidence_error=error)
        return findings


def _copy(source: Walker) -> Walker:
    walker = Walker(source.density, source.stream, source.size, source.coordinates)
    walker.position[:] = source.position
    return walker


def _stepping_stone(ladders: Sequence[Ladder]) -> tuple[float, float | None]:
    """The log evidence, and its standard error by the jackknife over batches of scans."""
    log_sums = np.concatenate([ladder.log_sums for ladder in ladders])
    counts = np.concatenate([ladder.batch_scans for ladder in ladders])
    top = log_sums.max(axis=0)
    sums, counts = np.exp(log_sums - top)[counts > 0], counts[counts > 0]
    evidence = float(np.sum(top + np.log(sums.sum(axis=0) / counts.sum())))
    without = np.log((sums.sum(axis=0) - sums) / (counts.sum() - counts)[:, None]).sum(axis=1)
    error = float(np.sqrt((len(counts) - 1) * without.var()))
    return evidence, error if math.isfinite(error) else None
