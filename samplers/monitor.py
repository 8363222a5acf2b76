"""How a caller watches a run and stops it."""

from typing import Literal

Phase = Literal["compiling", "starting", "warmup", "sampling", "diagnostics"]


class Monitor:
    """Called between short blocks of work, from any of the run's threads. This one does nothing."""

    def accepted(self) -> None:
        """Hear that the job has no faults, before the compilers are loaded."""

    def report(self, phase: Phase, fraction: float) -> None:
        """Hear how far the phase has come. Raise `Cancelled` to stop the run."""

    def cores(self) -> int:
        """How many threads the run may use for now. The draws do not depend on it."""
        return 1
