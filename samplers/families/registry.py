"""Every family, and the step from a job's target to a program."""

from dataclasses import replace
from typing import Any

from drawbridge.samplers.errors import json_pointer, suggestion
from drawbridge.samplers.families.ab_test.family import AB_TEST
from drawbridge.samplers.families.change_point.family import CHANGE_POINT
from drawbridge.samplers.families.distribution_families import DISTRIBUTION_FAMILIES
from drawbridge.samplers.families.dose_response import DOSE_RESPONSE
from drawbridge.samplers.families.family import Family, Param
from drawbridge.samplers.families.fields import label_of
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.meta_analysis import META_ANALYSIS
from drawbridge.samplers.families.regression import REGRESSION
from drawbridge.samplers.families.survival.family import SURVIVAL
from drawbridge.samplers.job import Target
from drawbridge.samplers.language.data import Table, read_numbers
from drawbridge.samplers.language.model import Program
from drawbridge.samplers.language.parser import parse_statement
from drawbridge.samplers.language.source import Fault, Source, excerpt, places, sources
from drawbridge.samplers.validation import unbox

CUSTOM = Family(
    "custom",
    "custom",
    "Your own statements, in `target.model`.",
    "that of the model",
    (),
    {
        "target": {
            "family": "custom",
            "model": ["mu ~ normal(0, 10)", "sigma ~ half_normal(5)", "y ~ normal(mu, sigma)"],
            "data": {"y": [4.1, 5.3, 3.8, 6.0, 5.1, 4.4, 5.9, 4.8]},
        }
    },
    lambda target, params: Program(sources(target.model, "/target/model"), Table(target.data)),
)

MODEL_FAMILIES = (REGRESSION, AB_TEST, SURVIVAL, DOSE_RESPONSE, CHANGE_POINT, META_ANALYSIS)
FAMILIES = {family.name: family for family in (*DISTRIBUTION_FAMILIES, *MODEL_FAMILIES, CUSTOM)}

_MISPLACED_ADVICE = {
    "size": "",
    "data": " To fit data, set family to 'regression' and choose params.likelihood, or to 'custom' for your own model.",
    "model": " For a model of your own, set family to 'custom'.",
}
_ELSEWHERE = {
    "gaussian": "normal",
    **dict.fromkeys(("logistic", "logit", "binary"), "bernoulli"),
    **dict.fromkeys(("negbinomial", "negbin", "nbinom", "quasipoisson"), "negative_binomial"),
    "cumulative": "ordinal",
}
"""Other programs' names for likelihoods, where the nearest spelling would be the wrong advice."""


def _read_labels(param: Param, raw: Any, pointer: str) -> str | tuple[str, ...]:
    cells = [unbox(cell) for cell in raw] if isinstance(raw, list) else [raw]
    if not all(isinstance(cell, str | int | float) for cell in cells) or (param.kind == "label" and len(cells) > 1):
        wanted = "a string or a number" if param.kind == "label" else "an array of strings or numbers"
        refuse(pointer, f"'{param.name}' must be {wanted}.")
    labels = tuple(map(label_of, cells))
    if len(set(labels)) < len(labels) or "" in labels:
        refuse(pointer, f"'{param.name}' cannot hold an empty value, or the same value twice.")
    return labels if param.kind == "labels" else labels[0]


def _read_choice(param: Param, text: str, pointer: str) -> str:
    choice = text.strip().lower()
    if choice not in param.choices:
        advice = suggestion(_ELSEWHERE.get(choice, choice), param.choices)
        refuse(pointer, f"'{excerpt(text)}' is unknown.{advice} The choices are {', '.join(param.choices)}.")
    return choice


def _read(param: Param, raw: Any, pointer: str) -> Any:
    if param.kind in ("numbers", "integer", "flag"):
        numbers = read_numbers(param.name, raw, pointer)
        if param.kind == "numbers":
            return numbers
        if numbers.shape or not numbers.item().is_integer():
            refuse(
                pointer, f"'{param.name}' must be {'true or false' if param.kind == 'flag' else 'one whole number'}."
            )
        return bool(numbers) if param.kind == "flag" else int(numbers)
    if param.kind in ("label", "labels"):
        return _read_labels(param, raw, pointer)
    if param.kind == "texts":
        if not (isinstance(raw, dict) and all(isinstance(unbox(text), str) for text in raw.values())):
            refuse(pointer, f"'{param.name}' must be an object of strings.")
        return {key: unbox(text) for key, text in raw.items()}
    text = unbox(raw)
    if not isinstance(text, str):
        refuse(pointer, f"'{param.name}' must be a string.")
    return _read_choice(param, text, pointer) if param.kind == "choice" else text


def _read_params(family: Family, given: dict[str, Any]) -> dict[str, Any]:
    known = {param.name: param for param in family.params}
    params = {name: param.default for name, param in known.items()}
    for key, raw in given.items():
        pointer = json_pointer("target", "params", key)
        if key not in known:
            listed = f"It takes {', '.join(known)}." if known else "It takes none."
            refuse(pointer, f"{family.name} has no parameter '{excerpt(key)}'.{suggestion(key, known)} {listed}")
        if raw is not None and (known[key].kind == "numbers" or raw not in ([], {})):  # R's and PHP's empty values.
            params[key] = _read(known[key], raw, pointer)
    for name, param in known.items():
        if param.required and params[name] is None:
            refuse("/target/params", f"{family.name} needs the parameter '{name}'. {param.description}")
    return params


def lower(target: Target) -> Program:
    """Raises `InvalidJob`."""
    family = FAMILIES.get(target.family)
    if family is None:
        refuse("/target/family", f"'{excerpt(target.family)}' is not a family.{suggestion(target.family, FAMILIES)}")
    for key, allowed in (("size", family.takes_size), ("data", family.takes_data), ("model", family is CUSTOM)):
        if getattr(target, key) is not None and not allowed:
            refuse(f"/target/{key}", f"The family {family.name} takes no '{key}'.{_MISPLACED_ADVICE[key]}")
    program = family.lower(target, _read_params(family, target.params))
    return replace(program, sources=[*program.sources, *derivations(target.derive, "/target/derive")])


def derivations(statements: str | list[str] | None, pointer: str) -> list[Source]:
    """Statements that may add quantities, but not change the model."""
    found = sources(statements, pointer)
    for place in places(found):
        if parse_statement(place).kind != "=":
            raise place.error(Fault("'derive' takes only statements of the form name = expression"))
    return found
