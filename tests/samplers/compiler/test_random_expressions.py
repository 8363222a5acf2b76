"""Random expressions, from text to machine code: the value against NumPy, the gradient against finite differences."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy import special

from drawbridge.samplers.compiler import native
from tests.graphs import expression, folded

LENGTHS = [2, 3, 5, 7, 11, 19, 37]

UNARY = {
    "-{}": np.negative,
    "exp(tanh({}))": lambda x: np.exp(np.tanh(x)),
    "log(1 + {}^2)": lambda x: np.log(1 + x**2),
    "log10(softplus({}))": lambda x: np.log10(np.logaddexp(0, x)),
    "log1p(inv_logit({}))": lambda x: np.log1p(special.expit(x)),
    "expm1(sin({}))": lambda x: np.expm1(np.sin(x)),
    "sqrt(2 + cos({}))": lambda x: np.sqrt(2 + np.cos(x)),
    "atan({})^3": lambda x: np.arctan(x) ** 3,
    "lgamma(1 + abs({} + 0.01))": lambda x: special.gammaln(1 + abs(x + 0.01)),
    "logit(normal_cdf(tanh({})))": lambda x: special.logit(special.ndtr(np.tanh(x))),
}
BINARY = {
    "{} + {}": np.add,
    "{} - {}": np.subtract,
    "{} * {}": np.multiply,
    "{} / (2 + sin({}))": lambda a, b: a / (2 + np.sin(b)),
    "(2 + sin({}))^tanh({})": lambda a, b: (2 + np.sin(a)) ** np.tanh(b),
    "logaddexp({}, {})": np.logaddexp,
    "maximum({}, {} + 0.013)": lambda a, b: np.maximum(a, b + 0.013),
    "minimum({}, {} + 0.013)": lambda a, b: np.minimum(a, b + 0.013),
    "where({0} > 0.017 and not {1} > 0.511, {0}, 2 * {1})": lambda a, b: np.where((a > 0.017) & ~(b > 0.511), a, 2 * b),
}
REDUCTIONS = {
    "sum": np.sum,
    "mean": np.mean,
    "max": np.max,
    "min": np.min,
    "logsumexp": special.logsumexp,
}


class Piece(NamedTuple):
    text: str
    value: np.ndarray


class Generator:
    """Builds text and its NumPy value side by side."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.parameters, self.data, self.statements = {"p": np.array(0.3)}, {}, []

    def choose(self, options):
        return list(options)[self.rng.integers(len(options))]

    def length(self):
        return self.choose(LENGTHS[:5])

    def leaf(self, shape):
        names = self.parameters if self.rng.random() < 0.7 and np.prod(shape) < 150 else self.data
        reusable = [name for name, value in names.items() if value.shape == shape]
        name = (
            self.choose(reusable)
            if reusable and self.rng.random() < 0.5
            else f"v{len(self.parameters) + len(self.data)}"
        )
        return Piece(name, names.setdefault(name, np.array(self.rng.normal(size=shape))))

    def named(self, piece):
        self.statements.append(f"s{len(self.statements)} = {piece.text}")
        return Piece(f"s{len(self.statements) - 1}", piece.value)

    def piece(self, shape, depth):
        if not depth:
            return self.leaf(shape)
        builders = [self.unary, self.binary, self.binary]
        if len(shape) < 3:
            builders += [self.reduction, self.row]
        if len(shape) in (1, 2):
            builders += [self.product, self.recurrence]
        if shape:
            builders += [self.gather, self.sliced, self.joined, self.along, self.transposed]
        if len(shape) == 2 and shape[0] == shape[1]:
            builders += [self.cholesky] * 3
        if not shape:
            builders += [self.hidden_markov, self.normal_density]
        return self.named(self.choose(builders)(shape, depth - 1))

    def unary(self, shape, depth):
        form, inner = self.choose(UNARY), self.piece(shape, depth)
        return Piece(form.format(inner.text), UNARY[form](inner.value))

    def binary(self, shape, depth):
        form, first = self.choose(BINARY), self.piece(shape, depth)
        if len(shape) > 1 and self.rng.random() < 0.3:
            column = self.piece(shape[:-1], depth)
            second = Piece(f"{column.text}[{':, ' * column.value.ndim}None]", column.value[..., None])
        else:
            second = self.piece(shape[self.rng.integers(len(shape) + 1) :], depth)
        a, b = (first, second) if self.rng.random() < 0.5 else (second, first)
        return Piece(form.format(a.text, b.text), BINARY[form](a.value, b.value))

    def reduction(self, shape, depth):
        name, axis = self.choose(REDUCTIONS), self.rng.integers(len(shape) + 1)
        inner = self.piece((*shape[:axis], self.choose(LENGTHS[: 7 - 2 * len(shape)]), *shape[axis:]), depth)
        return Piece(f"{name}({inner.text}, axis={axis})", REDUCTIONS[name](inner.value, axis=axis))

    def row(self, shape, depth):
        inner = self.piece((*shape, 3), depth)
        return Piece(f"{inner.text}[{':, ' * len(shape)}-2]", inner.value[..., -2])

    def gather(self, shape, depth):
        axis, length = self.rng.integers(len(shape)), self.length()
        inner, index = (
            self.piece((*shape[:axis], length, *shape[axis + 1 :]), depth),
            self.rng.integers(length, size=shape[axis]),
        )
        name = f"i{len(self.parameters) + len(self.data)}"
        self.data[name] = index
        return Piece(f"{inner.text}[{':, ' * axis}{name}]", np.take(inner.value, index, axis))

    def sliced(self, shape, depth):
        inner = self.piece((shape[0] + 2, *shape[1:]), depth)
        text, part = self.choose([("2:", slice(2, None)), ("1:-1", slice(1, -1)), ("-3::-1", slice(-3, None, -1))])
        return Piece(f"{inner.text}[{text}]", inner.value[part])

    def joined(self, shape, depth):
        if shape[-1] < 4:
            return self.unary(shape, depth)
        a, b = self.piece((*shape[:-1], 2), depth), self.piece((*shape[:-1], shape[-1] - 2), depth)
        return Piece(f"concat({a.text}, {b.text}, axis=-1)", np.concatenate([a.value, b.value], -1))

    def along(self, shape, depth):
        (name, function), axis = (
            self.choose([("cumsum", np.cumsum), ("softmax", special.softmax)]),
            self.rng.integers(len(shape)),
        )
        inner = self.piece(shape, depth)
        return Piece(f"{name}({inner.text}, axis={axis})", function(inner.value, axis=axis))

    def transposed(self, shape, depth):
        inner = self.piece(shape[::-1], depth)
        return Piece(f"transpose({inner.text})", inner.value.T)

    def product(self, shape, depth):
        length = self.length()
        left, right = (
            ((shape[0], length), (length, *shape[1:]))
            if len(shape) == 2 or self.rng.random() < 0.5
            else ((length,), (length, *shape))
        )
        a, b = self.piece(left, 0), self.piece(right, depth)
        return Piece(f"{a.text} @ {b.text}", a.value @ b.value)

    def positive_definite(self, size, depth):
        root = self.piece((size, size), depth)
        return Piece(f"{root.text} @ transpose({root.text}) + eye({size})", root.value @ root.value.T + np.eye(size))

    def cholesky(self, shape, depth):
        matrix = self.positive_definite(shape[0], depth)
        return Piece(f"cholesky({matrix.text})", np.linalg.cholesky(matrix.value))

    def normal_density(self, shape, depth):
        size = self.choose([2, 5, 19])
        cov, rows = self.positive_definite(size, min(depth, 1)), self.piece((3, size), depth)
        distance = np.sum(rows.value.T * np.linalg.solve(cov.value, rows.value.T))
        value = -0.5 * distance - 1.5 * np.linalg.slogdet(2 * np.pi * cov.value)[1]
        return Piece(f"sum(logpdf(multivariate_normal(0, {cov.text}), {rows.text})) / 50", value / 50)

    def hidden_markov(self, shape, depth):
        moves, emissions = self.piece((3, 3), depth), self.piece((self.choose(LENGTHS), 3), depth)
        weights = np.array([0.2, 0.3, 0.5])
        for row in emissions.value:
            weights = (weights * np.exp(row)) @ special.softmax(moves.value, axis=1)
        return Piece(
            f"hmm_marginal([0.2, 0.3, 0.5], softmax({moves.text}, axis=1), {emissions.text}) / 9",
            np.log(weights.sum()) / 9,
        )

    def recurrence(self, shape, depth):
        first, weight, push = self.piece(shape[1:], depth), self.piece((), 0), self.piece(shape, depth)
        name, rows = f"s{len(self.statements)}", [first.value, np.full(shape[1:], 0.5)]
        step = f"tanh({weight.text} * {name}[t - 1]) - 0.3 * {name}[t - 2] + {push.text}[t]"
        self.statements.append(
            f"{name}[0] = {first.text}; {name}[1] = 0.5; {name}[t] = {step} for t in range(2, {shape[0]})"
        )
        for t in range(2, shape[0]):
            rows.append(np.tanh(weight.value * rows[-1]) - 0.3 * rows[-2] + push.value[t])
        return Piece(name, np.array(rows))


