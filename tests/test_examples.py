import json
from pathlib import Path

import numpy as np
import pytest

import drawbridge
from examples.simulate import EXAMPLES

FOLDER = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_converges_and_recovers_its_true_values(name):
    job, example = json.loads((FOLDER / f"{name}.json").read_text()), EXAMPLES[name]
    assert job["target"]["model"] == example.model
    assert "sampler" not in job
    fit = drawbridge.sample(job)
    assert fit.result.converged, fit.result.warnings
    for variable, truth in example.truth.items():
        low, high = np.quantile(fit.samples[variable], [0.001, 0.999], axis=(0, 1))
        assert np.all((low < truth) & (truth < high)), variable
        # A posterior as wide as the prior would cover the truth too.
        assert np.all(fit.samples[variable].std(axis=(0, 1)) < 0.15 + 0.5 * np.abs(truth)), variable
