"""Log densities near their peak at counts of 1e14, where the plain formulas are off by about one. Against mpmath."""

import mpmath as mp
import pytest

from tests.graphs import expression

N, K = 3 * 10**14, 10**14 + 12_345_678
lg = mp.loggamma


def binomial(p):
    return lg(N + 1) - lg(K + 1) - lg(N - K + 1) + K * mp.log(p) + (N - K) * mp.log(1 - p)


CASES = {
    f"poisson(a), {K}": (1e14, lambda a: K * mp.log(a) - a - lg(K + 1)),
    f"binomial({N}, a), {K}": (1 / 3, binomial),
    f"multinomial({N}, [a, 0, 1 - a]), [{K}, 0, {N - K}]": (1 / 3, binomial),
    f"beta({K}, {N - K}), a": (1 / 3, lambda a: binomial(a) + mp.log(K * (N - K) / (N * a * (1 - a)))),
    f"gamma({K}, 2), a": (5e13, lambda a: K * mp.log(2 * a) - mp.log(a) - 2 * a - lg(K)),
    f"inverse_gamma({K}, 2), a": (2e-14, lambda a: K * mp.log(2 / a) - mp.log(a) - 2 / a - lg(K)),
    f"negative_binomial(a, 7), {K}": (
        1.3e14,
        lambda a: lg(K + 7) - lg(K + 1) - lg(7) + 7 * mp.log(7 / (7 + a)) + K * mp.log(a / (7 + a)),
    ),
}


@pytest.mark.parametrize("text", CASES)
def test_the_density_and_its_slope_keep_their_digits(text):
    at, exact = CASES[text]
    found = expression(f"logpdf({text})", a=at)
    with mp.workdps(60):
        assert found.value == pytest.approx(float(exact(mp.mpf(at))), abs=1e-6)
        assert found.gradient[0] == pytest.approx(float(mp.diff(exact, at, h=at * 1e-20)), rel=1e-5)
