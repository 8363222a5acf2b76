"""The rewrites that `auto` applies to a model, in order. Each leaves the posterior as it is, and easier to sample."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace

from drawbridge.samplers.compiler.graph import Node, constant, inputs_of, substitute
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.language.model import Model, Parameter, Term
from drawbridge.samplers.posterior.effects.reading import Effects, read_effects
from drawbridge.samplers.posterior.latent.marginal import Marginal, integrate_series
from drawbridge.samplers.posterior.shrinkage import centre_shrunken
from drawbridge.samplers.posterior.structure import can_be_drawn, structure_of


@dataclass(frozen=True)
class Formulation:
    """A model as it is to be sampled."""

    parts: Sequence[Model]
    """Models that share no parameter, so that the posterior is their product."""
    stored: Sequence[Node]
    """What each draw stores, over the parts' parameters."""
    predictive: Sequence[Parameter] = ()
    """The parameters that are in no part, and are drawn as each draw is stored."""
    marginal: Marginal | None = None
    """Set if latent Gaussian series were integrated out. They too are drawn as each draw is stored."""
    effects: Effects | None = None
    """Set if the one part is a regression whose group effects can be drawn in blocks."""
    fallback: Formulation | None = None
    """Without `marginal` or `effects`, for a posterior that proves not to suit them."""

    @property
    def integrated(self) -> Sequence[Parameter]:
        return self.marginal.latents if self.marginal else ()


def _draw_predictive_last(formulation: Formulation) -> Formulation:
    """Takes out the parameters that no data depend on, such as missing outcomes, unless there is nothing else.

    Left in, they hold their parents back: 200 missing counts pin their rate to where it last was.
    """
    (model,) = formulation.parts
    needed = {node for term in model.likelihood for node in _inputs(term)}
    predictive: list[Parameter] = []
    demands: list[Term] = []
    for parameter in reversed(model.parameters if needed else []):
        prior = parameter.prior
        if parameter.node in needed or not can_be_drawn(parameter):
            needed.update(_parents(parameter))
            continue
        predictive.insert(0, parameter)
        # What it demands of its arguments, such as a positive rate, still limits its parents.
        if conditions := tuple(each for each in prior.conditions if parameter.node not in inputs_of([each.holds])):
            demands.append(Term("likelihood", prior.name, prior.place, prior.shape, constant(0), conditions))
            needed.update(_inputs(demands[-1]))

    draws: dict[Node, Node] = {}
    for unknown in predictive:
        draw = broadcast_to(unknown.distribution.draw(Noise(unknown.prior.shape)), unknown.node.shape)
        (draws[unknown.node],) = substitute([draw], draws)
    remaining = [parameter for parameter in model.parameters if parameter.node not in draws]
    model = replace(model, parameters=remaining, likelihood=[*model.likelihood, *demands])
    return Formulation([model], substitute(formulation.stored, draws), predictive) if predictive else formulation


def _integrate_series_out(formulation: Formulation) -> Formulation:
    """Leaves NUTS the few scales of a Gaussian series, without the funnel between those and the series itself."""
    (model,) = formulation.parts
    if not (marginal := integrate_series(model)):
        return formulation
    stored, fallback = substitute(formulation.stored, marginal.draws), _split_independent_parts(formulation)
    return replace(formulation, parts=[marginal.model], stored=stored, marginal=marginal, fallback=fallback)


def _split_independent_parts(formulation: Formulation) -> Formulation:
    """Each hard part is then searched and sampled in its own few dimensions. The plain ones stay together."""
    parts = []
    for model in formulation.parts:
        components = _components(model)
        hard = [each for each in components if len(components) > 1 and not structure_of(each).is_plain]
        taken = {id(item) for each in hard for item in (*each.parameters, *each.likelihood)}
        rest = [each for each in model.parameters if id(each) not in taken]
        terms = [term for term in model.likelihood if id(term) not in taken]
        parts += [*hard, replace(model, parameters=rest, likelihood=terms)] if rest or not hard else hard
    return replace(formulation, parts=parts)


def _standardise_effects(formulation: Formulation) -> Formulation:
    if formulation.marginal or len(formulation.parts) > 1 or not (effects := read_effects(formulation.parts[0])):
        return formulation
    stored = substitute(formulation.stored, effects.values)
    return replace(formulation, parts=[effects.model], stored=stored, effects=effects, fallback=formulation)


def _centre_shrunken(formulation: Formulation, started: Container[Node]) -> Formulation:
    if formulation.marginal or formulation.effects:
        return formulation
    parts, stored = [], formulation.stored
    for model, values in (centre_shrunken(part, started) for part in formulation.parts):
        parts.append(model)
        stored = substitute(stored, values) if values else stored
    return replace(formulation, parts=parts, stored=stored)


def _components(model: Model) -> list[Model]:
    """The groups of parameters that no term joins, each with its terms. Arrays are kept whole."""
    groups = {parameter.node: {parameter.node} for parameter in model.parameters}
    touched = [_inputs(term) for term in model.likelihood]
    for nodes in (*touched, *([each.node, *_parents(each)] for each in model.parameters)):
        joined = set[Node]().union(*(groups[node] for node in nodes if node in groups))
        groups |= dict.fromkeys(joined, joined)
    return [
        replace(
            model,
            parameters=[each for each in model.parameters if each.node in group],
            likelihood=[term for term, nodes in zip(model.likelihood, touched, strict=True) if group & {*nodes}],
        )
        for group in {id(group): group for group in groups.values()}.values()
    ]


REWRITES: Sequence[Callable[[Formulation], Formulation]] = (
    _draw_predictive_last,
    _integrate_series_out,
    _split_independent_parts,
    _standardise_effects,
)


def formulate(model: Model, stored: Sequence[Node], rewrites: bool, started: Container[Node] = ()) -> Formulation:
    """`started` holds the parameters that the job gives starting values."""
    formulation = Formulation([model], stored)
    for rewrite in REWRITES if rewrites else ():
        formulation = rewrite(formulation)
    return _centre_shrunken(formulation, started) if rewrites else formulation


def _inputs(term: Term) -> list[Node]:
    return inputs_of([term.log_density, term.guard, *(term.distribution.given.values() if term.distribution else ())])


def _parents(parameter: Parameter) -> list[Node]:
    return _inputs(parameter.prior) + inputs_of([bound for bound in parameter.domain.bounds if bound is not None])
