"""What the checker and the worker slot do with a stored fit: predict from it, or write it as a custom job."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import orjson

from drawbridge.app.jobs.batches.grouping import Grouping
from drawbridge.app.jobs.messages import Checked, CheckRequest, CustomRequest, FitLocation, GroupFile, GroupsNeeded
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.jobs.storage import Storage
from drawbridge.app.memory import MB
from drawbridge.samplers.draws import StoredDraws
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.recipe import RECIPE_PART
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.prediction.as_custom import custom_target
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.migration import migrated
from drawbridge.samplers.prediction.plan import PredictionPlan, check_prediction
from drawbridge.samplers.prediction.request import PredictionRequest
from drawbridge.samplers.result import Notice


def check(
    storage: Storage, request: CheckRequest, prediction: PredictionRequest, columns: Collection[str] | None
) -> Checked:
    """Runs in a checker. Raises `InvalidJob`."""
    fit = request.fit
    assert fit
    if fit.by:
        plan, scale = _plan_batch(storage, prediction, fit, columns)
    else:
        plan, scale = check_prediction(_open(storage, fit), prediction), 1
    return Checked(
        fit_id=fit.id,
        seed=prediction.seed,
        label=prediction.label,
        cost=request.cost(plan.chains * plan.draws, plan.work),
        output_bytes=int(plan.output_bytes * scale),
        reported_values=plan.chains * plan.draws * sum(each.size for each in plan.variables if each.reported),
    )


def plan(storage: Storage, request: PredictionRequest, fit: FitLocation) -> PredictionPlan:
    """Runs in a worker slot, which then runs the plan. Doing that here would load LLVM into every checker."""
    return check_prediction(_open(storage, fit), request)


def write_custom(storage: Storage, request: CustomRequest, limit_mb: float) -> bytes:
    """Runs in a checker. The job keeps its settings, and gets the seed that it ran with. Raises `InvalidJob`."""
    fit = StoredFit(storage.open_group(request.group)) if request.group else _open(storage, request.fit)
    submitted = parse_body(request.fit.require_source().body)
    assert isinstance(submitted, dict)
    # Running the copy must not pass for the first job's end.
    kept = {key: value for key, value in submitted.items() if key not in ("callback_url", "by")}
    return orjson.dumps(kept | {"target": custom_target(fit, limit_mb * MB), "seed": request.seed})


def open_group(storage: Storage, groups: Mapping[str, GroupFile | str], label: str) -> StoredFit:
    return StoredFit(storage.open_group(group_file(groups, label)))


def group_file(groups: Mapping[str, GroupFile | str], label: str) -> GroupFile:
    """Raises `InvalidJob` for a label that has no fit."""
    if label not in groups:
        refuse("/data", "The batch has no group with this label.")
    if isinstance(group := groups[label], str):
        refuse("/data", f"Its fit failed. {group}")
    return group


def plan_group(fit: StoredFit, request: PredictionRequest, rows: Sequence[int]) -> PredictionPlan:
    """`rows` are the positions of the group's rows in the whole request, by which its outcomes are named."""
    plan = check_prediction(fit, request)
    if request.average or not rows:
        return plan
    parameters = {each.name for each in fit.draws.variables if each.role == "parameter"}
    variables = [
        replace(each, labels=(tuple(map(str, rows)), *each.labels[1:]))
        if each.shape[:1] == (len(rows),) and each.labels[0] is None and each.name not in parameters
        else each
        for each in plan.variables
    ]
    return replace(plan, variables=tuple(variables))


def plan_largest_group(
    storage: Storage, request: PredictionRequest, fit: FitLocation, grouping: Grouping
) -> tuple[tuple[PredictionPlan, str], list[str]]:
    """The plan and label of a group that can be predicted, and the columns that it needs."""
    if (groups := fit.groups) is None:
        raise GroupsNeeded(*grouping.rows)
    fitted = [label for label in grouping.rows if isinstance(groups.get(label), GroupFile)]
    return grouping.first_valid(
        fitted or grouping.rows, lambda label: (check_prediction(open_group(storage, groups, label), request), label)
    )


def _plan_batch(
    storage: Storage, request: PredictionRequest, fit: FitLocation, columns: Collection[str] | None
) -> tuple[PredictionPlan, float]:
    """One group's plan, and about how many times its size the whole is."""
    assert fit.by
    if request.data is not None:
        grouping = Grouping(request, fit.by, columns)
        (plan, label), _ = plan_largest_group(storage, request, fit, grouping)
        by_rows = sum(map(len, grouping.rows.values())) / max(1, len(grouping.rows[label]))
        return plan, len(grouping.rows) if request.average else max(1, by_rows)
    if fit.groups is None:
        raise GroupsNeeded
    label = min(fit.groups, key=lambda label: isinstance((fit.groups or {})[label], str))
    return check_prediction(open_group(storage, fit.groups, label), request), len(fit.groups)


def _open(storage: Storage, fit: FitLocation) -> StoredFit:
    return stored_fit(storage.open_draws(fit.key), fit)


def stored_fit(draws: StoredDraws, fit: FitLocation) -> StoredFit:
    """Only a fit that was stored without a recipe needs its request."""
    if draws.read_part(RECIPE_PART, 0, 0) is not None:
        return StoredFit(draws)
    body, statements, converged, warnings = fit.require_source()
    return migrated(draws, parse_job(parse_body(body)), statements, converged, [Notice(**each) for each in warnings])
