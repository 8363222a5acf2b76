import numpy as np
import pytest
from arviz_stats.base import array_stats as arviz

from drawbridge.samplers.diagnostics.compare import rank_fits


def test_fits_are_ranked_with_paired_errors(rng):
    best = rng.normal(-1, 1, 50)
    elpds = {"worst": best - rng.gamma(2, size=50), "best": best, "close": best - rng.uniform(0, 0.1, 50)}
    ranking = rank_fits(elpds)
    assert [(fit.rank, fit.name) for fit in ranking] == [(0, "best"), (1, "close"), (2, "worst")]
    ratio = (50 / 49) ** 0.5  # ArviZ's variance divides by one row fewer.
    for fit in ranking:
        rows = elpds[fit.name]
        assert (fit.elpd, fit.se * ratio) == pytest.approx(arviz.loo_summary(rows, rows)[:2])
        assert (fit.elpd_diff, fit.se_diff * ratio) == pytest.approx(arviz.loo_summary(rows - best, rows)[:2])


def test_frequencies_stand_for_repeated_rows():
    elpds = {"a": np.array([-1.0, -4.0]), "b": np.array([-2.0, -1.0])}
    grouped = rank_fits(elpds, np.array([9.0, 1.0]))
    spelt_out = rank_fits({name: np.repeat(rows, [9, 1]) for name, rows in elpds.items()})
    assert [fit.name for fit in grouped] == ["a", "b"]
    assert [vars(fit) for fit in grouped] == [pytest.approx(vars(fit)) for fit in spelt_out]
