"""The starting values that a job's `init` gives."""

from dataclasses import replace
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.graph import Node, constant, shape_text, substitute
from drawbridge.samplers.errors import InvalidJob, Problem, json_pointer, suggestion
from drawbridge.samplers.job import SamplerSettings
from drawbridge.samplers.language.data import as_label, read_numbers
from drawbridge.samplers.language.model import Model, Parameter
from drawbridge.samplers.language.source import clean, excerpt
from drawbridge.samplers.language.values import first_true, number_text, row_text
from drawbridge.samplers.validation import unbox


def initial_values(model: Model, settings: SamplerSettings) -> tuple[dict[Node, Floats], ...] | None:
    """For each chain, the values of the parameters that `init` names."""
    if isinstance(settings.init, dict):
        return (_one_start(model, settings.init, "/sampler/init"),) * settings.chains
    if isinstance(settings.init, list):
        return tuple(_one_start(model, given, f"/sampler/init/{chain}") for chain, given in enumerate(settings.init))
    if settings.init == "optimize" and (starts := model.program.starts):
        return ({each.node: starts[each.name] for each in model.parameters if each.name in starts},) * settings.chains
    return None


def _one_start(model: Model, given: dict[str, Any], pointer: str) -> dict[Node, Floats]:
    parameters = {parameter.name: parameter for parameter in model.parameters}
    values = {}
    given = {clean(name): raw for name, raw in given.items()}
    for name, raw in given.items():
        if name not in parameters:
            detail = f"'{excerpt(name)}' is not a parameter.{suggestion(name, parameters)}"
            raise InvalidJob(Problem(pointer + json_pointer(name), detail))
        values[parameters[name].node] = _read(parameters[name], raw, pointer + json_pointer(name))
    known = {node: constant(value) for node, value in values.items()}
    for name in given:
        _check_inside(parameters[name], known, pointer + json_pointer(name))
    return values


def _read(parameter: Parameter, raw: Any, pointer: str) -> Floats:
    """One number serves every element. A labelled parameter takes an object by label."""
    name, shape = parameter.name, parameter.node.shape
    labels = parameter.labels[0] if shape else None
    if isinstance(raw, dict) and labels is not None:
        raw = {as_label(label): value for label, value in raw.items()}
        if odd := sorted(raw.keys() ^ set(labels)):
            raise InvalidJob(
                Problem(pointer, f"The labels must be exactly those of '{name}', and '{excerpt(odd[0])}' differs.")
            )
        raw = [unbox(raw[label]) for label in labels]
    elif labels is not None and isinstance(raw, list) and len(raw) > 1:
        raise InvalidJob(
            Problem(pointer, f"'{name}' goes by label: give one number, or an object with one for each label.")
        )
    value = read_numbers(name, raw, pointer)
    if value.shape not in (shape, ()):
        raise InvalidJob(
            Problem(pointer, f"'{name}' has shape {shape_text(shape)}, but this has shape {shape_text(value.shape)}.")
        )
    return np.broadcast_to(value, shape)


def _check_inside(parameter: Parameter, known: dict[Node, Node], pointer: str) -> None:
    """A continuous parameter cannot start on a bound, whose unconstrained coordinate is infinite."""
    value = known[parameter.node]
    domain = replace(parameter.domain, excludes_ends=not parameter.is_discrete)
    for holds, subject, demand, _, bound in domain.conditions(value):
        (holds,) = substitute([holds], known)
        if holds.value is not None and not holds.value.all():
            row = first_true(holds.value == 0)
            found = number_text(np.broadcast_to(np.asarray(subject.value), holds.shape)[row])
            limit = "" if bound is None else " its bound"
            detail = f"A start for '{parameter.name}' must {demand}{limit}, but{row_text(row)} it is {found}."
            raise InvalidJob(Problem(pointer, detail))
