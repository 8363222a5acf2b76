"""The checked model: what every family lowers to, and all that the samplers see.

Its graphs have one input for each parameter, on the parameter's own scale.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.elementwise import where
from drawbridge.samplers.compiler.graph import Node, substitute
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.distributions.domains import Condition, Domain, all_hold
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.source import Place, Source
from drawbridge.samplers.language.values import AxisLabels, Value
from drawbridge.samplers.result import Notice


@dataclass(frozen=True)
class Program:
    """What the checker is given."""

    sources: list[Source]
    table: Table
    hidden: frozenset[str] = frozenset()
    """Names that a family uses as scaffolding, and that are reported only when `keep` asks."""
    notices: tuple[Notice, ...] = ()
    listing: tuple[str, ...] = ()
    """Names that the summary lists first, in this order."""
    starts: Mapping[str, Floats] = field(default_factory=dict)
    """Values of parameters from which chains must start, unless the job's `init` says otherwise."""


@dataclass(frozen=True, eq=False)
class Term:
    """One statement's share of the log density."""

    kind: Literal["prior", "likelihood", "potential"]
    """A potential comes from `target +=`. It is tempered as likelihood."""
    name: str
    """The statement's left side."""
    place: Place
    shape: Shape
    """Of its rows, which are independent given the parameters."""
    log_density: Node
    """Of one occurrence of each row, where `conditions` hold. It broadcasts to `shape`."""
    conditions: tuple[Condition, ...] = ()
    """Those that depend on parameters."""
    frequency: Node | None = None
    distribution: Distribution | None = None
    value: Node | None = None
    """What `distribution` is evaluated at."""
    is_censored: bool = False
    left_censored: Node | None = None
    right_censored: Node | None = None
    at_most: Node | None = None
    """Where the value of a right-censored row ends. It is infinite in all other rows."""
    rows: tuple[Node, ...] | None = None
    """Where nulls leave only some of the statement's rows: the index of each along every axis."""
    is_weighted: bool = False
    """Whether `frequency` holds weights: a row is then one observation, whose density is raised to that power."""
    power: float = 1.0
    """A weight that all rows share, by which `frequency` has been multiplied."""

    @property
    def counts(self) -> Floats | None:
        """Each row's frequency or own weight, without `power`. Shaped `shape`."""
        if self.frequency is None:
            return None
        counts = np.asarray(self.frequency.value) / self.power
        return np.broadcast_to(counts if self.is_weighted else counts.round(), self.shape)

    @property
    def guard(self) -> Node:
        """0 where the conditions hold, and otherwise -inf."""
        return where(all_hold(list(self.conditions)), 0.0, -math.inf)

    def substituted(self, replacements: Mapping[Node, Node]) -> Term:
        """For an observed term, whose value and limits are data."""

        def new(node: Node, _rank: int = 0) -> Node:
            return substitute([node], replacements)[0]

        return replace(
            self,
            log_density=new(self.log_density),
            conditions=tuple(
                each._replace(holds=new(each.holds), subject=new(each.subject)) for each in self.conditions
            ),
            distribution=self.distribution and self.distribution.map_batch(new),
        )

    @property
    def by_row(self) -> Node:
        """Shaped `shape`, before `frequency`. NaN and -inf both mean impossible."""
        return broadcast_to(self.log_density + self.guard, self.shape)


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    node: Node
    labels: AxisLabels
    domain: Domain
    """Its bounds may depend on other parameters."""
    distribution: Distribution
    prior: Term
    """It takes for granted that a continuous parameter is inside `domain`."""
    is_normalised: bool
    """Whether `prior` provably integrates to 1."""

    @property
    def is_discrete(self) -> bool:
        return self.domain.whole


@dataclass(frozen=True, eq=False)
class Quantity:
    """A derived quantity. One that calls `random` is never part of the density."""

    name: str
    value: Value
    place: Place
    is_used: bool
    """Whether another statement reads it."""


@dataclass(frozen=True, eq=False)
class Observation:
    """An observed statement, whole."""

    name: str
    value: Value
    distribution: Distribution
    place: Place


@dataclass
class Model:
    program: Program
    statements: list[str] = field(default_factory=list)
    parameters: list[Parameter] = field(default_factory=list)
    """Each after those that its prior depends on."""
    likelihood: list[Term] = field(default_factory=list)
    """Potentials included."""
    quantities: list[Quantity] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)
    names: dict[str, Value] = field(default_factory=dict)
    """What each name that the model defines stands for."""
    notices: list[Notice] = field(default_factory=list)

    @property
    def terms(self) -> list[Term]:
        return [*(parameter.prior for parameter in self.parameters), *self.likelihood]
