"""Which picture suits a fit."""

from collections.abc import Callable

import numpy as np

from drawbridge.app.pictures.curve import curve_panels
from drawbridge.app.pictures.estimates import forest_panels, variant_panels
from drawbridge.app.pictures.predicted import MAX_ROWS
from drawbridge.app.pictures.replicates import replicate_panels
from drawbridge.app.pictures.series import series_panels
from drawbridge.app.pictures.survival import survival_panels
from drawbridge.samplers.errors import InvalidJob, suggestion
from drawbridge.samplers.families.messages import find_column, refuse
from drawbridge.samplers.families.outline import PictureKind
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.request import PredictionRequest
from drawbridge.samplers.prediction.rows import NewRows
from drawbridge.samplers.prediction.scope import Scope
from drawbridge.schemas.pictures import Panel, Picture

_PANELS: dict[PictureKind, Callable[[StoredFit, str | None], list[Panel]]] = {
    "curve": curve_panels,
    "survival": survival_panels,
    "series": series_panels,
    "variants": variant_panels,
    "forest": forest_panels,
}


@np.errstate(all="ignore")
def picture_of(fit: StoredFit, view: str | None = None) -> Picture:
    """A family that names no picture gets that of a custom model. Raises `InvalidJob` for an unknown view."""
    kind = fit.family and fit.family.outline.picture
    outcomes = {} if kind else Scope(NewRows(fit, PredictionRequest())).outcomes
    views = list(outcomes)
    if fit.family and kind in ("curve", "survival"):
        views = [find_column(fit.users, name) or name for name in fit.family.outline.predictors]
    if view is not None and view not in views:
        refuse("/query/view", f"The picture has no view '{excerpt(view)}'.{suggestion(view, views)}")
    picture = Picture(views=views, view=view or next(iter(views), None))
    try:
        if kind:
            picture.panels = _PANELS[kind](fit, picture.view)
        elif picture.view is None:
            picture.note = "The model has no observed statement, so there are no data to simulate and draw."
        elif sum(each.size for each in fit.recipe.observed) > MAX_ROWS:
            picture.note = f"Replicates are drawn for up to {MAX_ROWS:,} observed values."
        else:
            picture.panels = replicate_panels(fit, picture.view, outcomes[picture.view])
    except InvalidJob as refusal:  # Some models cannot be read on other rows, and others cannot be simulated.
        picture.note = f"This cannot be drawn. {refusal.problems[0].detail}"
    return picture
