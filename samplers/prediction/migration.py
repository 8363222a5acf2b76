"""The recipe of a fit that was stored without one, made from its request.

A family may write another model today than it did then. So today's must be shown to be the one that was fitted.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import reduce
from typing import NoReturn

import numpy as np

from drawbridge.samplers.compiler.graph import evaluate
from drawbridge.samplers.compiler.noise import is_random
from drawbridge.samplers.draws import MemoryStore, StoredDraws, column_ranges
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.families.registry import FAMILIES, lower
from drawbridge.samplers.job import Job
from drawbridge.samplers.language.parser import parse_statement
from drawbridge.samplers.language.source import Source, places
from drawbridge.samplers.language.syntax import Expression, Number, OperatorChain, names_in
from drawbridge.samplers.plan import Plan, check_job, plan_program
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.result import Notice


def migrated(
    draws: StoredDraws, job: Job, statements: Sequence[str], converged: bool, warnings: Sequence[Notice]
) -> StoredFit:
    """`statements` are those of the fit's result. Raises `InvalidJob`."""
    try:
        plan = _as_fitted(job, statements)
    except InvalidJob as refusal:
        _refuse(f"its request is no longer accepted ({refusal})")
    if _structure(statements, plan) != _structure(plan.statements, plan):
        _refuse("its statements differ")
    stored, now = ([each for each in own if each.role == "parameter"] for own in (draws.variables, plan.variables))
    if {(each.name, each.shape, each.labels) for each in stored} != {
        (each.name, each.shape, each.labels) for each in now
    }:
        _refuse("its parameters differ")
    if draws.draws:
        _check_quantities(draws, plan)
    plan.keep_recipe(parts := MemoryStore(), converged, warnings)
    return StoredFit(draws, parts)


def _as_fitted(job: Job, statements: Sequence[str]) -> Plan:
    """The stored statements, if the family still makes their columns, and otherwise the model that it writes today."""
    family = FAMILIES.get(job.target.family)
    if family is None or family.earlier_params is None:
        return check_job(job)
    program = lower(job.target.model_copy(update={"params": family.earlier_params | job.target.params}))
    return plan_program(job, replace(program, sources=[Source(text, "/target") for text in statements]))


def _structure(statements: Sequence[str], plan: Plan) -> set[Hashable]:
    """The statements, without the priors that read no other parameter. Stored draws do not depend on those."""
    parameters = {each.name for each in plan.model.parameters} - set(plan.model.program.table)
    estimated = {name for name, value in plan.model.names.items() if value.node.value is None}
    parsed = map(parse_statement, places([Source(text, "") for text in statements]))
    return {
        (each.kind, each.counter, *map(_meaning, filter(None, (each.left, each.right, each.steps))))
        for each in parsed
        if each.kind != "~" or each.name not in parameters or not estimated.isdisjoint(names_in(each.right))
    }


def _meaning(node: Expression) -> Hashable:
    """The same for two expressions that differ only in spacing, needless brackets and how a number is written."""
    children = tuple(map(_meaning, node.children))
    if isinstance(node, Number):
        return float(node.text)
    if isinstance(node, OperatorChain) and set(node.operators) <= set("+-*/@"):
        return reduce(lambda left, step: (left, *step), zip(node.operators, children[1:], strict=True), children[0])
    own = (getattr(node, key, None) for key in ("name", "text", "operator", "operators", "function", "keywords"))
    return repr((type(node), *own)), tuple(map(bool, getattr(node, "bounds", ()))), children


def _check_quantities(draws: StoredDraws, plan: Plan) -> None:
    """What was derived from the first draw must come out the same, which shows that columns are centred as then."""
    first = next(draws.read_blocks(0))[0]
    stored = {each.name: first[columns] for each, columns in column_ranges(draws.variables) if each.role != "statistic"}
    inputs = {each.node: stored[each.name].reshape(each.node.shape) for each in plan.model.parameters}
    pairs = zip(plan.variables, plan.nodes, strict=True)
    nodes = {each.name: node for each, node in pairs if each.name in stored and not is_random(node)}
    for name, value in zip(nodes, evaluate(list(nodes.values()), inputs), strict=True):
        if value.size != stored[name].size or not np.allclose(value.ravel(), stored[name], 1e-6, 1e-9, True):
            _refuse(f"'{name}' comes out otherwise")


def _refuse(cause: str) -> NoReturn:
    detail = f"The fit was stored by an earlier release, and this one writes another model for it: {cause}."
    raise InvalidJob(Problem("", f"{detail} Its draws can still be read. To predict, submit the fit again."))
