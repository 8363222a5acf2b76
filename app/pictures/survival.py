"""Fitted survival curves, over the Kaplan-Meier steps of the same rows."""

from typing import Any

import numpy as np

from drawbridge.app.pictures.curve import MAX_SERIES
from drawbridge.app.pictures.layers import fitted, layer
from drawbridge.app.pictures.predicted import predict, with_inputs
from drawbridge.app.pictures.recorded import Outcome, Predictor, commonest, predictors_of
from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.families.inputs import Amount, Input
from drawbridge.samplers.families.rows import Mask
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.schemas.pictures import Panel, PictureAxis

_TIMES = 40
_MOST_ROWS = 1200
"""Over all curves. With `_TIMES`, this leaves 400 draws within a picture's work."""
_MOST_STEPS = 400
_HORIZON = "survival.horizon"


def survival_panels(fit: StoredFit, view: str | None) -> list[Panel]:
    assert fit.family
    outcome, columns = Outcome.of_family(fit), predictors_of(fit)
    x = next((each for each in columns if each.name == view), None)
    parts = _parts(x, outcome.weights) if x else {"": outcome.weights > 0}
    has_steps = not (outcome.has_intervals or outcome.is_below.any())
    entries, layers = np.maximum(outcome.entries, 0), []
    for code, rows in enumerate(parts.values()):
        series = code if x else None
        start, end = entries[rows].min(), outcome.values[rows].max() or outcome.values.max()
        times = np.linspace(start, end, _TIMES + 1)
        chosen, weights = _representatives(columns, rows, outcome.weights, _MOST_ROWS // len(parts))
        if has_steps:
            at, shares = kaplan_meier(outcome, rows)
            layers.append(layer("steps", "Observed", np.r_[start, at], np.r_[1, shares], series=series))
        layers.append(fitted("line", "Fitted", times, _lasting(fit, columns, chosen, weights, times), series))
    caption = "The smooth line is the fitted share that has not yet had the event, shaded with its 95% interval."
    caption += " The steps are that share in the data, allowing for rows that were still waiting." * has_steps
    caption += " The data are not drawn, since some events are known only to lie in a range." * (not has_steps)
    if x and len(columns) > 1:
        caption += " Each curve is for its own rows, which may differ in the other columns too."
    if entries.any():
        caption += " Each curve starts when its first row entered, and holds the predictors still."
    if x and len(x.levels) > len(parts):
        caption += f" These are the {len(parts)} commonest of {len(x.levels):,}."
    return [
        Panel(
            title=f"Time until the event, by {x.name}" if x else "Time until the event",
            caption=caption,
            at=PictureAxis(title=fit.family.outline.subject),
            value=PictureAxis(title="share without the event", scale="share"),
            series=list(parts) if x else [],
            layers=layers,
        )
    ]


def kaplan_meier(outcome: Outcome, rows: Mask) -> tuple[Floats, Floats]:
    """The share beyond each time of an event, and at the last time of all, with weights and late entries."""
    exits, weights = outcome.values[rows], outcome.weights[rows]
    times, places = np.unique(exits, return_inverse=True)
    events, leaving = (np.bincount(places, each) for each in (weights * ~outcome.is_above[rows], weights))
    entering = np.bincount(np.searchsorted(times, outcome.entries[rows], side="right"), weights, len(times) + 1)
    at_risk = np.cumsum(entering[:-1]) - np.cumsum(leaving) + leaving
    shares = np.cumprod(1 - np.divide(events, at_risk, out=np.zeros(len(times)), where=events > 0)).clip(0, 1)
    steps = np.union1d(np.flatnonzero(events), len(times) - 1)
    steps = steps[np.unique(np.linspace(0, len(steps) - 1, _MOST_STEPS).round().astype(int))]
    return times[steps], shares[steps]


def _parts(x: Predictor, weights: Floats) -> dict[str, Mask]:
    """The rows of each curve: a level's, or a third of a column of numbers."""
    if x.levels:
        levels = commonest(x.codes, weights, MAX_SERIES)
        return {f"{x.name}: {x.levels[code]}": (x.codes == code) & (weights > 0) for code in levels}
    distinct = np.unique(x.values)
    thirds = np.quantile(x.values, [1 / 3, 2 / 3], weights=weights, method="inverted_cdf")
    codes, parts = np.searchsorted(distinct if len(distinct) <= MAX_SERIES else thirds, x.values), {}
    for code in np.unique(codes[weights > 0]):
        rows = (codes == code) & (weights > 0)
        ends = dict.fromkeys(map(x.text, (x.values[rows].min(), x.values[rows].max())))
        parts[f"{x.name}: {' to '.join(ends)}"] = rows
    return parts


def _representatives(columns: list[Predictor], rows: Mask, weights: Floats, most: int) -> tuple[Integers, Floats]:
    """One row for each combination of predictors, with the weight of all. Of too many, a systematic sample."""
    positions = np.flatnonzero(rows)
    cells = np.column_stack([np.zeros(len(positions)), *(each.values[positions] for each in columns)])
    _, first, places = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    totals = np.bincount(places.ravel(), weights[positions])
    if len(first) <= most:
        return positions[first], totals
    picked = np.searchsorted(np.cumsum(totals), (np.arange(most) + 0.5) / most * totals.sum())
    return positions[first[picked]], np.ones(most)


def _lasting(fit: StoredFit, columns: list[Predictor], rows: Integers, weights: Floats, times: Floats) -> Floats:
    """Draws of the rows' average chance of lasting past each time, given that they lasted to the first."""
    assert fit.family
    later, horizon = times[times > 0], fit.family.inputs[-1]

    def reading_times(source: Input) -> Input:
        """The fit's own time may be an expression of several columns."""
        return Amount(source.symbols[0], _HORIZON, "exposure") if source is horizon else source

    data: dict[str, Any] = {each.name: each.cells(each.values[rows]) * len(later) for each in columns}
    data[_HORIZON] = np.repeat(later, len(rows)).tolist()
    name = fit.family.reported[-1]
    chances = predict(with_inputs(fit, reading_times), [name], data=data)[name].values
    shares = np.average(chances.reshape(-1, len(later), len(rows)), axis=2, weights=weights)
    return np.asarray(shares / shares[:, :1] if times[0] > 0 else np.pad(shares, ((0, 0), (1, 0)), constant_values=1))
