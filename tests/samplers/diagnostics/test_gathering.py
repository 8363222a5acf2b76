import numpy as np
import pytest

from drawbridge.samplers.diagnostics.gathering import where_divergences_gather
from drawbridge.samplers.draws import MemoryStore, Variable

VARIABLES = [
    Variable("a", (20,), "parameter", (None,)),
    Variable("scale", (), "parameter", ()),
    Variable("diverging", (), "statistic", ()),
]


def place_of(rng, chosen):
    """`chosen` picks the divergent draws, given the order of `scale`."""
    table, store = np.hstack((rng.normal(size=(4000, 21)), np.zeros((4000, 1)))), MemoryStore()
    table[chosen(table[:, 20].argsort()), 21] = 1
    store.begin(VARIABLES, 4)
    for chain, rows in enumerate(np.split(table, 4)):
        store.append(chain, rows)
    return where_divergences_gather(store, VARIABLES)


@pytest.mark.parametrize("chosen", [lambda order: order[[3, 40, 100]], lambda order: order[-400::40]])
def test_a_few_at_either_end_gather(rng, chosen):
    assert place_of(rng, chosen) == "scale"


def test_scattered_ones_seldom_seem_to(rng):
    assert sum(place_of(rng, lambda order: rng.choice(order, 6)) is not None for _ in range(60)) <= 2
