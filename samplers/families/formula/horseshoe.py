"""The regularised horseshoe (Piironen and Vehtari 2017): most coefficients are near 0, and a few are left alone."""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Symbol, call
from drawbridge.samplers.families.formula.component import Setting
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import WIDTH

_EXPECTED_LARGE = 5
"""Of the coefficients, or half of them if that is fewer. The global scale's heavy tail lets the data overrule it."""


def declare_horseshoe(setting: Setting, sizes: Floats) -> Symbol:
    """Returns a coefficient for each column, whose typical changes are `sizes`."""
    template, count = setting.template, len(sizes)
    overall, local, values = (setting.symbol(f"horseshoe.{name}", True) for name in ("global", "local", "values"))
    large = min(_EXPECTED_LARGE, count / 2)
    typical = float(figure(large / (count - large) / math.sqrt(setting.weights.sum())))
    units = template.data(f"{setting.prefix}horseshoe.units", setting.scale.spread / np.asarray(sizes))
    template.distribute(overall, call.half_cauchy(typical))
    template.distribute(local[count], call.half_cauchy(1))
    template.distribute(values[count], call.normal(0, units / call.sqrt((overall * local) ** -2 + WIDTH**-2)))
    return values
