"""A custom model's data against replicates that the fit simulates."""

from dataclasses import replace

import numpy as np

from drawbridge.app.pictures.layers import fitted, layer, some_of
from drawbridge.app.pictures.predicted import predict
from drawbridge.app.pictures.recorded import Outcome
from drawbridge.app.pictures.survival import kaplan_meier
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.language.syntax import Statement
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.schemas.pictures import Layer, Mark, Panel, PictureAxis

_FEWEST_FOR_SHAPE = 20
"""Fewer rows make no histogram worth reading."""
_MOST_BINS, _MOST_BARS, _MOST_ROWS = 30, 60, 400
_FAR = 0.005
"""The share of the data on each side that a histogram's end bins take in, so that a stray row cannot flatten it."""


def replicate_panels(fit: StoredFit, name: str, statement: Statement) -> list[Panel]:
    replicates = predict(fit, [name])[name].values
    recorded = np.asarray(fit.fitted.recorded(statement).value, float)
    if name in fit.table and recorded.size != replicates[0].size:  # Several statements observe parts of the column.
        recorded = np.asarray(fit.table[name].numbers.value, float)
        outcome = Outcome.of(fit, None, recorded)
    else:
        outcome = Outcome.of(fit, statement, recorded)
    replicates = replicates.reshape(len(replicates), -1)
    rows = np.isfinite(outcome.values) & (outcome.weights > 0)
    panels = [_by_row(name, outcome, rows, replicates)]
    if outcome.weights[rows].sum() < _FEWEST_FOR_SHAPE or outcome.has_intervals or outcome.is_below.any():
        return panels
    shape = _beyond if outcome.is_above.any() else _histogram
    is_tally = (outcome.weights[rows] != 1).any()  # Its rows list the rare values as often as the common ones.
    return [shape(name, outcome, rows, replicates[:, rows]), *([] if is_tally else panels)]


def _by_row(name: str, outcome: Outcome, rows: np.ndarray, replicates: Floats) -> Panel:
    shown = some_of(np.flatnonzero(rows), _MOST_ROWS)
    layers = [fitted("intervals" if len(shown) <= _MOST_BARS else "line", "Simulated", shown, replicates[:, shown])]
    kinds: list[tuple[Mark, str, np.ndarray]] = [
        ("points", "Observed", ~outcome.is_above & ~outcome.is_below),
        ("above", "At least this", outcome.is_above),
        ("below", "At most this", outcome.is_below),
    ]
    for mark, words, is_own in kinds:
        if len(own := shown[is_own[shown]]):
            layers.append(layer(mark, words, own, outcome.values[own]))
    caption = "Each row's range holds 95% of what the fit simulates for it, so about 1 point in 20 should lie outside."
    caption += f" These are a random {len(shown)} of {rows.sum():,} rows." * bool(len(shown) < rows.sum())
    at = PictureAxis(title="row", scale="whole")
    return Panel(title=f"{name}, row by row", caption=caption, at=at, value=PictureAxis(title=name), layers=layers)


def _histogram(name: str, outcome: Outcome, rows: np.ndarray, replicates: Floats) -> Panel:
    values, weights = outcome.values[rows], outcome.weights[rows]
    low, high = np.quantile(values, [_FAR, 1 - _FAR], weights=weights, method="inverted_cdf")
    is_whole = not ((values % 1).any() or (replicates % 1).any())
    count = int(np.clip(np.sqrt(weights.sum()), 5, _MOST_BINS))
    width = np.ceil((high - low + 1) / _MOST_BINS) if is_whole else (high - low) / count or 1.0
    start = low - 0.5 if is_whole else low
    count = int(np.ceil((high - low + 1) / width)) if is_whole else count

    def shares(each: Floats) -> Floats:
        bins = np.nan_to_num((each - start) // width).clip(0, count - 1).astype(np.int64)
        return np.asarray(np.bincount(bins, weights, count) / weights.sum())

    at = start + width * (np.arange(count) + 0.5)
    simulated = _simulated("intervals", at, np.array([shares(each) for each in replicates]), weights)
    caption = f"The bars are the data. {_reading(weights)} The two end bars take in all that lies beyond them."
    return Panel(
        title=f"{name}, against data that the fit simulates",
        caption=caption,
        at=PictureAxis(title=name, scale="whole" if is_whole else "number"),
        value=PictureAxis(title="share of rows", scale="share"),
        layers=[layer("bars", "Observed", at, shares(values)), simulated],
    )


def _beyond(name: str, outcome: Outcome, rows: np.ndarray, replicates: Floats) -> Panel:
    """Replicates are not censored, so a histogram of the values as recorded would differ under a perfect model."""
    from_start = replace(outcome, entries=np.full(len(rows), -np.inf))  # Replicates are truncated as the data are.
    weights, (times, shares) = outcome.weights[rows], kaplan_meier(from_start, rows)
    at = np.linspace(outcome.values[rows].min(), times[-1], _MOST_BINS)
    beyond = np.column_stack([(replicates > each) @ weights for each in at]) / weights.sum()
    return Panel(
        title=f"{name}, against data that the fit simulates",
        caption=f"The steps are the data, allowing for censored rows. {_reading(weights)}",
        at=PictureAxis(title=name),
        value=PictureAxis(title="share of rows above", scale="share"),
        layers=[
            layer("steps", "Observed", np.r_[at[0], times], np.r_[1, shares]),
            _simulated("line", at, beyond, weights),
        ],
    )


def _simulated(mark: Mark, at: Floats, shares: Floats, weights: Floats) -> Layer:
    """A row that stands for many is simulated once, so the replicates' spread would then be far too wide."""
    if (weights == 1).all():
        return fitted(mark, "Simulated", at, shares)
    return layer(mark, "Simulated", at, shares.mean(axis=0))


def _reading(weights: Floats) -> str:
    if (weights == 1).all():
        return "They should mostly lie within the ranges, which hold 95% of the simulated data sets."
    return "They should lie near the average of the simulated data sets."
