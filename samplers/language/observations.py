"""`data ~ distribution`: likelihood terms, with censoring and frequencies."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.elementwise import logical_not, not_equal, where
from drawbridge.samplers.compiler.graph import Node, as_node, constant
from drawbridge.samplers.distributions.discrete import Bernoulli
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.distributions.domains import ASCENDING, BOUND, COUNT, NON_NEGATIVE, Condition, Domain
from drawbridge.samplers.language import calls, imputation, subscripts
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.model import Observation, Parameter, Term
from drawbridge.samplers.language.parameters import fit_to
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Index, Statement
from drawbridge.samplers.language.values import Value, align, first_true, row_text


@dataclass(frozen=True)
class Observed:
    observation: Observation
    term: Term
    imputed: Parameter | Value | None
    """Its nulls: a parameter, or random draws where no sampler could move them."""
    completed: Value
    """The left side, with `imputed` in place of its nulls."""


def observed_name(statement: Statement) -> str:
    return statement.name if statement.name and not statement.subscripts else statement.text_of(statement.left)


def observe(evaluator: Evaluator) -> Observed:
    statement = evaluator.statement
    name = observed_name(statement)
    left, missing = imputation.left_side(evaluator)
    called = calls.distribution(evaluator, statement.right, ("ordered", *calls.OBSERVATION_MODIFIERS))
    distribution, rank = called.distribution, len(called.distribution.event_shape)
    if np.prod(called.axes.shape) == 1:
        left = left.with_axes(len(called.axes.shape))
    missing = missing.reshape(left.shape)
    fit_to(evaluator.axes(statement.left, left), called)
    rows = left.shape[: left.node.ndim - rank]
    modifiers = {key: _row_modifier(evaluator, key, called, left, rank) for key in calls.OBSERVATION_MODIFIERS}
    power = _merge_weight(modifiers)
    censored = _censored_rows(modifiers)
    if (ends := modifiers["at_most"]) is not None:
        modifiers["at_most"] = _interval_ends(ends, left.node, modifiers["right_censored"])

    exempt = constant(missing) if rank or censored is None else constant(missing) | censored
    conditions = distribution.support_conditions(left.node)
    if "ordered" in called.modifiers and evaluator.whole_number(called.modifiers["ordered"], 0):
        conditions += [
            each._replace(event_rank=0)
            for each in ASCENDING.conditions(left.with_axes(1).node)
            if each.holds.value is not None
        ]
    if not missing.any() or not rank or _is_unbounded(distribution.support):
        conditions = [_excused(condition, exempt) for condition in conditions]
    else:
        raise Fault(
            f"'{name}' is null{row_text(first_true(missing))}, and part of a {distribution.name} draw cannot be imputed"
        )
    calls.enforce(evaluator, conditions + _censoring_conditions(distribution, left.node, modifiers), statement.left)
    _claim_cells(evaluator, modifiers["frequency"], rank)

    imputed: Parameter | Value | None = None
    value, completed, kept = left.node, left, None
    if missing.any():
        if distribution.has_atom:
            imputed = imputation.as_draws(missing, distribution)
        else:
            imputed, completed = imputation.as_parameter(name, left, missing, distribution, statement.place)
        if rank:
            value = completed.node
        else:
            kept, rows = imputation.positions_of(~missing), (int((~missing).sum()),)
            pick = partial(imputation.pick, rows=left.shape, positions=kept)
            distribution, value = imputation.at_rows(distribution, left.shape, kept), pick(value)
            modifiers = {key: node if node is None else pick(node) for key, node in modifiers.items()}
    term = _term(evaluator, name, rows, distribution, value, modifiers)
    observation = Observation(name, left, called.distribution, statement.place)
    return Observed(observation, replace(term, rows=kept, power=power), imputed, completed)


def _merge_weight(modifiers: dict[str, Node | None]) -> float:
    """Put the weights into `frequency`, which multiplies each row's log density. Returns `Term.power`."""
    weight, frequency = modifiers["weight"], modifiers["frequency"]
    if weight is None:
        return 1.0
    modifiers["frequency"] = weight if frequency is None else frequency * weight
    if not weight.shape and weight.value:
        modifiers["weight"] = None
        return float(weight.value)
    if frequency is not None:
        raise Fault("beside frequency, weight must be one number above 0")
    return 1.0


def _is_unbounded(support: Domain) -> bool:
    return support.structure is None and not support.whole and support.bounds == (None, None)


def _excused(condition: Condition, exempt: Node | None) -> Condition:
    if exempt is None or not np.any(exempt.value) or condition.demand == "ascend":
        return condition
    return condition._replace(holds=condition.holds | exempt)


def _censored_rows(modifiers: dict[str, Node | None]) -> Node | None:
    left, right = modifiers["left_censored"], modifiers["right_censored"]
    if left is None or right is None:
        return right if left is None else left
    both = np.asarray((left & right).value)
    if both.any():
        raise Fault(f"a value cannot be both left and right censored, as it is{row_text(first_true(both > 0))}")
    return left | right


