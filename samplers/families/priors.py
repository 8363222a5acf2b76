"""`params.priors`: the user's distributions, matched to a family's parameters and held to their ranges."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.graph import as_node, placeholder
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.errors import json_pointer, suggestion
from drawbridge.samplers.families.family import Param
from drawbridge.samplers.families.messages import listed, refuse
from drawbridge.samplers.language import calls
from drawbridge.samplers.language.context import CONSTANTS, Namespace
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.parser import parse_distribution
from drawbridge.samplers.language.source import clean, excerpt
from drawbridge.samplers.language.syntax import Call, Number, Statement
from drawbridge.samplers.language.values import Value, number_text

PRIORS = Param(
    "priors",
    "texts",
    'Distributions in place of the default priors, by the name of the variable as reported: `{"x": "normal(0, 1)"}`.',
)


@dataclass(frozen=True)
class Range:
    """What a parameter can be."""

    low: float = -math.inf
    high: float = math.inf
    shapes: tuple[Shape, ...] = ((),)
    """Those that a draw from its prior may have."""
    ordered: bool = False
    only: str | None = None
    """The one distribution that suits it, if there is just one."""


ANY, POSITIVE, SHARE = Range(), Range(0), Range(0, 1)


class _Outline(Evaluator):
    """Reads a prior for its shape and support alone. Which names exist is checked later, with the whole model."""

    def lookup(self, name: str) -> Value:
        return super().lookup(name) if name.lower() in CONSTANTS else Value.plain(placeholder(name, (), 0))


def _loosely(name: str) -> str:
    """Also R's `(Intercept)`, and an interaction in another order."""
    return ":".join(sorted("".join(clean(name).replace("`", "").split()).casefold().strip("()").split(":")))


class Priors:
    def __init__(self, given: Mapping[str, str] | None) -> None:
        self._given = dict(given or {})
        self._loose: dict[str, list[str]] = {}
        for key in self._given:
            self._loose.setdefault(_loosely(key), []).append(key)
        self._matched: dict[str, str] = {}
        self._offered: list[str] = []

    def key_for(self, name: str, names: set[str]) -> str | None:
        """The user's key for `name`. One that is exactly another of the model's `names` is left for that."""
        near = [
            key
            for key in self._loose.get(_loosely(name), ())
            if key not in names and self._matched.get(key, name) == name
        ]
        return name if name in self._given else near[0] if near else None

    def offer(self, name: str) -> None:
        self._offered += [name] * (name not in self._offered)

    def take(self, name: str, names: set[str], allowed: Range, offered: bool = True) -> tuple[str, str] | None:
        """The user's prior for `name` and the pointer to it, if there is one."""
        if offered:
            self.offer(name)
        key = self.key_for(name, names)
        if key is None:
            return None
        self._matched[key] = name
        pointer = json_pointer("target", "params", "priors", key)
        return _fitted(parse_distribution(self._given[key], pointer), name, allowed, pointer), pointer

    def take_word(self, name: str, names: set[str], word: str) -> bool:
        key = self.key_for(name, names)
        if key is None or self._given[key].strip().lower().removesuffix("()") != word:
            return False
        self._matched[key] = name
        return True

    def take_chance(self, name: str, names: set[str]) -> float | None:
        """The prior of something that is so or not, and that the family weighs itself."""
        self.offer(name)
        if (key := self.key_for(name, names)) is None:
            return None
        self._matched[key], pointer = name, json_pointer("target", "params", "priors", key)
        prior = parse_distribution(self._given[key], pointer).right
        assert isinstance(prior, Call)
        is_plain = prior.function == "bernoulli" and prior.keywords in ((None,), ("p",))
        chance = float(written.text) if is_plain and isinstance(written := prior.children[0], Number) else 0.0
        if not 0 < chance < 1:
            refuse(pointer, f"The prior of '{name}' must be bernoulli(p), with a number above 0 and below 1.")
        return chance

    def refuse_unmatched(self) -> None:
        for key in (key for key in self._given if key not in self._matched):
            advice = f"{suggestion(key, self._offered)} Priors can be set for {listed(self._offered)}."
            detail = f"'{excerpt(key)}' is not a parameter of this model, or has a prior already.{advice}"
            refuse(json_pointer("target", "params", "priors", key), detail)


def _fitted(prior: Statement, name: str, allowed: Range, pointer: str) -> str:
    """The prior's text, truncated to the parameter's range where it reaches outside."""
    call = prior.right
    assert isinstance(call, Call)
    with prior.place.blamed():
        called = calls.distribution(_Outline(Namespace(Table(None)), prior), call, ["ordered"] * allowed.ordered)
    support = called.distribution.support
    if allowed.only not in (None, call.function):
        refuse(pointer, f"The prior of '{name}' must be {allowed.only}(...).")
    if support.whole or called.distribution.has_atom:
        refuse(pointer, f"'{name}' is continuous, so its prior cannot be {call.function}.")
    if called.axes.shape not in allowed.shapes:
        wanted = f"have shape {list(allowed.shapes[-1])}" if allowed.shapes[-1] else "be of a single number"
        refuse(pointer, f"The prior of '{name}' must {wanted}, but it has shape {list(called.axes.shape)}.")
    low, high = interval(as_node(support.low))[0], interval(as_node(support.high))[1]
    arguments = [prior.text_of(each) for each in call.children]
    arguments = [f"{key}={text}" if key else text for key, text in zip(call.keywords, arguments, strict=True)]
    for keyword, end, passes in (
        ("lower", allowed.low, low < allowed.low),
        ("upper", allowed.high, high > allowed.high),
    ):
        if passes:
            if keyword in call.keywords or call.function == "uniform" or low >= allowed.high or high <= allowed.low:
                side = "below" if keyword == "lower" else "above"
                refuse(pointer, f"'{name}' cannot be {side} {number_text(end)}, but this prior's bounds allow it.")
            arguments.append(f"{keyword}={number_text(end)}")
    if allowed.ordered and "ordered" not in call.keywords:
        arguments.append("ordered=true")
    return f"{call.function}({', '.join(arguments)})"
