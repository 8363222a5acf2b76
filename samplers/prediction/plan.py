"""A prediction, checked: what it will store, as graphs over the fit's stored variables."""

from dataclasses import dataclass

from drawbridge.samplers import limits
from drawbridge.samplers.compiler.graph import Node, budget, inputs_of, placeholder, substitute
from drawbridge.samplers.compiler.noise import is_random
from drawbridge.samplers.draws import Variable
from drawbridge.samplers.errors import InvalidJob, Problem, suggestion
from drawbridge.samplers.families.registry import FAMILIES, derivations, lower
from drawbridge.samplers.families.rows import listed
from drawbridge.samplers.families.script import RAW_PREFIX
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.job import Job
from drawbridge.samplers.language.checker import check
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.model import Model
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.plan import stored_variables
from drawbridge.samplers.prediction.replay import custom_scope
from drawbridge.samplers.prediction.request import PredictionRequest
from drawbridge.samplers.prediction.scope import Scope, ready_made_scope
from drawbridge.samplers.result import Notice

DEFAULT_VALUES = 1 << 25
"""Unless `draws` is given, a prediction is thinned to about this many numbers: 256 MB."""
LEAST_DEFAULT_DRAWS = 400
"""Over all chains."""


@dataclass(frozen=True)
class PredictionPlan:
    request: PredictionRequest
    variables: tuple[Variable, ...]
    nodes: tuple[Node, ...]
    """Each variable's value, over `inputs`."""
    inputs: dict[str, Node]
    """By the name that each is stored under in the fit."""
    chains: int
    draws: int
    """Per chain."""
    stored_draws: int
    """The fit's, per chain."""
    statements: list[str]
    notices: list[Notice]

    @property
    def columns(self) -> int:
        return sum(variable.size for variable in self.variables)

    @property
    def output_bytes(self) -> int:
        return 8 * self.columns * self.chains * self.draws


def check_prediction(job: Job, request: PredictionRequest, chains: int, draws: int) -> PredictionPlan:
    """For a fit of `job` that stored `draws` in each of `chains`. Raises `InvalidJob`."""
    if not draws:
        raise InvalidJob(Problem("", "The fit ended before its first draw. Run it again with a longer 'timeout'."))
    model = check(lower(job.target))
    new = None if request.data is None else Table(request.data, "/data")
    with budget():
        program = model.program
        scope = ready_made_scope(model, program, new) if isinstance(program, ReadyMade) else custom_scope(model, new)
    if FAMILIES[job.target.family].kind == "distribution":  # A new draw of it is any of the stored ones.
        scope.reported += [parameter.name for parameter in model.parameters]
    scope.reported += scope.define(derivations(request.derive, "/derive"))
    _check_use(scope, new or {}, model)
    reported = _reported(scope, request.keep)
    inputs, nodes = _over_stored(job, model, list(reported.values()))
    used = _draws_to_use(scope, request.draws, sum(variable.size for variable in reported), chains, draws)
    return PredictionPlan(
        request, tuple(reported), tuple(nodes), inputs, chains, used, draws, scope.statements, scope.notices
    )


def _check_use(scope: Scope, new: Table | dict[str, None], model: Model) -> None:
    read = {name.removeprefix(RAW_PREFIX) for name in scope.read} | scope.read
    unused = [name for name in new if name not in read]
    if not unused:
        return
    detail = f"The fit has no column {listed(unused)}, and 'derive' reads none so named.{suggestion(unused[0], read)}"
    if len(unused) == len(new) and not isinstance(model.program, ReadyMade):
        raise InvalidJob(Problem("/data", detail))
    scope.notices.append(Notice("unused_data", detail))


def _reported(scope: Scope, keep: list[str] | None) -> dict[Variable, Node]:
    reported = {}
    for position, name in enumerate(keep or scope.reported):
        if name in scope.failures:
            raise scope.failures[name]
        if name not in scope.values:
            detail = f"'{excerpt(name)}' is not an outcome, a parameter or a derived quantity."
            raise InvalidJob(Problem(f"/keep/{position}", detail + suggestion(name, scope.values)))
        value = scope.values[name]
        labels = (scope.row_labels[name], *value.labels[1:]) if name in scope.row_labels else value.labels
        if value.node.size:
            reported[Variable(name, value.shape, "predicted" if name in scope.simulated else "derived", labels)] = (
                value.node
            )
    if not reported:
        detail = "The fit has no observed rows to simulate. Say what to compute in 'derive', or name it in 'keep'."
        raise InvalidJob(Problem("/derive", detail))
    return reported


def _over_stored(job: Job, model: Model, nodes: list[Node]) -> tuple[dict[str, Node], list[Node]]:
    """A random quantity that the fit stored is read, and not drawn again, so that both jobs agree draw by draw."""
    stored = {node: variable.name for variable, node in reversed(stored_variables(model, job.keep).items())}
    stand_ins = {node: placeholder(name, node.shape) for node, name in stored.items() if is_random(node)}
    nodes = substitute(nodes, stand_ins)
    needed = set(inputs_of(nodes))
    return {name: source for node, name in stored.items() if (source := stand_ins.get(node, node)) in needed}, nodes


def _draws_to_use(scope: Scope, asked: int | None, columns: int, chains: int, stored: int) -> int:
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
        scope.notices.append(Notice("thinned", f"{message} Set `draws` for more."))
    return draws
