import numpy as np
import pytest

from benchmarks.runs import Run


def normal_run(seed, mean=0.0, sd=1.0):
    return Run.of({"x": np.random.default_rng(seed).normal([0, mean], [1, sd], (4, 1000, 2))}, seconds=2)


@pytest.mark.parametrize(("mean", "sd", "agrees"), [(0, 1, True), (0.2, 1, False), (0, 1.25, False)])
def test_a_run_counts_only_if_its_posterior_agrees(mean, sd, agrees):
    assert normal_run(0, mean, sd).agrees_with([normal_run(1), normal_run(2)]) == agrees


def test_a_frozen_parameter_earns_no_ess():
    assert normal_run(0).rate == pytest.approx(2000, rel=0.25)
    assert normal_run(0, sd=0).rate == 0.5
