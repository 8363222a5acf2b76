"""What a kind of term is given, and what it must provide, to be part of a linear predictor."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, Symbol
from drawbridge.samplers.families.fields import Categories
from drawbridge.samplers.families.formula.frame import Side
from drawbridge.samplers.families.template import Template


@dataclass(frozen=True)
class Scale:
    """Where the outcome lies on the linear predictor's scale, after offsets, and how widely."""

    centre: float
    spread: float
    is_coarse: bool = False
    """Whether the outcome is counts or categories, which may put no limit on a coefficient."""


class Base(NamedTuple):
    """What a group's effect is added to: a coefficient, or the totals of coarser groups."""

    symbol: Symbol
    by: Symbol | None = None
    groups: Categories | None = None


@dataclass
class Setting:
    """What the components of one linear predictor share."""

    template: Template
    side: Side
    scale: Scale
    weights: Floats
    """Frequencies, or survey weights with a mean of 1."""
    prefix: str = ""
    """Starts its names, where a model has several linear predictors."""
    category: str | None = None
    """For a categorical outcome, the level whose predictor this is. Its coefficients are reported by label."""
    has_noise: bool = False
    """Whether the likelihood has a spread with a default prior, from which one effect for each row cannot be told."""
    residuals: Floats | None = None
    """What the components so far leave of the outcome, roughly, on the predictor's scale. Only smooths read it."""
    bases: dict[str, Base] = field(default_factory=dict)
    """By the name of an effect."""
    about: list[str] = field(default_factory=list)
    """The variables that an answer rests on."""

    def reported(self, name: str) -> Symbol:
        return self.template.reported(self.prefix + name)

    def coefficient(self, name: str) -> Symbol:
        return self.reported(name) if self.category is None else self.symbol(name, hidden=True)

    def symbol(self, name: str, hidden: bool = False) -> Symbol:
        return self.template.symbol(self.prefix + name, hidden)

    def prior_key(self, symbol: Symbol, name: str, shared: Iterable[str] = ()) -> str:
        """The most particular of the names by which the user gave a coefficient's prior, or else the plainest."""
        own = [symbol.name] if self.category is None else [f"{name}[{self.category}]", name]
        return next(filter(self.template.has_prior, [*own, *shared]), own[-1])


class Component(Protocol):
    """A kind of term: the fixed effects, a group term or a smooth."""

    def declare(self, setting: Setting) -> list[Snippet]:
        """Write its parameters, its columns, and the inputs that make those from new rows. Returns what it adds."""
