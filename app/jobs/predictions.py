"""What the checker and the worker slot do with a stored fit: predict from it, or write it as a custom job."""

import orjson

from drawbridge.app.jobs.messages import Check, Checked, CustomRequest, FitLocation, FitOutline
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.jobs.storage import Storage
from drawbridge.app.memory import MB
from drawbridge.samplers.families.recipe import RECIPE_PART
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.prediction.as_custom import custom_target
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.migration import migrated
from drawbridge.samplers.prediction.plan import PredictionPlan, check_prediction
from drawbridge.samplers.prediction.request import PredictionRequest
from drawbridge.samplers.result import Notice


def check(storage: Storage, request: Check, prediction: PredictionRequest) -> Checked:
    """Runs in a checker. Raises `InvalidJob`."""
    fit = request.fit
    assert fit
    plan = check_prediction(_open(storage, fit), prediction)
    return Checked(
        fit_id=fit.id,
        seed=prediction.seed,
        label=prediction.label,
        cost=request.cost(plan.chains * plan.draws, plan.work),
        output_bytes=plan.output_bytes,
        reported_values=plan.chains * plan.draws * sum(each.size for each in plan.variables if each.reported),
    )


def plan(storage: Storage, request: PredictionRequest, fit: FitLocation) -> PredictionPlan:
    """Runs in a worker slot, which then runs the plan. Doing that here would load LLVM into every checker."""
    return check_prediction(_open(storage, fit), request)


def write_custom(storage: Storage, request: CustomRequest, limit_mb: float) -> bytes:
    """Runs in a checker. The job keeps its settings, and gets the seed that it ran with. Raises `InvalidJob`."""
    target = custom_target(_open(storage, request.fit), limit_mb * MB)
    submitted = parse_body(request.fit.request())
    assert isinstance(submitted, dict)
    return orjson.dumps(submitted | {"target": target, "seed": request.seed})


def _open(storage: Storage, fit: FitOutline | FitLocation) -> StoredFit:
    """Only a fit that was stored without a recipe needs its request."""
    draws = storage.open_draws(fit.key)
    if draws.has_part(RECIPE_PART):
        return StoredFit(draws)
    job = parse_job(parse_body(fit.request()))
    if isinstance(fit, FitOutline):  # A check has no use for the verdict.
        return migrated(draws, job, fit.statements, False, [])
    return migrated(draws, job, fit.statements, fit.converged, [Notice(**each) for each in fit.warnings])