def _interval_ends(ends: Node, value: Node, is_censored: Node | None) -> Node:
    if is_censored is None:
        raise Fault("'at_most' ends the range of a right-censored row, so it needs right_censored=")
    ends = where(is_censored, ends, np.inf)
    if (is_empty := np.asarray((ends <= value).value) > 0).any():
        raise Fault(f"'at_most' must be above the recorded value, but{row_text(first_true(is_empty))} it is not")
    return ends


def _censoring_conditions(
    distribution: Distribution, value: Node, modifiers: dict[str, Node | None]
) -> list[Condition]:
    """A censored value may lie outside the support, but must leave some of it on the censored side."""
    low, high = (as_node(end) for end in (distribution.support.low, distribution.support.high))
    is_null, found = not_equal(value, value), []
    if (flags := modifiers["left_censored"]) is not None:
        has_mass_at_low = distribution.support.whole or distribution.has_atom
        holds, demand = (value >= low, "be at least") if has_mass_at_low else (value > low, "be above")
        found.append(
            Condition(holds | is_null | logical_not(flags), value, f"allow a lower value, and so {demand}", bound=low)
        )
    if (flags := modifiers["right_censored"]) is not None:
        holds = (value < high) | is_null | logical_not(flags)
        found.append(Condition(holds, value, "allow a higher value, and so be below", bound=high))
    return found


def _claim_cells(evaluator: Evaluator, frequency: Node | None, rank: int) -> None:
    """Refuse to count an element of a column twice, as `y ~ ...` beside `y[0] ~ ...` would."""
    left = evaluator.statement.left
    column = evaluator.column_of(left.children[0] if isinstance(left, Index) else left)
    if column is None:
        return
    shape = column.numbers.shape
    cells = Value.plain(constant(np.arange(column.numbers.size).reshape(shape)))
    picked = np.asarray((subscripts.index(evaluator, cells, left) if isinstance(left, Index) else cells).node.value)
    if frequency is not None:
        picked = picked[np.broadcast_to(np.asarray(frequency.value) > 0, picked.shape[: picked.ndim - rank])]
    claimed = np.zeros(shape, bool)
    claimed.flat[picked.astype(int).ravel()] = True
    earlier = evaluator.namespace.observed_cells.setdefault(column.name, [])
    for place, taken in earlier:
        if (both := claimed & taken).any():
            raise Fault(
                f"'{column.name}' is given a distribution twice{row_text(first_true(both))}: here, and in {place}", 0
            )
    earlier.append((evaluator.statement.place, claimed))


def _term(
    evaluator: Evaluator,
    name: str,
    rows: Shape,
    distribution: Distribution,
    value: Node,
    modifiers: dict[str, Node | None],
) -> Term:
    log_density = distribution.log_density(value)
    for key, upper in (("left_censored", False), ("right_censored", True)):
        if (flags := modifiers[key]) is not None:
            log_density = where(flags, distribution.log_cumulative(value, upper), log_density)
    if (ends := modifiers["at_most"]) is not None:
        log_density = where(ends < np.inf, distribution.log_between(value, ends), log_density)
    if log_density.value is not None and not (log_density.value > -np.inf).all():
        row = first_true(~(log_density.value > -np.inf))
        raise Fault(f"'{name}' is impossible{row_text(row)} under {evaluator.text(evaluator.statement.right)}", 0)
    censored = _censored_rows(modifiers)
    conditions = distribution.conditions() + [
        _excused(each, censored) for each in distribution.support_conditions(value)
    ]
    return Term(
        "likelihood",
        name,
        evaluator.statement.place,
        rows,
        log_density,
        tuple(condition for condition in conditions if condition.holds.value is None),
        frequency=modifiers["frequency"],
        is_weighted=modifiers["weight"] is not None,
        distribution=distribution,
        value=value,
        left_censored=modifiers["left_censored"],
        right_censored=modifiers["right_censored"],
        at_most=modifiers["at_most"],
        is_censored=censored is not None and bool(np.any(censored.value)),
    )


def _row_modifier(
    evaluator: Evaluator, key: str, called: calls.CalledDistribution, left: Value, rank: int
) -> Node | None:
    written = called.modifiers.get(key)
    if written is None:
        return None
    value, count = evaluator.value(written), left.node.ndim - rank
    rows = evaluator.axes(evaluator.statement.left, left)._replace(shape=left.shape[:count], labels=left.labels[:count])
    with evaluator.at(written):
        if value.node.value is None:
            raise Fault(f"'{key}' must come from data alone")
        if align(rows, evaluator.axes(written, value)).shape != rows.shape:
            raise Fault(f"'{key}' has shape {list(value.shape)}, but the rows have shape {list(rows.shape)}")
    domain = {"frequency": COUNT, "weight": NON_NEGATIVE, "at_most": BOUND}.get(key, Bernoulli.support)
    calls.enforce(evaluator, domain.conditions(value.node), written, key)
    return value.node
