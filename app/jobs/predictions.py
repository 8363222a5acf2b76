"""What the checker and the worker slot do for a prediction."""

from drawbridge.app.jobs.draws_file import DrawsWriter
from drawbridge.app.jobs.messages import Check, Checked, FitLocation, FitOutline
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.jobs.storage import Storage
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.prediction.plan import check_prediction
from drawbridge.samplers.prediction.request import PredictionRequest, parse_prediction
from drawbridge.samplers.prediction.run import StoredFit, run_prediction
from drawbridge.samplers.result import Result


def check(storage: Storage, request: Check, fit: FitOutline, document: object) -> Checked:
    """Runs in a checker. Raises `InvalidJob`."""
    prediction = parse_prediction(document)
    plan = check_prediction(parse_job(parse_body(fit.request())), prediction, fit.chains, fit.draws)
    return Checked(
        fit_id=fit.id,
        seed=prediction.seed,
        label=prediction.label,
        cost=request.cost(plan.chains * plan.draws, plan.columns),
        output_bytes=plan.output_bytes,
        reported_values=plan.chains * plan.draws * sum(each.size for each in plan.variables if each.reported),
    )


def run(
    storage: Storage, request: PredictionRequest, fit: FitLocation, writer: DrawsWriter, monitor: Monitor
) -> Result:
    """Runs in a worker slot."""
    stored = storage.open_draws(fit.key)
    plan = check_prediction(parse_job(parse_body(fit.request())), request, stored.chains, stored.draws)
    return run_prediction(plan, StoredFit(stored, stored.variables, fit.converged), writer, monitor)
