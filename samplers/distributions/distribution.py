"""What every distribution shares. A subclass with a `name` is an entry in the registry."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, Self

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.elementwise import floor, log, log1mexp, where
from drawbridge.samplers.compiler.graph import GraphError, Node, as_node, broadcast_shapes, shape_text
from drawbridge.samplers.compiler.loops import bisect
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.reductions import split_factor
from drawbridge.samplers.distributions.domains import REAL, Condition, Domain, all_hold

DISTRIBUTIONS: dict[str, type[Distribution]] = {}

BatchMap = Callable[[Node, int], Node]
"""Applied to an argument, with the number of its last axes that belong to one draw."""


class ArgumentError(GraphError):
    def __init__(self, argument: str, message: str) -> None:
        super().__init__(message)
        self.argument = argument


class Slot:
    """A place in a distribution's argument list."""

    name: str

    def __init__(self, example: Any, forms: dict[str, Domain | None]) -> None:
        self.example = example
        self.forms = forms
        """The domain under each name that it may be given by, its own first. None marks a distribution."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.forms = {name if form == "" else form: domain for form, domain in self.forms.items()}


class Argument(Slot):
    """A numeric argument. Each alternative names its domain, and the conversion to this argument."""

    def __init__(self, domain: Domain, example: Any, **alternatives: tuple[Domain, Callable[[Node], Node]]) -> None:
        super().__init__(example, {"": domain, **{name: form[0] for name, form in alternatives.items()}})
        self._conversions = {name: form[1] for name, form in alternatives.items()}

    def __get__(self, distribution: Distribution, owner: type) -> Node:
        for name, convert in self._conversions.items():
            if name in distribution.given:
                return convert(distribution.given[name])
        return distribution.given[self.name]


class Inner(Slot):
    """An argument that is itself a distribution."""

    def __init__(self, example: str) -> None:
        super().__init__(example, {"": None})

    def __get__(self, distribution: Distribution, owner: type) -> Distribution:
        assert distribution.inner is not None
        return distribution.inner


class Distribution:
    """A distribution with its arguments. Their leading axes broadcast to `batch_shape`, one draw for each element.

    An entry gives its arguments, `support`, `log_density`, `log_tail` and `draw`. Its docstring is its summary.
    """

    name: ClassVar[str]
    slots: ClassVar[tuple[Slot, ...]] = ()
    domains: ClassVar[dict[str, Domain | None]] = {}
    is_log_concave: ClassVar[bool] = False
    """Or nearly so, in its value and in each argument alone, on an unconstrained scale. The rest can add modes."""

    def __init_subclass__(cls) -> None:
        cls.slots = tuple(slot for slot in vars(cls).values() if isinstance(slot, Slot)) or cls.slots
        cls.domains = {name: domain for slot in cls.slots for name, domain in slot.forms.items()}
        if "name" in vars(cls):
            DISTRIBUTIONS[cls.name] = cls

    def __init__(self, inner: Distribution | None = None, /, **given: Node) -> None:
        self.inner = inner
        self.given = given
        """The arguments, under the names that they were given by."""

    # What an entry defines

    @property
    def support(self) -> Domain:
        return REAL

    @property
    def event_shape(self) -> Shape:
        return ()

    @property
    def is_normalised(self) -> bool:
        return self.inner is None or self.inner.is_normalised

    @property
    def has_atom(self) -> bool:
        """Whether a continuous distribution also has mass at a point, which no sampler of ours can reach."""
        return self.inner is not None and self.inner.has_atom

    def log_density(self, x: Node) -> Node:
        """With its normalising constant, for `x` in the support."""
        raise NotImplementedError

    def log_tail(self, x: Node, upper: bool) -> Node:
        """log P(X > x) if `upper`, and otherwise log P(X <= x), for `x` in the support."""
        raise GraphError(f"{self.name} has no distribution function, so it cannot be truncated or censored")

    def log_conditionals(self, x: Node) -> Node | None:
        """For one joint draw, the log density of each element given the others. None without a closed form."""
        return None

    def draw(self, noise: Noise) -> Node:
        """Shaped `noise.shape + event_shape`."""
        raise GraphError(f"{self.name} cannot be drawn from")

    def relations(self) -> list[tuple[str, Condition]]:
        """Conditions between arguments, each with the argument to blame."""
        return []

    def location_and_scale(self, coordinates: Node) -> tuple[Node, Node] | None:
        """Where the unconstrained coordinates lie and how widely, if that lets a sampler non-centre them."""
        return None

    # What follows from it

    @property
    def inner_batch_shape(self) -> Shape:
        return self.inner.batch_shape if self.inner else ()

    @property
    def batch_shape(self) -> Shape:
        own = (node.shape[: max(node.ndim - self.rank_of(name), 0)] for name, node in self.given.items())
        return broadcast_shapes(self.inner_batch_shape, *own)

    def rank_of(self, argument: str) -> int:
        domain = self.domains[argument]
        return domain.rank if domain else 0

    def own_conditions(self) -> list[tuple[str, Condition]]:
        """What each of this distribution's own arguments must meet."""
        domains = ((name, self.domains[name], node) for name, node in self.given.items())
        found = [(name, each) for name, domain, node in domains if domain for each in domain.conditions(node)]
        return found + self.relations()

    def conditions(self) -> list[Condition]:
        """What all its arguments must meet, those of an inner distribution too."""
        return [condition for _, condition in self.own_conditions()] + (self.inner.conditions() if self.inner else [])

    def support_conditions(self, x: Node) -> list[Condition]:
        return self.support.conditions(x)

    def log_probability(self, x: Node) -> Node:
        """The log density at any `x`."""
        return where(all_hold(self.support_conditions(x)), self.log_density(x), -math.inf)

    def log_cumulative(self, x: Node, upper: bool) -> Node:
        """`log_tail` at any `x`."""
        support = self.support
        x = floor(x) if support.whole else x
        below = x < support.low if support.whole or self.has_atom else x <= support.low
        before, after = (0.0, -math.inf) if upper else (-math.inf, 0.0)
        return where(below, before, where(x >= support.high, after, self.log_tail(x, upper)))

    def log_between(self, after: Node, up_to: Node) -> Node:
        """log P(after < X <= up_to), from whichever tails are small."""
        tail = self.log_cumulative
        above, below = tail(after, True), tail(up_to, False)
        from_above = above + log1mexp(tail(up_to, True) - above)
        return where(above < below, from_above, below + log1mexp(tail(after, False) - below))

    def quantile(self, share: Node) -> Node:
        """The least value with that share of the mass at or below it, for a share between 0 and 1."""
        return self.invert(log(share), broadcast_shapes(self.batch_shape, share.shape))

    def invert(self, log_share: Node, shape: Shape) -> Node:
        """By bisection in log space, so it is exact however far out in the lower tail."""
        support = self.support
        start = as_node(support.low) - (1.0 if support.whole or self.has_atom else 0.0)
        return bisect(lambda x: self.log_cumulative(x, False) >= log_share, start, as_node(support.high), shape)

    def map_batch(self, function: BatchMap) -> Self:
        """The same distribution, with `function` applied to each argument."""
        inner = self.inner.map_batch(function) if self.inner else None
        return type(self)(inner, **{name: function(node, self.rank_of(name)) for name, node in self.given.items()})

    def size_of(self, argument: str) -> int:
        value = self.given[argument].value
        if value is None or value.shape:
            raise ArgumentError(argument, f"'{argument}' must be one number that comes from data")
        return int(value)


