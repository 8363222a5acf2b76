"""`prior_only`: a model without its likelihood. Its observed statements stay, so that a prediction simulates them."""

from dataclasses import replace

from drawbridge.samplers.compiler.graph import inputs_of
from drawbridge.samplers.distributions.composite import Truncated
from drawbridge.samplers.distributions.continuous import Flat
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.language.checker import check
from drawbridge.samplers.language.flow import Flow
from drawbridge.samplers.language.model import Model, Parameter, Program, Term
from drawbridge.samplers.language.parser import parse_statement
from drawbridge.samplers.language.source import places
from drawbridge.samplers.result import Notice

_NOTICE = Notice(
    "prior_only",
    "The outcomes were ignored, so these are draws from the priors. Predict from this job to see the data they imply.",
)


def check_priors(program: Program) -> Model:
    """As `check`, with only the priors in the density. Raises `InvalidJob`."""
    if isinstance(program, ReadyMade):
        sources = [replace(each, text=program.unconditioned.get(each.text, each.text)) for each in program.sources]
        program = replace(program, sources=sources)
    model = check(program)
    model.likelihood = _potentials_of_the_prior(model)
    weighed = set(inputs_of(term.log_density for term in model.likelihood))
    for parameter in model.parameters:
        if _is_improper(parameter) and parameter.node not in weighed:
            detail = (
                f"'{parameter.name}' has an improper prior in {parameter.prior.place}, which cannot be drawn from. "
                "Give it a proper one, such as a wide normal, or remove 'prior_only'."
            )
            raise InvalidJob(Problem("/prior_only", detail))
    model.notices.append(_NOTICE)
    return model


def _is_improper(parameter: Parameter) -> bool:
    prior = parameter.distribution
    is_flat = isinstance(prior.dist if isinstance(prior, Truncated) else prior, Flat)
    return is_flat and any(end is None for end in parameter.domain.bounds)


def _potentials_of_the_prior(model: Model) -> list[Term]:
    """A `target +=` that reads no data is a prior, and one that reads an outcome is not. Any other could be either."""
    program = model.program
    statements = [parse_statement(place) for place in places(program.sources)]
    flow = Flow(statements, dict.fromkeys(program.table, ()), {})
    outcomes = flow.columns_read([each.left for each in flow.observed], through_subscripts=False)
    potentials = {term.place.number: term for term in model.likelihood if term.kind == "potential"}
    for statement in (each for each in statements if each.kind == "+="):
        read = flow.columns_read([statement.right])
        if read & outcomes:
            del potentials[statement.place.number]
        elif read and not isinstance(program, ReadyMade):
            detail = (
                f"'target +=' in {statement.place} reads the data '{min(read)}', so it may be a likelihood or a prior. "
                "If it is a likelihood, remove it for this check. If it is a prior, write its numbers in the statement."
            )
            raise InvalidJob(Problem("/prior_only", detail))
    return list(potentials.values())