@pytest.fixture(params=[2, 4, 8])
def vector_width(request, monkeypatch):
    """The widths of NEON, AVX2 and AVX-512. LLVM splits a vector that is wider than the host's."""
    host = native._host()
    monkeypatch.setattr(native, "_host", lambda: native._Host(host.machines, request.param))
    return request.param


def check_expression(seed):
    generator = Generator(seed)
    size = generator.length()
    shape = generator.choose([(), (generator.choose(LENGTHS),), (size, size), (size, generator.choose(LENGTHS))])
    text, expected = generator.piece(shape, depth=3)
    data = {name: value.tolist() for name, value in generator.data.items()}
    result = expression(text, data, generator.statements, **generator.parameters)
    np.testing.assert_allclose(result.value, expected, rtol=1e-9, atol=1e-10, strict=True)
    result.assert_gradient(tolerance=1e-5)
    everything = {**data, **{name: value.tolist() for name, value in generator.parameters.items()}}
    np.testing.assert_allclose(folded(text, everything, generator.statements), expected, rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize("seed", range(40))
def test_value_and_gradient(seed, vector_width):
    check_expression(1000 * vector_width + seed)


@pytest.mark.parametrize("seed", range(15))
def test_unoptimised_code_is_as_right(seed, monkeypatch):
    host = native._host()
    monkeypatch.setattr(native, "_host", lambda: native._Host(host.machines[:1] * 2, host.width))
    check_expression(seed)
