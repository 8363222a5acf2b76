"""Estimates side by side: an experiment's variants, and a meta-analysis's forest plot."""

import numpy as np
from scipy import special

from drawbridge.app.pictures.curve import MAX_LEVELS
from drawbridge.app.pictures.layers import fitted, layer
from drawbridge.app.pictures.predicted import predict
from drawbridge.app.pictures.recorded import model_column, predictors_of
from drawbridge.samplers.families.finding import INTERVAL, chance
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.schemas.pictures import Panel, PictureAxis

_MOST_STUDIES = 60


def variant_panels(fit: StoredFit, view: str | None) -> list[Panel]:
    assert fit.family
    outline, found = fit.family.outline, predict(fit, ["rate", "best", "difference"])
    rates, best, differences = (found[name].values for name in ("rate", "best", "difference"))
    labels = found["rate"].labels[0] or ()
    control = labels.index(fit.table["control"].labels.distinct[0])
    shown = np.union1d(np.argsort(-best.mean(axis=0), kind="stable")[:MAX_LEVELS], control)
    others = shown[shown != control]
    few = f" These are the {len(shown)} likeliest to be best, of {len(labels):,}." * (len(shown) < len(labels))
    return [
        Panel(
            title="The variants side by side",
            caption=f"Each dot is a variant's estimate, and its bar the 95% interval.{few}",
            at=PictureAxis(
                title="variant",
                scale="labels",
                labels=[f"{labels[at]} (chance of being best: {chance(best[:, at])})" for at in shown],
            ),
            value=PictureAxis(title=outline.subject, scale="share" if outline.is_share else "number"),
            layers=[fitted("intervals", "Estimate", np.arange(len(shown)), rates[:, shown])],
        ),
        Panel(
            title=f"The difference from {labels[control]}",
            caption="A bar that clears 0 is a clear difference, even if the variants' own bars overlap.",
            at=PictureAxis(title="variant", scale="labels", labels=[labels[at] for at in others]),
            value=PictureAxis(title="percentage points" if outline.is_share else outline.subject),
            layers=[
                layer("rule", "No difference", value=[0]),
                fitted("intervals", "Estimate", range(len(others)), differences[:, others] * 100**outline.is_share),
            ],
        ),
    ]


def forest_panels(fit: StoredFit, view: str | None) -> list[Panel]:
    family = fit.family
    assert family
    effects, errors = model_column(fit, family.outcome), model_column(fit, "se")
    shown = np.sort(np.argsort(errors, kind="stable")[:_MOST_STUDIES])
    given, reach = effects[shown], special.ndtri(INTERVAL[-1]) * errors[shown]
    names = [f"Row {label}" for label in fit.row_labels or range(fit.row_count)]
    for study in predictors_of(fit):
        names = study.cells(study.values)
    pooled = {"mu": "Overall"} | ({"new_study": "A new setting"} if "new_study" in fit.flow.defined else {})
    found = predict(fit, list(pooled))
    overall = np.column_stack([found[name].values for name in pooled])
    caption = "Each study has its own estimate and 95% interval, as given. Below them is the overall effect"
    caption += ", and the range of true effects to expect in a new setting." if len(pooled) > 1 else "."
    caption += f" These are the {len(shown)} most precise of {len(effects):,}." * (len(shown) < len(effects))
    return [
        Panel(
            title="The studies and their overall effect",
            caption=caption,
            at=PictureAxis(title="study", scale="labels", labels=[*(names[at] for at in shown), *pooled.values()]),
            value=PictureAxis(title=family.outline.subject),
            series=["As given", "Fitted"],
            layers=[
                layer("rule", "No effect", value=[0]),
                layer("intervals", "", range(len(shown)), given, given - reach, given + reach, series=0),
                fitted("intervals", "", len(shown) + np.arange(len(pooled)), overall, series=1),
            ],
        )
    ]
