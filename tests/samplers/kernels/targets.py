"""Small densities with exact draws, compiled without the model language."""

import numpy as np
from scipy import stats

from drawbridge.samplers.chains.runner import Chain, Watch
from drawbridge.samplers.compiler.elementwise import exp, logaddexp
from drawbridge.samplers.compiler.gradient import gradient
from drawbridge.samplers.compiler.graph import placeholder
from drawbridge.samplers.compiler.native import compile_function
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.monitor import Monitor


def new_chain(seed=1, monitor=None):
    return Chain(np.random.SeedSequence(seed), Watch(monitor or Monitor(), None))


def compiled_density(log_density, size):
    x = placeholder("x", (size,))
    value = log_density(x)
    return compile_function([x], value, gradient(value, [x]))


def walker_on(density, size, chain=None):
    chain = chain or new_chain()
    walker = Walker(chain.bind(density), chain.stream, size, size)
    walker.function = density  # Keeps the machine code alive.
    return walker


class Bent:
    """Curved, skewed and correlated, in more coordinates than one SIMD bundle holds."""

    size = 11

    @staticmethod
    def log_density(x):
        bend, rest = x[1] - 0.5 * x[0] * x[0], x[2:] - x[0]
        return -0.5 * (x[0] * x[0] + bend * bend) + reduce_sum(3 * rest - exp(rest))

    @staticmethod
    def draw(rng, count):
        first, bend = rng.normal(size=(2, count))
        return np.column_stack([first, bend + 0.5 * first**2, np.log(rng.gamma(3, size=(count, 9))) + first[:, None]])

    @staticmethod
    def uniforms(x):
        """Columns that are uniform if the rows of `x` are exact draws."""
        normals, gammas = np.column_stack([x[:, 0], x[:, 1] - 0.5 * x[:, 0] ** 2]), np.exp(x[:, 2:] - x[:, :1])
        totals = [stats.chi2(2).cdf((normals**2).sum(axis=1)), stats.gamma(27).cdf(gammas.sum(axis=1))]
        return np.column_stack([stats.norm.cdf(normals), stats.gamma(3).cdf(gammas), *totals])


class TwoModes:
    """0.3 normal(-1, 0.3) + 0.7 normal(2, 1), in each of two coordinates at once."""

    size = 2

    @staticmethod
    def log_density(x):
        narrow, wide = (x + 1) / 0.3, x - 2
        return logaddexp(
            np.log(0.3 / 0.3**2) - 0.5 * reduce_sum(narrow * narrow), np.log(0.7) - 0.5 * reduce_sum(wide * wide)
        )

    @staticmethod
    def draw(rng, count):
        noise = rng.normal(size=(count, 2))
        return np.where(rng.random((count, 1)) < 0.3, 0.3 * noise - 1, noise + 2)

    @staticmethod
    def uniforms(x):
        return 0.3 * stats.norm(-1, 0.3).cdf(x) + 0.7 * stats.norm(2, 1).cdf(x)
