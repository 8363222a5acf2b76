"""A family's statements again, with priors widened or a likelihood weakened."""

from collections.abc import Mapping
from dataclasses import replace

from drawbridge.samplers.checks.default_priors import WIDTH_ARGUMENTS
from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.language.model import Model
from drawbridge.samplers.language.parser import parse_statement
from drawbridge.samplers.language.source import Place
from drawbridge.samplers.language.syntax import Call, Expression


def rewritten(model: Model, widths: Mapping[str, int], inflations: Mapping[str, float]) -> ReadyMade:
    """`widths` multiply those of parameters' priors, and `inflations` divide the weights of outcomes."""
    assert isinstance(model.program, ReadyMade)
    priors = ((each.prior.place, widths[each.name]) for each in model.parameters if each.name in widths)
    outcomes = ((each.place, inflations[each.name]) for each in model.observations if each.name in inflations)
    texts = {place.text: _wider(place, factor) for place, factor in priors}
    texts |= {place.text: _weaker(place, factor) for place, factor in outcomes}
    sources = [replace(each, text=texts.get(each.text, each.text)) for each in model.program.sources]
    return replace(model.program, sources=sources)


def _distribution(place: Place) -> Call:
    call = parse_statement(place).right
    assert isinstance(call, Call)
    return call


def _multiplied(place: Place, argument: Expression, factor: float) -> str:
    before, own, after = (
        place.text[: argument.start],
        place.text[argument.start : argument.end],
        place.text[argument.end :],
    )
    return f"{before}{factor:.4g} * ({own}){after}"


def _wider(place: Place, factor: int) -> str:
    prior = _distribution(place)
    argument, slots = WIDTH_ARGUMENTS[prior.function], [slot.name for slot in DISTRIBUTIONS[prior.function].slots]
    position = prior.keywords.index(argument) if argument in prior.keywords else slots.index(argument)
    return _multiplied(place, prior.children[position], factor)


def _weaker(place: Place, inflation: float) -> str:
    likelihood = _distribution(place)
    if "weight" in likelihood.keywords:
        return _multiplied(place, likelihood.children[likelihood.keywords.index("weight")], 1 / inflation)
    return f"{place.text.removesuffix(')')}, weight={1 / inflation:.4g})"
