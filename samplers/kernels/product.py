"""Updates of a posterior's independent parts, each on a walker of its own, as one update of the whole."""

from drawbridge.samplers.arrays import Integers
from drawbridge.samplers.kernels.routines import Routine
from drawbridge.samplers.kernels.structs import struct
from drawbridge.samplers.kernels.walker import Update, Walker, apply


@struct
class Product(Update):
    """The walker of the whole only gathers the parts' positions and statistics. Its density is never called."""

    updates: list[Update]
    walkers: list[Walker]
    count: int
    edges: Integers
    """Where each part begins in the whole position, and where the last ends."""

    def __init__(self, updates: list[Update], walkers: list[Walker], edges: Integers) -> None:
        self.transition, self.updates, self.walkers = _transition.address, updates, walkers
        self.count, self.edges = len(updates), edges


@Routine
def _transition(product: Product, whole: Walker) -> None:
    whole.log_density, whole.energy, whole.diverging, whole.tree_depth = 0.0, 0.0, False, 0
    for index in range(product.count):
        part, start = product.walkers[index], product.edges[index]
        apply(product.updates[index], part)
        for i in range(product.edges[index + 1] - start):
            whole.position[start + i] = part.position[i]
        whole.log_density += part.log_density
        whole.energy += part.energy
        whole.diverging |= part.diverging
        whole.tree_depth = max(whole.tree_depth, part.tree_depth)
