"""Each distribution as a family of its own, which lowers to the one statement `x ~ distribution(...)`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.graph import constant
from drawbridge.samplers.distributions.continuous import Flat
from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS, Argument, Distribution
from drawbridge.samplers.distributions.domains import SIZE
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.families.family import Family, Param
from drawbridge.samplers.job import Target
from drawbridge.samplers.language.checker import check
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.model import Program
from drawbridge.samplers.language.parser import distribution_text
from drawbridge.samplers.language.source import Source
from drawbridge.samplers.language.values import number_text

_LONGEST_LITERAL = 100
"""A larger array is passed as data."""
_BOUNDS = (
    Param("lower", "numbers", "Truncate below this value."),
    Param("upper", "numbers", "Truncate above this value."),
)


def _written(name: str, values: Floats, table: Table) -> str:
    if values.size > _LONGEST_LITERAL or not values.size:
        table.add(Column(name, values, lambda position: "/".join([f"/target/params/{name}", *map(str, position)])))
        return name
    return f"[{', '.join(_written(name, row, table) for row in values)}]" if values.ndim else number_text(values.item())


def _program(call: str, table: Table, blame: dict[str, str], size: int | None) -> Program:
    """`blame` maps each argument in `call` to the key of `params` that it came from."""
    pointers = {argument: f"/target/params/{key}" for argument, key in blame.items()}
    single = Program([Source(f"x ~ {call}", "/target/params", pointers)], table)
    if size is None:
        return single
    shape = ", ".join(map(str, (size, *check(single).parameters[0].node.shape)))
    return replace(single, sources=[Source(f"x[{shape}] ~ {call}", "/target/size", pointers)])


def _lower_distribution(name: str, target: Target, params: dict[str, Any]) -> Program:
    table = Table(None)
    texts = {
        key: distribution_text(value, f"/target/params/{key}")
        if isinstance(value, str)
        else _written(key, np.asarray(value, float), table)
        for key, value in params.items()
        if value is not None
    }
    call = f"{name}({', '.join(f'{key}={text}' for key, text in texts.items())})"
    return _program(call, table, {key: key for key in texts}, target.size)


def _family(entry: type[Distribution]) -> Family:
    params = []
    for slot in entry.slots:
        for form, domain in slot.forms.items():
            others = " or ".join(f"`{other}`" for other in slot.forms if other != form)
            description = (domain.description if domain else f"a distribution as text, such as `{slot.example}`") + "."
            kind: Any = "text" if domain is None else "integer" if domain is SIZE else "numbers"
            instead = f" Give this or {others}." if others else ""
            params.append(Param(form, kind, description[0].upper() + description[1:] + instead, required=not others))
    example = {slot.name: slot.example for slot in entry.slots} or {"lower": 0, "upper": 1}
    job = {"target": {"family": entry.name, "params": example}}
    numbers = {slot.name: constant(slot.example) for slot in entry.slots if isinstance(slot, Argument)}
    support = entry(Flat(), **numbers).support
    if not support.rank and "lower" not in entry.domains:
        params += _BOUNDS
    summary = " ".join((entry.__doc__ or "").split())
    return Family(
        entry.name,
        "distribution",
        summary,
        support.description,
        tuple(params),
        job,
        partial(_lower_distribution, entry.name),
    )


def _lower_gaussian_mixture(target: Target, params: dict[str, Any]) -> Program:
    spreads = [key for key in ("sds", "variances", "covs") if params[key] is not None]
    if len(spreads) != 1:
        raise InvalidJob(
            Problem("/target/params", "gaussian_mixture needs exactly one of 'sds', 'variances' and 'covs'.")
        )
    (key,) = spreads
    weights, means, spread = np.atleast_1d(params["weights"]), np.atleast_1d(params["means"]), params[key]
    fitting = (
        [(*means.shape, *means.shape[1:]), means.shape[1:] * 2] if key == "covs" else [means.shape, means.shape[:1], ()]
    )
    for name, values, shapes in (("means", means, [(len(weights), *means.shape[1:2])]), (key, spread, fitting)):
        if values.shape not in shapes or weights.ndim > 1:
            detail = f"'{name}' has shape {list(values.shape)}, but {len(weights)} weights need {list(shapes[0])}."
            raise InvalidJob(Problem(f"/target/params/{name}", detail))
    table = Table(None)
    centres = _written("means", means, table)
    if means.ndim == 1:
        form = "sd" if key == "sds" else "variance"
        component = f"normal({centres}, {form}={_written(key, spread, table)})"
    else:
        form = "cov" if key == "covs" else "sd"
        text = _written(key, spread[:, None] if spread.ndim == 1 else spread, table)
        component = f"multivariate_normal({centres}, {form}={f'sqrt({text})' if key == 'variances' else text})"
    bounds = "".join(
        f", {end}={_written(end, params[end], table)}" for end in ("lower", "upper") if params[end] is not None
    )
    blame = {"weights": "weights", "mean": "means", form: key, "lower": "lower", "upper": "upper"}
    return _program(f"mixture({_written('weights', weights, table)}, {component}{bounds})", table, blame, target.size)


GAUSSIAN_MIXTURE = Family(
    "gaussian_mixture",
    "distribution",
    "A weighted sum of K normal distributions, in any number of dimensions D.",
    "any number, or a vector of D numbers",
    (
        Param("weights", "numbers", "K shares that sum to 1.", required=True),
        Param("means", "numbers", "K numbers, or K rows of D.", required=True),
        Param("sds", "numbers", "Standard deviations: one, K, or K rows of D. Give this, `variances` or `covs`."),
        Param("variances", "numbers", "Variances, shaped like `sds`."),
        Param("covs", "numbers", "K covariance matrices of D by D, or one for all."),
        *_BOUNDS,
    ),
    {"target": {"family": "gaussian_mixture", "params": {"weights": [0.3, 0.7], "means": [-2, 3], "sds": [0.7, 1]}}},
    _lower_gaussian_mixture,
)

DISTRIBUTION_FAMILIES = [*map(_family, DISTRIBUTIONS.values()), GAUSSIAN_MIXTURE]
