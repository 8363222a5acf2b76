"""Gibbs sweeps: over every parameter, or over the discrete ones between another sampler's steps."""

from drawbridge.samplers.chains.conditionals import Conditionals
from drawbridge.samplers.diagnostics.notices import quoted
from drawbridge.samplers.kernels.sites import SliceUpdate
from drawbridge.samplers.kernels.sweep import Sweep
from drawbridge.samplers.methods.jumps import JumpKernel
from drawbridge.samplers.methods.kernel import Combined, Kernel, KernelMaker, Schedule, Setup

WARMUP = 250
"""Enough for the widths of slices to settle, which is all that Gibbs tunes."""
_WORDS = {
    "conjugate": "drew {} exactly from the full conditional",
    "prior": "drew {} from the prior, as no data depend on them",
    "enumeration": "weighed every possible value of {}",
    "slice": "slice sampled {}",
}


class GibbsKernel(Kernel):
    updates: list[Sweep]

    def __init__(self, setup: Setup, conditionals: Conditionals) -> None:
        self._conditionals, self.moves = conditionals, conditionals.moves
        self.updates = [
            conditionals.sweep(chain, gaussian.scale)
            for chain, gaussian in zip(setup.chains, setup.gaussians, strict=True)
        ]
        self._tune(True)

    def _tune(self, tuning: bool) -> None:
        for sweep in self.updates:
            for part in sweep.parts:
                if isinstance(part, SliceUpdate):
                    part.tuning = tuning

    def warm_up(self, steps: int | None) -> Schedule:
        total = WARMUP if steps is None else steps
        yield from (total // 2, total - total // 2)  # A chain that is restarted half way has time to find its own path.
        self._tune(False)

    def notes(self) -> list[str]:
        clauses = []
        for kind, words in _WORDS.items():
            if names := [name for name, move in self.moves.items() if move.startswith(kind)]:
                clauses.append(words.format(quoted(names)))
        together = [f"{quoted(names)} were drawn together." for names in self._conditionals.joint]
        return [f"Each Gibbs sweep {'; '.join(clauses)}.", *together]


def gibbs(setup: Setup) -> Kernel:
    return Combined([GibbsKernel(setup, setup.posterior.conditionals(setup.posterior.space.blocks, setup.tempered))])


def over_whole_target(continuous: KernelMaker) -> KernelMaker:
    """Adds to a sampler of continuous coordinates the jumps between modes and the discrete updates that it lacks."""

    def build(setup: Setup) -> Kernel:
        kernel, posterior = JumpKernel(setup, continuous) if setup.modes else continuous(setup), setup.posterior
        if not posterior.discrete:
            return kernel
        return Combined([kernel, GibbsKernel(setup, posterior.conditionals(posterior.discrete, setup.tempered))])

    return build
