import weakref

import numpy as np

from drawbridge.samplers.compiler import native
from drawbridge.samplers.compiler.elementwise import exp
from drawbridge.samplers.compiler.graph import placeholder
from drawbridge.samplers.compiler.reductions import reduce_sum


def weighted_exponentials(weights):
    x = placeholder("x", weights.shape)
    return native.compile_function([x], reduce_sum(weights * exp(x)), [])


def test_models_that_differ_only_in_data_share_their_code():
    first, second = weighted_exponentials(np.arange(9.0)), weighted_exponentials(np.arange(9.0) + 1)
    assert first.address == second.address
    assert (first(np.zeros(9))[0], second(np.zeros(9))[0]) == (36, 45)


def test_evicted_code_runs_while_it_is_held_and_is_then_freed(monkeypatch):
    monkeypatch.setattr(native, "CACHED_FUNCTIONS", 2)
    monkeypatch.setattr(native, "_machine_code", type(native._machine_code)())
    held = weighted_exponentials(np.arange(3.0))
    code = weakref.ref(held.machine_code)
    for size in range(4, 8):
        weighted_exponentials(np.arange(float(size)))
    assert held(np.zeros(3))[0] == 3
    del held
    assert code() is None
