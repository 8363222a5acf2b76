"""Distributions of vectors and matrices."""

import math
from dataclasses import replace

import numpy as np

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.elementwise import equal, exp, log, log1p, minimum, sqrt, square, weighted, where
from drawbridge.samplers.compiler.graph import Node, Scattered, broadcast_shapes, constant, filled, placeholder, reserve
from drawbridge.samplers.compiler.indexing import broadcast_to, concatenate, diagonal, locate, swap_axes
from drawbridge.samplers.compiler.linear_algebra import (
    cholesky,
    cumsum,
    inverse_form,
    inverse_from_factor,
    log_determinant,
    matmul,
    solve_lower,
)
from drawbridge.samplers.compiler.loops import run_loop, whole
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.reductions import reduce_sum, softmax
from drawbridge.samplers.compiler.special import HALF_LOG_TWO_PI, log_gamma, log_rising_excess
from drawbridge.samplers.distributions.continuous import Normal, StudentT
from drawbridge.samplers.distributions.distribution import Argument, Distribution, vector_length
from drawbridge.samplers.distributions.domains import (
    CHOLESKY,
    COUNT,
    POSITIVE,
    POSITIVE_DEFINITE,
    POSITIVE_VECTOR,
    REAL,
    SIMPLEX,
    SIZE,
    VECTOR,
    Condition,
    Domain,
)
from drawbridge.samplers.distributions.huge_counts import is_huge, log_poisson


def _times(matrices: Node, vectors: Node) -> Node:
    """Each matrix times each vector along the last axis."""
    if matrices.ndim == 2:
        return matmul(vectors, swap_axes(matrices))
    return reduce_sum(matrices * vectors[..., None, :], -1)


def _as_given(node: Node) -> Node:
    return node


class MultivariateNormal(Distribution):
    """Correlated normal variables. `cholesky` is the lower factor of `cov`; `sd` makes them independent."""

    name = "multivariate_normal"
    is_log_concave = True
    mean = Argument(VECTOR, example=[1, -1])
    cov = Argument(  # Each form has its own formulas, so none is converted.
        POSITIVE_DEFINITE,
        example=[[1, 0.6], [0.6, 2]],
        cholesky=(CHOLESKY, _as_given),
        precision=(POSITIVE_DEFINITE, _as_given),
        sd=(POSITIVE_VECTOR, _as_given),
    )
    support = VECTOR

    @property
    def event_shape(self) -> Shape:
        if "sd" in self.given:
            return broadcast_shapes(self.mean.shape[-1:], self.cov.shape[-1:])
        form = next(name for name in self.given if name != "mean")
        return (vector_length(self.mean, form, self.cov.shape[-2:]),)

    def log_density(self, x: Node) -> Node:
        spread, offset = self.cov, x - self.mean
        if "sd" in self.given:
            return reduce_sum(Normal(mean=self.mean, sd=spread).log_density(x), -1)
        if "cholesky" in self.given:
            distance = reduce_sum(square(solve_lower(spread, offset)), -1)
            log_volume = 2 * reduce_sum(log(diagonal(spread)), -1)
        elif "precision" in self.given:
            distance, log_volume = reduce_sum(offset * _times(spread, offset), -1), -log_determinant(spread)
        else:
            distance, log_volume = inverse_form(spread, offset), log_determinant(spread)
        return -0.5 * distance - 0.5 * log_volume - self.event_shape[0] * HALF_LOG_TWO_PI

    def log_conditionals(self, x: Node) -> Node:
        if "sd" in self.given:
            return Normal(mean=self.mean, sd=self.cov).log_density(x)
        precision = self.cov if "precision" in self.given else inverse_from_factor(self.factor)
        residual = _times(precision, x - self.mean) / diagonal(precision)
        return Normal(mean=constant(0), sd=1 / sqrt(diagonal(precision))).log_density(residual)

    def draw(self, noise: Noise) -> Node:
        standard = noise.reshaped(noise.shape + self.event_shape).normal()
        if "sd" in self.given:
            return self.mean + self.cov * standard
        if "precision" in self.given:
            return self.mean + solve_lower(cholesky(self.cov), standard, transposed=True)
        return self.mean + _times(self.factor, standard)

    def location_and_scale(self, coordinates: Node) -> tuple[Node, Node] | None:
        if "precision" in self.given:
            return None
        if "cholesky" in self.given:
            return self.mean, sqrt(reduce_sum(square(self.cov), -1))
        return self.mean, self.cov if "sd" in self.given else sqrt(diagonal(self.cov))

    @property
    def factor(self) -> Node:
        """The covariance's Cholesky factor, for the forms `cov` and `cholesky`."""
        return self.cov if "cholesky" in self.given else cholesky(self.cov)


