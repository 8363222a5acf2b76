"""What the form of a model, apart from any value of its density, says about how to sample it."""

from dataclasses import dataclass

from drawbridge.samplers.compiler.graph import inputs_of
from drawbridge.samplers.distributions.composite import Mixture
from drawbridge.samplers.language.model import Model
from drawbridge.samplers.posterior.rewrites import can_be_drawn


@dataclass(frozen=True)
class Structure:
    continuous_size: int = 1
    has_discrete: bool = False
    can_be_drawn: bool = False
    """Whether nothing is observed and every prior has exact draws."""
    mixed_prior: str | None = None
    """A continuous parameter whose prior is a mixture, or is switched by a discrete parameter."""


def structure_of(model: Model) -> Structure:
    switches = {parameter.node for parameter in model.parameters if parameter.is_discrete}
    continuous = [parameter for parameter in model.parameters if not parameter.is_discrete]
    mixed = (
        each.name
        for each in continuous
        if isinstance(each.distribution, Mixture) or (switches and switches & {*inputs_of([each.prior.log_density])})
    )
    is_drawn = not model.likelihood and all(map(can_be_drawn, model.parameters))
    return Structure(sum(each.node.size for each in continuous), bool(switches), is_drawn, next(mixed, None))
