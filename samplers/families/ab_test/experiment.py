"""An experiment's rows by variant, and what a metric makes of them."""

from typing import Any, Literal, NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, Symbol
from drawbridge.samplers.families.fields import Categories
from drawbridge.samplers.families.inputs import Level
from drawbridge.samplers.families.messages import listed, refuse
from drawbridge.samplers.families.priors import Range
from drawbridge.samplers.families.roles import Roles
from drawbridge.samplers.families.rows import Mask, Rows
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import Template, table_of
from drawbridge.samplers.job import Target

_NAMES = ("variant", "variants", "control", "rate", "best", "lift", "loss", "difference", "trials", "exposure", "n")
_OWN_NAMES = ("sigma", "dispersion", "conversion", "spend", "shape")
_VARIANTS, VARIANT = Symbol("variants"), Symbol("variant")
RATE = Symbol("rate")[VARIANT]
"""Each row's."""


class OutcomeModel(NamedTuple):
    """How a row's outcome is distributed."""

    outcome: Symbol
    distribution: Snippet
    noun: str
    """What `rate` is, in the user's words."""
    mean: Snippet = RATE


class Experiment:
    def __init__(self, target: Target, params: dict[str, Any], roles: tuple[str, ...]) -> None:
        self.roles = Roles(table_of(target), params["columns"], ("variant", *roles))
        self.template = Template(params["priors"], _NAMES + _OWN_NAMES)
        self.is_independent = params["noise"] == "independent"
        self.variant = self.roles.required("variant")

    def read(self, *columns: str | None, counted: Literal["if_named", "yes_or_no", "any"] = "if_named") -> Rows:
        self.rows = self.roles.rows([*columns, self.variant], [self.variant], counted)
        self.variants = _as_listed(self.rows.categories(self.variant))
        levels = self.variants.levels
        if len(levels) < 2:
            detail = f"A test compares two or more variants, but '{self.variant}' has only {listed(levels)}."
            refuse(self.rows.table.pointer, detail)
        self.template.read(Level("variant", self.variant, list(levels)), self.rows)
        self.template.levels(_VARIANTS, levels)
        self.sizes = self.sums(np.ones(self.rows.count))
        """How many rows each variant has."""
        return self.rows

    def sums(self, values: Floats | Mask) -> Floats:
        return np.bincount(self.variants.codes, values * self.rows.frequencies).astype(float)

    def on_rows(self, by_variant: Floats) -> Floats:
        return by_variant[self.variants.codes]

    @property
    def has_totals(self) -> bool:
        return bool((self.sizes == 1).all())

    def require_users(self, advice: str = "") -> None:
        """One value for each variant is a total or a mean, which shows nothing of how much users differ."""
        if self.has_totals:
            detail = f"Each variant has one row, but this metric needs a row for each user, those with 0 too{advice}."
            refuse(self.rows.table.pointer, detail)

    def outcome(self, name: str, values: Floats) -> Symbol:
        return self.template.data(self.template.reported(name), values)

    def parameter(self, name: str, default: str, allowed: Range, *arguments: Floats | list[str]) -> None:
        """One element for each variant. The default is already fitted to each one's rows, so it is never widened."""
        texts = [each if isinstance(each, list) else list(map(figure, each)) for each in arguments]
        self.template.labelled_parameter(name, _VARIANTS, default, allowed, arguments=texts)
        self.template.default_priors.clear()

    def warn_of_small(self, is_small: Mask, cause: str) -> None:
        if is_small.any():
            names = listed([self.variants.levels[code] for code in np.flatnonzero(is_small)])
            self.template.warn("small_variant", f"There is too little data on {names}: {cause}. Collect more.")


def _as_listed(found: Categories) -> Categories:
    """With the levels in order of first appearance."""
    order = np.argsort(np.unique(found.codes, return_index=True)[1])
    return Categories(np.argsort(order)[found.codes], tuple(found.levels[code] for code in order))
