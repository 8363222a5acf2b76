"""The interface of a sampler, and what one is given to work with."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.budget import step_cost
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.posterior import Posterior, Tempered
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.job import SamplerSettings
from drawbridge.samplers.kernels.adaptation import History
from drawbridge.samplers.kernels.sweep import Sweep
from drawbridge.samplers.kernels.walker import Update, Walker
from drawbridge.samplers.result import Notice, VariableUpdate
from drawbridge.samplers.search.effects.pilot import Pilot
from drawbridge.samplers.search.modes import Mode
from drawbridge.samplers.search.proposals.proposal import Proposal

HISTORY_VALUES = 1 << 19
"""The most numbers that a chain keeps to fit a metric to: 4 MB."""
Schedule = Iterator[int]
"""Yields how many steps every chain is to take before it is resumed. Tuning happens in between."""


@dataclass(frozen=True)
class Setup:
    """One walker per chain, all on one target: the posterior, or one rung of a tempering ladder."""

    posterior: Posterior
    settings: SamplerSettings
    chains: Sequence[Chain]
    walkers: Sequence[Walker]
    gaussians: Sequence[Gaussian]
    """For each walker, an approximation of the continuous coordinates where it starts."""
    nearly_gaussian: bool = False
    """Whether those are known to fit the whole target closely."""
    may_recentre: bool = False
    """Whether the kernel may change the coordinates of hierarchies, which nothing else then relies on."""
    retries: int = 0
    """How many tries have diverged so far."""
    tempered: Tempered | None = None
    """Set if the walkers are on a rung, whose beta is among their inputs."""
    modes: Sequence[Mode] = ()
    """If the target has several and all are known: those that the walkers should jump between."""
    proposal: Proposal | None = None
    """One that follows the whole target closely, if the survey found one."""
    pilot: Pilot | None = None
    """Set if the survey found that group effects can be drawn in blocks."""

    @property
    def size(self) -> int:
        return self.walkers[0].size

    @property
    def step_cost(self) -> int:
        return step_cost(self.walkers[0])

    def history(self, capacity: int) -> History:
        return History(max(12, min(capacity, HISTORY_VALUES // self.size)), self.size)


@dataclass(frozen=True)
class Findings:
    """The fields of a `Result` that only some samplers have."""

    updates: list[VariableUpdate] | None = None
    round_trips: int | None = None
    log_evidence: float | None = None
    log_evidence_error: float | None = None


class Kernel(ABC):
    """A sampler on all chains at once, so that they can pool what they learn in warm-up.

    Its updates adapt from the moment that they are made, and must be fixed by the time `warm_up` ends.
    """

    updates: Sequence[Update]
    """One per walker. Warm-up may replace them."""
    hamiltonian = False
    """Whether it sets the walkers' energy, divergence and tree depth."""
    moves: Mapping[str, str]
    """For a kernel that can be part of a `Combined` one: the name of the update that it gives each parameter."""

    @abstractmethod
    def warm_up(self, steps: int | None) -> Schedule:
        """Exactly `steps` steps in all, or as many as the target needs."""

    def clear_totals(self) -> None:  # noqa: B027
        """Called between warm-up and sampling."""

    def notes(self) -> list[str]:
        """Plain sentences on what warm-up chose."""
        return []

    def findings(self) -> Findings:
        """What the steps since warm-up have shown."""
        return Findings()

    def may_hide_walls(self) -> bool:
        """Whether its chains could lie against a drop to zero density with no divergence to show for it."""
        return not self.hamiltonian

    def objection(self) -> Notice | None:
        """A reason to distrust the draws that only the kernel can see."""
        return None


KernelMaker = Callable[[Setup], Kernel]


class Combined(Kernel):
    """Several kernels on the same walkers, taking turns within every step."""

    updates: list[Sweep]

    def __init__(self, parts: Sequence[Kernel]) -> None:
        self._parts = parts
        self.hamiltonian = any(part.hamiltonian for part in parts)
        self.updates = [Sweep(list(updates)) for updates in zip(*(part.updates for part in parts), strict=True)]

    def warm_up(self, steps: int | None) -> Schedule:
        return together([part.warm_up(steps) for part in self._parts])

    def clear_totals(self) -> None:
        for sweep in self.updates:
            sweep.clear_totals()

    def notes(self) -> list[str]:
        return [note for part in self._parts for note in part.notes()]

    def findings(self) -> Findings:
        accepted = np.sum([sweep.acceptances for sweep in self.updates], axis=0).tolist()
        tried = np.sum([sweep.updates for sweep in self.updates], axis=0).tolist()
        updates = [
            VariableUpdate(name, move, accepted[index] / tried[index] if tried[index] else None)
            for index, part in enumerate(self._parts)
            for name, move in part.moves.items()
        ]
        return Findings(updates)


def together(schedules: Sequence[Schedule]) -> Schedule:
    """Run schedules side by side, until the longest has ended."""
    left = dict.fromkeys(schedules, 0)
    while True:
        for schedule in list(left):
            while left.get(schedule) == 0:
                if (steps := next(schedule, None)) is None:
                    del left[schedule]
                else:
                    left[schedule] = steps
        if not left:
            return
        steps = min(left.values())
        yield steps
        left = {schedule: count - steps for schedule, count in left.items()}


def doubling_windows(steps: int, first: int) -> list[int]:
    """Lengths that sum to `steps`, each twice the last, from about `first`."""
    windows = []
    while steps >= 3 * first:
        windows.append(first)
        steps, first = steps - first, 2 * first
    return [*windows, steps] if steps else windows


def recorded(history: History, size: int, skip: float = 0.0) -> tuple[Floats, Floats]:
    """The positions and gradients held, without the earliest share `skip` of those taken."""
    start = max(int(skip * history.count), history.count - history.capacity)
    rows = slice(start, history.count)
    if history.count > history.capacity:
        rows = np.arange(start, history.count) % history.capacity  # type: ignore[assignment]
    return history.positions[rows, :size], history.gradients[rows, :size]


def pooled(pieces: Sequence[Floats]) -> Floats:
    """Each chain's rows about their own mean, so that chains which lie apart do not widen the metric."""
    return np.concatenate([piece - np.add.reduce(piece) / max(1, len(piece)) for piece in pieces])
