"""Each routine as a C function."""

import inspect
from functools import cache, partial
from typing import Any

from numba import cfunc, types

from drawbridge.samplers.compiler.routines import hidden_markov, kalman, matrices, runge_kutta
from drawbridge.samplers.jit import cached

ROUTINES = {
    routine.__name__: routine
    for routine in (
        matrices.running_sum,
        matrices.matrix_product,
        matrices.cholesky,
        matrices.solve,
        matrices.inverse_from_factor,
        hidden_markov.hidden_markov,
        kalman.kalman_likelihood,
        kalman.kalman_means,
        runge_kutta.solve_ode,
        runge_kutta.ode_adjoint,
    )
}


@cache
def entry_point(name: str) -> Any:
    """A parameter is an integer where it is annotated so, and otherwise a pointer to doubles."""
    parameters = inspect.signature(ROUTINES[name]).parameters.values()
    kinds = [types.int64 if each.annotation is int else types.CPointer(types.float64) for each in parameters]
    return cached(partial(cfunc, types.void(*kinds)), ROUTINES[name])


def warm_up() -> None:
    for name in ROUTINES:
        entry_point(name)
