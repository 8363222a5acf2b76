"""The data against the fitted curve along one column, for a regression or a dose-response curve."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from drawbridge.app.pictures.layers import fitted, layer, sample_note, some_of
from drawbridge.app.pictures.predicted import Draws, predict, with_inputs
from drawbridge.app.pictures.recorded import (
    Outcome,
    Predictor,
    commonest,
    is_size,
    model_column,
    predictors_of,
    sizes_of,
)
from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.families.formula.inputs import Total
from drawbridge.samplers.families.inputs import Input
from drawbridge.samplers.families.rows import Mask
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.schemas.pictures import Layer, Mark, Panel, PictureAxis, Scale

_PLACES = 100
"""Along a curve: five for each knot of a default smooth."""
MAX_SERIES, MAX_LEVELS = 6, 30
"""As many colours as can be told apart, and as many rows as fit on a screen."""
_BINS, _ROWS_A_BIN = 12, 10
"""Yes-or-no outcomes are pooled into shares, of enough rows that a share is not just 0 or 1."""
_UNSENT = "\0"


def curve_panels(fit: StoredFit, view: str | None) -> list[Panel]:
    return [_Curve(fit, view).panel()]


class _Curve:
    def __init__(self, fit: StoredFit, view: str | None) -> None:
        assert fit.family
        self._fit, self._family, self._outline = fit, fit.family, fit.family.outline
        self._outcome, self._sizes = Outcome.of_family(fit), sizes_of(fit)
        self._values = self._outcome.values / self._sizes
        if self._outline.offset:
            offsets = model_column(fit, self._outline.offset)
            self._sizes = np.exp(offsets) if self._outline.has_log_link else self._sizes
            self._values = self._values / np.exp(offsets) if self._outline.has_log_link else self._values - offsets
        self._weights = self._outcome.weights * (self._sizes > 0)

        columns = predictors_of(fit)
        everyone = Predictor("", "labels", np.zeros(fit.row_count), ("All rows",))
        self._x = next((each for each in columns if each.name == view), everyone)
        self._groups = [each for each in columns if each.kind == "groups"]
        others = [each for each in columns if each is not self._x and each.kind != "groups"]
        self._has_categories = bool(self._family.scores)
        can_split = not self._has_categories and self._x.kind != "groups"
        self._split = next((each for each in others if can_split and 1 < len(each.levels) <= MAX_SERIES), None)
        self._held = {each.name: (each, each.typical(self._weights)) for each in others if each is not self._split}
        self._levels = commonest(self._x.codes, self._weights, MAX_LEVELS) if self._x.levels else np.empty(0, np.int64)
        self._response = self._family.reported[0] if self._has_categories else self._family.mean
        self._is_share = self._outline.is_share or self._has_categories
        self._is_pooled = self._is_share and bool((sizes_of(fit) <= 1).all())
        # A band of new cases is comparable with the points only if those differ in nothing that it holds still.
        self._shows_cases = self._family.simulates and not (
            self._is_share or self._held or self._groups or self._outline.offset or self._reads_errors()
        )

    def _reads_errors(self) -> bool:
        return any(isinstance(each, Total) and each.is_optional for each in self._family.inputs)

    def panel(self) -> Panel:
        x, split, layers = self._x, self._split, list[Layer]()
        series = [f"{split.name}: {level}" for level in split.levels] if split else []
        is_drawn = (self._weights > 0) & (np.isin(x.codes, self._levels) if x.levels else True)
        is_sampled = np.zeros(len(is_drawn), bool)
        is_sampled[some_of(np.flatnonzero(is_drawn))] = True
        parts = [is_drawn & (split.codes == code) for code in range(len(series))] if split else [is_drawn]
        grids = [self._grid(rows) for rows in parts]
        found = self._group_means() if x.kind == "groups" else self._on_grids(grids)
        means, ends = found[self._response], np.cumsum([len(grid) for grid in grids])
        mark: Mark = "intervals" if x.levels else "line"
        for code, (rows, grid, end) in enumerate(zip(parts, grids, ends, strict=True)):
            own, at, colour = slice(end - len(grid), end), self._places(grid), code if split else None
            if not len(grid):
                continue
            if self._has_categories:
                labels = means.labels[1] or ()
                for place, level in enumerate(commonest(self._values.astype(np.int64), self._weights, MAX_SERIES)):
                    series.append(f"{self._outline.subject}: {labels[level]}")
                    layers.append(self._pooled(rows, (self._values == level) * 1.0, place))
                    layers.append(fitted(mark, "Fitted", at, means.values[:, own, level], place))
                continue
            if self._shows_cases and not x.levels:
                cases = found[self._family.outcome].values[:, own]
                layers.append(fitted("band", "95% of new cases", at, cases, colour))
            layers += [self._pooled(rows, self._values, colour)] if self._is_pooled else []
            layers += [] if self._is_pooled else self._points(rows & is_sampled, colour)
            layers.append(fitted(mark, "Fitted", at, means.values[:, own], colour))
        scale: Scale = "labels" if x.levels else "time" if x.kind == "dates" else "whole" if x.step else "number"
        return Panel(
            title=f"{self._outline.subject} by {x.name}" if x.name else self._outline.subject,
            caption=self._caption(int(is_drawn.sum())),
            at=PictureAxis(
                title=x.name,
                scale="logarithmic" if self._is_logarithmic else scale,
                labels=[x.levels[code] for code in self._levels],
            ),
            value=PictureAxis(title=self._value_title(), scale="share" if self._is_share else "number"),
            series=series,
            layers=layers,
        )

    @property
    def _is_logarithmic(self) -> bool:
        return self._x.kind == "logarithmic" and not self._x.levels

    def _grid(self, rows: Mask) -> Floats:
        """Within the range of these rows, so that no curve is drawn where it has no data."""
        x = self._x
        seen = np.unique(x.values[rows])
        if x.levels or len(seen) < 2:
            return seen
        if self._is_logarithmic:  # A dose of 0 has a place of its own.
            return np.union1d(seen[:1], np.geomspace(seen[seen > 0][0], seen[-1], _PLACES))
        even = np.linspace(seen[0], seen[-1], _PLACES)
        return np.unique(np.round(even / x.step) * x.step if x.step else even)

    def _places(self, values: Floats) -> Floats:
        return np.searchsorted(self._levels, values).astype(float) if self._x.levels else values

    def _on_grids(self, grids: list[Floats]) -> dict[str, Draws]:
        every = np.concatenate(grids)
        data: dict[str, Any] = {name: each.cells(np.full(len(every), at)) for name, (each, at) in self._held.items()}
        data[self._x.name or "row"] = self._x.cells(every)
        if self._split:
            codes = np.repeat(np.arange(len(grids), dtype=float), [len(grid) for grid in grids])
            data[self._split.name] = self._split.cells(codes)
        keep = [self._response, *[self._family.outcome] * self._shows_cases]
        return predict(with_inputs(self._fit, self._for_one_unit), keep, data=data, group_effects=False)

    def _for_one_unit(self, source: Input) -> Input:
        """A row of the curve is one trial with no offset, even if their columns are predictors too."""
        if isinstance(source, Total) and (is_size(source) or source.symbol == self._outline.offset):
            return replace(source, names=[_UNSENT], is_optional=True, default=float(is_size(source)))
        return source

    def _group_means(self) -> dict[str, Draws]:
        """Each group's own rows are averaged, since a group need not occur with typical values of other columns."""
        found = predict(self._fit, ["average"], average={"by": self._x.name, "of": self._response})["average"]
        means, codes, weights = found.values[:, self._levels], self._x.codes, self._outcome.weights

        def averaged(values: Floats) -> Floats:
            return np.asarray((np.bincount(codes, weights * values) / np.bincount(codes, weights))[self._levels])

        if self._outline.offset and not self._outline.has_log_link:
            means = means - averaged(model_column(self._fit, self._outline.offset))
        return {self._response: Draws(means if self._has_categories else means / averaged(self._sizes), found.labels)}

    def _points(self, rows: Mask, series: int | None) -> Iterator[Layer]:
        above, below = self._outcome.is_above, self._outcome.is_below
        kinds: list[tuple[Mark, str, Mask]] = [
            ("points", "Observed", rows & ~above & ~below),
            ("above", "At least this", rows & above),
            ("below", "At most this", rows & below),
        ]
        for mark, name, own in kinds:
            if own.any():
                yield layer(mark, name, self._places(self._x.values[own]), self._values[own], series=series)

    def _pooled(self, rows: Mask, outcomes: Floats, series: int | None) -> Layer:
        x, weights = self._x.values[rows], self._weights[rows]
        bins: Integers = np.unique(x, return_inverse=True)[1]
        if not self._x.levels and bins.max() >= _BINS:
            count = int(np.clip(max(len(x), weights.sum()) // _ROWS_A_BIN, 2, _BINS))
            edges = np.quantile(x, np.arange(1, count) / count, weights=weights, method="inverted_cdf")
            bins = np.unique(np.searchsorted(edges, x), return_inverse=True)[1]
        at, shares = (np.bincount(bins, weights * v) / np.bincount(bins, weights) for v in (x, outcomes[rows]))
        return layer(
            "points", "Observed share", self._places(at.round() if self._x.levels else at), shares, series=series
        )

    def _value_title(self) -> str:
        subject = self._outline.subject
        if self._is_share:
            return "share of rows" if self._has_categories else f"chance of {subject}"
        offset = next((each for each in self._family.inputs if each.symbols == [self._outline.offset]), None)
        if not isinstance(offset, Total):
            return subject
        written = " + ".join(offset.text[start:end] for start, end in offset.spans)
        if not self._outline.has_log_link:
            return f"{subject} − ({written})"
        is_plain = written.replace("`", "") == f"log({offset.names[0]})"
        return f"{subject} per {offset.names[0] if is_plain else f'exp({written})'}"

    def _caption(self, count: int) -> str:
        x, what = self._x, "chance" if self._is_share else "average" if self._family.simulates else "quantile"
        text = f"The large dots are the fitted {what}" if x.levels else f"The line is the fitted {what}"
        text += f", {'with bars for' if x.levels else 'shaded with'} its 95% interval."
        if x.kind == "groups":
            text += " Each is for that group's own rows."
        elif self._held:
            held = [f"`{name}` at {each.text(at)}" for name, (each, at) in self._held.items()]
            more = f" and {len(held) - MAX_SERIES} more at typical values" * (len(held) > MAX_SERIES)
            text += f" It holds {', '.join(held[:MAX_SERIES])}{more}. The points are as recorded, so they can stray."
        if self._groups and x.kind != "groups":
            text += f" It is for a typical {' and '.join(f'`{each.name}`' for each in self._groups)}."
        if self._is_pooled and not x.levels:
            text += " Each point is the share among rows that lie close together."
        elif not self._is_pooled:
            text += sample_note(count)
            text += " Rows differ in weight, which the points do not show." * bool(np.ptp(self._outcome.weights))
        if len(self._levels) < len(x.levels):
            text += f" These are the {len(self._levels)} commonest of {len(x.levels):,}."
        if self._has_categories and len(np.unique(self._values)) > MAX_SERIES:
            text += f" Only the {MAX_SERIES} commonest outcomes are drawn."
        return text
