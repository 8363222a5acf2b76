"""The examples in the OpenAPI document. A test holds each to its schema."""

from typing import Any

from drawbridge.samplers.families.registry import FAMILIES


def _example(summary: str, value: Any) -> dict[str, Any]:
    return {"summary": summary, "value": value}


JOBS = {
    name: _example(family.summary, family.example)
    for name, family in FAMILIES.items()
    if family.kind != "distribution" or name == "gaussian_mixture"
}

PREDICTIONS = {
    "fitted_rows": _example("Simulate the rows that were fitted.", {}),
    "new_rows": _example(
        "Simulate new rows, and derive from them.", {"data": {"x": [1.5, 4]}, "derive": ["up = y > 0"]}
    ),
}

_QUEUED = {
    "id": "b173273b4218b41ea9ef0ff9ca34f9a0",
    "status": "queued",
    "fit_id": None,
    "label": None,
    "seed": 1,
    "progress": {"phase": "queued", "fraction": 0},
    "converged": None,
    "error": None,
    "created_at": "2027-01-03T04:31:17.378860Z",
    "started_at": None,
    "finished_at": None,
    "result": None,
}
_ESTIMATES = {"name": "p", "mean": 0.364, "sd": 0.099, "q2_5": 0.186, "q50": 0.361, "q97_5": 0.569}
_SUCCEEDED = _QUEUED | {
    "status": "succeeded",
    "progress": {"phase": "done", "fraction": 1},
    "converged": True,
    "started_at": "2027-01-03T04:31:17.380722Z",
    "finished_at": "2027-01-03T04:31:17.402752Z",
    "result": {
        "converged": True,
        "r_hat": 1.004,
        "acceptance_rate": 0.8,
        "acceptance_rate_per_chain": [0.81, 0.79, 0.81, 0.8],
        "warnings": [],
        "summary": [_ESTIMATES | {"mcse_mean": 0.002, "ess_bulk": 1883, "ess_tail": 2548, "r_hat": 1.004}],
        "method": "nuts",
        "chains": 4,
        "draws": 1000,
        "seed": 1,
        "model": ["p ~ beta(1, 1)", "k ~ binomial(n, p)"],
        "density_evaluations": 8593,
        "seconds": {"compile": 0.012, "sampling": 0.006, "diagnostics": 0.001},
    },
}
_MISSPELT = "Unknown key 'chians'. Did you mean 'chains'?"
_REFUSED = {
    "type": "about:blank",
    "title": "Unprocessable Entity",
    "status": 422,
    "detail": _MISSPELT,
    "errors": [{"pointer": "/sampler/chians", "detail": _MISSPELT}],
}

RESPONSES = {
    ("200", "JobState"): {"succeeded": _example("A job with an answer.", _SUCCEEDED)},
    ("202", "JobState"): {"queued": _example("A job that has yet to run.", _QUEUED)},
    ("422", "ValidationProblem"): {"misspelt": _example("A misspelt key.", _REFUSED)},
}
"""By status and schema."""