class MultivariateStudentT(Distribution):
    """Correlated variables with heavy tails. `scale` is a matrix, in the place of a covariance."""

    name = "multivariate_student_t"
    df = Argument(POSITIVE, example=7)
    loc = Argument(VECTOR, example=[1, -1])
    scale = Argument(POSITIVE_DEFINITE, example=[[1, 0.6], [0.6, 2]])
    support = VECTOR

    @property
    def event_shape(self) -> Shape:
        return (vector_length(self.loc, "scale", self.scale.shape[-2:]),)

    def log_density(self, x: Node) -> Node:
        df, (size,) = self.df, self.event_shape
        normaliser = (
            log_rising_excess(0.5 * df, 0.5 * size) - size * HALF_LOG_TWO_PI - 0.5 * log_determinant(self.scale)
        )
        return -0.5 * (df + size) * log1p(inverse_form(self.scale, x - self.loc) * (1 / df)) + normaliser

    def log_conditionals(self, x: Node) -> Node:
        precision, offset = inverse_from_factor(cholesky(self.scale)), x - self.loc
        pull, own = _times(precision, offset), diagonal(precision)
        distance_of_others, df = reduce_sum(offset * pull, -1) - square(pull) / own, self.df + (x.size - 1)
        scale = sqrt((self.df + distance_of_others) / (df * own))
        return StudentT(df=df, loc=constant(0), scale=scale).log_density(pull / own)

    def draw(self, noise: Noise) -> Node:
        normal = _times(cholesky(self.scale), noise.reshaped(noise.shape + self.event_shape).normal())
        return self.loc + normal * sqrt(0.5 * self.df / noise.gamma(0.5 * self.df))[..., None]


class Dirichlet(Distribution):
    """Shares that sum to 1, as if from `alpha` counts."""

    name = "dirichlet"
    is_log_concave = True
    alpha = Argument(POSITIVE_VECTOR, example=[1, 2, 3])
    support = replace(SIMPLEX, excludes_ends=True)

    @property
    def event_shape(self) -> Shape:
        return self.alpha.shape[-1:]

    def log_density(self, x: Node) -> Node:
        normaliser = log_gamma(reduce_sum(self.alpha, -1)) - reduce_sum(log_gamma(self.alpha), -1)
        return reduce_sum(weighted(self.alpha - 1, log(x)), -1) + normaliser

    def draw(self, noise: Noise) -> Node:
        """Gamma draws in log space, where a small `alpha` cannot round them all to zero."""
        each = noise.reshaped(noise.shape + self.event_shape)
        return softmax(log(each.gamma(self.alpha + 1)) - each.exponential() / self.alpha, -1)


class Multinomial(Distribution):
    """How many of `n` trials fall in each category."""

    name = "multinomial"
    is_log_concave = True
    n = Argument(COUNT, example=10)
    probs = Argument(SIMPLEX, example=[0.2, 0.5, 0.3])

    @property
    def support(self) -> Domain:
        return Domain("a vector of counts that sum to `n`", 0, self.n[..., None], whole=True, rank=1)

    @property
    def event_shape(self) -> Shape:
        return self.probs.shape[-1:]

    def support_conditions(self, x: Node) -> list[Condition]:
        total = reduce_sum(x, -1)
        return [*self.support.conditions(x), Condition(equal(total, self.n), total, "sum to 'n',", bound=self.n)]

    def log_density(self, x: Node) -> Node:
        if is_huge(self.n):
            each = log_poisson(x, log(self.n)[..., None] + log(self.probs))
            return reduce_sum(each, -1) - log_poisson(self.n, log(self.n))
        return reduce_sum(weighted(x, log(self.probs)) - log_gamma(x + 1), -1) + log_gamma(self.n + 1)

    def draw(self, noise: Noise) -> Node:
        """Each count is binomial, given those before it."""
        shape = noise.shape + self.event_shape
        shares = where(self.probs > 0, minimum(self.probs / cumsum(self.probs[..., ::-1])[..., ::-1], 1), 0.0)
        category, counts, left = (
            placeholder("category", ()),
            placeholder("counts", shape),
            placeholder("left", noise.shape),
        )
        count = Noise(noise.shape, category).binomial(left, shares[..., category])
        updates = [(0, Scattered(count, *locate(shape, [..., category]))), (1, whole(left - count, noise.shape))]
        initial = [filled(shape, 0), broadcast_to(self.n, noise.shape)]
        return run_loop(category, range(shape[-1]), [counts, left], initial, updates)[0]


