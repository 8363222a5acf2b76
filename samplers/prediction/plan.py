"""A prediction, checked: what it will store, as graphs over the fit's stored variables."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from drawbridge.samplers import limits
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.graph import GraphError, Node, budget, inputs_of, topological
from drawbridge.samplers.draws import Variable
from drawbridge.samplers.errors import InvalidJob, Problem, suggestion
from drawbridge.samplers.families.messages import listed, refuse
from drawbridge.samplers.families.registry import derivations
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.language.syntax import names_in
from drawbridge.samplers.prediction.average import Averager, settings
from drawbridge.samplers.prediction.extrapolation import far_outside
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.request import PredictionRequest
from drawbridge.samplers.prediction.rows import NewRows
from drawbridge.samplers.prediction.scope import Scope
from drawbridge.samplers.result import Notice

DEFAULT_VALUES = 1 << 25
"""Unless `draws` is given, a prediction is thinned to about this many numbers: 256 MB."""
LEAST_DEFAULT_DRAWS = 400
"""Over all chains."""


@dataclass(frozen=True)
class PredictionPlan:
    fit: StoredFit
    request: PredictionRequest
    variables: tuple[Variable, ...]
    nodes: tuple[Node, ...]
    """Each variable's value, over `inputs`."""
    inputs: dict[str, Node]
    """By the name that each is stored under in the fit."""
    draws: int
    """Per chain."""
    statements: list[str]
    notices: list[Notice]
    observed: dict[Variable, Floats]
    """What was recorded of the outcomes that are simulated on the fit's own rows."""

    @property
    def chains(self) -> int:
        return self.fit.draws.chains

    @property
    def work(self) -> int:
        """Roughly, the numbers that one draw touches."""
        return max(self.columns, *(node.size for node in topological(self.nodes)))

    @property
    def columns(self) -> int:
        return sum(variable.size for variable in self.variables)

    @property
    def output_bytes(self) -> int:
        return 8 * self.columns * self.chains * self.draws


def check_prediction(fit: StoredFit, request: PredictionRequest) -> PredictionPlan:
    """Raises `InvalidJob`."""
    edits = settings(fit, request.average)
    try:
        with budget():
            scope = Scope(NewRows(fit, request, edits[0]))
            if request.average:
                scope.derived |= Averager(scope, request, request.average).values()
            names = [*(scope.derived or _reported_by_default(scope))]
            names += scope.derive(derivations(request.derive, "/derive"))
            notices = _check_use(scope)
            reported = _reported(scope, request.keep or names)
    except GraphError as fault:
        refuse("/data", f"The prediction cannot be built: {fault}.")
    notices = [*scope.density.latents.notices, *notices, *far_outside(scope, edits)]
    needed = set(inputs_of(reported.values()))
    inputs = {name: node for name, node in fit.fitted.inputs.items() if node in needed}
    columns = sum(variable.size for variable in reported)
    draws = _draws_to_use(notices, request.draws, columns, fit.draws.chains, fit.draws.draws)
    return PredictionPlan(
        fit,
        request,
        tuple(reported),
        tuple(reported.values()),
        inputs,
        draws,
        scope.statements,
        list(dict.fromkeys(notices)),
        _observed(scope, reported),
    )


def _reported_by_default(scope: Scope) -> list[str]:
    """A family's response that reads a column which the new rows may lack, and do, is left out."""
    fit = scope.rows.fit
    optional = (
        {name for each in fit.family.inputs if each.is_optional for name in each.symbols} if fit.family else set()
    )
    responses = [
        name
        for name in (fit.family.reported if fit.family else ())
        if (optional & scope.rows.absent).isdisjoint(names_in(fit.flow.defined[name][0].right))
    ]
    return [*responses, *scope.outcomes, *fit.recipe.reported]


def _check_use(scope: Scope) -> list[Notice]:
    new, read = scope.rows.users, scope.rows.read
    unused = [name for name in new if name not in read]
    if not unused:
        return []
    detail = f"The fit has no column {listed(unused)}, and 'derive' reads none so named.{suggestion(unused[0], read)}"
    if len(unused) == len(new) and not scope.rows.fit.family:
        refuse("/data", detail)
    return [Notice("unused_data", detail)]


def _reported(scope: Scope, names: list[str]) -> dict[Variable, Node]:
    fit, known, reported = scope.rows.fit, set(scope.names()), {}
    row_labels = fit.row_labels if scope.rows.request.data is None else None
    for position, name in enumerate(names):
        if name not in known:
            detail = f"'{excerpt(name)}' is not an outcome, a parameter or a derived quantity."
            refuse(f"/keep/{position}", detail + suggestion(name, known))
        value = scope.get(name)
        has_rows = fit.family and name in (fit.family.outcome, *fit.family.reported)
        labels = (row_labels, *value.labels[1:]) if row_labels and has_rows else value.labels
        if value.node.size:
            reported[Variable(name, value.shape, "predicted" if name in scope.outcomes else "derived", labels)] = (
                value.node
            )
    if not reported:
        refuse(
            "/derive",
            "The fit has no observed rows to simulate. Say what to compute in 'derive', or name it in 'keep'.",
        )
    return reported


def _observed(scope: Scope, reported: Iterable[Variable]) -> dict[Variable, Floats]:
    fit, found = scope.rows.fit, {}
    for variable in reported:
        if variable.role == "predicted" and scope.rows.changed_axes.isdisjoint(fit.flow.tables):
            recorded = fit.fitted.recorded(scope.outcomes[variable.name])
            if fit.family and fit.family.scores:
                recorded = fit.table[fit.family.scores].numbers[recorded]
            if recorded.value is not None and recorded.size == variable.size:
                found[replace(variable, role="observed")] = np.asarray(recorded.value)
    return found


def _draws_to_use(notices: list[Notice], asked: int | None, columns: int, chains: int, stored: int) -> int:
    if columns > limits.MAX_COLUMNS:
        detail = f"One draw holds {columns:,} numbers, past the limit of {limits.MAX_COLUMNS:,}."
        raise InvalidJob(Problem("/data", f"{detail} Send fewer rows, or name fewer variables in 'keep'."))
    draws = min(stored, asked or max(DEFAULT_VALUES // columns, LEAST_DEFAULT_DRAWS) // chains)
    if draws > (most := limits.MAX_OUTPUT_BYTES // (8 * columns * chains)):
        size = f"{chains} chains of {draws:,} draws of {columns:,} numbers"
        detail = f"{size} are past the limit of {limits.MAX_OUTPUT_BYTES // 2**30} GiB. Ask for at most {most:,} draws."
        raise InvalidJob(Problem("/draws", detail))
    if asked is None and draws < stored:
        message = f"One draw holds {columns:,} numbers, so {draws:,} of each chain's {stored:,} draws were used."
        notices.append(Notice("thinned", f"{message} Set `draws` for more, and for each row's R-hat and ESS."))
    return draws
