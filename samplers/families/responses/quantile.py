"""Quantile regression, by the asymmetric Laplace working likelihood.

Its posterior is centred rightly whatever the noise, but its width depends on the likelihood's scale (Yang, Wang and He
2016). So that scale is fixed where the posterior is as wide as the estimate's sandwich variance.
"""

import numpy as np
from scipy import special

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, call
from drawbridge.samplers.families.formula.component import Scale
from drawbridge.samplers.families.formula.groups import GroupEffects
from drawbridge.samplers.families.formula.predictor import LINEAR
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.responses.response import Response
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import ResponseScript
from drawbridge.samplers.language.source import Fault

POINTER = "/target/params/quantile"
LEAST_ROWS_BEYOND = 5
"""With fewer on the far side of the quantile, the density there cannot be estimated."""
_STEPS = 30
_RIDGE = 1e-9
"""Keeps a smooth's finest waves from making the equations singular."""


class Quantile(Response):
    takes = frozenset(("frequency",))

    def read(self) -> Floats:
        level, rows = self.options.quantile, self.weights.sum()
        self.subject = "the median of {}" if level == 0.5 else f"the {100 * level:g}% quantile of {{}}"
        if rows * min(level, 1 - level) < LEAST_ROWS_BEYOND:
            needed = LEAST_ROWS_BEYOND / min(level, 1 - level)
            refuse(POINTER, f"This quantile needs at least {needed:,.0f} rows, and there are {rows:,.0f}.")
        return super().read()

    def declare(self, scale: Scale) -> None:
        geometry, level = self.predictor.geometry, self.options.quantile
        waves = [each.matrix / np.sqrt(self.weights @ each.matrix**2) for each in self.predictor.smooths]
        columns = np.column_stack([geometry.basis, *waves])
        outcome = (self.working_outcome() - scale.centre * self.side.terms.has_intercept) / scale.spread
        for group in self.predictor.groups:
            outcome -= self._rough_effects(group, geometry.residuals(outcome))
        residuals = _residuals(columns, outcome, self.weights, level)
        densities = _densities(residuals, self.weights, level)
        if densities is None:
            advice = "Use fewer terms, or for counts or ratings their own likelihood."
            refuse(self.table.pointer, f"Most rows of '{self.name}' lie exactly on the fitted quantile. {advice}")
        inverse = np.linalg.inv(_gram(columns, self.weights * densities))
        coefficients = np.pad(geometry.coefficients, ((0, 0), (0, columns.shape[1] - geometry.basis.shape[1])))
        coefficients = coefficients[coefficients.any(1)] if coefficients.any() else np.eye(columns.shape[1])
        spread = coefficients @ inverse
        ratios = np.vecdot(spread @ _gram(columns, self.weights), spread) / np.vecdot(spread, coefficients)
        self._scale = float(figure(scale.spread * level * (1 - level) * ratios.max()))
        self.template.quantiles[self.symbol.name] = level

    def _rough_effects(self, group: GroupEffects, residuals: Floats) -> Floats:
        """The mean of the other rows of each row's group. Its own would draw it in, and understate the noise."""
        codes, level = group.groups.codes, self.options.quantile
        sizes, needed = np.bincount(codes, self.weights), LEAST_ROWS_BEYOND / min(level, 1 - level)
        if group.effect_names != ["Intercept"]:
            raise Fault(f"quantile regression takes no slopes by group. Write (1 | {group.name}), or an interaction")
        if sizes.mean() < needed:
            found = f"needs {needed:,.0f} rows in the average group of '{group.name}', and there are {sizes.mean():.1f}"
            raise Fault(f"this quantile {found}. Use the likelihood 'student_t', or a quantile nearer the median")
        totals = np.bincount(codes, self.weights * residuals)
        return np.asarray((totals[codes] - residuals) / np.maximum(sizes[codes] - 1, 1))

    def distribution(self) -> Snippet:
        return call.asymmetric_laplace(LINEAR, self._scale, self.options.quantile)

    def respond(self, script: ResponseScript) -> None:
        """No outcome is simulated, since the model says nothing of the rest of its distribution."""
        script.mean_name = script.report(f"{self.symbol.name}_quantile", LINEAR).name
        script.simulates = False


def _gram(columns: Floats, weights: Floats) -> Floats:
    gram: Floats = (columns.T * weights) @ columns
    return gram + _RIDGE * np.diag(np.diag(gram) + _RIDGE)


def _residuals(columns: Floats, outcome: Floats, weights: Floats, level: float) -> Floats:
    """Of the quantile's estimate, by the majorise-minimise steps of Hunter and Lange (2000)."""
    sizes, tilt = np.full(len(outcome), np.median(np.abs(outcome)) or 1.0), (2 * level - 1) * weights @ columns
    for _ in range(_STEPS):
        own = weights / sizes
        residuals: Floats = outcome - columns @ np.linalg.solve(_gram(columns, own), (own * outcome) @ columns + tilt)
        sizes = np.abs(residuals) + 1e-3 * (np.median(np.abs(residuals)) + _RIDGE)
    return residuals


def _densities(residuals: Floats, weights: Floats, level: float) -> Floats | None:
    """Each row's share of the density at the quantile: Powell's kernel, with the bandwidth of Hall and Sheather."""
    z = special.ndtri(level)
    reach = (1.96**2 * 1.5 * np.exp(-(z**2)) / (2 * np.pi) / (2 * z**2 + 1) / weights.sum()) ** (1 / 3)
    reach = min(reach, 0.9 * min(level, 1 - level))
    shares = [level - reach, level + reach]
    low, high = np.quantile(residuals, shares, weights=weights, method="inverted_cdf")
    width = (high - low) / 2
    if width < 1e-7 * np.abs(residuals).mean() + _RIDGE:
        return None
    # The uniform kernel's width, given to a logistic one of the same variance, whose tails reach every row.
    scale = width / np.pi
    densities: Floats = special.expit(residuals / scale) * special.expit(-residuals / scale) / scale
    return densities