def correlation_factor(partial: Node, log_remainder: Node) -> tuple[Node, Node]:
    """The Cholesky factor with these partial correlations below its diagonal, and log(1 - partial^2) as given.

    Also the log of the length that each element's row has left. Lewandowski, Kurowicka and Joe (2009).
    """
    size = partial.shape[-1]
    below = np.tri(size, k=-1)
    used = where(below, log_remainder, 0.0)
    log_left = 0.5 * (cumsum(used) - used)
    return where(below, partial, np.eye(size)) * exp(log_left), log_left


class LkjCholesky(Distribution):
    """The Cholesky factor L of a correlation matrix `L @ transpose(L)`. An `eta` above 1 favours weak correlation."""

    name = "lkj_cholesky"
    is_log_concave = True
    dim = Argument(SIZE, example=3)
    eta = Argument(POSITIVE, example=2)
    support = Domain("the Cholesky factor of a correlation matrix", rank=2, structure="correlation_cholesky")

    @property
    def event_shape(self) -> Shape:
        shape = (self.size_of("dim"),) * 2
        reserve(shape, folded=True)
        return shape

    def log_density(self, x: Node) -> Node:
        size, eta = self.event_shape[0], self.eta[..., None]
        rows = np.arange(1.0, size)
        normaliser = (
            0.5 * math.log(math.pi) * rows + log_gamma(eta + (size - 1 - rows) / 2) - log_gamma(eta + (size - 1) / 2)
        )
        return reduce_sum((2 * eta + (size - 3 - rows)) * log(diagonal(x)[..., 1:]) - normaliser, -1)

    def draw(self, noise: Noise) -> Node:
        size = self.event_shape[0]
        shape = self.eta[..., None, None] + np.maximum(size - 2 - np.arange(size), 0) / 2
        partial = 2 * noise.reshaped(noise.shape + self.event_shape).beta(shape, shape) - 1
        return correlation_factor(partial, log1p(-square(partial)))[0]


class GivenFirst(Distribution):
    """A normal first element with mean 0, and the others normal given it."""

    support = VECTOR

    def rest_given(self, first: Node) -> Normal:
        """`first` keeps its axis, of length 1."""
        raise NotImplementedError

    def _first(self) -> Normal:
        return Normal(mean=constant(0), sd=self.given["sd"][..., None])

    def log_density(self, x: Node) -> Node:
        first = x[..., :1]
        return self._first().log_density(first)[..., 0] + reduce_sum(self.rest_given(first).log_density(x[..., 1:]), -1)

    def draw(self, noise: Noise) -> Node:
        first = self._first().draw(noise.reshaped((*noise.shape, 1)))
        rest = self.rest_given(first).draw(noise.reshaped((*noise.shape, self.event_shape[0] - 1)))
        return concatenate([first, rest], -1)

    def location_and_scale(self, coordinates: Node) -> tuple[Node, Node]:
        """The first element is left as it is, so its coordinate is its value."""
        rest = self.rest_given(coordinates[..., :1])
        later = np.arange(self.event_shape[0], dtype=float)
        return where(later, rest.mean, 0.0), exp(where(later, log(rest.sd), 0.0))


class Banana(GivenFirst):
    """A curved test target: x[0] ~ normal(0, sd), and x[1] ~ normal(curvature * (x[0]^2 - sd^2), 1)."""

    name = "banana"
    sd = Argument(POSITIVE, example=10)
    curvature = Argument(REAL, example=0.03)
    event_shape = (2,)

    def rest_given(self, first: Node) -> Normal:
        return Normal(mean=self.curvature[..., None] * (square(first) - square(self.sd)[..., None]), sd=constant(1))


class Funnel(GivenFirst):
    """Neal's test target: x[0] ~ normal(0, sd), and the other `dim` - 1 elements ~ normal(0, exp(x[0] / 2))."""

    name = "funnel"
    dim = Argument(SIZE, example=10)
    sd = Argument(POSITIVE, example=3)

    @property
    def event_shape(self) -> Shape:
        return (self.size_of("dim"),)

    def rest_given(self, first: Node) -> Normal:
        return Normal(mean=constant(0), sd=exp(0.5 * first))
