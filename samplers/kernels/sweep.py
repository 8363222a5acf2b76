"""Several updates, one after the other, as one."""

from samplers.kernels.routines import Routine
from samplers.kernels.structs import struct
from samplers.kernels.walker import Update, Walker, apply


@struct
class Sweep(Update):
    parts: list[Update]
    count: int

    def __init__(self, parts: list[Update]) -> None:
        self.transition, self.parts, self.count = _transition.address, parts, len(parts)


@Routine
def _transition(sweep: Sweep, walker: Walker) -> None:
    for index in range(sweep.count):
        apply(sweep.parts[index], walker)
