"""Shortcuts from model text and graphs to numbers, for the engine's tests."""

import numpy as np
import pytest

from drawbridge.samplers.compiler.graph import constant, placeholder, substitute
from drawbridge.samplers.compiler.native import compile_function
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.posterior.space import Space, term_total


def plan_of(model, data=None, **job):
    return check_job(parse_job({"target": {"family": "custom", "model": model, "data": data}, **job}))


def refusal(model, data=None, **job):
    """The pointer and the cause, as one string."""
    with pytest.raises(InvalidJob) as caught:
        plan_of(model, data, **job)
    return str(caught.value)


def flatten(*arrays):
    return np.concatenate([np.ravel(array) for array in arrays]).astype(float)


class Compiled:
    """A graph's value, and the gradient of a weighted sum of it, at a flat point."""

    def __init__(self, inputs, node, point):
        self.shape, self.point = node.shape, point
        weights = np.cos(np.arange(node.size)).reshape(node.shape)
        total = reduce_sum(constant(weights) * node)
        self.function = compile_function(inputs, total, [node], gradient_in=inputs)
        self.gradient, self.value = np.split(self.function(point)[1], [self.function.input_size])
        self.value = self.value.reshape(node.shape)

    def finite_differences(self, step=1e-6):
        steps = np.diag(step * np.maximum(np.abs(self.point), 0.1))
        return np.array(
            [(self.function(self.point + h)[0] - self.function(self.point - h)[0]) / (2 * h.sum()) for h in steps]
        )

    def assert_gradient(self, tolerance=1e-6):
        scale = 1 + np.abs(self.value).sum() / 10
        np.testing.assert_allclose(
            self.gradient, self.finite_differences(), rtol=10 * tolerance, atol=tolerance * scale
        )


def compiled(build, *values):
    """`build` takes one input node for each of `values`."""
    inputs = [placeholder("input", np.shape(value)) for value in values]
    return Compiled(inputs, build(*inputs), flatten(*values))


def expression(text, data=None, statements=(), **values):
    """An expression of the language, in which each keyword is a parameter."""
    declared = [f"{name}{list(np.shape(value)) or ''} ~ flat()" for name, value in values.items()]
    model = plan_of([*declared, *statements, f"result = {text}"], data).model
    return Compiled([model.names[name].node for name in values], model.names["result"].node, flatten(*values.values()))


def folded(text, data=None, statements=()):
    """An expression of data alone, which NumPy computes."""
    return plan_of(["unused ~ flat()", *statements, f"result = {text}"], data).model.names["result"].node.value


def draws(text, seed=0):
    node = plan_of(["unused ~ flat()", f"result = {text}"]).model.names["result"].node
    return compile_function([], None, [node])(np.empty(0), np.random.default_rng(seed))[1].reshape(node.shape)


def position_of(space, values):
    """The unconstrained position at which each parameter has the given value."""
    known = {each.node: constant(np.reshape(values[each.name], each.node.shape)) for each in space.model.parameters}
    blocks = sorted(space.blocks, key=lambda block: block.start)
    coordinates = substitute([space.coordinates_of(block, known[block.parameter.node]) for block in blocks], known)
    return flatten(*(node.value for node in coordinates))


def log_likelihood(model, data, **values):
    """At the given values of all parameters, as the samplers compute it."""
    space = Space(plan_of(model, data).model)
    return Compiled(space.inputs, space.log_likelihood, position_of(space, values))


def log_prior(model, data=None, **values):
    """At the given values of all parameters, on their own scales."""
    parameters = plan_of(model, data).model.parameters
    density = sum((term_total(each.prior) for each in parameters), constant(0))
    return Compiled([each.node for each in parameters], density, flatten(*(values[each.name] for each in parameters)))


def assert_refused(model, data, *words, **job):
    message = refusal(model, data, **job)
    assert all(word in message for word in words), message


def assert_density(density, truth):
    """The value is `truth`, and the gradient agrees with finite differences."""
    np.testing.assert_allclose(density.value, np.sum(truth), rtol=1e-10, atol=1e-10)
    density.assert_gradient()
