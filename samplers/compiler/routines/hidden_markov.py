"""The hidden Markov likelihood and its gradient, by the forward-backward algorithm (Rabiner 1989)."""

import math
from typing import Any

from numba import carray

from drawbridge.samplers.jit import jit

Pointer = Any
_SAFE_PROBABILITY = 1e-50
"""With every transition at least this likely, a state whose scaled weight underflows can never matter again."""
_RESCALE_BELOW = 1e-60


@jit
def _scaled_sweeps(initial: Any, transition: Any, emissions: Any, gradients: Any, spare: Any) -> float:
    """In plain arithmetic. Weights are rescaled only when they grow small, which keeps division off the path."""
    d_initial, d_transition, weights = gradients
    states, steps = emissions.shape
    log_scale = total = 0.0
    for t in range(steps):
        total = 0.0
        for j in range(states):
            predicted = initial[j] if t == 0 else 0.0
            for i in range(states if t else 0):
                predicted += weights[i, t - 1] * transition[i, j]
            weights[j, t] = predicted * emissions[j, t]
            total += weights[j, t]
        if total < _RESCALE_BELOW:
            log_scale += math.log(total)
            for j in range(states):
                weights[j, t] /= total
            total = 1.0

    future, ahead = spare[0], spare[1]
    for j in range(states):
        future[j] = 1.0
    normaliser = 1 / total
    for t in range(steps - 1, -1, -1):
        for j in range(states):
            weights[j, t] *= future[j] * normaliser
            ahead[j] = emissions[j, t] * future[j]
        if t == 0:
            break
        overlap = largest = 0.0
        for i in range(states):
            reach = 0.0
            for j in range(states):
                reach += transition[i, j] * ahead[j]
            future[i] = reach
            overlap += weights[i, t - 1] * reach
            largest = max(largest, reach)
        normaliser = 1 / overlap
        for i in range(states):
            for j in range(states):
                d_transition[i, j] += weights[i, t - 1] * normaliser * ahead[j]
        if largest < _RESCALE_BELOW:
            normaliser *= largest
            for i in range(states):
                future[i] /= largest
    overlap = 0.0
    for j in range(states):
        overlap += initial[j] * ahead[j]
    for j in range(states):
        d_initial[j] = ahead[j] / overlap
    return log_scale + math.log(total)


@jit
def _log_add(a: float, b: float) -> float:
    return a + math.log(2) if a == b else max(a, b) + math.log1p(math.exp(-abs(a - b)))


@jit
def _log_sweeps(initial: Any, transition: Any, log_emissions: Any, gradients: Any, spare: Any) -> float:
    """The same in log space, for chains that have impossible transitions."""
    d_initial, d_transition, weights = gradients
    states, steps = log_emissions.shape
    for t in range(steps):
        for j in range(states):
            predicted = math.log(initial[j]) if t == 0 else -math.inf
            for i in range(states if t else 0):
                predicted = _log_add(predicted, weights[i, t - 1] + math.log(transition[i, j]))
            weights[j, t] = predicted + log_emissions[j, t]
    total = -math.inf
    future, ahead = spare[0], spare[1]
    for j in range(states):
        total = _log_add(total, weights[j, steps - 1])
        future[j] = 0.0
    for t in range(steps - 1, -1, -1):
        for j in range(states):
            weights[j, t] = math.exp(weights[j, t] + future[j] - total)
            ahead[j] = log_emissions[j, t] + future[j]
        for i in range(states if t else 0):
            future[i] = -math.inf
            for j in range(states):
                future[i] = _log_add(future[i], math.log(transition[i, j]) + ahead[j])
                if transition[i, j] > 0:
                    d_transition[i, j] += math.exp(weights[i, t - 1] + ahead[j] - total)
    for j in range(states):
        d_initial[j] = math.exp(ahead[j] - total) if initial[j] > 0 else 0.0
    return total


def hidden_markov(
    initial: Pointer,
    transition: Pointer,
    log_emissions: Pointer,
    scaled_emissions: Pointer,
    shifts: Pointer,
    result: Pointer,
    d_initial: Pointer,
    d_transition: Pointer,
    d_log_emissions: Pointer,
    scratch: Pointer,
    states: int,
    steps: int,
    blas: int,
) -> None:
    """Emissions are state by time, and `scaled_emissions` is exp(`log_emissions` - `shifts`)."""
    safe = True
    for at in range(states * states):
        d_transition[at] = 0.0
        safe &= min(transition[at], initial[at // states]) >= _SAFE_PROBABILITY
    start, moves, spare = carray(initial, states), carray(transition, (states, states)), carray(scratch, (2, states))
    gradients = (
        carray(d_initial, states),
        carray(d_transition, (states, states)),
        carray(d_log_emissions, (states, steps)),
    )
    if safe:
        total = _scaled_sweeps(start, moves, carray(scaled_emissions, (states, steps)), gradients, spare)
        for t in range(steps):
            total += shifts[t]
    else:
        total = _log_sweeps(start, moves, carray(log_emissions, (states, steps)), gradients, spare)
    result[0] = total
