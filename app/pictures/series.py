"""A series with its fitted level, and the chance of a change at each time."""

import numpy as np

from drawbridge.app.pictures.layers import fitted, layer, sample_note, some_of
from drawbridge.app.pictures.predicted import predict
from drawbridge.app.pictures.recorded import Outcome, is_size, model_column, sizes_of
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.finding import chance, iso_date
from drawbridge.samplers.families.inputs import Moment
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.schemas.pictures import Panel, PictureAxis

_PLACES = 150
"""Evenly along the series, and as many again where the change may be."""


def series_panels(fit: StoredFit, view: str | None) -> list[Panel]:
    family = fit.family
    assert family
    moment = next(each for each in family.inputs if isinstance(each, Moment))
    times, positions = np.asarray(moment.times, float), model_column(fit, moment.symbol).astype(np.int64)
    outcome, counts = Outcome.of_family(fit), _frequencies(fit)
    totals, sizes = (np.bincount(positions, counts * each) for each in (outcome.values, sizes_of(fit)))
    seen = some_of(np.flatnonzero(sizes))
    layers = [layer("points", "Observed", times[seen], totals[seen] / sizes[seen])]

    index, share = predict(fit, ["index"])["index"].values.astype(np.int64), family.outline.chance_of_change
    share = 0.5 if any(each.code == "prior_only" for each in fit.recipe.warnings) else share
    odds = chance(np.array(share))
    if share > 0.5:
        near = np.quantile(index, np.linspace(0, 1, _PLACES // 2), method="inverted_cdf").astype(np.int64)
        places = np.unique(np.r_[np.linspace(0, len(times) - 1, _PLACES).astype(np.int64), near, near - 1])
        cells = list(map(iso_date, times[places])) if moment.are_dates else times[places].tolist()
        levels = predict(fit, [family.mean], data={moment.columns[0]: cells})[family.mean].values
        layers.append(fitted("line", "Fitted level", times[places], levels))
        caption = f"The line is the level if there was one change, which has a chance of {odds}."
        caption += " It is shaded with its 95% interval."
    else:  # The model's levels are those given a change, and would show a step that is most likely not there.
        layers.append(layer("rule", "Average", value=[totals.sum() / sizes.sum()]))
        caption = f"The chance of a change of level is {odds}, so none is drawn."
    caption += " Each point pools the rows of one time." * (len(times) < fit.row_count)

    subject, size = family.outline.subject, next(filter(is_size, family.inputs), None)
    per = next((f" per {name}" for name in size.columns if name in fit.users), "") if size else ""
    at = PictureAxis(
        title="row" if moment.is_optional else moment.columns[0],
        scale="time" if moment.are_dates else "number" if (times % 1).any() else "whole",
    )
    value = PictureAxis(title=subject + per, scale="share" if family.outline.is_share else "number")
    caption += sample_note(int(np.count_nonzero(sizes)), "times")
    panels = [Panel(title=f"{subject} over time", caption=caption, at=at, value=value, layers=layers)]
    if share > 0.5:
        chances = share * np.bincount(index, minlength=len(times)) / len(index)
        shown = np.union1d(np.flatnonzero(chances), [0, len(times) - 1])  # The ends give both panels one axis.
        panels.append(
            Panel(
                title="When it changed",
                caption="Each bar is the chance that this time is the first at the new level.",
                at=at,
                value=PictureAxis(title="chance", scale="share"),
                layers=[layer("bars", "Chance of a change", times[shown], chances[shown])],
            )
        )
    return panels


def _frequencies(fit: StoredFit) -> Floats:
    assert fit.family
    name = fit.family.outline.frequency
    return np.asarray(fit.users[name].numbers.value, float) if name else np.ones(fit.row_count)
