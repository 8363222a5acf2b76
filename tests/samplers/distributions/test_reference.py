"""The pages that describe the registry and the language agree with them."""

import re
import textwrap

import numpy as np
from scipy import stats

from drawbridge.samplers.distributions import positive
from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS
from drawbridge.samplers.language.functions import FUNCTIONS
from tests.graphs import assert_density, draws, log_likelihood
from tests.samplers.distributions.reference import PAGE, page


def test_the_reference_page_is_current():
    assert PAGE.read_text() == page(), "run python -m tests.samplers.distributions.reference"


def test_the_guide_lists_every_function():
    assert set(re.findall(r"\w+", PAGE.with_name("language.md").read_text())) >= FUNCTIONS.keys()


def test_the_entry_that_contributors_are_shown_works(monkeypatch):
    (entry,) = re.findall(r"```python\n(.*?) *```", (PAGE.parents[1] / "CONTRIBUTING.md").read_text(), re.DOTALL)
    monkeypatch.setitem(DISTRIBUTIONS, "rayleigh", None)  # So that it is removed afterwards.
    exec(textwrap.dedent(entry), dict(vars(positive)))  # noqa: S102
    truth = stats.rayleigh(0, 2)
    model = "s ~ flat(lower=0); y ~ rayleigh(s, upper=5, left_censored=[1, 0])"
    expected = np.array([truth.logcdf(1), truth.logpdf(3)]) - truth.logcdf(5)
    assert_density(log_likelihood(model, {"y": [1, 3]}, s=2), expected)
    assert stats.kstest(draws("random(rayleigh(2 * ones(2000)))"), truth.cdf).pvalue > 0.001