def tail_from(known: Node, known_is_upper: bool, upper: bool) -> Node:
    """The wanted tail, given one of the two."""
    return known if known_is_upper == upper else log1mexp(known)


def vector_length(centre: Node, name: str, spread: Shape) -> int:
    """The length of a draw, from its centre and the last axes of the argument `name`. One centre serves all."""
    lengths = {*spread, *(length for length in centre.shape[-1:] if length != 1)}
    if len(lengths) > 1:
        raise ArgumentError(
            name,
            f"'{name}' has shape {shape_text(spread)}, which does not fit a centre of {shape_text(centre.shape[-1:])}",
        )
    return lengths.pop()


class LocationScale(Distribution):
    """`location + spread * z`, for a standard z that the entry describes."""

    def placement(self) -> tuple[Node, Node]:
        """The location and the spread. By default, the arguments `loc` and `scale`."""
        return self.given["loc"], self.given["scale"]

    def standard_log_density(self, z: Node) -> Node:
        raise NotImplementedError

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        raise NotImplementedError

    def standard_draw(self, noise: Noise) -> Node:
        raise NotImplementedError

    def standardise(self, x: Node) -> Node:
        location, spread = self.placement()
        factor, by_row = split_factor(1 / spread)
        return (x - location) * by_row * factor

    def log_density(self, x: Node) -> Node:
        return self.standard_log_density(self.standardise(x)) - log(self.placement()[1])

    def log_tail(self, x: Node, upper: bool) -> Node:
        return self.standard_log_tail(self.standardise(x), upper)

    def draw(self, noise: Noise) -> Node:
        location, spread = self.placement()
        return location + spread * self.standard_draw(noise)

    def location_and_scale(self, coordinates: Node) -> tuple[Node, Node] | None:
        return self.placement()


class Scaled(LocationScale):
    """`scale * z`, for a positive z. Its unconstrained coordinate is the logarithm, so the scale is a location."""

    def placement(self) -> tuple[Node, Node]:
        return as_node(0), self.given["scale"]

    def location_and_scale(self, coordinates: Node) -> tuple[Node, Node] | None:
        return log(self.placement()[1]), as_node(1)
