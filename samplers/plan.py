"""A job, checked: its model, what it will store, and how large that is. Nothing here loads LLVM or Numba."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from drawbridge.samplers import limits
from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.graph import Node
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.draws import DrawStore, Variable
from drawbridge.samplers.errors import InvalidJob, Problem, suggestion
from drawbridge.samplers.families.recipe import write_recipe
from drawbridge.samplers.families.registry import FAMILIES, lower
from drawbridge.samplers.job import Job
from drawbridge.samplers.language.checker import check
from drawbridge.samplers.language.flow import Flow
from drawbridge.samplers.language.initial_values import initial_values
from drawbridge.samplers.language.model import Model, Parameter, Program
from drawbridge.samplers.language.parser import parse_statement
from drawbridge.samplers.language.source import excerpt, places
from drawbridge.samplers.posterior.conditionals.proposals import check_proposals
from drawbridge.samplers.prior_only import check_priors
from drawbridge.samplers.result import Notice

FIRST_DRAWS = 1000
"""Per chain, when the job names no number."""
_LARGEST_REPORTED_INTERMEDIATE = 100


@dataclass(frozen=True)
class ObservedShape:
    name: str
    shape: Shape


@dataclass(frozen=True)
class Plan:
    job: Job
    model: Model
    variables: tuple[Variable, ...]
    """Parameters, then derived quantities, each in the order written."""
    nodes: tuple[Node, ...]
    """Each variable's value, over the model's parameters."""
    starts: tuple[dict[Node, Floats], ...] | None
    """If `init` gives values: for each chain, those of some parameters."""
    proposals: Mapping[Parameter, Distribution] = field(default_factory=dict)
    max_output_bytes: int = limits.MAX_OUTPUT_BYTES
    """Chains are not extended past this."""

    @property
    def observed(self) -> tuple[ObservedShape, ...]:
        return tuple(ObservedShape(each.name, each.value.shape) for each in self.model.observations)

    @property
    def observed_data(self) -> dict[Variable, Floats]:
        """Each observed left side, with NaN for its nulls."""
        return {
            Variable(
                each.name, each.value.shape, "observed", each.value.labels, each.distribution.support.whole
            ): np.asarray(each.value.node.value)
            for each in self.model.observations
        }

    def keep_recipe(self, store: DrawStore, converged: bool, warnings: Sequence[Notice]) -> None:
        """Store what a prediction needs beside the draws."""
        is_distribution = FAMILIES[self.job.target.family].kind == "distribution"  # A new draw is any stored one.
        reported = [parameter.name for parameter in self.model.parameters if is_distribution]
        write_recipe(store, self.model, list(self.observed_data), converged, warnings, reported)

    @property
    def statements(self) -> list[str]:
        return self.model.statements

    @property
    def notices(self) -> list[Notice]:
        return self.model.notices

    @property
    def columns(self) -> int:
        return sum(variable.size for variable in self.variables)

    @property
    def output_bytes(self) -> int:
        return 8 * self.columns * self.job.sampler.chains * (self.job.sampler.draws or FIRST_DRAWS)

    @property
    def first_steps(self) -> int:
        """Of all chains, from the end of warm-up until their draws are first judged."""
        sampler = self.job.sampler
        return sampler.chains * sampler.thin * (sampler.draws or FIRST_DRAWS)

    @property
    def most_draws(self) -> int:
        """Per chain, within the limits on output."""
        return (
            min(limits.MAX_TOTAL_DRAWS, self.max_output_bytes // (8 * max(self.columns, 1))) // self.job.sampler.chains
        )


def check_job(job: Job) -> Plan:
    """Raises `InvalidJob`."""
    return plan_program(job, lower(job.target))


def plan_program(job: Job, program: Program) -> Plan:
    """For a job whose target has been lowered already. Raises `InvalidJob`."""
    if job.prior_only and job.loo:
        raise InvalidJob(Problem("/loo", "loo scores a fit to the data, which 'prior_only' ignores. Remove either."))
    model = check_priors(program) if job.prior_only else check(program)
    stored = stored_variables(model, job.keep)
    starts, proposals = initial_values(model, job.sampler), check_proposals(model, job.sampler.proposal or {})
    plan = Plan(job, model, tuple(stored), tuple(stored.values()), starts, proposals)
    check_size(plan)
    _check_method(plan)
    if job.loo:
        _check_loo(model)
    return plan


def stored_variables(model: Model, keep: list[str] | None) -> dict[Variable, Node]:
    names = [each.name for each in model.parameters] + [each.name for each in model.quantities]
    for position, name in enumerate(keep or ()):
        if name not in names:
            detail = f"'{excerpt(name)}' is not a parameter or a derived quantity.{suggestion(name, names)}"
            raise InvalidJob(Problem(f"/keep/{position}", detail))

    def is_reported(name: str, by_default: bool = True) -> bool:
        return by_default and name not in model.program.hidden if keep is None else name in keep

    stored = {
        Variable(
            each.name, each.node.shape, "parameter", each.labels, each.is_discrete, is_reported(each.name)
        ): each.node
        for each in sorted(model.parameters, key=lambda each: each.prior.place.number)
    }
    for quantity in sorted(model.quantities, key=lambda each: each.place.number):
        node = quantity.value.node
        is_intermediate = quantity.is_used and node.size > _LARGEST_REPORTED_INTERMEDIATE
        if node.size and is_reported(quantity.name, node.value is None and not is_intermediate):
            stored[Variable(quantity.name, node.shape, "derived", quantity.value.labels)] = node
    return stored


def check_size(plan: Plan) -> None:
    sampler = plan.job.sampler
    if plan.columns > limits.MAX_COLUMNS:
        detail = (
            f"One draw holds {plan.columns:,} numbers, past the limit of {limits.MAX_COLUMNS:,}. Name fewer in 'keep'."
        )
        raise InvalidJob(Problem("/keep", detail))
    if (sampler.draws or FIRST_DRAWS) > plan.most_draws:
        detail = (
            f"{sampler.chains} chains of {sampler.draws or FIRST_DRAWS:,} draws of {plan.columns:,} numbers are "
            f"past the limits of {limits.MAX_TOTAL_DRAWS:,} draws in all and {limits.MAX_OUTPUT_BYTES // 2**30} GiB. "
            f"Ask for at most {plan.most_draws:,} draws, and use 'thin' for a longer run or 'keep' for fewer numbers."
        )
        raise InvalidJob(Problem("/sampler/draws", detail))


def _check_loo(model: Model) -> None:
    if any(term.kind == "potential" for term in model.likelihood):
        _check_potentials(model)
    if not any(term.kind == "likelihood" and 0 not in term.shape for term in model.likelihood):
        detail = (
            "loo measures how well a fit predicts observed data, and this job has none. "
            "It needs an observed statement, such as y ~ normal(mu, sigma)."
        )
        raise InvalidJob(Problem("/loo", detail))


def _check_potentials(model: Model) -> None:
    """A `target +=` is part of the prior for `loo`, unless it reads the data that would be left out."""
    statements = [parse_statement(place) for place in places(model.program.sources)]
    flow = Flow(statements, dict.fromkeys(model.program.table, ()), {})
    observed = flow.columns_read([each.left for each in flow.observed], through_subscripts=False)
    for statement in statements:
        if statement.kind == "+=" and (read := observed & flow.columns_read([statement.right])):
            detail = (
                f"loo leaves out one observed row at a time, but 'target +=' in {statement.place} reads "
                f"'{min(read)}' and has no rows. Write it as an observed statement, such as y ~ normal(mu, sigma), "
                "or remove 'loo'."
            )
            raise InvalidJob(Problem("/loo", detail))


def _check_method(plan: Plan) -> None:
    method = plan.job.sampler.method
    discrete = [parameter.name for parameter in plan.model.parameters if parameter.is_discrete]
    if discrete and not plan.job.sampler.traits.moves_discrete:
        detail = f"'{discrete[0]}' is discrete, and {method} moves only continuous values. Use 'auto' or 'gibbs'."
        raise InvalidJob(Problem("/sampler/method", detail))
