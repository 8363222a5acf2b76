"""Takes the parameters that no data depend on out of a model, to be drawn exactly as each draw is stored.

Missing outcomes and predictions are such leaves. Left in, they hold their parents back: 200 missing counts pin their
rate to where it last was.
"""

from dataclasses import dataclass, replace

from drawbridge.samplers.compiler.graph import Node, constant, inputs_of, substitute
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.language.model import Model, Parameter, Term


@dataclass(frozen=True)
class Pruned:
    model: Model
    draws: dict[Node, Node]
    """For each leaf, a random draw over the parameters that remain."""
    leaves: list[Parameter]


def can_be_drawn(parameter: Parameter) -> bool:
    return parameter.is_normalised and parameter.domain.structure != "ascending"


def prune(model: Model) -> Pruned:
    """A model that has nothing but leaves stays whole."""
    needed = {node for term in model.likelihood for node in _inputs(term)}
    leaves: list[Parameter] = []
    demands: list[Term] = []
    for parameter in reversed(model.parameters if needed else []):
        prior = parameter.prior
        if parameter.node in needed or not can_be_drawn(parameter):
            needed.update(_inputs(prior), inputs_of([bound for bound in parameter.domain.bounds if bound is not None]))
            continue
        leaves.insert(0, parameter)
        # What a leaf demands of its arguments, such as a positive rate, still limits its parents.
        if conditions := tuple(each for each in prior.conditions if parameter.node not in inputs_of([each.holds])):
            demands.append(Term("likelihood", prior.name, prior.place, prior.shape, constant(0), conditions))
            needed.update(_inputs(demands[-1]))

    draws: dict[Node, Node] = {}
    for leaf in leaves:
        draw = broadcast_to(leaf.distribution.draw(Noise(leaf.prior.shape)), leaf.node.shape)
        (draws[leaf.node],) = substitute([draw], draws)
    remaining = [parameter for parameter in model.parameters if parameter.node not in draws]
    return Pruned(replace(model, parameters=remaining, likelihood=[*model.likelihood, *demands]), draws, leaves)


def _inputs(term: Term) -> list[Node]:
    return inputs_of([term.log_density, term.guard, *(term.distribution.given.values() if term.distribution else ())])
