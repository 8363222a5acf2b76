"""Draws of any quantity on any rows, from the machinery of `/predict`."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.draws import MemoryStore, column_ranges
from drawbridge.samplers.families.inputs import Input
from drawbridge.samplers.language.values import AxisLabels
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.plan import check_prediction
from drawbridge.samplers.prediction.request import PredictionRequest
from drawbridge.samplers.prediction.run import simulate

MAX_DRAWS = 4000
"""As many as a fit has by default, so that a picture's intervals are those of its summary."""
_LEAST_DRAWS = 200
"""With fewer, the ends of a 95% interval would be little more than the extremes."""
MAX_WORK = 2 * 10**7
"""Draws times the largest array: a fraction of a second, and at most 160 MB."""
MAX_ROWS = MAX_WORK // _LEAST_DRAWS


class Draws(NamedTuple):
    values: Floats
    """Shaped (draw, ...its own shape)."""
    labels: AxisLabels


def predict(fit: StoredFit, keep: list[str] | None, **request: Any) -> dict[str, Draws]:
    """`request` has the keys of a prediction. The seed is fixed, so a picture is the same at every visit."""
    plan = check_prediction(fit, PredictionRequest(keep=keep, seed=0, draws=1, **request))
    total = min(max(MAX_WORK // plan.work, _LEAST_DRAWS), MAX_DRAWS)
    plan, store = replace(plan, draws=min(fit.draws.draws, max(total // plan.chains, 1))), MemoryStore()
    simulate(plan, store)
    return {
        each.name: Draws(
            store.read_columns(own.start, own.stop).reshape(len(own), -1).T.reshape(-1, *each.shape), each.labels
        )
        for each, own in column_ranges(plan.variables)
    }


def with_inputs(fit: StoredFit, change: Callable[[Input], Input]) -> StoredFit:
    """The same fit, reading new rows in another way. Its own rows are read as before."""
    assert fit.family
    changed = copy(fit)
    changed.family = replace(fit.family, inputs=list(map(change, fit.family.inputs)))
    return changed
